// One source page, beside what was read from it.

import { patiently } from "../api.js";
import { fill, h } from "../dom.js";
import { number, routeName } from "../format.js";
import { copyButton } from "../parts/actions.js";
import { readAgainButton } from "../parts/job-actions.js";
import { hasPictures } from "../parts/job-state.js";
import { empty, loading, notice, toast } from "../parts/widgets.js";
import { blockBox, blockContent, isPiece } from "./blocks.js";
import { doubtBoxes, doubtNotices, doubtsOn, openDoubts } from "./doubts.js";
import { pageMarkdown, wholeDocument } from "./markdown.js";
import { setCurrentMatch } from "./marks.js";
import { sheet } from "./sheet.js";

const NO_BLOCKS = { blank: "This page is blank", failed: "This page could not be read" };
const MODES = { blocks: "Blocks", page: "Markdown", document: "Whole document" };
const ONLY_A_PIECE = {
  message: "A table or a paragraph is in pieces here, and a page has only its own.",
  remedy: "“Copy” on its block takes all of it.",
};

/** `offersRereading` puts a button on each page that needs a look. */
export function pagePair(signal, offersRereading = true) {
  const picture = sheet(signal);
  const [facts, copying, body] = [h("div.facts-line"), h("div"), h("div.blocks", { tabindex: -1 })];
  const modes = Object.entries(MODES).map(([name, label]) =>
    h("button.small", { type: "button", "data-mode": name, onclick: () => switchTo(name) }, label),
  );
  const header = h(
    "header",
    {},
    facts,
    h(
      "div.actions",
      {},
      h("div.modes", { role: "group", "aria-label": "Show as" }, modes),
      copying,
    ),
  );
  const read = h("section.read.card.flush", { "aria-label": "Result" }, header, body);
  let mode = "blocks";
  let current = null;
  let drawn = null;
  let turning = new AbortController();

  function switchTo(name) {
    mode = name;
    show(current.result, current.page, { phrase: current.phrase });
  }

  /** `target` is a block to bring into view: its `index`, and the number of a `match` in it. */
  async function show(result, page, { phrase, target } = {}) {
    // A sheet of thousands of rows isn't built again for each of its hits.
    const isSame = drawn?.page === page && drawn.phrase === phrase;
    if (target && isSame) return pointAt(target);
    turning.abort();
    const { signal: turned } = (turning = new AbortController());
    current = { result, page, phrase };
    if (target) mode = "blocks";
    for (const button of modes) button.ariaPressed = button.dataset.mode === mode;
    picture.show(result.job, page.page);
    fill(facts, pageFacts(page, result.job));
    put(null, loading());
    const fail = (error) => put(null, notice(error, "bad", error.mayPass && "Trying again…"));
    const ask = () =>
      Promise.all([result.blocks(page.page, phrase), mode === "document" && result.markdown()]);
    try {
      const [blocks, whole] = await patiently(ask, turned, fail);
      if (turned.aborted) return;
      const boxes = blocks.map((block, n) => blockBox(block, n + 1));
      fill(picture.boxes, boxes, doubtBoxes(page));
      if (mode === "blocks") showBlocks(blocks, boxes, turned);
      else if (mode === "page") showPage(blocks);
      else showDocument(whole, blocks);
      if (target) pointAt(target);
      else reveal(picture.boxes.querySelector(".doubt:not(.whole)"), picture.pane);
      const words = await picture.markWords(result.job.id, page.page, blocks, turned);
      for (const { block } of words) boxes[blocks.indexOf(block)].classList.add("has-words");
      if (drawn && !turned.aborted) pointAtWords(Object.assign(drawn, { words }));
    } catch (error) {
      if (!turned.aborted) fail(error);
    }
  }

  function put(copy, ...content) {
    drawn = null;
    fill(copying, copy);
    fill(body, content);
    body.scrollTop = 0;
  }

  function notices() {
    const { result, page } = current;
    const needsLook = page.warnings.length > 0 || openDoubts(page).length > 0;
    const label = "Read this page again with…";
    return [
      doubtNotices(page),
      page.warnings.map((warning) => notice(warning, page.route === "failed" ? "bad" : "warn")),
      offersRereading &&
        needsLook &&
        readAgainButton(result.job, `${page.page}`, label, { class: "small" }),
    ];
  }

  function showBlocks(blocks, boxes, turned) {
    const { result, page, phrase } = current;
    const contents = blocks.map((block, n) =>
      blockContent(block, n + 1, result.job.id, doubtsOn(block, page), turned),
    );
    boxes.forEach((box, n) => link(box, contents[n], picture.pane));
    const none = empty(NO_BLOCKS[page.route] ?? "Nothing was read from this page");
    put(pageCopy(blocks), notices(), contents.length ? contents : none);
    drawn = { page, phrase, blocks, boxes, contents, words: [] };
  }

  function pointAt(target) {
    const { blocks, boxes, contents } = Object.assign(drawn, { target });
    for (const old of element.querySelectorAll(".target, mark.current")) {
      old.classList.remove("target", "current");
    }
    const at = blocks.findIndex(({ index }) => index === target.index);
    if (at < 0) return;
    for (const each of [boxes[at], contents[at]]) each.classList.add("target");
    reveal(boxes[at], picture.pane);
    pointAtWords(drawn);
    const mark = setCurrentMatch(contents[at], target.match) ?? contents[at];
    reveal(mark, mark.parentElement.closest(".table, pre"));
    // In a narrow window, that would scroll the search field away under the typing.
    if (document.activeElement.matches("input")) reveal(mark, body);
    else mark.scrollIntoView({ block: "center", inline: "nearest" });
  }

  function pointAtWords({ words, target }) {
    const own = words.filter(({ block }) => block.index === target?.index);
    reveal((own[target?.match] ?? own[0])?.mark, picture.pane);
  }

  function showPage(blocks) {
    const piece = blocks.some(isPiece) && notice(ONLY_A_PIECE, "busy");
    const text = h("div.markdown", { dir: "auto" }, pageMarkdown(blocks));
    put(pageCopy(blocks), notices(), piece, text);
  }

  function showDocument(markdown, blocks) {
    const { pages } = current.result;
    const whole = wholeDocument(markdown, blocks, pages.indexOf(current.page) / pages.length);
    put(copyButton("Copy document", markdown), whole.element);
    const top = (each) => each.getBoundingClientRect().top;
    if (whole.start?.previousSibling) body.scrollTop = top(whole.start) - top(body);
  }

  function onkeydown(event) {
    const by = { "+": 1, "=": 1, "-": -1 }[event.key];
    if (by && isShortcut(event)) picture.zoom(by);
  }

  const element = h("div.page-pair", {}, picture.element, read);
  document.addEventListener("keydown", onkeydown, { signal });
  signal.addEventListener("abort", () => turning.abort());
  return { element, show };
}

