// One batch: its totals, the files that it refused, and its jobs.

import { batchPath, getJson, listJobs, send, withQuery } from "../api.js";
import { underWay } from "../convert/uploads.js";
import { h, patch } from "../dom.js";
import { count, duration, number, pace } from "../format.js";
import { batchAddress } from "../navigation.js";
import { action } from "../parts/actions.js";
import { batchButtons } from "../parts/batch-actions.js";
import { jobList } from "../parts/job-list.js";
import { stallsOf } from "../parts/job-state.js";
import { badge, figures, loading, notice, progress, setTitle } from "../parts/widgets.js";
import { poll } from "../polling.js";

const REFUSALS_SHOWN = 100;
const SECONDS_BETWEEN_REFUSALS = 10; // each is read from the store
const JOBS_SAMPLED = 20; // of each unfinished state, to see what holds them up
const NO_JOBS = { jobs: {}, pages: { total: 0, done: 0, failed: 0 }, failures: {}, warnings: [] };

export function batchView({ batch: name, query, signal }) {
  const [trouble, summary] = [h("div"), h("div.stack", {}, loading())];
  const list = jobList({ batch: name, query, signal, refresh: () => refresh() });
  const jobs = h(
    "div.stack",
    { hidden: true },
    h("div.row", {}, h("h2", {}, "Jobs"), list.filters),
    list.element,
  );
  let [refused, refusedAt, refusedFor] = [null, 0, null];

  async function loadRefused() {
    refused = await getJson(`${batchPath(name)}/refused?limit=${REFUSALS_SHOWN}`, signal);
    refusedAt = Date.now();
  }

  async function load() {
    const batch = await getJson(batchPath(name), signal).catch(async (error) => {
      if (error.status === 404) await loadRefused();
      if (error.status === 404 && refused.total) return { ...NO_JOBS, name };
      throw error;
    });
    // A verdict on the whole batch must not rest on an old list.
    const verdictFor = unfinished(batch) ? refusedFor : jobCount(batch);
    const isOld = Date.now() - refusedAt > SECONDS_BETWEEN_REFUSALS * 1000;
    if (isOld || verdictFor !== refusedFor) await loadRefused();
    refusedFor = verdictFor;
    const stalls = await stallsAmong(batch, signal);
    const causes = new Map(stalls.flat().map((stall) => [stall.message, stall]));
    await list.load();
    if (signal.aborted) return;
    setTitle(name);
    patch(
      summary,
      head(batch, stateOf(batch, refused, stalls), refused, refresh),
      [...batch.warnings, ...causes.values()].map((warning) => notice(warning)),
      totals(batch, refused),
      refusals(name, refused, dismiss),
    );
    jobs.hidden = !jobCount(batch);
  }

  async function dismiss(file) {
    const question = "Take these files off the batch's list? They have not been converted.";
    if (!file && !confirm(question)) return;
    await send("DELETE", withQuery(`${batchPath(name)}/refused`, { file }));
    refusedAt = 0;
    refresh();
  }

  function clear() {
    patch(summary);
    patch(list.element);
    jobs.hidden = true;
  }

  const refresh = poll(load, signal, trouble, clear);
  return [h("a.back", { href: "#/jobs" }, "All jobs"), trouble, summary, jobs];
}

const jobCount = ({ jobs }) => Object.values(jobs).reduce((sum, each) => sum + each, 0);
const unfinished = ({ jobs }) => jobs.queued + jobs.running || 0;

/** Returns the stalls of each of a few unfinished jobs. */
async function stallsAmong({ name, jobs }, signal) {
  const some = (state) => listJobs({ batch: name, state }, JOBS_SAMPLED, signal);
  const found = await Promise.all(["running", "queued"].filter((state) => jobs[state]).map(some));
  return found.flatMap(({ jobs }) => jobs.map(stallsOf));
}

function stateOf(batch, refused, stalls) {
  if (underWay().some((upload) => upload.batch === batch.name)) return badge("busy", "Uploading");
  if (stalls.length && stalls.every((own) => own.length)) return badge("waiting");
  if (unfinished(batch)) return badge(batch.jobs.running ? "running" : "queued");
  const isWhole = batch.jobs.succeeded === jobCount(batch) && !refused.total;
  return isWhole ? badge("succeeded") : badge("partial", "Incomplete");
}

function head(batch, state, refused, refresh) {
  const { doubtful } = batch.pages;
  const review = { href: `${batchAddress(batch.name)}/review` };
  return h(
    "div.heading",
    {},
    h("div.title", {}, h("h1", {}, h("bdi", {}, batch.name)), state),
    h(
      "div.actions",
      {},
      doubtful > 0 && h("a.button", review, `Review ${count(doubtful, "doubtful page")}`),
      batchButtons(batch, refused.total, refresh),
    ),
  );
}

function totals(batch, refused) {
  const { jobs, pages, failures } = batch;
  const listed = (counts, phrase = (sum, kind) => `${sum} ${kind}`) =>
    Object.entries(counts)
      .filter(([, sum]) => sum)
      .map(([kind, sum]) => phrase(number(sum), kind.replaceAll("_", " ")))
      .join(", ");
  const left = batch.seconds_left ? duration(Math.ceil(batch.seconds_left)) : "–";
  const { failed, degraded, doubtful } = pages;
  const faults = { ...failures, "not accepted": refused.total };
  return [
    figures(
      ["Jobs", number(jobCount(batch)), listed(jobs)],
      [
        "Pages done",
        number(pages.done),
        [`of ${number(pages.total)}`, listed({ failed, degraded, doubtful })]
          .filter(Boolean)
          .join("; "),
      ],
      [
        "Time left",
        left,
        batch.pages_per_second > 0 && `at ${pace(batch.pages_per_second)} pages a second`,
      ],
      [
        "Files with faults",
        number(jobCount({ jobs: faults })),
        listed(faults, (sum, kind) => `${kind}: ${sum}`),
      ],
    ),
    unfinished(batch) > 0 && progress(pages.done, pages.total, "busy"),
  ];
}

function refusals(batch, { files, total }, dismiss) {
  const again = { href: withQuery("#/", { batch }) };
  function row({ id, name, error }) {
    const attributes = { class: "quiet small", "aria-label": `Dismiss ${name}` };
    const own = action(id, "Dismiss", () => dismiss(id), attributes);
    const title = h("div.row", {}, h("bdi.name", {}, name), own);
    return h("li", { "data-key": id }, title, notice(error, "bad"));
  }
  const older = total > files.length && `These are the newest ${number(files.length)}. `;
  return (
    total > 0 &&
    h(
      "section.card.stack",
      { "data-key": "refused", "aria-label": "Not accepted" },
      h(
        "div.row",
        {},
        h("h2", {}, `${count(total, "file")} not accepted`),
        h(
          "div.actions",
          {},
          h("a.button", again, "Add files"),
          action(`batch ${batch}`, "Dismiss all", () => dismiss()),
        ),
      ),
      h("ul.refused.stack.scrolls", {}, files.map(row)),
      h(
        "small",
        {},
        older,
        "A file leaves this list when it is accepted into the batch. If you send a changed copy in its place, dismiss it.",
      ),
    )
  );
}
