// The picture of a source page, with boxes over it.

import { getBlob, getJson, jobPath, patiently } from "../api.js";
import { fill, h } from "../dom.js";
import { hasPictures } from "../parts/job-state.js";
import { arrowButton, notice } from "../parts/widgets.js";
import { holdsTheMiddleOf, place, showBlob } from "./blocks.js";

const MOST_PHRASES = 20;
const ZOOMS = [1, 1.5, 2, 3, 4]; // times the pane's width
const WIDEST_PICTURE = 2400; // pixels; the API draws none wider
const PAUSE_MILLISECONDS = 60; // a held arrow key shouldn't have every page drawn

export function sheet(signal) {
  const boxes = h("div.boxes", { "aria-hidden": "true" });
  const paper = h("div.sheet");
  const holder = h("div.sheet-holder");
  const pane = h(
    "div.source-pane",
    { tabindex: 0, role: "group", "aria-label": "Picture" },
    holder,
  );
  const level = h("output", { "aria-label": "Zoom" }, "100%");
  const [smaller, larger] = [
    arrowButton("Zoom out", "−", () => zoom(-1)),
    arrowButton("Zoom in", "+", () => zoom(1)),
  ];
  const controls = h("div.zoom", {}, smaller, level, larger);
  const element = h("section.source", { "aria-label": "Source page" }, pane, controls);
  const undrawn = new Set(); // Jobs of older releases don't say that they have no pictures.
  let [shown, step] = [null, 0];
  let turning = new AbortController();

  function show(job, page) {
    if (shown?.id === job.id && shown.page === page) return;
    turning.abort();
    turning = new AbortController();
    const image = h("img", { alt: `Page ${page} of the source` });
    shown = { id: job.id, page, image, width: 0, turned: turning.signal };
    element.hidden = undrawn.has(job.id) || !hasPictures(job);
    if (element.hidden) return;
    image.addEventListener("load", () => {
      paper.ariaBusy = null;
      paper.style.setProperty("--shape", image.naturalWidth / image.naturalHeight);
    });
    paper.ariaBusy = "true";
    fill(boxes);
    fill(paper, image, boxes);
    fill(holder, paper);
    pane.scrollTop = 0;
    setTimeout(load, PAUSE_MILLISECONDS, shown);
  }

  /** Fetches a picture, unless the one that was asked for is sharp enough for the zoom. */
  async function load(wanted) {
    const { id, page, image, turned } = wanted;
    const fitting = innerWidth * devicePixelRatio > 2000 ? 2000 : 1400;
    const width = step ? WIDEST_PICTURE : fitting;
    if (width <= wanted.width || turned.aborted) return;
    wanted.width = width;
    const path = `${jobPath(id)}/pages/${page}/image?width=${width}`;
    const fail = (error) => fill(holder, notice(error, "bad", error.mayPass && "Trying again…"));
    try {
      const blob = await patiently(() => getBlob(path, turned), turned, fail);
      if (turned.aborted || width < wanted.width) return;
      showBlob(image, blob, turned);
      if (!paper.isConnected) fill(holder, paper);
    } catch (error) {
      if (turned.aborted) return;
      if (error.code === "no_page_image") undrawn.add(id);
      element.hidden = undrawn.has(id);
      fail(error);
    }
  }

  /** What is in the middle of the pane stays there, unless the pane shows the page's start. */
  function zoom(by) {
    if (!ZOOMS[step + by]) return;
    const x = (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth;
    const y = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight;
    step += by;
    holder.style.setProperty("--zoom", ZOOMS[step]);
    level.textContent = `${100 * ZOOMS[step]}%`;
    [smaller.ariaDisabled, larger.ariaDisabled] = [step === 0, step === ZOOMS.length - 1];
    if (pane.scrollLeft) pane.scrollLeft = x * pane.scrollWidth - pane.clientWidth / 2;
    if (pane.scrollTop) pane.scrollTop = y * pane.scrollHeight - pane.clientHeight / 2;
    if (shown && !element.hidden) load(shown);
  }

  /** Marks the very words where the source has a text layer. Elsewhere the blocks' boxes must do. */
  async function markWords(jobId, page, blocks, turned) {
    const hits = blocks.filter(({ matches }) => matches.length);
    const phrases = [...new Set(hits.flatMap(({ matches }) => matches))].slice(0, MOST_PHRASES);
    if (!phrases.length || element.hidden) return [];
    const asked = new URLSearchParams(phrases.map((phrase) => ["q", phrase]));
    const found = await getJson(`${jobPath(jobId)}/pages/${page}/matches?${asked}`, turned).catch(
      () => null,
    );
    if (!found || turned.aborted) return [];
    return found.boxes.flatMap((bbox) => {
      const block = hits.find((hit) => holdsTheMiddleOf(hit.bbox, bbox));
      return block ? { block, mark: boxes.appendChild(place(h("div.word-hit"), bbox)) } : [];
    });
  }

  zoom(0);
  signal.addEventListener("abort", () => turning.abort());
  return { element, pane, show, zoom, boxes, markWords };
}
