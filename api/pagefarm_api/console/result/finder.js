// Search and outline: a field for the toolbar, and a panel that lists places in the result.

import { getJson, jobPath, patiently, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { count, number } from "../format.js";
import { arrowButton, notice } from "../parts/widgets.js";
import { styledText } from "./styled.js";

const HITS_AT_A_TIME = 100;
const TYPING_MILLISECONDS = 300;

/** `goTo` takes a page and a block in it, or nothing if only the phrase has changed. */
export function finder(jobId, firstPhrase, goTo, signal) {
  const input = h("input", {
    type: "search",
    "aria-label": "Search this result",
    placeholder: "Search all pages",
    maxlength: 500,
    value: firstPhrase,
  });
  const outlineButton = h(
    "button",
    { type: "button", "aria-pressed": "false", onclick: toggleOutline },
    "Outline",
  );
  const [status, steps, list] = [h("strong", { role: "status" }), h("div.pager"), h("ol.places")];
  const pager = (label, offset) =>
    h("button.small", { type: "button", onclick: () => loadHits(offset()).catch(fail) }, label);
  const earlier = pager("Earlier hits", () => Math.max(first - HITS_AT_A_TIME, 0));
  const more = pager("More hits", () => first + hits.length);
  const trouble = h("div");
  const body = h("div.finder-body", {}, trouble, earlier, list, more);
  const panel = h(
    "aside.finder.card.flush",
    { hidden: true },
    h("header", {}, status, steps),
    body,
  );
  // The list holds a run of the hits, from number `first`.
  let [phrase, hits, first, total, at] = [firstPhrase, [], 0, 0, -1];
  let asking = new AbortController();
  let typing;

  function open(kind) {
    asking.abort();
    asking = new AbortController();
    Object.assign(panel, { hidden: !kind, ariaLabel: kind });
    outlineButton.ariaPressed = kind === "Outline";
    [hits, first, total, at, earlier.hidden, more.hidden] = [[], 0, 0, -1, true, true];
    fill(trouble);
    fill(status, kind);
    fill(steps);
    fill(list, kind && h("li.loading", {}, "Looking…"));
  }

  function fail(error) {
    if (error.name === "AbortError") return;
    list.querySelector(".loading")?.remove();
    fill(trouble, notice(error, "bad", error.mayPass && "Trying again…"));
  }

  async function ask(route, parameters = {}) {
    const [path, asked] = [withQuery(`${jobPath(jobId)}/${route}`, parameters), asking.signal];
    const found = await patiently(() => getJson(path, asked), asked, fail);
    fill(trouble);
    return found;
  }

  async function search(movesOn) {
    clearTimeout(typing);
    phrase = input.value.trim();
    open(phrase && "Hits");
    if (phrase) await loadHits(0);
    if (movesOn && hits.length) choose(0);
    else goTo();
  }

  /** They join the list if they border on it, and else take its place. */
  async function loadHits(offset) {
    const found = await ask("search", { q: phrase, offset, limit: HITS_AT_A_TIME });
    if (hits[offset - first]) return; // It was asked for twice.
    const item = (hit, n) => entry(hit, () => choose(offset + n));
    const items = found.hits.map(item);
    if (hits.length && offset === first + hits.length) {
      list.append(...items);
      hits.push(...found.hits);
    } else if (hits.length && offset + items.length === first) {
      list.prepend(...items);
      [hits, first] = [[...found.hits, ...hits], offset];
    } else {
      fill(list, items);
      [hits, first] = [found.hits, offset];
    }
    total = found.total;
    [earlier.hidden, more.hidden] = [!first, first + hits.length >= total];
    fill(status, total ? `${count(total, "hit")} on ${count(found.pages, "page")}` : "No hits");
    if (total > 1 && !steps.firstChild) {
      fill(
        steps,
        arrowButton("Previous hit", "‹", () => step(-1)),
        arrowButton("Next hit", "›", () => step(1)),
      );
    }
  }

  function choose(wanted) {
    at = wanted;
    const { page, index, number: match } = hits[at - first];
    setCurrent(list.children[at - first]);
    goTo(page, { index, match });
  }

  async function step(by) {
    const wanted = (Math.max(at + by, -1) + total) % total;
    if (!hits[wanted - first]) await loadHits(wanted - (wanted % HITS_AT_A_TIME)).catch(fail);
    if (hits[wanted - first]) choose(wanted);
  }

  function setCurrent(item) {
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    item.ariaCurrent = "true";
    const [inner, outer] = [item, body].map((each) => each.getBoundingClientRect());
    body.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom, 0);
  }

  async function toggleOutline() {
    if (panel.ariaLabel === "Outline") return search(false).catch(fail);
    open("Outline");
    const { headings } = (await ask("outline").catch(fail)) ?? {};
    if (!headings) return;
    const top = headings.reduce((least, { level }) => Math.min(least, level), 6);
    const items = headings.map((heading, n) => {
      const { page, index, level } = heading;
      const item = entry(heading, () => (setCurrent(items[n]), goTo(page, { index })));
      item.style.setProperty("--depth", level - top);
      return item;
    });
    fill(list, items.length ? items : h("li.muted.more", {}, "No headings were found."));
  }

  input.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => search(true).catch(fail), TYPING_MILLISECONDS);
  });
  input.addEventListener("keydown", ({ key, shiftKey, isComposing }) => {
    if (key !== "Enter" || isComposing) return;
    if (input.value.trim() === phrase && hits.length) step(shiftKey ? -1 : 1);
    else search(true).catch(fail);
  });
  signal.addEventListener("abort", () => (asking.abort(), clearTimeout(typing)));
  if (phrase) search(false).catch(fail);
  return {
    controls: h("div.find", { role: "search" }, input, outlineButton),
    panel,
    input,
    phrase: () => phrase,
  };
}

function entry({ page, html, formulas }, onclick) {
  const content = styledText(html, formulas);
  const label = [h("span", { dir: "auto" }, content), h("small", {}, number(page))];
  return h("li", {}, h("button", { type: "button", title: `Page ${page}`, onclick }, label));
}
