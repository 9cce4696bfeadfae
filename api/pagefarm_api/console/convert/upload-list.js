// The uploads as a list: a summary, then those that need a look, then the rest.

import { h } from "../dom.js";
import { bytes, count, number } from "../format.js";
import { batchAddress } from "../navigation.js";
import { isRepeat } from "../parts/actions.js";
import { notice, progress } from "../parts/widgets.js";
import { inState, remove, uploads } from "./uploads.js";

const ROWS_SHOWN = 200;

export function shownUploads() {
  const isRefused = ({ state }) => state === "refused";
  return [...uploads.filter(isRefused), ...uploads.filter((upload) => !isRefused(upload))].slice(
    0,
    ROWS_SHOWN,
  );
}

/** The summary goes above the rest, with room for the password's field between them. */
export function uploadList() {
  const hidden = uploads.length - ROWS_SHOWN;
  return {
    summary: summary(),
    rows: [
      h("ul.uploads", { "aria-label": "Files" }, shownUploads().map(row)),
      hidden > 0 && h("p.muted.more", {}, `And ${count(hidden, "more file")}.`),
    ],
  };
}

function summary() {
  const [accepted, refused, chosen] = ["accepted", "refused", "chosen"].map(
    (state) => inState(state).length,
  );
  const underWay = uploads.length - accepted - refused - chosen;
  const words = [
    accepted && `${number(accepted)} accepted`,
    refused && `${number(refused)} not${accepted ? "" : " accepted"}`,
    underWay && `${number(underWay)} under way`,
    chosen && `${number(chosen)} chosen`,
  ];
  const batch = inState("accepted", "refused").findLast((upload) => upload.batch)?.batch;
  const clear = () => remove(...inState("chosen", "accepted", "refused"));
  return [
    h("strong", { role: "status", class: refused > 0 && "bad" }, words.filter(Boolean).join(", ")),
    batch && h("a.button.small", { href: batchAddress(batch) }, "Watch the batch"),
    h("button.quiet.small", { type: "button", onclick: clear }, "Clear list"),
  ];
}

function row(upload) {
  const { name, size, state, share, job, error, batch } = upload;
  const status = {
    announcing: "Waiting",
    waiting: "Waiting",
    sending: share < 1 ? `Uploading, ${number(100 * share)}%` : "Checking",
    withdrawn: "Withdrawing",
    accepted: "Accepted",
    refused: "Not accepted",
  }[state];
  const onclick = (click) => isRepeat(click) || remove(upload);
  const removal = {
    type: "button",
    "aria-label": `Remove ${name}`,
    disabled: state === "withdrawn",
    onclick,
  };
  const facts = [size != null && bytes(size), batch && `batch ${batch}`, status];
  return h(
    "li",
    { "data-key": upload.id },
    h("div", {}, h("bdi.name", {}, name), h("small", {}, facts.filter(Boolean).join(" · "))),
    job ? h("a.button", { href: `#/jobs/${job}` }, "Watch") : h("button.quiet", removal, "Remove"),
    state === "sending" && progress(share, 1, "busy"),
    error && notice(error, "bad"),
  );
}
