// A result beside its source, a page at a time.

import { getJson, jobPath, withQuery } from "../api.js";
import { fill, h, patch } from "../dom.js";
import { number } from "../format.js";
import { replaceAddress } from "../navigation.js";
import { formatButtons, markdownButton, readAgainButton, zipButton } from "../parts/job-actions.js";
import { excerptBadge, hasPictures, isUnfinished } from "../parts/job-state.js";
import { arrowButton, checkbox, loading, notice, setTitle } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { openDoubts } from "../result/doubts.js";
import { finder } from "../result/finder.js";
import { isShortcut, pagePair } from "../result/page-pair.js";
import { openResult } from "../result/source.js";

// Engines warn at thresholds of their own; a page below this is worth a look from any of them.
const LOW_CONFIDENCE = 0.8;
const isUnsure = ({ confidence, warnings }) =>
  (confidence ?? 1) < LOW_CONFIDENCE || warnings.some(({ code }) => code === "low_confidence");
const BEING_READ = { message: "Pages are being read again. This is the earlier result." };
// A page counts under the first that fits it.
const JUMPS = [
  ["failed", "bad", (page) => page.route === "failed"],
  ["fallback", "warn", (page) => page.degraded],
  ["doubtful", "warn", (page) => openDoubts(page).length],
  ["low confidence", "warn", isUnsure],
  ["with warnings", "warn", (page) => page.warnings.length],
];

export function resultView({ id, page, query, signal }) {
  const [trouble, news, view] = [h("div"), h("div"), h("div.result", {}, loading())];
  const place = { page: Number(page), phrase: query.get("q") ?? "" };
  let shownFor;
  let showing = new AbortController();

  /** Again and again, so that a result that is deleted or read anew doesn't stay on the screen. */
  async function load() {
    const job = await getJson(jobPath(id), signal);
    patch(news, job.has_result && isUnfinished(job) && notice(BEING_READ, "busy"));
    if (!job.has_result) {
      const back = h("a", { href: `#/jobs/${id}` }, "See the job");
      fill(view, notice({ message: `The job is ${job.state} and has no result.` }, "warn", back));
    } else if (shownFor === undefined || (job.finished_at && job.finished_at !== shownFor)) {
      const result = await openResult(job, signal);
      clear();
      fill(view, browser(result, place, AbortSignal.any([signal, showing.signal])));
      shownFor = job.finished_at;
    }
    return 5;
  }

  function clear() {
    showing.abort();
    [showing, shownFor] = [new AbortController(), undefined];
    fill(view);
    fill(news);
  }

  poll(load, signal, trouble, clear);
  return [trouble, news, view];
}

function browser(result, place, signal) {
  const { job, pages, manifest } = result;
  const pair = pagePair(signal);
  const last = pages.at(-1).page;
  const length = Math.max(manifest.source.pages, last);
  const input = h("input", { inputmode: "numeric", "aria-label": "Page" });
  const previous = arrowButton("Previous page", "‹", () => turn(-1));
  const next = arrowButton("Next page", "›", () => turn(1));
  const find = finder(job.id, place.phrase, show, signal);
  let at = 0;

  /** A page that wasn't selected gives way to the next that was. */
  function show(wanted = place.page, target) {
    at = pages.findIndex(({ page }) => page >= Math.min(wanted, last));
    Object.assign(place, { page: pages[at].page, phrase: find.phrase() });
    input.value = place.page;
    [previous.ariaDisabled, next.ariaDisabled] = [at === 0, at === pages.length - 1];
    replaceAddress(withQuery(`#/jobs/${job.id}/pages/${place.page}`, { q: place.phrase }));
    pair.show(result, pages[at], { phrase: place.phrase, target });
  }

  function turn(step) {
    if (pages[at + step]) show(pages[at + step].page);
  }

  function onkeydown(event) {
    if (!isShortcut(event)) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && !event.shiftKey) turn(step);
    if (event.key !== "/") return;
    event.preventDefault();
    find.input.select();
  }

  input.addEventListener("change", () => show(parseInt(input.value, 10) || place.page));
  document.addEventListener("keydown", onkeydown, { signal });
  setTitle(job.name);
  show();

  const toggle = (name) => (event) => pair.element.classList.toggle(name, event.target.checked);
  pair.element.classList.add("with-boxes");
  const jumpFrom = (among) => show((among.find(({ page }) => page > place.page) ?? among[0]).page);
  const back = { href: `#/jobs/${job.id}`, title: "Back to the job" };
  return [
    h(
      "div.heading",
      {},
      h("div.title", {}, h("h1", {}, h("a.back", back, h("bdi", {}, job.name))), excerptBadge(job)),
      h(
        "div.actions",
        {},
        readAgainButton(job, "", "Read pages again…"),
        markdownButton(job),
        zipButton(job),
        formatButtons(job, manifest),
      ),
    ),
    result.warnings.length > 0 &&
      h(
        "div.stack.of-the-document",
        {},
        result.warnings.map((warning) => notice(warning)),
      ),
    h(
      "div.toolbar",
      {},
      h("div.pager", {}, previous, input, h("span.muted", {}, `of ${number(length)}`), next),
      hasPictures(job) && [
        checkbox("Boxes", { checked: true, onchange: toggle("with-boxes") }),
        checkbox("Whole page", { onchange: toggle("whole-page") }),
      ],
      find.controls,
      jumps(pages, jumpFrom),
    ),
    h("div.reading", {}, find.panel, pair.element),
  ];
}

function jumps(pages, jumpFrom) {
  const groups = Map.groupBy(pages, (page) => JUMPS.find(([, , fits]) => fits(page)));
  const buttons = JUMPS.filter((jump) => groups.has(jump)).map((jump) => {
    const [[label, tone], among] = [jump, groups.get(jump)];
    const attributes = {
      type: "button",
      class: tone,
      title: "Go to the next",
      onclick: () => jumpFrom(among),
    };
    return h("button.jump", attributes, `${number(among.length)} ${label}`);
  });
  const note = h("span.muted", {}, buttons.length ? "Jump to" : "No failed or doubtful pages");
  return h("div.actions.jumps", {}, note, buttons);
}
