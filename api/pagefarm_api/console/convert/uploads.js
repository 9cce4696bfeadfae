// The files chosen in this tab. They go on uploading while another view is shown.

import { ApiError, batchPath, jobPath, postJob, send } from "../api.js";
import { bytes } from "../format.js";
import { keyEvents } from "../keys.js";
import { toast } from "../parts/widgets.js";
import { keep, recall, tabEvents } from "../tabs.js";

const AT_ONCE = 3;
const ANNOUNCED_AT_ONCE = 500;
const KEPT_OVER_A_RELOAD = 2000;
// With less than this to go, the farm may get the whole file even if its upload is stopped.
const BYTES_IN_FLIGHT = 16 * 1024 ** 2;
// No option changes these, so such a file isn't sent again.
const FINAL = [
  "empty_file",
  "unsupported_type",
  "unsupported_encryption",
  "unreadable_file",
  "damaged_document",
  "too_large",
  "too_many_pages",
  "too_many_pixels",
];
const INTERRUPTED = {
  code: "upload_cut",
  message: "The page was reloaded before the farm confirmed this file.",
  remedy: "Drop it, or its folder, here again. Only what the batch lacks is sent.",
};
const UNDER_WAY = ["announcing", "waiting", "sending", "withdrawn"];

/** `crypto.randomUUID` is missing on plain HTTP. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Each is `chosen`, `announcing`, `waiting`, `sending`, then `accepted` or `refused`; or it is
 * `withdrawn`. Once it has a `batch`, it keeps it. `fields` are the options that it was sent with.
 */
export let uploads = recall("uploads") ?? [];
/** Fires `change`. */
export const uploadEvents = new EventTarget();

const changed = () => uploadEvents.dispatchEvent(new Event("change"));
const mayYetPass = ({ state, error }) => state === "refused" && !FINAL.includes(error.code);
const lastPart = (name) => name.slice(name.lastIndexOf("/") + 1);

export const inState = (...states) => uploads.filter((upload) => states.includes(upload.state));
export const underWay = () => inState(...UNDER_WAY);
export const retriable = () => uploads.filter((upload) => upload.file && mayYetPass(upload));
export const locked = () => retriable().filter(({ error }) => error.code.includes("password"));

/**
 * Takes what `picking.js` makes. A refused file that comes again returns to its path and its
 * batch. If its folder comes with it, the files that the batch has already are passed over.
 */
export function choose(picked) {
  const earlier = Map.groupBy(uploads, ({ name, size }) => `${lastPart(name)} ${size}`);
  const taken = new Set();
  function rowOf({ name, file }, fits) {
    const alike = (earlier.get(`${lastPart(name)} ${file?.size}`) ?? []).filter(
      (row) => fits(row) && !taken.has(row),
    );
    const isLoose = !name.includes("/") && alike.length === 1;
    const row = isLoose ? alike[0] : alike.find((each) => each.name === name);
    return row && taken.add(row) && row;
  }
  const returning = picked.map((pick) => rowOf(pick, mayYetPass));
  const resumed = returning.find((row, n) => row?.batch && picked[n].name.includes("/"))?.batch;
  const isSettled = ({ batch, state }) => batch === resumed && state !== "withdrawn";
  const drop = newKey();
  picked.forEach(({ name, file, error }, n) => {
    if (returning[n]) {
      Object.assign(returning[n], { file, drop, state: "chosen", error: null });
    } else if (!(resumed && rowOf(picked[n], isSettled))) {
      const state = error ? "refused" : "chosen";
      const ids = { id: newKey(), key: newKey(), drop };
      uploads.push({ name, file, size: file?.size, error, state, batch: resumed, ...ids });
    }
  });
  changed();
}

export function remove(...unwanted) {
  const gone = new Set(unwanted);
  for (const upload of unwanted) {
    if (upload.state === "waiting") withdraw(upload);
    if (upload.state === "announcing") upload.state = "withdrawn";
    if (upload.state !== "sending") continue;
    upload.state = "withdrawn";
    if (upload.size * (1 - upload.share) > BYTES_IN_FLIGHT) upload.stopper.abort();
    gone.delete(upload); // It stays until its upload has stopped, or its job has been erased.
  }
  uploads = uploads.filter((upload) => !gone.has(upload));
  changed();
}

/** `fieldsFor` gives a file's options. A batch is told of all its files before it gets one. */
export async function sendFiles(files, fieldsFor, password, maxBytes) {
  const drops = new Map();
  for (const upload of files) {
    const fields = fieldsFor(upload);
    upload.batch ??= fields.batch;
    drops.set(upload.drop, upload.batch);
    Object.assign(upload, { fields, password, state: "announcing", error: null, share: 0 });
  }
  const leftOut = inState("refused").filter(({ file, drop }) => !file && drops.has(drop));
  for (const upload of leftOut) Object.assign(upload, { batch: drops.get(upload.drop), drop: 0 });
  changed();
  const failure = await announceFiles(files).catch((error) => error);
  for (const upload of leftOut) report(upload);
  for (const upload of files) {
    if (upload.state === "withdrawn") withdraw(upload);
    else if (upload.state !== "announcing") continue;
    else if (failure) refuse(upload, failure);
    else if (upload.size > maxBytes) report(refuse(upload, tooLarge(maxBytes)));
    else upload.state = "waiting";
  }
  sendNext();
}

