// The doubtful pages of a job or a batch, one after another. Those not kept can be read again.

import { batchPath, getJson, jobPath, listJobs } from "../api.js";
import { fill, h, patch } from "../dom.js";
import { count, number, pageRanges } from "../format.js";
import { batchAddress } from "../navigation.js";
import { action } from "../parts/actions.js";
import { askToReadAgain } from "../parts/dialogs.js";
import { getManifest, retryJob } from "../parts/job-actions.js";
import { hasPictures, isUnfinished, stallsOf } from "../parts/job-state.js";
import { arrowButton, badge, empty, loading, notice, setTitle, toast } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { isShortcut, pagePair } from "../result/page-pair.js";
import { openResult } from "../result/source.js";
import { keptPages, toggleKept } from "../result/verdicts.js";
import { keep, recall } from "../tabs.js";

const RESULTS_KEPT = 3;
const NOT_USED = ["second_reading_rejected", "second_reading_failed"];
const MOST_MANIFESTS = 50; // that are fetched to learn which engines have read the pages

export function reviewView({ id, batch, signal }) {
  const [trouble, view] = [h("div"), h("div.result.review", {}, loading())];
  const home = batch ? batchAddress(batch) : `#/jobs/${id}`;
  // By job: the pages that had doubts when it last ended, and those that were sent from here.
  const memory = recall(`review ${home}`) ?? { doubtful: {}, sent: {} };
  const remember = () => keep(`review ${home}`, signal.aborted ? null : memory);
  let queue = null;

  /** A job that is being read again, or has just lost its doubts, is in no list of doubtful ones. */
  async function jobsInReview() {
    if (!batch) {
      const job = await getJson(jobPath(id), signal);
      return { jobs: [job], unread: Number(isUnfinished(job)) };
    }
    const { queued, running } = (await getJson(batchPath(batch), signal)).jobs;
    const { jobs } = await listJobs({ batch, doubtful: true }, Infinity, signal);
    const listed = new Set(jobs.map((job) => job.id));
    const others = Object.keys(memory.doubtful).filter((known) => !listed.has(known));
    const unlessGone = (error) => (error.status === 404 ? [] : Promise.reject(error));
    const found = others.map((other) => getJson(jobPath(other), signal).catch(unlessGone));
    jobs.push(...(await Promise.all(found)).flat());
    jobs.sort((one, other) => Date.parse(one.created_at) - Date.parse(other.created_at));
    return { jobs, unread: queued + running };
  }

  function itemsOf(job) {
    const sent = memory.sent[job.id] ?? [];
    const doubtful = isUnfinished(job) ? (memory.doubtful[job.id] ?? []) : job.doubtful_pages;
    const pages = [...new Set([...doubtful, ...sent])].sort((one, other) => one - other);
    return pages.map((page) => ({
      ...{ job, page, key: `${job.id} ${page}` },
      ...{ isDoubtful: doubtful.includes(page), wasSent: sent.includes(page) },
    }));
  }

  async function load() {
    const sent = JSON.stringify(memory.sent);
    const { jobs, unread } = await jobsInReview();
    // An answer from before a retry would pass for its outcome.
    if (signal.aborted || sent !== JSON.stringify(memory.sent)) return 0;
    if (!queue) {
      queue = reviewQueue(batch ?? jobs[0].name, home, { memory, remember, refresh }, signal);
      fill(view, queue.elements);
    }
    const items = jobs.flatMap(itemsOf);
    const byJob = Map.groupBy(items, ({ job }) => job.id);
    const pagesOf = (own) => own.filter(({ isDoubtful }) => isDoubtful).map(({ page }) => page);
    memory.doubtful = Object.fromEntries([...byJob].map(([job, own]) => [job, pagesOf(own)]));
    queue.update(items, unread);
    return (unread ? 1 : 5) + jobs.length / 50;
  }

  function clear() {
    queue?.update([], 0);
    fill(view);
  }

  signal.addEventListener("abort", remember);
  const refresh = poll(load, signal, trouble, clear);
  return [trouble, view];
}

