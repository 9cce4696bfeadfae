// The buttons that act on a job.

import { filePath, getJson, jobPath, send } from "../api.js";
import { announce } from "../tabs.js";
import { action, change, download } from "./actions.js";
import { askForPages, askToReadAgain } from "./dialogs.js";
import { canRetry, hasPictures, isUnfinished } from "./job-state.js";
import { toast } from "./widgets.js";

const LINKS_A_PICTURE = /(\]\(|src=")images\//;

const FORMAT_FILES = [
  ["Searchable PDF", /^searchable\.pdf$/, ".searchable.pdf", "files/searchable.pdf"],
  ["Tables as CSV", /^tables\/.*\.csv$/, ".tables.zip", "result.zip?only=tables"],
  ["Passages", /^passages\.jsonl$/, ".passages.jsonl", "files/passages.jsonl"],
  ["JSON", /^content\.json$/, ".json", "files/content.json"],
];
const FILES_OF_FORMATS = {
  pdf: "searchable.pdf",
  tables: "tables/.csv",
  passages: "passages.jsonl",
};

export const getManifest = (job, signal) => getJson(filePath(job.id, "manifest.json"), signal);

export const retryJob = (id, fields) => send("POST", `${jobPath(id)}/retry`, fields);

/** Cancel or retry, whichever the job's state allows. */
export function controlButton(job, onChange) {
  if (isUnfinished(job)) {
    const cancel = () => send("POST", `${jobPath(job.id)}/cancel`).finally(onChange);
    return change(job.id, "Cancel", cancel);
  }
  if (job.error?.code === "pages_out_of_range") {
    const retry = (fields) => retryJob(job.id, fields).then(onChange);
    return change(job.id, "Correct pages", () => askForPages(job, retry));
  }
  return canRetry(job) && change(job.id, "Retry", () => retryJob(job.id).finally(onChange));
}

export function readAgainButton(job, pages, label, attributes) {
  async function submit(fields) {
    await retryJob(job.id, fields);
    location.hash = `#/jobs/${job.id}`;
  }
  async function ask() {
    const readings = (await getManifest(job)).pages;
    return askToReadAgain({
      title: "Read pages again",
      pages,
      readings,
      like: job.options,
      submit,
    });
  }
  const isPossible = !isUnfinished(job) && job.has_result && hasPictures(job);
  return isPossible && action(`${job.id} ${pages}`, label, ask, attributes);
}

/** One for each format that the result really has. Older manifests list no files. */
export function formatButtons(job, { files, options }) {
  const asked = (options.formats ?? []).filter((name) => name !== "pdf" || hasPictures(job));
  const paths = files
    ? Object.keys(files)
    : ["content.json", ...asked.map((name) => FILES_OF_FORMATS[name])];
  const had = FORMAT_FILES.filter(([, pattern]) => paths.some((path) => pattern.test(path)));
  return had.map(([label, , suffix, route]) => {
    const save = () => download(`${jobPath(job.id)}/${route}`, job.name + suffix);
    return action(job.id, label, save, { class: "small", title: "Download it by itself" });
  });
}

export function zipButton(job, label = "Download zip") {
  const path = `${jobPath(job.id)}/result.zip?folder=true`;
  return job.has_result && action(job.id, label, () => download(path, `${job.name}.zip`));
}

export function markdownButton(job) {
  async function save() {
    const blob = await download(filePath(job.id, "document.md"), `${job.name}.md`);
    if (!LINKS_A_PICTURE.test(await blob.text())) return;
    const remedy = "Use “Download zip” to get them together.";
    toast({ message: "This Markdown links pictures, which are in the zip.", remedy }, "busy");
  }
  const title = "The text alone. Its pictures are in the zip.";
  return job.has_result && action(job.id, "Download Markdown", save, { title });
}

export function deleteButton(job, onDeleted) {
  return change(job.id, "Delete", async () => {
    if (!confirm(`Erase ${job.name} and its result from the farm? This can't be undone.`)) return;
    await send("DELETE", jobPath(job.id));
    onDeleted();
    announce("deleted", { id: job.id });
  });
}