async function announceFiles(files) {
  const unknown = files.filter(({ batch, isAnnounced }) => batch && !isAnnounced);
  for (const [batch, own] of Map.groupBy(unknown, ({ batch }) => batch)) {
    while (own.length) {
      const some = own.splice(0, ANNOUNCED_AT_ONCE);
      await send("POST", `${batchPath(batch)}/expected`, { files: some.map(nameAndSize) });
      for (const upload of some) upload.isAnnounced = true;
    }
  }
}

const nameAndSize = ({ name, size }) => ({ name, size });

function refuse(upload, error) {
  return Object.assign(upload, { state: "refused", error, password: null });
}

function sendNext() {
  for (const upload of inState("waiting").slice(0, AT_ONCE - inState("sending").length)) {
    sendOne(upload).then(sendNext);
  }
  changed();
}

async function sendOne(upload) {
  const form = new FormData();
  const { fields, batch, password, name, file } = upload;
  // A part's file name can't hold a path or quotes, so the name is a field too.
  for (const [field, value] of Object.entries({ ...fields, batch, password, name, file })) {
    if (value || value === false) form.set(field, value);
  }
  Object.assign(upload, { state: "sending", stopper: new AbortController(), password: null });
  function onProgress(share) {
    upload.share = share;
    changed();
  }
  try {
    const { id } = await postJob(form, upload.key, onProgress, upload.stopper.signal);
    if (upload.state === "withdrawn" && (await erased(upload, id))) return remove(upload);
    Object.assign(upload, { state: "accepted", job: id, file: null });
  } catch (error) {
    if (upload.state === "withdrawn") return (withdraw(upload), remove(upload));
    refuse(upload, error);
    // If only the answer was lost, the same key finds the job instead of making a second one.
    if (!error.mayPass) upload.key = newKey();
    if (![401, 422].includes(error.status) && !error.mayPass) report(upload);
  }
}

function erased({ name }, id) {
  function sayAccepted() {
    const message = `${name} had already been accepted, and its job could not be deleted.`;
    toast({ message, remedy: "Open it with “Watch”, and delete it there." });
  }
  return send("DELETE", jobPath(id)).then(() => true, sayAccepted);
}

let telling = Promise.resolve();

/** One request at a time, and none under another owner's key. */
function tell(batch, list, body) {
  const owner = recall("owner");
  const post = () => owner === recall("owner") && send("POST", `${batchPath(batch)}/${list}`, body);
  const warn = ({ message }) =>
    toast({ message: `The batch's list of missing files may be wrong. ${message}` }, "warn");
  if (batch) telling = telling.then(post).catch(warn);
}

/** The farm notes the documents that it refuses, but not those that never reach it. */
const report = ({ batch, name, size, error }) =>
  tell(batch, "refused", { name, size, error: plain(error) });

const withdraw = (upload) => tell(upload.batch, "expected", { withdrawn: [nameAndSize(upload)] });

const plain = ({ code, message, remedy }) => ({ code, message, remedy });

function tooLarge(maxBytes) {
  return new ApiError({
    status: 413,
    code: "too_large",
    detail: `The file is larger than this farm's limit of ${bytes(maxBytes)}.`,
    remedy: "Send it in pieces, or ask the operator to raise PAGEFARM_MAX_BYTES.",
  });
}

/** The rows outlast a reload, though their files can't. */
function keepRows() {
  const rows = inState("refused", "announcing", "waiting", "sending").concat(inState("accepted"));
  const row = ({ id, key, name, size, batch, fields, job, error }) => ({
    ...{ id, key, name, size, batch, job, fields: { pages: fields?.pages } },
    ...(job ? { state: "accepted" } : { state: "refused", error: plain(error ?? INTERRUPTED) }),
  });
  keep("uploads", rows.slice(0, KEPT_OVER_A_RELOAD).map(row));
}

addEventListener("pagehide", keepRows);
addEventListener("beforeunload", (event) => {
  if (underWay().length) event.preventDefault();
});
// The next key may be another owner's, so nothing waits for it.
keyEvents.addEventListener("refused", ({ detail: error }) => {
  for (const upload of inState("announcing", "waiting")) refuse(upload, error);
});
tabEvents.addEventListener("ownerChanged", () => {
  for (const upload of inState("sending")) upload.stopper.abort();
  uploads = [];
});
tabEvents.addEventListener("deleted", ({ detail: { id, batch } }) => {
  const ended = inState("accepted", "refused");
  remove(...ended.filter((upload) => (id ? upload.job === id : upload.batch === batch)));
});
