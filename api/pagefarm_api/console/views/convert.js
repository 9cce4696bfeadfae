// Choosing files and options, and watching the uploads.

import { getJson, jobExists } from "../api.js";
import { optionsForm } from "../convert/options-form.js";
import { pickedFiles } from "../convert/picking.js";
import { shownUploads, uploadList } from "../convert/upload-list.js";
import {
  choose,
  inState,
  locked,
  remove,
  retriable,
  sendFiles,
  underWay,
  uploadEvents,
  uploads,
} from "../convert/uploads.js";
import { h, patch } from "../dom.js";
import { bytes, count } from "../format.js";
import { replaceAddress } from "../navigation.js";
import { findBatches } from "../parts/batch-names.js";
import { field, heading } from "../parts/widgets.js";
import { poll } from "../polling.js";

export function convertView({ offer, query, signal }) {
  const [trouble, summary, rows] = [h("div"), h("header"), h("div")];
  const button = h("button.primary", { type: "submit" });
  const options = optionsForm(offer, signal, convert, button);
  const password = h("input", { type: "password", autocomplete: "off" });
  const passwordField = field("PDF password", password, "Used once, and never stored.");
  const unlockButton = h("button.primary", { type: "submit" });
  const unlocking = h("form.unlock", { onsubmit: unlock }, unlockButton);
  const list = h("div.card.flush.upload-list", {}, summary, unlocking, rows);
  let onlyUpload = null;
  let awaitsEnd = true;
  let [namedFor, naming] = ["", null];

  /** A refused file waits for its own turn, and doesn't go along with newly chosen ones. */
  const ready = () => (inState("chosen").length ? inState("chosen") : retriable());

  async function convert(event) {
    event.preventDefault();
    await naming;
    const fields = options.take();
    send(ready(), (upload) => ({ ...fields, pages: fields.pages ?? upload.fields?.pages }));
  }

  function unlock(event) {
    event.preventDefault();
    send(locked(), ({ fields }) => fields);
  }

  function send(files, fieldsFor) {
    const batches = new Set(files.map((upload) => upload.batch ?? fieldsFor(upload).batch));
    remove(...inState("accepted").filter(({ batch }) => !batch || !batches.has(batch)));
    onlyUpload = uploads.length === 1 ? uploads[0] : null;
    sendFiles(files, fieldsFor, password.value, offer.max_bytes);
    [password.value, awaitsEnd] = ["", true];
    showList();
  }

  function showList() {
    list.scrollIntoView({ block: list.offsetHeight < innerHeight ? "nearest" : "start" });
  }

  function draw() {
    const [files, locks, shown] = [ready().length, locked().length, uploadList()];
    button.disabled = !files;
    button.textContent = files ? `Convert ${count(files, "file")}` : "Convert";
    list.hidden = !uploads.length;
    patch(summary, shown.summary);
    patch(rows, shown.rows);
    // The password's field stands beside the files that ask for it.
    unlocking.hidden = !locks;
    unlockButton.textContent = `Unlock ${count(locks, "file")}`;
    const place = locks ? unlocking : options.more;
    if (passwordField.parentNode !== place) place.prepend(passwordField);
    suggestBatch();
    if (awaitsEnd && !underWay().length) {
      awaitsEnd = false;
      queueMicrotask(leadToFault); // By then the view is in the page.
    }
    if (onlyUpload?.job && uploads.includes(onlyUpload) && uploads.length === 1) {
      location.hash = `#/jobs/${onlyUpload.job}`;
      remove(onlyUpload);
    }
  }

  function suggestBatch() {
    const fresh = inState("chosen").filter(({ batch }) => !batch);
    const mark = `${fresh.length} ${fresh.at(-1)?.id}`;
    if (mark === namedFor) return;
    namedFor = mark;
    const wanted = batchNameFor(fresh);
    options.setBatch(wanted, true);
    naming = unusedName(wanted, signal).then((name) => {
      if (mark === namedFor) options.setBatch(name, true);
    });
  }

  function leadToFault() {
    if (inState("chosen").length) return;
    const faulty = retriable().filter(fieldAtFault);
    if (faulty.length) {
      options.blame(fieldAtFault(faulty[0]), faulty[0].error, faulty[0].fields.pages);
      for (const upload of faulty) upload.fields = null; // The form has them now.
    } else if (locked().length) {
      password.focus({ preventScroll: true });
      showList(); // The causes have made it longer.
    }
  }

  async function loadOffer() {
    options.offerEngines(await getJson("v1/offer", signal));
    return 10;
  }

  async function dropDeleted() {
    for (const upload of shownUploads().filter(({ job }) => job)) {
      if (!signal.aborted && !(await jobExists(upload.job, signal))) remove(upload);
    }
  }

  if (query.has("batch")) {
    options.setBatch(query.get("batch"), false);
    replaceAddress("#/");
  }
  uploadEvents.addEventListener("change", draw, { signal });
  poll(loadOffer, signal, trouble);
  draw();
  dropDeleted();
  return [
    heading("Convert documents"),
    trouble,
    h("div.convert", {}, h("div.stack", {}, dropZone(offer, signal), list), options.form),
  ];
}

/** The folder that they all came in, or else the time. One loose file needs no batch. */
function batchNameFor(chosen) {
  const folders = new Set(chosen.map(({ name }) => name.slice(0, name.indexOf("/") + 1)));
  const [folder] = folders;
  if (folders.size === 1 && folder) return folder.slice(0, -1);
  const time = new Date().toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
  return chosen.length > 1 ? time.replace(":", ".") : "";
}

/** Two folders may have one name, and a batch is downloaded and deleted as a whole. */
async function unusedName(wanted, signal) {
  if (!wanted) return wanted;
  const listed = await findBatches(wanted, 1000, signal).catch(() => []);
  const used = new Set([...listed, ...uploads.map(({ batch }) => batch)]);
  let name = wanted;
  for (let copy = 2; used.has(name); copy++) name = `${wanted} (${copy})`;
  return name;
}

function fieldAtFault({ error, fields }) {
  if (!fields) return null;
  if (["engine_not_offered", "unknown_engine"].includes(error.code)) return "engine";
  return error.code === "invalid_options" && (/^\w+(?=:)/.exec(error.message)?.[0] ?? "engine");
}

function dropZone(offer, signal) {
  function onchange({ target: input }) {
    choose(pickedFiles(input.files, offer));
    input.value = "";
  }
  const pickFolder = () => h("input", { type: "file", webkitdirectory: true, onchange }).click();
  const zone = h(
    "label.drop-zone",
    {},
    h("input.unseen", { type: "file", multiple: true, accept: offer.suffixes.join(), onchange }),
    h("span.sheets", { "aria-hidden": "true" }),
    h("strong", {}, "Drop files or folders here, or ", h("u", {}, "choose files")),
    h("span", {}, offer.types),
    h("span", {}, `Up to ${bytes(offer.max_bytes)} and ${count(offer.max_pages, "page")} each`),
  );
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, () => zone.classList.toggle("over", type === "dragover"), { signal });
  }
  const folder = h(
    "button.quiet.small",
    { type: "button", onclick: pickFolder },
    "Choose a folder",
  );
  return h("div.picker", {}, zone, folder);
}
