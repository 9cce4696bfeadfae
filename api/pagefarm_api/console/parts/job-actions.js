// The buttons that act on a job.

import { filePath, getBlob, jobPath, send } from "../api.js";
import { h } from "../dom.js";
import { toast } from "./widgets.js";

const RETRIED = ["partial", "failed", "cancelled"];
const SECONDS_TO_SAVE = 60;
const underWay = new Set();

export const isUnfinished = (job) => job.state === "queued" || job.state === "running";

/** Cancel or retry, whichever the job's state allows. */
export function controlButton(job, onChange) {
  const post = (verb) => () => send("POST", `${jobPath(job.id)}/${verb}`).finally(onChange);
  if (isUnfinished(job)) return action(job, "Cancel", post("cancel"));
  return RETRIED.includes(job.state) && action(job, "Retry", post("retry"));
}

export function zipButton(job, label = "Download zip") {
  const path = `${jobPath(job.id)}/result.zip`;
  return job.has_result && action(job, label, () => download(path, job, "zip"));
}

export function markdownButton(job) {
  const path = filePath(job.id, "document.md");
  return job.has_result && action(job, "Download Markdown", () => download(path, job, "md"));
}

export function deleteButton(job, onDeleted) {
  return action(job, "Delete", async () => {
    if (!confirm(`Erase ${job.name} and its result from the farm? This can't be undone.`)) return;
    await send("DELETE", jobPath(job.id));
    onDeleted();
  });
}

function action(job, label, work) {
  const key = `${job.id} ${label}`;
  async function onclick({ currentTarget: button }) {
    if (underWay.has(key)) return;
    underWay.add(key);
    button.ariaBusy = "true";
    await work().catch(toast);
    underWay.delete(key);
    button.ariaBusy = null;
  }
  const busy = underWay.has(key) && "true";
  return h("button", { type: "button", "data-key": key, "aria-busy": busy, onclick }, label);
}

/** A plain link couldn't send the key. */
async function download(path, job, extension) {
  const href = URL.createObjectURL(await getBlob(path));
  h("a", { href, download: `${job.name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), SECONDS_TO_SAVE * 1000);
}
