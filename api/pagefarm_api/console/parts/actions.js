// Buttons that do something: change a job, download, or copy.

import { ApiError, getBlob } from "../api.js";
import { h } from "../dom.js";
import { toast } from "./widgets.js";

const REST_MILLISECONDS = 1000;
const SECONDS_TO_SAVE = 60;
const SECONDS_TO_SAY_COPIED = 1.5;
const NOT_COPIED = { message: "The browser didn't allow copying.", remedy: "Select the text." };
const underWay = new Set();
const resting = new Set();

/** The second click of a double click can land on a button that has just taken the first's place. */
export const isRepeat = (click) => click.detail > 1;

/** `subject` names what it acts on, so that its state outlasts a redrawing. */
export function action(subject, label, work, attributes = {}) {
  const key = `${subject} ${label}`;
  async function onclick(click) {
    const button = click.currentTarget;
    if (underWay.has(key) || isRepeat(click) || button.ariaDisabled) return;
    underWay.add(key);
    button.ariaBusy = "true";
    await work().catch(toast);
    underWay.delete(key);
    button.ariaBusy = null;
  }
  const state = { "data-key": key, "aria-busy": underWay.has(key) && "true" };
  return h("button", { type: "button", ...state, ...attributes, onclick }, label);
}

/** Such a button gives way to its opposite, so all of the subject's rest for a moment after it. */
export function change(subject, label, work) {
  function rest(isResting) {
    resting[isResting ? "add" : "delete"](subject);
    for (const button of document.querySelectorAll("[data-changes]")) {
      if (button.dataset.changes === subject) button.ariaDisabled = isResting ? "true" : null;
    }
  }
  function restingWork() {
    rest(true);
    return work().finally(() => setTimeout(rest, REST_MILLISECONDS, false));
  }
  const state = { "data-changes": subject, "aria-disabled": resting.has(subject) && "true" };
  return action(subject, label, restingWork, state);
}

/** A plain link couldn't send the key. */
export async function download(path, name) {
  const blob = await getBlob(path);
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name.replaceAll("/", "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), SECONDS_TO_SAVE * 1000);
  return blob;
}

/** `text` may be a function that fetches it. */
export function copyButton(label, text, attributes = {}) {
  async function onclick({ currentTarget: button }) {
    button.ariaBusy = "true";
    try {
      await copy(Promise.resolve(typeof text === "string" ? text : text()));
    } catch (error) {
      return toast(error instanceof ApiError ? error : NOT_COPIED);
    } finally {
      button.ariaBusy = null;
    }
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), SECONDS_TO_SAY_COPIED * 1000);
  }
  return h(
    "button.small",
    { type: "button", "aria-live": "polite", ...attributes, onclick },
    label,
  );
}

/** Safari lets only the click itself start a copy. Plain HTTP has no `navigator.clipboard`. */
async function copy(coming) {
  if (navigator.clipboard && globalThis.ClipboardItem) {
    const blob = coming.then((text) => new Blob([text], { type: "text/plain" }));
    const written = navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    return Promise.all([blob, written]);
  }
  const text = await coming;
  function supply(event) {
    event.preventDefault();
    event.clipboardData.setData("text/plain", text);
  }
  document.addEventListener("copy", supply);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  if (!isCopied) throw new Error("The browser refused to copy.");
}
