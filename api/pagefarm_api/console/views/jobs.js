// The list of all jobs.

import { h, patch } from "../dom.js";
import { batchAddress } from "../navigation.js";
import { batchInput, findBatches } from "../parts/batch-names.js";
import { jobList } from "../parts/job-list.js";
import { empty, field, heading } from "../parts/widgets.js";
import { poll } from "../polling.js";

const BATCHES_SHOWN = 8;

export function jobsView({ query, signal }) {
  const [trouble, batches] = [h("div"), h("div.actions")];
  const batch = { type: "search", placeholder: "Any", value: query.get("batch") };
  const list = jobList({
    query,
    signal,
    refresh: () => refresh(),
    more: field("Batch", batchInput(batch, signal)),
    whenEmpty: () =>
      empty("No jobs yet", h("a", { href: "#/" }, "Convert a document"), ", or drop one here."),
  });
  let batchesAreFor = null;

  async function load() {
    await list.load();
    const part = query.get("batch");
    if (part === batchesAreFor) return;
    const names = part ? await findBatches(part, BATCHES_SHOWN, signal) : [];
    const link = (name) =>
      h("a.button", { href: batchAddress(name) }, "Open batch ", h("bdi", {}, name));
    patch(batches, names.map(link));
    batchesAreFor = part;
  }

  const refresh = poll(load, signal, trouble);
  return [heading("Jobs", list.filters), trouble, batches, list.element];
}
