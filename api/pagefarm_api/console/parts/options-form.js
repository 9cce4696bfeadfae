// A job's options, as the fields of `POST /v1/jobs`.

import { h } from "../dom.js";
import { checkbox, field, select } from "./widgets.js";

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
const FLAGS = ["images", "page_markers", "force", "describe_figures"];

export function optionsForm(offer) {
  const engine = select({ name: "engine", onchange: showVlmOptions }, [], null);
  const vlmOptions = h(
    "fieldset.fields",
    {},
    field("Prompt", h("textarea", { name: "prompt", rows: 3 }), "Replaces the engine's own."),
    checkbox("Describe figures", { name: "describe_figures" }),
  );
  function showVlmOptions() {
    vlmOptions.hidden = vlmOptions.disabled = engine.value !== "vlm";
  }
  /** An engine is on offer as soon as a worker serves it. */
  function offerEngines({ engines, default_engine: standard }) {
    const known = new Set([...engine.options].map((option) => option.value));
    for (const name of engines.filter((offered) => !known.has(offered))) {
      engine.add(new Option(name === standard ? `${name} (default)` : name, name));
    }
    showVlmOptions();
  }
  offerEngines(offer);

  const element = h(
    "div.fields",
    {},
    h("div.pair", {}, field("Engine", engine), field("OCR", select({ name: "ocr" }, OCR, "auto"))),
    field("Pages", h("input", { name: "pages", placeholder: "All, or such as 1-5,9,20-" })),
    vlmOptions,
    checkbox("Keep figures as images", { name: "images", checked: true }),
    checkbox("Mark pages in the Markdown", { name: "page_markers" }),
    h("details", {}, h("summary", {}, "More options"), moreOptions()),
  );
  return { element, offerEngines };
}

function moreOptions() {
  const password = h("input", { name: "password", type: "password", autocomplete: "off" });
  const chunkPages = h("input", { name: "chunk_pages", inputmode: "numeric", placeholder: "Auto" });
  return h(
    "div.fields",
    {},
    h(
      "div.pair",
      {},
      field("Priority", select({ name: "priority" }, PRIORITIES, "normal")),
      field("Pages in a task", chunkPages),
    ),
    field("Batch", h("input", { name: "batch", maxlength: 200 }), "A name to filter jobs by."),
    field("PDF password", password, "Used once, and never stored."),
    checkbox("Never reuse an earlier result", { name: "force" }),
  );
}

export function fieldsOf(form) {
  const given = new FormData(form);
  const fields = Object.fromEntries([...given].filter(([, value]) => value !== ""));
  for (const flag of FLAGS) fields[flag] = given.has(flag);
  if (fields.engine.startsWith("mineru.")) [fields.engine, fields.tier] = fields.engine.split(".");
  return fields;
}
