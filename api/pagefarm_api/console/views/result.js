// A result beside its source, a page at a time.

import { filePath, getJson, jobPath } from "../api.js";
import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { markdownButton, zipButton } from "../parts/job-actions.js";
import { pagePair } from "../parts/page-pair.js";
import { checkbox, loading, notice, setTitle } from "../parts/widgets.js";

// Engines warn at thresholds of their own; a page below this is worth a look from any of them.
const LOW_CONFIDENCE = 0.8;
const isDoubtful = ({ confidence, warnings }) =>
  (confidence ?? 1) < LOW_CONFIDENCE || warnings.some(({ code }) => code === "low_confidence");
const JUMPS = [
  ["failed", "bad", (page) => page.route === "failed"],
  ["fallback", "warn", (page) => page.degraded],
  ["low confidence", "warn", isDoubtful],
];

export function resultView({ id, page, signal }) {
  const view = h("div.result", {}, loading());
  const paths = [jobPath(id), filePath(id, "manifest.json"), filePath(id, "content.json")];
  Promise.all(paths.map((path) => getJson(path, signal))).then(
    ([job, manifest, content]) =>
      fill(view, browser(job, pagesOf(manifest, content), Number(page), signal)),
    (error) =>
      fill(view, notice(error, "bad", h("a", { href: `#/jobs/${id}` }, "Back to the job"))),
  );
  return view;
}

function pagesOf(manifest, content) {
  const [blocks, sizes, warnings] = [content.blocks, content.pages, manifest.warnings].map(
    (items) => Map.groupBy(items, ({ page }) => page),
  );
  return manifest.pages.map((entry) => ({
    ...entry,
    blocks: blocks.get(entry.page) ?? [],
    size: sizes.get(entry.page)?.[0],
    warnings: warnings.get(entry.page) ?? [],
  }));
}

function browser(job, pages, firstShown, signal) {
  const pair = h("div.page-pair");
  const last = pages.at(-1).page;
  const input = h("input", { inputmode: "numeric", "aria-label": "Page" });
  const [previous, next] = [
    [-1, "Previous page", "‹"],
    [1, "Next page", "›"],
  ].map(([step, label, sign]) =>
    h("button.arrow", { type: "button", "aria-label": label, onclick: () => turn(step) }, sign),
  );
  let at = 0;
  let turning = new AbortController();

  /** A page that wasn't selected gives way to the next that was. */
  function show(wanted) {
    at = pages.findIndex(({ page }) => page >= Math.min(wanted, last));
    turning.abort();
    turning = new AbortController();
    input.value = pages[at].page;
    [previous.ariaDisabled, next.ariaDisabled] = [at === 0, at === pages.length - 1];
    history.replaceState(null, "", `#/jobs/${job.id}/pages/${pages[at].page}`);
    fill(pair, pagePair(job.id, pages[at], turning.signal));
  }

  function turn(step) {
    if (pages[at + step]) show(pages[at + step].page);
  }

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const hasOwnUse = event.target === input || event.target.matches(".table, pre");
    if (step && !hasOwnUse && !event.altKey && !event.metaKey && !event.shiftKey) turn(step);
  }

  input.addEventListener("change", () => show(parseInt(input.value, 10) || pages[at].page));
  document.addEventListener("keydown", onkeydown, { signal });
  signal.addEventListener("abort", () => turning.abort());
  setTitle(job.name);
  show(firstShown);

  const toggle = (name) => (event) => pair.classList.toggle(name, event.target.checked);
  pair.classList.add("with-boxes");
  const jumpFrom = (among) =>
    show((among.find(({ page }) => page > pages[at].page) ?? among[0]).page);
  return [
    h(
      "div.heading",
      {},
      h(
        "h1",
        {},
        h("a.back", { href: `#/jobs/${job.id}`, title: "Back to the job" }, h("bdi", {}, job.name)),
      ),
      h("div.actions", {}, markdownButton(job), zipButton(job)),
    ),
    h(
      "div.toolbar",
      {},
      h("div.pager", {}, previous, input, h("span.muted", {}, `of ${number(last)}`), next),
      checkbox("Boxes", { checked: true, onchange: toggle("with-boxes") }),
      checkbox("Whole page", { onchange: toggle("whole-page") }),
      jumps(pages, jumpFrom),
    ),
    pair,
  ];
}

function jumps(pages, jumpFrom) {
  const isOtherwiseWarned = (page) =>
    page.warnings.length && !JUMPS.some(([, , fits]) => fits(page));
  const buttons = [...JUMPS, ["with warnings", "warn", isOtherwiseWarned]].flatMap(
    ([label, tone, fits]) => {
      const among = pages.filter(fits);
      const attributes = {
        type: "button",
        class: tone,
        title: "Go to the next",
        onclick: () => jumpFrom(among),
      };
      return among.length ? [h("button.jump", attributes, `${number(among.length)} ${label}`)] : [];
    },
  );
  const note = h("span.muted", {}, buttons.length ? "Jump to" : "No failed or doubtful pages");
  return h("div.actions.jumps", {}, note, buttons);
}