function reviewQueue(name, home, { memory, remember, refresh }, signal) {
  const pair = pagePair(signal, false);
  const [actions, toolbar, trouble] = [h("div.actions"), h("div.toolbar"), h("div")];
  const reading = h("div.reading", {}, pair.element);
  const results = new Map();
  let [items, unread, at, shown] = [[], 0, 0, null];

  const isKept = ({ job, page }) => keptPages(job).has(page);
  const isOpen = (item) => item.isDoubtful && !isUnfinished(item.job);
  const unkept = () =>
    items.filter((item) => isOpen(item) && hasPictures(item.job) && !isKept(item));

  function update(fresh, jobsUnread) {
    const same = fresh.findIndex(({ key }) => key === memory.at);
    [items, unread] = [fresh, jobsUnread];
    moveTo(same < 0 ? at : same);
  }

  function moveTo(wanted) {
    at = Math.max(Math.min(wanted, items.length - 1), 0);
    memory.at = items[at]?.key;
    remember();
    draw();
    if (items[at]) showItem(items[at]);
  }

  async function showItem({ job, page }) {
    const run = `${job.id} ${job.finished_at}`;
    const wanted = `${run} ${page}`;
    if (wanted === shown) return;
    shown = wanted;
    if (!results.has(run)) results.set(run, openResult(job, signal));
    try {
      const result = await results.get(run);
      if (wanted !== shown) return;
      if (results.size > RESULTS_KEPT)
        results.delete([...results.keys()].find((old) => old !== run));
      fill(trouble);
      reading.hidden = false;
      pair.show(
        result,
        result.pages.find((entry) => entry.page === page),
      );
    } catch (error) {
      results.delete(run);
      if (wanted !== shown) return;
      [shown, reading.hidden] = [null, true];
      fill(trouble, notice(error, "bad"));
    }
  }

  function onKeep() {
    const item = items[at];
    if (item?.isDoubtful) moveTo(toggleKept(item.job, item.page) ? at + 1 : at);
  }

  async function ask() {
    const byJob = Map.groupBy(unkept(), ({ job }) => job);
    const chosen = new Map([...byJob].map(([job, own]) => [job, own.map(({ page }) => page)]));
    const [first] = unkept();
    if (!first) return draw(); // Another tab has kept them.
    async function submit(fields) {
      await readAgain(chosen, fields, ({ id }, pages) => {
        memory.sent[id] = [...new Set([...(memory.sent[id] ?? []), ...pages])];
      });
      memory.at = first.key;
      refresh();
    }
    const title = `Read ${count(unkept().length, "page")} again`;
    const readings = await readingsOf(chosen, signal);
    return askToReadAgain({ title, readings, like: first.job.options, submit });
  }

  function draw() {
    const [item, left] = [items[at], unkept()];
    const pages = left.length === 1 && left[0] === item ? "this page" : count(left.length, "page");
    const attributes = {
      class: "primary",
      "aria-keyshortcuts": "R",
      title: "All that are not kept",
    };
    const label = `Read ${pages} again with…`;
    patch(
      actions,
      unread > 0 && h("span.muted", {}, `${count(unread, "job")} being read`),
      left.length > 0 && action(home, label, ask, attributes),
    );
    if (!item) {
      [shown, reading.hidden] = [null, true];
      const title = unread ? "Pages are still being read" : "No doubtful pages";
      fill(trouble, empty(title, h("a", { href: home }, "Go back")));
      return patch(toolbar);
    }
    const keeping = {
      type: "button",
      "aria-pressed": `${isKept(item)}`,
      "aria-keyshortcuts": "K",
      onclick: onKeep,
    };
    const keys = (...names) => names.map((key) => h("kbd", {}, key));
    patch(
      toolbar,
      h(
        "div.pager",
        {},
        arrowButton("Previous page", "‹", () => moveTo(at - 1)),
        h("span", { role: "status" }, `${number(at + 1)} of ${number(items.length)}`),
        arrowButton("Next page", "›", () => moveTo(at + 1)),
      ),
      item.isDoubtful && h("button", keeping, isKept(item) ? "Kept as it is" : "Keep as it is"),
      h(
        "a",
        { href: `#/jobs/${item.job.id}/pages/${item.page}` },
        h("bdi", {}, item.job.name),
        `, page ${item.page}`,
      ),
      item.wasSent && outcome(item),
      h("small.keys", {}, keys("←", "→"), " move ", keys("K"), " keep ", keys("R"), " read again"),
    );
  }

  function onkeydown(event) {
    const act = {
      arrowleft: () => moveTo(at - 1),
      arrowright: () => moveTo(at + 1),
      k: onKeep,
      r: () => actions.querySelector("button")?.click(),
    }[event.key.toLowerCase()];
    if (act && isShortcut(event)) act();
  }

  document.addEventListener("keydown", onkeydown, { signal });
  setTitle(`Review ${name}`);
  const title = h("h1", {}, h("a.back", { href: home }, "Review ", h("bdi", {}, name)));
  return { elements: [h("div.heading", {}, title, actions), toolbar, trouble, reading], update };
}

function outcome({ job, page, isDoubtful }) {
  if (isUnfinished(job))
    return badge("busy", stallsOf(job).length ? "Waiting for a worker" : "Being read again");
  const isRejected = job.warnings.some(
    (each) => each.page === page && NOT_USED.includes(each.code),
  );
  if (isRejected || ["failed", "cancelled"].includes(job.state))
    return badge("partial", "The new reading was not used");
  return isDoubtful ? badge("partial", "Still doubtful") : badge("succeeded", "No doubts left");
}

/** Returns the manifests' pages for those chosen of each job, or none if the jobs are many. */
async function readingsOf(chosen, signal) {
  if (chosen.size > MOST_MANIFESTS) return [];
  const own = async ([job, pages]) =>
    (await getManifest(job, signal)).pages.filter(({ page }) => pages.includes(page));
  return (await Promise.all([...chosen].map(own))).flat();
}

/** One job's refusal doesn't hold up the others. */
async function readAgain(chosen, fields, onSent) {
  const refusals = [];
  for (const [job, pages] of chosen) {
    const isAll = pages.length === job.doubtful_pages.length;
    const which = isAll ? { doubtful: true } : { pages: pageRanges(pages) };
    await retryJob(job.id, { ...fields, ...which }).then(
      () => onSent(job, pages),
      (error) => refusals.push({ job, error }),
    );
  }
  if (refusals.length === chosen.size) throw refusals[0].error;
  if (!refusals.length) return;
  const [{ job, error }] = refusals;
  toast({
    message: `${count(refusals.length, "job")} stayed as before. ${job.name}: ${error.message}`,
  });
}
