// The buttons that act on a whole batch.

import { batchPath, send, withQuery } from "../api.js";
import { count, number } from "../format.js";
import { announce } from "../tabs.js";
import { action, change, download } from "./actions.js";
import { isLasting } from "./job-state.js";
import { toast } from "./widgets.js";

/** The API changes a few hundred jobs in a request. Returns how many it changed in all. */
async function changeAll(method, path) {
  let [total, cursor] = [0, null];
  do {
    const { changed, next, warnings = [] } = await send(method, withQuery(path, { cursor }));
    warnings.slice(0, 3).forEach((warning) => toast(warning, "warn"));
    [total, cursor] = [total + changed, next];
  } while (cursor);
  return total;
}

export function batchButtons({ name, jobs, failures }, refused, onChange) {
  const [path, subject] = [batchPath(name), `batch ${name}`];
  const post = (verb, done) => async () => {
    const changed = await changeAll("POST", `${path}/${verb}`).finally(onChange);
    toast({ message: `${count(changed, "job")} ${done}.` }, "busy");
  };
  async function erase() {
    if (!confirm(`Erase batch ${name}, with all its jobs and results? This can't be undone.`))
      return;
    await changeAll("DELETE", path);
    location.replace("#/jobs");
    announce("deleted", { batch: name });
  }
  const retried = [
    Object.keys(failures).some((code) => !isLasting(code)) && "failed",
    jobs.cancelled && "cancelled",
  ].filter(Boolean);
  const results = jobs.succeeded + jobs.partial;
  const files = Object.values(jobs).reduce((sum, each) => sum + each, refused);
  const label =
    results < files ? `Download ${number(results)} of ${number(files)}` : "Download all";
  async function save() {
    await download(`${path}/result.zip`, `${name}.zip`);
    const message = "This zip is not the whole batch.";
    if (results < files) toast({ message, remedy: "Its missing.json lists the rest." }, "warn");
  }
  return [
    results > 0 && action(subject, label, save, { class: "primary" }),
    retried.length > 0 &&
      change(subject, `Retry ${retried.join(" and ")}`, post("retry", "queued again")),
    jobs.queued + jobs.running > 0 && change(subject, "Cancel all", post("cancel", "cancelled")),
    change(subject, "Delete", erase),
  ];
}
