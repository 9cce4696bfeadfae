// One source page, beside what was read from it.

import { getBlob, jobPath } from "../api.js";
import { h } from "../dom.js";
import { number, routeName } from "../format.js";
import { blockBox, blockContent, showBlob } from "./blocks.js";
import { empty, notice } from "./widgets.js";

const PAUSE_MILLISECONDS = 60; // a held arrow key shouldn't have every page drawn
const NO_BLOCKS = { blank: "This page is blank", failed: "This page could not be read" };

/** `page` is an entry of the manifest's `pages`, with its `size`, `blocks` and `warnings`. */
export function pagePair(jobId, page, signal) {
  const boxes = page.blocks.map(blockBox);
  const contents = page.blocks.map((block, index) => blockContent(block, index, jobId, signal));
  boxes.forEach((box, index) => link(box, contents[index]));
  const tone = page.route === "failed" ? "bad" : "warn";
  const read = h(
    "div.blocks",
    {},
    page.warnings.map((warning) => notice(warning, tone)),
    contents.length ? contents : empty(NO_BLOCKS[page.route] ?? "Nothing was read from this page"),
  );
  return [
    h("section.source", { "aria-label": "Source page" }, sheet(jobId, page, boxes, signal)),
    h("section.read.card.flush", { "aria-label": "Result" }, h("header", {}, facts(page)), read),
  ];
}

function sheet(jobId, { page, size }, boxes, signal) {
  const image = h("img", { alt: `Page ${page} of the source` });
  const paper = h(
    "div.sheet",
    { "aria-busy": "true" },
    image,
    h("div.boxes", { "aria-hidden": "true" }, boxes),
  );
  const holder = h("div.sheet-holder", {}, paper);
  paper.style.setProperty("--shape", size ? size.width / size.height : 8.5 / 11);
  image.addEventListener("load", () => {
    paper.ariaBusy = null;
    paper.style.setProperty("--shape", image.naturalWidth / image.naturalHeight);
  });
  async function load() {
    const width = innerWidth * devicePixelRatio > 2000 ? 2000 : 1400;
    try {
      showBlob(
        image,
        await getBlob(`${jobPath(jobId)}/pages/${page}/image?width=${width}`, signal),
        signal,
      );
    } catch (error) {
      paper.replaceWith(notice(error, "bad"));
    }
  }
  setTimeout(load, PAUSE_MILLISECONDS);
  return holder;
}

/** Pointing at either lights up both, and choosing one brings the other into view. */
function link(box, content) {
  const light = (on) => () =>
    [box, content].forEach((element) => element.classList.toggle("lit", on));
  for (const element of [box, content]) {
    element.addEventListener("pointerenter", light(true));
    element.addEventListener("pointerleave", light(false));
  }
  content.addEventListener("focus", () => {
    box.classList.add("chosen");
    const isBeside = box.getBoundingClientRect().right <= content.getBoundingClientRect().left;
    if (isBeside) box.scrollIntoView({ block: "nearest" });
  });
  content.addEventListener("blur", () => box.classList.remove("chosen"));
  box.addEventListener("click", () => content.focus());
}

function facts({ route, engine, confidence, degraded, reason }) {
  return [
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
