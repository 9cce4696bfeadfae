// The files chosen in this tab. They go on uploading while another view is shown.

import { ApiError, postJob } from "../api.js";
import { bytes } from "../format.js";

const AT_ONCE = 3;

/** Each is `chosen`, `waiting`, `sending`, then `accepted` or `refused`. */
export const uploads = [];
/** Fires `change`. */
export const uploadEvents = new EventTarget();

export const inState = (...states) => uploads.filter((upload) => states.includes(upload.state));

export function choose(files) {
  for (const file of files) {
    uploads.push({ file, id: newKey(), key: newKey(), state: "chosen", share: 0 });
  }
  changed();
}

export function remove(upload) {
  upload.stopper?.abort();
  uploads.splice(uploads.indexOf(upload), 1);
  changed();
}

/** Sends the chosen files, and the refused ones again. */
export function sendAll(fields, maxBytes) {
  for (const upload of inState("chosen", "refused")) {
    const error = upload.file.size > maxBytes ? tooLarge(maxBytes) : null;
    Object.assign(upload, { fields, error, share: 0, state: error ? "refused" : "waiting" });
  }
  sendNext();
}

function sendNext() {
  for (const upload of inState("waiting").slice(0, AT_ONCE - inState("sending").length)) {
    send(upload).then(sendNext);
  }
  changed();
}

async function send(upload) {
  const form = new FormData();
  for (const [name, value] of Object.entries(upload.fields)) form.set(name, value);
  form.set("name", upload.file.name); // browsers garble the quotes in a part's file name
  form.set("file", upload.file);
  Object.assign(upload, { state: "sending", stopper: new AbortController(), fields: null });
  function onProgress(share) {
    upload.share = share;
    changed();
  }
  try {
    upload.job = await postJob(form, upload.key, onProgress, upload.stopper.signal);
    upload.state = "accepted";
  } catch (error) {
    Object.assign(upload, { state: "refused", error });
    // If only the answer was lost, the same key finds the job instead of making a second one.
    if (!error.mayPass) upload.key = newKey();
  }
}

function tooLarge(maxBytes) {
  return new ApiError({
    status: 413,
    code: "too_large",
    detail: `The file is larger than this farm's limit of ${bytes(maxBytes)}.`,
    remedy: "Send it in pieces, or ask the operator to raise PAGEFARM_MAX_BYTES.",
  });
}

/** `crypto.randomUUID` is missing on plain HTTP. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const changed = () => uploadEvents.dispatchEvent(new Event("change"));

addEventListener("beforeunload", (event) => {
  if (inState("waiting", "sending").length) event.preventDefault();
});
// A file dropped beside the zone, or on another view, would replace the console.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
