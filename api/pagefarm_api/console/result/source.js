// A result, fetched a few pages at a time.

import { filePath, getJson, getText, jobPath, withQuery } from "../api.js";
import { getManifest } from "../parts/job-actions.js";

const PAGES_AT_A_TIME = 5;
const WINDOWS_KEPT = 6;

/** Its `pages` are the manifest's, each with its `warnings`. Its own `warnings` name no page. */
export async function openResult(job, signal) {
  const manifest = await getManifest(job, signal);
  const warnings = Map.groupBy(manifest.warnings, ({ page }) => page ?? 0);
  const windows = new Map();

  function once(path, get) {
    if (!windows.has(path)) {
      windows.set(path, get(path, signal));
      windows.get(path).catch(() => windows.delete(path));
    }
    if (windows.size > WINDOWS_KEPT)
      windows.delete([...windows.keys()].find((key) => key !== path));
    return windows.get(path);
  }

  return {
    job,
    manifest,
    warnings: warnings.get(0) ?? [],
    pages: manifest.pages.map((page) => ({ ...page, warnings: warnings.get(page.page) ?? [] })),
    markdown: () => once(filePath(job.id, "document.md"), getText),
    async blocks(page, phrase) {
      const asked = {
        page: page - ((page - 1) % PAGES_AT_A_TIME),
        count: PAGES_AT_A_TIME,
        q: phrase,
      };
      const { blocks } = await once(withQuery(`${jobPath(job.id)}/blocks`, asked), getJson);
      return blocks.filter((block) => block.page === page);
    },
  };
}
