// The blocks of content.json: as content, and as boxes over their page.

import { filePath, getBlob, getJson, jobPath, patiently } from "../api.js";
import { h } from "../dom.js";
import { capitalised } from "../format.js";
import { copyButton } from "../parts/actions.js";
import { formula } from "./formulas.js";
import { markMatches } from "./marks.js";
import { styledTable, styledText } from "./styled.js";

const LEFT_OUT = ["header", "footer", "page_number", "aside", "comment"];
const KINDS = {
  heading: "heading",
  table: "table",
  image: "figure",
  chart: "figure",
  equation: "formula",
  code: "formula",
};
const RESULT_IMAGE = /^images\/[\w-][\w.-]*$/;

const kindOf = ({ type }) => `kind-${LEFT_OUT.includes(type) ? "margin" : (KINDS[type] ?? "text")}`;

export const isInMarkdown = ({ type }) => !LEFT_OUT.includes(type);

/** Lays an element over a part of the page. The box's sides are from 0 to 1. */
export function place(element, bbox) {
  const [left, top, right, bottom] = bbox.map((side) => 100 * side);
  element.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  // Small boxes lie above large ones, so that each can be pointed at.
  element.style.zIndex = Math.round(10_000 - (right - left) * (bottom - top));
  return element;
}

export function holdsTheMiddleOf([left, top, right, bottom], inner) {
  const [x, y] = [(inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2];
  return left <= x && x <= right && top <= y && y <= bottom;
}

export function blockBox(block, number) {
  const box = h("div.box", { class: kindOf(block) }, h("span", {}, `${number}`));
  box.classList.toggle("hit", block.matches.length > 0);
  return place(box, block.bbox);
}

/** `doubts` are the names of those that lie on it. */
export function blockContent(block, number, jobId, doubts, signal) {
  const picture = (path) =>
    resultImage(jobId, path, block.caption ?? capitalised(block.type), signal);
  const styled = (html) => styledText(html, block.formulas, picture);
  const note = (content) => content && h("p.caption", { dir: "auto" }, content);
  const { caption, footnote } = block.styled;
  const label = [
    capitalised(block.type) + (block.level ? ` ${block.level}` : ""),
    block.continues && "continued",
    block.is_continued && "goes on",
    !isInMarkdown(block) && "not in the Markdown",
  ];
  const content = h(
    "div.block-content",
    {},
    note(caption && styled(caption)),
    body(block, picture, styled),
    note(block.description),
    note(footnote && styled(footnote)),
  );
  if (block.matches.length) markMatches(content, block.matches, block.is_continued);
  return h(
    "article.block",
    { class: `${kindOf(block)} type-${block.type}`, tabindex: 0 },
    h(
      "div.block-label",
      {},
      h("b", {}, `${number}`),
      h("small", {}, label.filter(Boolean).join(" · ")),
      doubts.map((name) => h("span.badge.warn", {}, name)),
      copyButtons(block, jobId),
    ),
    content,
  );
}

export const isPiece = (block) => Boolean(block.continues || block.is_continued);

/** They copy all of a paragraph, a list or a table, whichever of its pieces they stand on. */
function copyButtons(block, jobId) {
  const whole = (form) => () =>
    getJson(`${jobPath(jobId)}/blocks/${block.index}`).then((found) => found[form]);
  const title = (what) => ({
    title: `Copy ${what}${isPiece(block) ? ", with all its pieces" : ""}`,
  });
  const markdown = isInMarkdown(block) ? whole("markdown") : block.markdown;
  return [
    block.csv && copyButton("Copy CSV", whole("csv"), title("its cells")),
    block.markdown && copyButton("Copy", markdown, title("its Markdown")),
  ];
}

function body(block, picture, styled) {
  const { type, text, level, image, formulas } = block;
  if (block.styled.rows.length) {
    const table = styledTable(block.styled.rows, formulas, picture);
    return [type !== "table" && image && picture(image), table];
  }
  if (type === "equation" && text) return formula(text, formulas, "block");
  if (block.styled.items.length) return nestedList(block.styled.items, styled);
  const tag =
    { heading: `h${Math.min((level ?? 1) + 1, 6)}`, code: "pre", table: "pre" }[type] ?? "p";
  const content = block.styled.text ? styled(block.styled.text) : text;
  return [image && picture(image), text && h(tag, { dir: "auto" }, content)];
}

/** Each item shows its own marker, since a document's labels needn't count up. */
function nestedList(items, styled) {
  const open = [{ depth: -1, list: h("ul.items", { dir: "auto" }) }];
  for (const { depth, marker, tick, html } of items) {
    while (open.at(-1).depth >= depth) open.pop();
    const parent = open.at(-1);
    parent.list ??= parent.item.appendChild(h("ul.items"));
    const label = marker === "-" ? { "data-text": "- " } : {};
    const box = { type: "checkbox", checked: tick, "aria-readonly": "true", tabindex: -1 };
    const ticked = {
      "data-text": tick ? "[x] " : "[ ] ",
      onclick: (click) => click.preventDefault(),
    };
    const item = h(
      "li",
      {},
      marker && h("span.marker", label, marker === "-" ? "•" : marker, " "),
      tick !== null && h("input", { ...box, ...ticked, "aria-label": tick ? "Ticked" : "Empty" }),
      h("p", {}, styled(html)),
    );
    parent.list.append(item);
    open.push({ depth, item });
  }
  return open[0].list;
}

function resultImage(jobId, path, alt, signal) {
  if (!RESULT_IMAGE.test(path)) return null;
  const image = h("img", { alt });
  patiently(() => getBlob(filePath(jobId, path), signal), signal).then(
    (blob) => showBlob(image, blob, signal),
    (error) =>
      image.replaceWith(h("p.caption", {}, `The picture can't be shown. ${error.message}`)),
  );
  return image;
}

/** The blob is freed when `signal` aborts. */
export function showBlob(image, blob, signal) {
  if (signal.aborted) return;
  const url = URL.createObjectURL(blob);
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  image.src = url;
}
