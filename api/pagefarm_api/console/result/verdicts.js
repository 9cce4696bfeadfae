// The pages that a reviewer has kept as they are. Every tab and every review of a job shares them.

import { tabEvents } from "../tabs.js";

const PREFIX = "pagefarm.kept ";

/** An id can come back after its job was deleted, so the job's time is stored with its pages. */
export function keptPages({ id, created_at: created }) {
  const stored = JSON.parse(localStorage.getItem(PREFIX + id));
  return new Set(stored?.created === created ? stored.pages : []);
}

/** Returns whether the page is kept now. */
export function toggleKept(job, page) {
  const pages = keptPages(job);
  if (!pages.delete(page)) pages.add(page);
  localStorage.setItem(
    PREFIX + job.id,
    JSON.stringify({ created: job.created_at, pages: [...pages] }),
  );
  return pages.has(page);
}

tabEvents.addEventListener("deleted", ({ detail }) => localStorage.removeItem(PREFIX + detail.id));
