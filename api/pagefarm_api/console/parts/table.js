// A result's HTML is parsed where nothing runs or loads, and only allowed parts are built anew.

import { h } from "../dom.js";

const TABLE_TAGS = "table caption thead tbody tfoot tr th td p br ul ol li";
const KEPT = new Set(`${TABLE_TAGS} b strong i em u s sub sup code mark`.split(" "));
const DROPPED_WITH_TEXT = new Set(["script", "style", "template"]);
const LINK = /^(https?:\/\/|mailto:)/i;
const inert = globalThis.trustedTypes?.createPolicy("inert-table", { createHTML: (html) => html });

export const parsedInertly = (html) =>
  new DOMParser().parseFromString(inert?.createHTML(html) ?? html, "text/html").body;

/** `picture` makes the element for a path in the result, and `formula` that for some LaTeX. */
export function rebuiltHtml(html, picture, formula = (latex) => h("code", {}, latex)) {
  function rebuilt(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    const tag = node.localName;
    if (node.nodeType !== Node.ELEMENT_NODE || DROPPED_WITH_TEXT.has(tag)) return null;
    if (tag === "img") return picture?.(node.getAttribute("src") ?? "");
    if (tag === "eq") return formula(node.textContent);
    const [children, href] = [[...node.childNodes].map(rebuilt), node.getAttribute("href")];
    if (tag === "a" && LINK.test(href))
      return h("a", { href, title: href, target: "_blank", rel: "noreferrer" }, children);
    if (!KEPT.has(tag)) return children;
    const span = (value) => value > 1 && value;
    return h(tag, { colspan: span(node.colSpan), rowspan: span(node.rowSpan) }, children);
  }
  return [...parsedInertly(html).childNodes].map(rebuilt);
}

export const rebuiltTable = (...given) => h("div.table", {}, rebuiltHtml(...given));
