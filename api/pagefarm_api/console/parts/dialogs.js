// Asking how pages should be read again.

import { getJson } from "../api.js";
import { fill, h } from "../dom.js";
import { engineName, namesPage } from "../format.js";
import { checkbox, field, notice, select } from "./widgets.js";

const OCR = [
  ["always", "Every page"],
  ["auto", "Where needed"],
];

export const takesPrompt = (engine) => engine === "vlm";

/** A page may name its engine without the tier. */
function readerOf({ engine, options }, like) {
  return engine === (options ?? like).engine ? engineName(options ?? like) : engine;
}

export function languagesField(attributes) {
  const input = h("input", {
    name: "languages",
    placeholder: "Detected, or such as ru,ar",
    ...attributes,
  });
  return field("Languages of scans", input);
}

/** Resolves when it closes. It stays open, with the cause, if `submit` fails. */
function ask(title, controls, label, submit) {
  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await submit(Object.fromEntries([...new FormData(form)].filter(([, value]) => value)));
      dialog.close();
    } catch (error) {
      fill(trouble, notice(error, "bad"));
      form.elements.pages?.select();
      button.ariaBusy = null;
    }
  }
  const [trouble, button] = [h("div"), h("button.primary", { type: "submit" }, label)];
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const buttons = h("div.actions", {}, button, close);
  const form = h("form.fields", { onsubmit }, h("h2", {}, title), controls, trouble, buttons);
  const dialog = h("dialog.card", { "aria-label": title }, form);
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.remove()));
    addEventListener("hashchange", () => resolve(), { once: true });
  });
}

function pagesField(value, attributes) {
  const placeholder = "Such as 1-5,9,20-";
  return field("Pages", h("input", { name: "pages", value, placeholder, ...attributes }));
}

export function askForPages(job, retry) {
  const controls = [notice(job.error, "bad"), pagesField(job.options.pages, { autofocus: true })];
  return ask("Correct the pages", controls, "Retry", ({ pages = "1-" }) => retry({ pages }));
}

/**
 * `readings` are manifests' pages. With `pages`, the user chooses among them; without, all are
 * meant. `like` are the options of the first reading.
 */
export async function askToReadAgain({ title, pages, readings, like, submit }) {
  const { engines } = await getJson("v1/offer");
  const chosen =
    pages !== undefined && pagesField(pages, { required: true, oninput: offerEngines });
  const engine = select(
    { name: "engine", required: true, autofocus: pages !== "", onchange: showPrompt },
    [],
  );
  const prompt = h("fieldset", {}, field("Prompt", h("textarea", { name: "prompt", rows: 3 })));
  const languages = languagesField({ oninput: offerEngines });
  const how = h(
    "div.pair",
    {},
    field("Engine", engine),
    field("OCR", select({ name: "ocr" }, OCR)),
  );
  const none = notice({
    message: "This farm has no other engine for these pages.",
    remedy:
      "Name their languages if the script was mistaken, or ask the operator for a vision engine.",
  });

  /** Without a prompt or languages to change, an engine's OCR of a page comes out the same each time. */
  function offerEngines() {
    const typed = chosen && chosen.querySelector("input").value;
    const meant = readings.filter(({ page }) => !typed || namesPage(typed, page));
    const hasRead = (name) => (page) => page.route === "ocr" && readerOf(page, like) === name;
    const isSteered = (name) => takesPrompt(name) || (name === "lite" && languages.control.value);
    const useful = engines.filter(
      (name) => isSteered(name) || !meant.length || !meant.every(hasRead(name)),
    );
    const unused = useful.filter((name) => !meant.some(hasRead(name)));
    const other = unused.find((name) => name !== engineName(like));
    const best = [engine.value, like.escalate, other, unused[0], useful[0]];
    const preferred = best.find((name) => useful.includes(name));
    fill(engine, ...useful.map((name) => new Option(name, name, false, name === preferred)));
    none.hidden = useful.length > 0;
    languages.control.required = !useful.length;
    how.hidden = engine.disabled = !useful.length && engines.includes("lite");
    showPrompt();
  }

  function showPrompt() {
    prompt.hidden = prompt.disabled = !takesPrompt(engine.value);
  }

  offerEngines();
  const controls = [
    chosen,
    none,
    how,
    engines.includes("lite") && languages,
    prompt,
    checkbox("Use the new reading even if it seems worse", { name: "force" }),
    h("small", {}, "The other pages stay as they are."),
  ];
  return ask(title, controls, "Read again", (fields) =>
    submit({ ...fields, force: "force" in fields }),
  );
}