/** Whether a key is the page's to act on, and not a field's, a dialog's or a wide pane's. */
export function isShortcut({ key, target, altKey, ctrlKey, metaKey }) {
  const own = "input:not([type=checkbox]), select, textarea, dialog, .table, pre, .displayed";
  const pans =
    key.startsWith("Arrow") &&
    target.scrollWidth > target.clientWidth &&
    target.matches(".source-pane");
  return !(altKey || ctrlKey || metaKey || pans || target.closest(own));
}

function pageCopy(blocks) {
  const markdown = pageMarkdown(blocks);
  function text() {
    if (blocks.some(isPiece)) toast(ONLY_A_PIECE, "busy");
    return `${markdown}\n`;
  }
  return markdown && copyButton("Copy page", text, { title: "Copy its Markdown" });
}

/** Scrolls only `pane`, and only in a direction in which the element is out of its sight. */
function reveal(element, pane) {
  if (!element || !pane) return;
  const [inner, outer] = [element, pane].map((each) => each.getBoundingClientRect());
  const shift = (start, end, size) =>
    inner[start] >= outer[start] && inner[end] <= outer[end]
      ? 0
      : inner[start] - outer[start] - Math.max((outer[size] - inner[size]) / 2, 32);
  pane.scrollBy(shift("left", "right", "width"), shift("top", "bottom", "height"));
}

/** Pointing at either lights up both, and choosing one brings the other into view. */
function link(box, content, pane) {
  const light = (on) => () =>
    [box, content].forEach((element) => element.classList.toggle("lit", on));
  for (const element of [box, content]) {
    element.addEventListener("pointerenter", light(true));
    element.addEventListener("pointerleave", light(false));
  }
  content.addEventListener("focus", () => {
    box.classList.add("chosen");
    reveal(box, pane);
  });
  content.addEventListener("blur", () => box.classList.remove("chosen"));
  box.addEventListener("click", () => content.focus());
}

function pageFacts({ route, engine, confidence, degraded, reason }, job) {
  return [
    (hasPictures(job) || route === "failed") &&
      h(
        "span.badge",
        { class: route === "failed" && "bad", title: reason?.replaceAll("_", " ") },
        routeName(route),
      ),
    degraded && h("span.badge.warn", {}, "fallback"),
    engine && h("span", {}, `Engine: ${engine}`),
    confidence != null && h("span", {}, `Confidence: ${number(100 * confidence)}%`),
  ];
}
