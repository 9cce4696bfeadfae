// The blocks of content.json: as content, and as boxes over their page.

import { filePath, getBlob } from "../api.js";
import { h } from "../dom.js";
import { capitalised } from "../format.js";
import { rebuiltTable } from "./table.js";

const LEFT_OUT = ["header", "footer", "page_number", "aside"];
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

export function blockBox(block, index) {
  const [left, top, right, bottom] = block.bbox.map((side) => 100 * side);
  const box = h("div.box", { class: kindOf(block) }, h("span", {}, `${index + 1}`));
  box.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  // Small boxes lie above large ones, so that each can be pointed at.
  box.style.zIndex = Math.round(10_000 - (right - left) * (bottom - top));
  return box;
}

export function blockContent(block, index, jobId, signal) {
  const picture = (path) =>
    resultImage(jobId, path, block.caption ?? capitalised(block.type), signal);
  const label = [
    capitalised(block.type) + (block.level ? ` ${block.level}` : ""),
    block.continues && "continued",
    LEFT_OUT.includes(block.type) && "not in the Markdown",
  ];
  return h(
    "article.block",
    { class: kindOf(block), tabindex: 0 },
    h("small.block-label", {}, h("b", {}, `${index + 1}`), label.filter(Boolean).join(" · ")),
    block.caption && h("p.caption", { dir: "auto" }, block.caption),
    body(block, picture),
    block.footnote && h("p.caption", { dir: "auto" }, block.footnote),
  );
}

function body({ type, text, level, html, image }, picture) {
  if (html) return [type !== "table" && image && picture(image), rebuiltTable(html, picture)];
  if (type === "heading") return h(`h${Math.min((level ?? 1) + 1, 6)}`, { dir: "auto" }, text);
  const tag = ["code", "equation", "table"].includes(type) ? "pre" : "p";
  return [image && picture(image), text && h(tag, { dir: "auto" }, text)];
}

function resultImage(jobId, path, alt, signal) {
  if (!RESULT_IMAGE.test(path)) return null;
  const image = h("img", { alt });
  getBlob(filePath(jobId, path), signal).then(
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
