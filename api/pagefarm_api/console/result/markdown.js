// A page's Markdown, and the whole document's, opened at that page.

import { h } from "../dom.js";
import { isInMarkdown } from "./blocks.js";

const LINES_IN_A_PIECE = 200;

export function pageMarkdown(blocks) {
  const pieces = blocks.filter(isInMarkdown).map(({ markdown }) => markdown);
  return pieces.filter(Boolean).join("\n\n");
}

/**
 * Comes in pieces, so that the browser lays out only those in sight. `start` is the piece that
 * begins with the page. `share` is how far the page lies into the result, from 0 to 1.
 */
export function wholeDocument(markdown, blocks, share) {
  const place = startOf(blocks, markdown, share * markdown.length);
  const cut = place ? markdown.lastIndexOf("\n", place - 1) + 1 : 0;
  const [before, after] = [markdown.slice(0, cut), markdown.slice(cut)].map(piecesOf);
  // A piece that took its true height only when it came near would push the page out of sight.
  for (const piece of [...before.slice(-2), ...after.slice(0, 1)]) piece.className = "laid-out";
  return { element: h("div.markdown.whole", { dir: "auto" }, before, after), start: after[0] };
}

function piecesOf(text) {
  const pieces = text.match(new RegExp(`(?:[^\\n]*\\n?){1,${LINES_IN_A_PIECE}}`, "g"));
  return pieces.filter(Boolean).map((piece) => h("div", {}, piece));
}

/** Goes back from a line that the document has only once. Without one, `estimate` decides. */
function startOf(blocks, markdown, estimate) {
  const lines = pageMarkdown(blocks)
    .split("\n")
    .filter((line) => /[\p{L}\p{N}]/u.test(line));
  // The header of a table's later piece stands only at the table's start, on an earlier page.
  const piece = blocks.find(({ type, continues }) => type === "table" && continues);
  const header = piece?.markdown.match(/^(\|.*(?=\n\| ---)|<table>|<tr><th.*)$/gm) ?? [];
  const isUnique = (line) => {
    const first = markdown.indexOf(line);
    return first >= 0 && !markdown.includes(line, first + 1);
  };
  const anchor = lines.findIndex((line) => !header.includes(line) && isUnique(line));
  if (anchor < 0) {
    const near = [markdown.lastIndexOf(lines[0], estimate), markdown.indexOf(lines[0], estimate)];
    const distance = (place) => Math.abs(place - estimate);
    return (
      near.filter((place) => place >= 0).sort((a, b) => distance(a) - distance(b))[0] ?? estimate
    );
  }
  let place = markdown.indexOf(lines[anchor]);
  for (const line of lines.slice(0, anchor).reverse()) {
    const found = markdown.lastIndexOf(line, place - 1);
    if (found < 0 || markdown.slice(found + line.length, place).match(/[\p{L}\p{N}]/u)) break;
    place = found;
  }
  return place;
}
