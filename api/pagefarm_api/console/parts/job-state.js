// What a job's status means for the person who sent it.

import { h } from "../dom.js";
import { count, engineName, number } from "../format.js";
import { badge } from "./widgets.js";

// Faults of the source or of the options: a plain retry would meet them again.
const LASTING_FAULTS = new Set([
  ...["damaged_document", "empty_file", "unsupported_type", "unsupported_encryption"],
  ...["password_required", "wrong_password", "pages_out_of_range", "page_range_invalid"],
  ...["too_large", "too_many_pages", "too_many_pixels"],
  ...["source_changed", "source_lost", "parts_lost", "source_damaged"],
]);
const LOST_PAGE = ["page_lost", "damaged_page", "unreadable_picture"];
const NOTHING_READ = ["empty_page", "no_text", "needs_ocr"];

export const isUnfinished = (job) => job.state === "queued" || job.state === "running";

export const isLasting = (code) => LASTING_FAULTS.has(code);

export const hasWarning = (job, code) => job.warnings.some((warning) => warning.code === code);

/** The warnings that say that no worker can take it. */
export const stallsOf = (job) =>
  job.warnings.filter(
    ({ code, message }) => code === "no_worker" || message.startsWith("Every worker of the queue"),
  );

/** An Office file, a web page or a mail has no picture of its pages, and OCR can't read it. */
export const hasPictures = (job) => !job.engines?.includes("office");

/** Those that have read it, or else the one that is to. */
export const enginesOf = (job) => job.engines?.join(", ") ?? engineName(job.options);

export const isExcerpt = ({ pages, source_pages: length }) =>
  pages.total > 0 && pages.total < length;

/** A selection of pages must not pass for the whole document. */
export const pagesInAll = (job) =>
  number(job.pages.total) + (isExcerpt(job) ? ` chosen, of ${number(job.source_pages)}` : "");

export const excerptBadge = (job) =>
  isExcerpt(job) &&
  h(
    "span.badge.warn",
    { title: `Pages ${job.options.pages}` },
    `${number(job.pages.total)} of ${count(job.source_pages, "page")}`,
  );

const pagesWarnedOf = (job, codes) =>
  new Set(job.warnings.filter(({ code }) => codes.includes(code)).map(({ page }) => page));

export function canRetry(job) {
  if (job.state === "failed") return !isLasting(job.error?.code);
  if (job.state !== "partial") return job.state === "cancelled";
  const lost = pagesWarnedOf(job, LOST_PAGE);
  if (job.degraded_pages.length) return true;
  // A status has only the first warnings, so later pages are judged by those before them.
  const last = hasWarning(job, "more_warnings") ? job.warnings.findLast(({ page }) => page) : null;
  const judged = job.failed_pages.filter((page) => !last || page < last.page);
  return judged.length ? judged.some((page) => !lost.has(page)) : job.failed_pages.length > 0;
}

/** Its state, and what that alone would hide. */
export function jobBadges(job) {
  const isStalled = job.state === "running" && stallsOf(job).length > 0;
  const unread = job.has_result ? pagesWarnedOf(job, NOTHING_READ).size : 0;
  const atLeast = hasWarning(job, "more_warnings") ? "+" : "";
  const { doubtful } = job.pages;
  return [
    badge(isStalled ? "waiting" : job.state),
    excerptBadge(job),
    unread > 0 &&
      h("span.badge.warn", {}, `${count(unread, "page").replace(" ", `${atLeast} `)} unread`),
    doubtful > 0 && h("span.badge.warn", {}, `${doubtful.toLocaleString("en")} doubtful`),
  ];
}
