// Marks a search's matches in a block's text, also where one runs over cells or styles.

import { h } from "../dom.js";

const ENDS_A_WORD = new Set(["td", "th", "br", "p", "li", "pre", "div"]);

/**
 * `matches` are in the order of the text, and each mark has its match's number in `data-match`.
 * With `goesOn`, the last may be the start of one that ends in the block's next piece.
 */
export function markMatches(root, matches, goesOn) {
  const { text, pieces } = textOf(root);
  const ranges = rangesOf(matches, text, goesOn);
  let next = 0;
  for (const { node, start, end } of pieces) {
    while (ranges[next]?.to <= start) next++;
    const own = [];
    for (let n = next; ranges[n]?.from < end; n++) own.push(ranges[n]);
    if (!own.length) continue;
    if (node instanceof Text) node.replaceWith(...marked(text, start, end, own));
    else for (const { number } of own) wrap(node, number);
  }
}

/** Makes one match's marks stand out, and returns the first of them. */
export function setCurrentMatch(root, number) {
  const marks = root.querySelectorAll(`mark[data-match="${number}"]`);
  for (const each of marks) each.classList.add("current");
  return marks[0];
}

const mark = (number, content) => h("mark", { "data-match": number }, content);

function wrap(element, number) {
  const around = mark(number);
  element.replaceWith(around);
  around.append(element);
}

/** The text as the API searches it: with a gap between cells, and a formula as its LaTeX. */
function textOf(root) {
  const pieces = [];
  let text = "";
  function add(node, own) {
    pieces.push({ node, start: text.length, end: text.length + own.length });
    text += own;
  }
  function visit(node) {
    if (node instanceof Text) return add(node, node.data);
    if (node.dataset.text) return add(node, node.dataset.text);
    for (let child = node.firstChild; child; child = child.nextSibling) visit(child);
    if (ENDS_A_WORD.has(node.localName)) text += "\n";
  }
  visit(root);
  return { text, pieces };
}

function rangesOf(matches, text, goesOn) {
  const [ranges, patterns] = [[], new Map()];
  let place = 0;
  matches.forEach((match, number) => {
    if (!patterns.has(match)) patterns.set(match, new RegExp(sourceOf(match), "gu"));
    const pattern = patterns.get(match);
    if (!pattern) return;
    const isLast = goesOn && number === matches.length - 1;
    const tail = isLast && new RegExp(`${pattern.source}(?=\\s*$)`, "u").exec(text);
    pattern.lastIndex = place;
    const found = tail?.index >= place ? tail : pattern.exec(text);
    if (!found?.[0]) return patterns.set(match, null);
    place = found.index + found[0].length;
    ranges.push({ from: found.index, to: place, number });
  });
  return ranges;
}

/** The API's text has a raised digit where the block has a plain one in a superscript. */
const sourceOf = (match) =>
  match
    .trim()
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/[⁰¹²³⁴-⁹]/g, (digit) => `[${digit}${digit.normalize("NFKC")}]`)
    .replace(/\s+/g, "\\s+");

function marked(text, start, end, ranges) {
  const nodes = [];
  let place = start;
  for (const { from, to, number } of ranges) {
    const [first, last] = [Math.max(from, start), Math.min(to, end)];
    nodes.push(text.slice(place, first), mark(number, text.slice(first, last)));
    place = last;
  }
  return [...nodes, text.slice(place, end)].filter(Boolean);
}
