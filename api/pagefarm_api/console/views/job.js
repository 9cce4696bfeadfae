// One job, live.

import { getJson, jobExists, jobPath, withQuery } from "../api.js";
import { h, patch } from "../dom.js";
import { count, duration, engineName, number, pace } from "../format.js";
import { batchAddress, listAddress } from "../navigation.js";
import {
  controlButton,
  deleteButton,
  formatButtons,
  getManifest,
  markdownButton,
  readAgainButton,
  zipButton,
} from "../parts/job-actions.js";
import {
  canRetry,
  hasPictures,
  hasWarning,
  isUnfinished,
  jobBadges,
  pagesInAll,
} from "../parts/job-state.js";
import { pageGrid } from "../parts/page-grid.js";
import { figures, jobProgress, loading, notice, setTitle } from "../parts/widgets.js";
import { poll } from "../polling.js";

export function jobView({ id, signal }) {
  const grid = pageGrid(id);
  const [trouble, summary, rest] = [h("div"), h("div.stack", {}, loading()), h("div.stack")];
  const status = h("div.stack");
  const pages = h("section.card.stack", { hidden: true }, status, grid.element);
  const list = listAddress();
  let gridIsFinalFor = null;
  let [ranges, manifest] = [[], null];

  async function load() {
    const job = await getJson(jobPath(id), signal);
    const around = {};
    try {
      if (!job.finished_at || job.finished_at !== gridIsFinalFor) await loadGrid(job);
      around.isRead = ranges.some(({ state }) => state === "running");
      around.isWarming = isUnfinished(job) && !around.isRead && (await isWarming(job, signal));
      around.hasOriginal = job.reused_from && (await jobExists(job.reused_from, signal));
    } finally {
      if (!signal.aborted) draw(job, around);
    }
    // The pages of a long job cost the API more to list.
    return isUnfinished(job) ? 0.7 + job.pages.total / 3000 : 5;
  }

  async function loadGrid(job) {
    ({ ranges } = await getJson(`${jobPath(id)}/pages`, signal));
    grid.update(ranges, job.has_result);
    const isFinal = job.finished_at && job.has_result;
    manifest = isFinal ? await getManifest(job, signal).catch(unlessItMayPass) : null;
    gridIsFinalFor = job.finished_at;
  }

  function draw(job, around) {
    setTitle(job.name);
    const result = `#/jobs/${id}/pages/${ranges[0]?.first_page ?? 1}`;
    const doubtful = job.doubtful_pages.length;
    const review = { href: `#/jobs/${id}/review` };
    const actions = h(
      "div.actions",
      {},
      job.has_result && h("a.button.primary", { href: result }, "View result"),
      doubtful > 0 && h("a.button", review, `Review ${count(doubtful, "doubtful page")}`),
      markdownButton(job),
      zipButton(job),
      controlButton(job, refresh),
      deleteButton(job, () => location.replace(list.startsWith("#/jobs") ? list : "#/jobs")),
    );
    patch(
      summary,
      h(
        "div.heading",
        {},
        h("div.title", {}, h("h1", {}, h("bdi", {}, job.name)), jobBadges(job)),
        actions,
      ),
      job.error && notice(job.error, "bad"),
      job.warnings.filter(({ page }) => !page).map((warning) => notice(warning)),
      manifest && h("div.actions", {}, h("small", {}, "By itself:"), formatButtons(job, manifest)),
      job.members && membersLink(job),
      jobFigures(job),
    );
    patch(
      status,
      h(
        "div.row",
        {},
        h("h2", {}, "Pages"),
        h("span.muted", { role: "status" }, stage(job, around)),
      ),
      jobProgress(job),
    );
    pages.hidden = !ranges.length && !isUnfinished(job);
    grid.element.hidden = !ranges.length;
    patch(rest, pageWarnings(job), details(job, around));
  }

  function clear() {
    for (const part of [summary, rest]) patch(part);
    pages.hidden = true;
  }

  const refresh = poll(load, signal, trouble, clear);
  const back = h(
    "a.back",
    { href: list },
    list.startsWith("#/jobs") ? "All jobs" : "Back to the list",
  );
  return [back, trouble, h("div.stack", {}, summary, pages, rest)];
}

