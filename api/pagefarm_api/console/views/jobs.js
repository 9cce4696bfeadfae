// The list of jobs. Its filters and its cursor stand in the address.

import { getJson } from "../api.js";
import { h, patch } from "../dom.js";
import { ago, capitalised, duration, engineName, number } from "../format.js";
import { controlButton, zipButton } from "../parts/job-actions.js";
import {
  badge,
  empty,
  field,
  heading,
  jobProgress,
  listing,
  loading,
  select,
} from "../parts/widgets.js";
import { poll } from "../polling.js";

const STATES = ["queued", "running", "succeeded", "partial", "failed", "cancelled"];
const COLUMNS = ["Document", "State", "Pages", "Sent", "Actions"];
const JOBS_ON_A_PAGE = 50;

export function jobsView({ query, signal }) {
  const [trouble, list] = [h("div"), h("div.stack", {}, loading())];

  async function load() {
    const asked = `${query}`;
    const { jobs, next } = await getJson(`v1/jobs?${asked}&limit=${JOBS_ON_A_PAGE}`, signal);
    if (asked !== `${query}`) return;
    const rows = jobs.map((job) => jobRow(job, refresh));
    const table = h("div.card.flush", {}, listing("Jobs", COLUMNS, rows));
    patch(list, jobs.length ? table : nothingFound(query), pager(query, next));
  }

  function filter({ target: { name, value } }) {
    query.delete("cursor");
    if (value.trim()) query.set(name, value.trim());
    else query.delete(name);
    history.replaceState(null, "", `#/jobs?${query}`);
    refresh();
  }

  const refresh = poll(load, signal, trouble);
  const states = [["", "All"], ...STATES.map((state) => [state, capitalised(state)])];
  const batch = { name: "batch", type: "search", placeholder: "Any", value: query.get("batch") };
  const filters = h(
    "div.filters",
    { role: "search", onchange: filter },
    field("State", select({ name: "state" }, states, query.get("state"))),
    field(
      "Batch",
      h("input", { ...batch, oninput: (event) => event.target.value || filter(event) }),
    ),
  );
  return [heading("Jobs", filters), trouble, list];
}

function jobRow(job, refresh) {
  const { done, total } = job.pages;
  const inBatch = `#/jobs?${new URLSearchParams({ batch: job.batch })}`;
  const cells = [
    [
      h("a.name", { href: `#/jobs/${job.id}` }, h("bdi", {}, job.name)),
      h(
        "small",
        {},
        engineName(job.options),
        job.batch && [" · ", h("a", { href: inBatch }, job.batch)],
      ),
    ],
    badge(job.state),
    [
      jobProgress(job),
      h("small", {}, total ? `${number(done)} of ${number(total)}` : "–", note(job)),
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

function note({ pages, error, warnings, seconds_left: secondsLeft }) {
  if (error) return ` · ${error.code.replaceAll("_", " ")}`;
  if (warnings.some(({ code }) => code === "no_worker")) return " · no worker";
  if (secondsLeft) return ` · ${duration(secondsLeft)} left`;
  return ["failed", "degraded"].map(
    (kind) => pages[kind] > 0 && ` · ${number(pages[kind])} ${kind}`,
  );
}

function nothingFound(query) {
  return `${query}`
    ? empty("No job fits these filters", h("a", { href: "#/jobs" }, "Show all jobs"))
    : empty(
        "No jobs yet",
        h("a", { href: "#/" }, "Convert a document"),
        " here, or send one with ",
        h("code", {}, "pagefarm submit"),
        ".",
      );
}

function pager(query, next) {
  function link(label, cursor) {
    const target = new URLSearchParams(query);
    if (cursor) target.set("cursor", cursor);
    else target.delete("cursor");
    return h("a.button", { href: `#/jobs?${target}` }, label);
  }
  const links = [query.has("cursor") && link("Newest"), next && link("Older", next)];
  return links.some(Boolean) && h("nav.actions", { "aria-label": "More jobs" }, links);
}
