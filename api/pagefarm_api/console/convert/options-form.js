// A job's options, as the fields of `POST /v1/jobs`. The tab keeps most for the next files.

import { fill, h } from "../dom.js";
import { batchInput } from "../parts/batch-names.js";
import { languagesField, takesPrompt } from "../parts/dialogs.js";
import { checkbox, field, notice, select } from "../parts/widgets.js";
import { keep, recall } from "../tabs.js";

const OCR = [
  ["auto", "Where needed"],
  ["always", "Every page"],
  ["never", "Never"],
];
const PRIORITIES = [
  ["low", "Low"],
  ["normal", "Normal"],
  ["high", "High"],
];
const FORMATS = {
  passages: "Passages for a search index",
  tables: "Tables as CSV",
  pdf: "A searchable PDF",
};
const FLAGS = ["images", "page_markers", "force", "describe_figures"];

export function optionsForm(offer, signal, onsubmit, button) {
  const form = h(
    "form.card.fields",
    { onsubmit, oninput },
    button,
    h("h2", {}, "Options"),
    controls(offer, signal),
  );
  const { engine, escalate, batch, pages, force, vlm } = form.elements;
  const details = form.querySelector("details");
  const cause = h("div");
  let suggested = "";

  function oninput({ target }) {
    if (target === batch) suggested = null;
    update();
  }

  function update() {
    vlm.hidden = vlm.disabled = ![engine.value, escalate.value].some(takesPrompt);
    batch.setCustomValidity(
      batch.value.includes("/")
        ? "A batch's name can't hold a slash. Use a hyphen in its place."
        : "",
    );
    keep("options", { ...fieldsOf(form), batch: suggested === null ? batch.value : "" });
  }

  /** An engine is on offer as soon as a worker serves it. */
  function offerEngines({ engines, default_engine: standard }) {
    for (const list of [engine, escalate]) {
      const known = new Set([...list.options].map((option) => option.value));
      for (const name of engines.filter((offered) => !known.has(offered))) {
        list.add(
          new Option(list === engine && name === standard ? `${name} (default)` : name, name),
        );
      }
    }
  }

  /** Returns the options to send, and empties those that would be wrong for the next files. */
  function take() {
    const fields = fieldsOf(form);
    [batch.value, pages.value, force.checked, suggested] = ["", "", false, ""];
    cause.remove();
    update();
    return fields;
  }

  /** Leads to a field that the farm refused, and puts back the pages that were asked for. */
  function blame(name, error, asked) {
    const control = form.elements[name];
    pages.value ||= asked ?? "";
    if (!control?.focus) return;
    if (details.contains(control)) details.open = true;
    fill(cause, notice(error, "bad"));
    (control.closest(".pair") ?? control.closest("label")).after(cause);
    control.focus();
  }

  /** A suggestion gives way to the next, but never replaces a name that somebody chose. */
  function setBatch(name, isSuggestion) {
    if (isSuggestion && suggested === null) return;
    [batch.value, suggested] = [name, isSuggestion ? name : null];
    update();
  }

  offerEngines(offer);
  const kept = recall("options");
  if (kept) {
    const engines = [kept.engine, kept.escalate].filter((name) => name && name !== "none");
    offerEngines({ engines }); // if one has gone, the farm says so; no other takes its place
    restore(form, kept);
    if (kept.batch) suggested = null;
    details.open = Boolean(
      kept.priority !== "normal" || kept.chunk_pages || kept.languages || kept.force,
    );
  }
  vlm.hidden = vlm.disabled = ![engine.value, escalate.value].some(takesPrompt);
  return { form, more: details.lastElementChild, offerEngines, take, blame, setBatch };
}

function controls(offer, signal) {
  const chunkPages = h("input", { name: "chunk_pages", inputmode: "numeric", placeholder: "Auto" });
  const standard = offer.default_escalate;
  const seconds = standard
    ? [
        ["", `${standard} (default)`],
        ["none", "None"],
      ]
    : [["", "None"]];
  return [
    field(
      "Batch",
      batchInput({ placeholder: "None" }, signal),
      "Its jobs are watched and downloaded together.",
    ),
    h(
      "div.pair",
      {},
      field("Engine", select({ name: "engine" }, [])),
      field("OCR", select({ name: "ocr" }, OCR, "auto")),
    ),
    field(
      "Second engine",
      select({ name: "escalate" }, seconds),
      "Reads again where the first has doubts.",
    ),
    field("Pages", h("input", { name: "pages", placeholder: "All, or such as 1-5,9,20-" })),
    h(
      "fieldset.fields",
      { name: "vlm" },
      field("Prompt", h("textarea", { name: "prompt", rows: 3 }), "Replaces the engine's own."),
      checkbox("Describe figures", { name: "describe_figures" }),
    ),
    h(
      "div.checks",
      {},
      checkbox("Keep figures as images", { name: "images", checked: true }),
      checkbox("Mark pages in the Markdown", { name: "page_markers" }),
    ),
    h(
      "fieldset.checks",
      {},
      h("legend", {}, "Also make"),
      Object.entries(FORMATS).map(([value, label]) => checkbox(label, { name: "formats", value })),
    ),
    h(
      "details",
      {},
      h("summary", {}, "More options"),
      h(
        "div.fields",
        {},
        h(
          "div.pair",
          {},
          field("Priority", select({ name: "priority" }, PRIORITIES, "normal")),
          field("Pages in a task", chunkPages),
        ),
        languagesField(),
        checkbox("Never reuse an earlier result", { name: "force" }),
      ),
    ),
  ];
}

function fieldsOf(form) {
  const given = new FormData(form);
  given.set("formats", given.getAll("formats").join());
  given.set("batch", given.get("batch").trim());
  const fields = Object.fromEntries([...given].filter(([, value]) => value !== ""));
  for (const flag of FLAGS) fields[flag] = given.has(flag);
  return fields;
}

function restore(form, fields) {
  for (const control of form.querySelectorAll("input[name], select, textarea")) {
    const value = fields[control.name] ?? "";
    if (control.name === "formats") control.checked = value.split(",").includes(control.value);
    else if (control.type === "checkbox") control.checked = value;
    else control.value = value;
  }
}
