// A list of jobs with its filters, which stand in the address with its cursor.

import { listJobs, withQuery } from "../api.js";
import { h, patch } from "../dom.js";
import { ago, capitalised, duration, number } from "../format.js";
import { batchAddress, replaceAddress } from "../navigation.js";
import { controlButton, zipButton } from "./job-actions.js";
import { enginesOf, jobBadges, pagesInAll, stallsOf } from "./job-state.js";
import { empty, field, jobProgress, listing, loading, select } from "./widgets.js";

const STATES = ["queued", "running", "succeeded", "partial", "failed", "cancelled", "doubtful"];
const COLUMNS = ["Document", "State", "Pages", "Sent", "Actions"];
const JOBS_ON_A_PAGE = 50;
const TYPING_MILLISECONDS = 200;

/**
 * Of one `batch`, or of all. `more` are further filters. The view calls `load`.
 * `whenEmpty` makes new elements each time, since `patch` changes those that it shows.
 */
export function jobList({ batch, query, signal, refresh, more, whenEmpty }) {
  const address = batch ? batchAddress(batch) : "#/jobs";
  const element = h("div.stack", {}, loading());
  let typing;

  async function load() {
    const asked = `${query}`;
    const { state, name, batch: part, cursor } = Object.fromEntries(query);
    const kind = state === "doubtful" ? { doubtful: true } : { state };
    const wanted = { ...kind, batch, name_contains: name, batch_contains: part, cursor };
    const { jobs, next } = await listJobs(wanted, JOBS_ON_A_PAGE, signal);
    if (asked !== `${query}`) return;
    const rows = jobs.map((job) => jobRow(job, !batch, refresh));
    const table = h("div.card.flush", {}, listing("Jobs", COLUMNS, rows));
    const all = h("a", { href: address }, "Show all jobs");
    const none = asked ? empty("No job fits these filters", all) : whenEmpty?.();
    patch(element, jobs.length ? table : none, pager(address, query, next));
  }

  function oninput({ target: { name, value } }) {
    query.delete("cursor");
    if (value.trim()) query.set(name, value.trim());
    else query.delete(name);
    replaceAddress(withQuery(address, Object.fromEntries(query)));
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_MILLISECONDS);
  }

  const states = [["", "All"], ...STATES.map((state) => [state, capitalised(state)])];
  const name = { name: "name", type: "search", placeholder: "Any", value: query.get("name") };
  const filters = h(
    "div.filters",
    { role: "search", oninput },
    field("Name", h("input", name)),
    more,
    field("State", select({ name: "state" }, states, query.get("state"))),
  );
  return { element, filters, load };
}

function jobRow(job, showsBatch, refresh) {
  const { done, total } = job.pages;
  const counted = total > 0 && `${number(done)} of ${pagesInAll(job)}`;
  const batch = showsBatch &&
    job.batch && [" · ", h("a", { href: batchAddress(job.batch) }, job.batch)];
  const cells = [
    [
      h("a.name", { href: `#/jobs/${job.id}` }, h("bdi", {}, job.name)),
      h("small", {}, enginesOf(job), batch),
    ],
    h("div.badges", {}, jobBadges(job)),
    [
      jobProgress(job),
      h("small", {}, [counted, notes(job)].flat().filter(Boolean).join(" · ") || "–"),
    ],
    h(
      "time",
      { datetime: job.created_at, title: new Date(job.created_at).toLocaleString() },
      ago(job.created_at),
    ),
    h("div.actions", {}, controlButton(job, refresh), zipButton(job, "Download")),
  ];
  return { key: job.id, cells };
}

function notes(job) {
  if (job.error) return job.error.code.replaceAll("_", " ");
  if (stallsOf(job).length) return "no worker";
  if (job.seconds_left) return `${duration(job.seconds_left)} left`;
  return ["failed", "degraded"].map(
    (kind) => job.pages[kind] > 0 && `${number(job.pages[kind])} ${kind}`,
  );
}

function pager(address, query, next) {
  const link = (label, cursor) =>
    h("a.button", { href: withQuery(address, { ...Object.fromEntries(query), cursor }) }, label);
  const links = [query.has("cursor") && link("Newest"), next && link("Older", next)];
  return links.some(Boolean) && h("nav.actions", { "aria-label": "More jobs" }, links);
}
