// Styled text and tables. `formulas` has the MathML for each formula's LaTeX, and `picture` makes
// the element for a path in the result.

import { h } from "../dom.js";
import { formula } from "./formulas.js";
import { parsedInertly } from "./inert.js";

const STYLE_TAGS = {
  bold: "strong",
  italic: "em",
  underline: "u",
  strikethrough: "s",
  superscript: "sup",
  subscript: "sub",
};
const KEPT = new Set([...Object.values(STYLE_TAGS), "br", "code", "mark"]);
const LINK = /^(https?:\/\/|mailto:)/i;

const linked = (href, content) =>
  LINK.test(href)
    ? h("a", { href, title: href, target: "_blank", rel: "noreferrer" }, content)
    : content;

/** Takes a line of the API's HTML. */
export function styledText(html, formulas, picture) {
  function rebuilt(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    const [tag, children] = [node.localName, [...node.childNodes].map(rebuilt)];
    if (tag === "img") return picture?.(node.getAttribute("src") ?? "");
    if (tag === "eq") return formula(node.textContent, formulas);
    if (tag === "a") return linked(node.getAttribute("href"), children);
    return KEPT.has(tag) ? h(tag, {}, children) : children;
  }
  return [...parsedInertly(html).childNodes].map(rebuilt);
}

/** Takes the API's rows of cells. */
export function styledTable(rows, formulas, picture) {
  function content(text, kind) {
    if (kind === "picture") return picture(text);
    if (kind === "formula") return formula(text, formulas);
    const lines = text.split("\n").map((line, n) => [n > 0 && h("br"), line]);
    return kind === "code" ? h("code", {}, lines) : lines;
  }
  function span({ text, kind, styles, link }) {
    const inStyle = (inner, style) => h(STYLE_TAGS[style], {}, inner);
    return linked(link, styles.reduce(inStyle, content(text, kind)));
  }
  function cell({ spans, columns, rows, is_header: isHeader }) {
    const size = { colspan: columns > 1 && columns, rowspan: rows > 1 && rows };
    return h(isHeader ? "th" : "td", size, spans.map(span));
  }
  const row = (cells) => h("tr", {}, cells.map(cell));
  return h("div.table", {}, h("table", {}, h("tbody", {}, rows.map(row))));
}
