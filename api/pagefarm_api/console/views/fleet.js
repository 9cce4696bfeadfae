// Workers, their devices and pace, and the backlog.

import { getJson } from "../api.js";
import { h, patch } from "../dom.js";
import { count, duration, number } from "../format.js";
import { badge, empty, figures, heading, listing, loading, notice } from "../parts/widgets.js";
import { poll } from "../polling.js";

const SLOT_COLUMNS = [
  "Slot",
  "State",
  "Device",
  "Queues",
  "Batch ratio",
  "Pages/s",
  "Pages done",
  "Working on",
];
const QUEUE_COLUMNS = ["Queue", "Slots", "Pages waiting", "Pages running", "Longest wait"];
// A job's pages stand in these too, before and after they are read.
const STEPS = ["split", "reduce"];

const slotBadge = (state) => badge(state, state === "warming" ? "Warming up" : undefined);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

export function fleetView({ signal }) {
  const [trouble, body] = [h("div"), h("div.stack", {}, loading())];

  async function load() {
    const [{ workers, faults }, { queues }] = await Promise.all(
      ["v1/workers", "v1/queues"].map((path) => getJson(path, signal)),
    );
    patch(
      body,
      faults.map((fault) => notice(fault, "bad")),
      totals(workers, queues),
      queueTable(
        queues,
        workers.flatMap((worker) => worker.slots),
      ),
      h("h2", {}, "Workers"),
      workers.length ? workers.map(workerCard) : noWorkers(),
    );
  }

  poll(load, signal, trouble);
  return [heading("Fleet"), trouble, body];
}

function totals(workers, queues) {
  const slots = workers.flatMap((worker) => worker.slots);
  const busy = slots.filter(({ state }) => state === "busy");
  const gpus = workers.flatMap((worker) => {
    const onGpus = worker.slots.filter((slot) => slot.gpu_name);
    return [...new Map(onGpus.map((slot) => [slot.device, slot.vram_gb ?? 0])).values()];
  });
  const reading = Object.entries(queues).filter(([name]) => !STEPS.includes(name));
  const unsplit = queues.split.waiting_tasks + queues.split.running_tasks;
  return figures(
    [
      "Workers",
      number(workers.length),
      slots.length > 0 && `${busy.length} of ${count(slots.length, "slot")} busy`,
    ],
    ["GPUs", number(gpus.length), gpus.length > 0 && `${number(sum(gpus, (gb) => gb))} GB in all`],
    [
      "Pages a second",
      number(
        sum(workers, (worker) => worker.pages_per_second),
        2,
      ),
    ],
    [
      "Pages in the backlog",
      number(sum(reading, ([, queue]) => queue.backlog_pages)),
      unsplit > 0 && `and ${count(unsplit, "job")} to split`,
    ],
  );
}

function workerCard(worker) {
  const warmUp =
    worker.warmup_seconds != null && ` · warmed up in ${duration(worker.warmup_seconds)}`;
  const languages = worker.languages && ` · also reads ${worker.languages.join(", ")}`;
  return h(
    "section.card.flush",
    { "data-key": worker.name },
    h(
      "header",
      {},
      h("h3", {}, h("bdi", {}, worker.name)),
      h("span", {}, count(worker.slots.length, "slot"), warmUp, languages),
    ),
    worker.error && notice(worker.error, "bad"),
    listing("Slots", SLOT_COLUMNS, worker.slots.map(slotRow)),
  );
}

function slotRow(slot) {
  const memory = slot.vram_gb ? ` · ${number(slot.vram_gb)} GB` : "";
  const shortages = slot.out_of_memory_events;
  const cells = [
    `${slot.number}`,
    slotBadge(slot.state),
    slot.gpu_name ? [slot.gpu_name, h("small", {}, slot.device + memory)] : slot.device,
    slot.queues.join(", "),
    [`${slot.batch_ratio ?? "–"}`, shortages > 0 && h("small", {}, `${shortages} × out of memory`)],
    number(slot.pages_per_second, 2),
    number(slot.pages_done),
    work(slot),
  ];
  return { key: slot.number, cells };
}

function work({ state, job, task, document }) {
  if (!job) return state === "busy" ? h("span.muted", {}, "Another key's job") : "–";
  const pages = task?.match(/\d+-\d+/)?.[0];
  return [
    h("a", { href: `#/jobs/${job}` }, h("bdi", {}, document)),
    h("small", {}, pages ? `pages ${pages}` : "joining pages"),
  ];
}

function noWorkers() {
  return empty(
    "No worker is running",
    "Jobs wait until one starts. Run ",
    h("code", {}, "pagefarm worker"),
    ".",
  );
}

/** A queue's own count is of the slots that are ready. */
function readySlots(name, queue, slots) {
  if (name === "split") return "in the API";
  if (queue.slots) return number(queue.slots);
  const states = slots.filter(({ queues }) => queues.includes(name)).map(({ state }) => state);
  const state = ["warming", "paused", "draining"].find((each) => states.includes(each));
  return state ? slotBadge(state) : h("span.badge.bad", {}, "No worker");
}

function queueTable(queues, slots) {
  const rows = Object.entries(queues)
    .filter(
      ([name, queue]) => queue.backlog_pages || slots.some((slot) => slot.queues.includes(name)),
    )
    .map(([name, queue]) => ({
      key: name,
      cells: [
        h("span.name", {}, name),
        readySlots(name, queue, slots),
        number(queue.waiting_pages),
        number(queue.running_pages),
        queue.waiting_tasks ? duration(queue.oldest_waiting_seconds) : "–",
      ],
    }));
  const table = h(
    "div.card.flush",
    { "data-key": "queues" },
    listing("Queues", QUEUE_COLUMNS, rows),
  );
  return rows.length > 0 && [h("h2", {}, "Queues"), table];
}
