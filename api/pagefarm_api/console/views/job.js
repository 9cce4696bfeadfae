// One job, live.

import { getJson, jobPath } from "../api.js";
import { fill, h, patch } from "../dom.js";
import { count, duration, engineName, number } from "../format.js";
import {
  controlButton,
  deleteButton,
  isUnfinished,
  markdownButton,
  zipButton,
} from "../parts/job-actions.js";
import { pageGrid } from "../parts/page-grid.js";
import { badge, figures, jobProgress, loading, notice, setTitle } from "../parts/widgets.js";
import { poll } from "../polling.js";

export function jobView({ id, signal }) {
  const grid = pageGrid(id);
  const [trouble, summary, rest] = [h("div"), h("div.stack", {}, loading()), h("div.stack")];
  const status = h("div.stack");
  const pages = h("section.card.stack", { hidden: true }, status, grid.element);
  const body = h("div.stack", {}, summary, pages, rest);
  let gridIsFinalFor = null;
  let firstPage = null;

  async function load() {
    const job = await getJson(jobPath(id), signal).catch((error) => {
      if (error.status === 404) fill(body);
      throw error;
    });
    try {
      if (!job.finished_at || job.finished_at !== gridIsFinalFor) await loadGrid(job);
    } finally {
      if (!signal.aborted) draw(job);
    }
    // The pages of a long job cost the API more to list.
    return isUnfinished(job) ? 0.7 + job.pages.total / 3000 : 5;
  }

  async function loadGrid(job) {
    const { ranges } = await getJson(`${jobPath(id)}/pages`, signal);
    grid.update(ranges, job.has_result);
    [gridIsFinalFor, firstPage] = [job.finished_at, ranges[0]?.first_page];
  }

  function draw(job) {
    setTitle(job.name);
    const result = `#/jobs/${id}/pages/${firstPage ?? 1}`;
    const actions = h(
      "div.actions",
      {},
      job.has_result && h("a.button.primary", { href: result }, "View result"),
      markdownButton(job),
      zipButton(job),
      controlButton(job, refresh),
      deleteButton(job, () => location.replace("#/jobs")),
    );
    patch(
      summary,
      h(
        "div.heading",
        {},
        h("div.title", {}, h("h1", {}, h("bdi", {}, job.name)), badge(job.state)),
        actions,
      ),
      job.error && notice(job.error, "bad"),
      job.warnings.filter(({ page }) => !page).map((warning) => notice(warning)),
      jobFigures(job),
    );
    patch(
      status,
      h("div.row", {}, h("h2", {}, "Pages"), h("span.muted", { role: "status" }, stage(job))),
      jobProgress(job),
    );
    pages.hidden = !firstPage && !isUnfinished(job);
    grid.element.hidden = !firstPage;
    patch(rest, pageWarnings(job), details(job));
  }

  const refresh = poll(load, signal, trouble);
  return [h("a.back", { href: "#/jobs" }, "All jobs"), trouble, body];
}

function stage({ state, pages, has_result: hasResult }) {
  if (state === "queued")
    return pages.total ? "Waiting for a worker" : "Checking and splitting the document";
  if (state === "running")
    return pages.done < pages.total ? "Reading" : "Putting the pages together";
  return hasResult ? "Choose a page to see it beside its result" : "Retry goes on from here";
}

function jobFigures(job) {
  const { total, done, failed, degraded } = job.pages;
  const end = job.finished_at ? Date.parse(job.finished_at) : Date.now();
  const seconds = job.started_at ? (end - Date.parse(job.started_at)) / 1000 : 0;
  const left = job.seconds_left ? duration(Math.ceil(job.seconds_left)) : "–";
  return figures(
    ["Pages done", total ? number(done) : "–", total > 0 && `of ${number(total)}`],
    isUnfinished(job) ? ["Time left", left] : ["Took", seconds > 0 ? duration(seconds) : "–"],
    ["Pages a second", seconds > 0 && done ? number(done / seconds, 2) : "–"],
    ["Failed pages", number(failed), degraded > 0 && `and ${number(degraded)} read by a fallback`],
  );
}

function pageWarnings(job) {
  const warnings = job.warnings.filter(({ page }) => page);
  const link = (page) =>
    job.has_result && h("a", { href: `#/jobs/${job.id}/pages/${page}` }, `See page ${page}`);
  return (
    warnings.length > 0 &&
    h(
      "section.card.stack",
      { "data-key": "warnings" },
      h("h2", {}, count(warnings.length, "warning")),
      h(
        "div.stack.scrolls",
        {},
        warnings.map((warning) => notice(warning, "warn", link(warning.page))),
      ),
    )
  );
}

function details(job) {
  const facts = {
    Engine: engineName(job.options),
    OCR: job.options.ocr,
    "Selected pages": job.options.pages,
    Priority: job.priority,
    Batch: job.batch,
    Source: job.source,
    Output: job.output,
    "Result copied from":
      job.reused_from && h("a", { href: `#/jobs/${job.reused_from}` }, job.reused_from),
    Sent: new Date(job.created_at).toLocaleString(),
    "Job id": h("code", {}, job.id),
  };
  const fact = ([label, value]) => value && h("div", {}, h("dt", {}, label), h("dd", {}, value));
  return h("dl.card.facts", {}, Object.entries(facts).map(fact));
}