/** A result in a user's bucket may be gone, and its job is shown all the same. */
function unlessItMayPass(error) {
  if (error.mayPass) throw error;
  return null;
}

/** Each file in a mail or a zip has a job of its own, named after it. */
function membersLink({ name, batch, members }) {
  const href = withQuery(batch ? batchAddress(batch) : "#/jobs", { name: `${name}/` });
  const link = h(
    "a",
    { href },
    members.length > 1 ? `See their ${number(members.length)} jobs` : "See its job",
  );
  return notice({ message: "The files in it are converted separately." }, "busy", link);
}

/** Whether the job's engine has workers, and none that is ready yet. */
async function isWarming(job, signal) {
  const { workers } = await getJson("v1/workers", signal);
  const slots = workers.flatMap((worker) => worker.slots);
  const own = slots.filter(({ queues }) => queues.includes(engineName(job.options)));
  return own.length > 0 && own.every(({ state }) => state === "warming");
}

function stage(job, { isRead, isWarming }) {
  const { total, done } = job.pages;
  if (!isUnfinished(job)) {
    if (job.has_result)
      return `Choose a page to see ${hasPictures(job) ? "it beside " : ""}its result`;
    return canRetry(job) ? "Retry goes on from here" : "";
  }
  if (!total) return "Checking and splitting the document";
  if (isRead) return "Reading";
  if (isWarming) return "Waiting for a worker that is warming up";
  if (hasWarning(job, "awaiting_second_engine")) return "Doubtful pages go to the second engine";
  const isJoined = done === total && !hasWarning(job, "no_worker");
  return isJoined ? "Putting the pages together" : "Waiting for a worker";
}

function jobFigures(job) {
  const { total, done, failed, degraded } = job.pages;
  const seconds = (Date.parse(job.finished_at) - Date.parse(job.started_at)) / 1000;
  const left = job.seconds_left ? duration(Math.ceil(job.seconds_left)) : "–";
  return figures(
    ["Pages done", total ? number(done) : "–", total > 0 && `of ${pagesInAll(job)}`],
    isUnfinished(job) ? ["Time left", left] : ["Took", seconds > 0 ? duration(seconds) : "–"],
    ["Pages a second", pace(job.pages_per_second)],
    ["Failed pages", number(failed), degraded > 0 && `and ${number(degraded)} read by a fallback`],
  );
}

function pageWarnings(job) {
  const warnings = job.warnings.filter(({ page }) => page);
  const links = (page) =>
    job.has_result &&
    h(
      "span.actions",
      {},
      h("a", { href: `#/jobs/${job.id}/pages/${page}` }, `See page ${page}`),
      readAgainButton(job, `${page}`, "Read again with…", { class: "small" }),
    );
  return (
    warnings.length > 0 &&
    h(
      "section.card.stack",
      { "data-key": "warnings" },
      h("h2", {}, count(warnings.length, "warning")),
      h(
        "div.stack.scrolls",
        {},
        warnings.map((warning) => notice(warning, "warn", links(warning.page))),
      ),
    )
  );
}

function details(job, { hasOriginal }) {
  const original = hasOriginal
    ? h("a", { href: `#/jobs/${job.reused_from}` }, job.reused_from)
    : "a job that has been deleted";
  const facts = {
    Engine: hasPictures(job) && engineName(job.options),
    "Read by": job.engines?.join(", "),
    "Second engine": hasPictures(job) && job.options.escalate,
    OCR: hasPictures(job) && job.options.ocr,
    Languages: job.options.languages?.join(", "),
    "Selected pages": job.options.pages,
    Priority: job.priority,
    Batch: job.batch && h("a", { href: batchAddress(job.batch) }, job.batch),
    Source: job.source,
    Output: job.output,
    "Result copied from": job.reused_from && original,
    Sent: new Date(job.created_at).toLocaleString(),
    "Job id": h("code", {}, job.id),
  };
  const fact = ([label, value]) => value && h("div", {}, h("dt", {}, label), h("dd", {}, value));
  return h("dl.card.facts", {}, Object.entries(facts).map(fact));
}
