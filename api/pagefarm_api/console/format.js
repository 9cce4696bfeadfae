// Numbers and times as people read them.

export const number = (value, digits = 0) =>
  value.toLocaleString("en", { maximumFractionDigits: digits });

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1).replaceAll("_", " ");

export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(size || 1) / 10), units.length - 1);
  return `${number(size / 1024 ** power, 1)} ${units[power]}`;
}

export function duration(seconds) {
  if (seconds < 10) return `${number(Math.max(seconds, 0), 1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export const engineName = ({ engine, tier }) => (tier ? `${engine}.${tier}` : engine);

export const routeName = (route) => ({ text: "text layer", ocr: "OCR" })[route] ?? route;

export const pace = (pagesPerSecond) => (pagesPerSecond ? number(pagesPerSecond, 2) : "–");

/** Whether a selection such as `1-3,7,20-` holds the page. */
export const namesPage = (selection, page) =>
  selection.split(",").some((range) => {
    const [first, last = first] = range.split("-").map((end) => end.trim());
    return Number(first) <= page && page <= Number(last || Infinity) && range.trim();
  });

/** Page numbers in order, as the option `pages` takes them: `1-3,7`. */
export function pageRanges(pages) {
  const firsts = pages.filter((page, n) => pages[n - 1] !== page - 1);
  const lasts = pages.filter((page, n) => pages[n + 1] !== page + 1);
  return firsts.map((first, n) => (first === lasts[n] ? first : `${first}-${lasts[n]}`)).join();
}
