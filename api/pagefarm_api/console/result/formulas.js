// Formulas, which the browser typesets from the API's MathML. Only allowed parts are built anew.

import { h } from "../dom.js";
import { parsedInertly } from "./inert.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const words = (text) => new Set(text.trim().split(/\s+/));
const TAGS = words(`math mrow mi mn mo ms mtext mspace mfrac msqrt mroot mstyle mpadded mphantom
  menclose msub msup msubsup munder mover munderover mmultiscripts mprescripts mtable mtr mtd`);
const ATTRIBUTES = words(`mathvariant displaystyle scriptlevel form fence separator stretchy
  symmetric largeop movablelimits accent accentunder lspace rspace minsize maxsize width height
  depth linethickness columnalign columnspan rowspan notation`);

function rebuilt(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (!TAGS.has(node.localName)) return node.textContent;
  const element = document.createElementNS(MATHML, node.localName);
  for (const { name, value } of node.attributes) {
    if (ATTRIBUTES.has(name)) element.setAttribute(name, value);
  }
  element.append(...[...node.childNodes].map(rebuilt));
  return element;
}

/** What can't be typeset is shown as its LaTeX. */
export function formula(latex, formulas, display = "inline") {
  const math =
    Object.hasOwn(formulas, latex) && parsedInertly(formulas[latex] ?? "").querySelector("math");
  const written = { "data-text": display === "block" ? latex : `$${latex}$` };
  const title = "This LaTeX can't be typeset here";
  if (!math) return h(display === "block" ? "pre" : "code", { title }, latex);
  const typeset = rebuilt(math);
  typeset.setAttribute("display", display);
  const attributes = { title: latex, class: display === "block" && "displayed", ...written };
  return h("span.formula", attributes, typeset);
}
