// A job's pages as cells. Only the cells that changed are touched, and the grid is one tab stop.

import { fill, h, patch } from "../dom.js";
import { count, number, routeName } from "../format.js";

const WORKER_COLOURS = 8;
const MOST_NUMBERED_CELLS = 300;
const STATES = {
  waiting: "Waiting",
  running: "Being read",
  done: "Read",
  warned: "Has a warning",
  degraded: "Read by a fallback",
  failed: "Failed",
  blank: "Blank",
  unread: "Not read",
};
const HINT = "Point at a page, or move with the arrow keys.";

export function pageGrid(jobId) {
  const cells = new Map();
  const colours = new Map();
  const detail = h("p.muted.grid-detail", {}, HINT);
  const [states, workers] = ["States", "Workers"].map((name) =>
    h("ul.legend", { "aria-label": name }),
  );
  const grid = h("div.page-grid", {
    role: "group",
    "aria-label": "Pages",
    onkeydown: move,
    onpointerover: describe,
    onfocusin(event) {
      grid.querySelector("[tabindex='0']").tabIndex = -1;
      event.target.tabIndex = 0;
      describe(event);
    },
  });

  function describe({ target }) {
    if (target !== grid) detail.textContent = target.ariaLabel;
  }

  function move(event) {
    const all = [...grid.children];
    const across = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const at = all.indexOf(event.target);
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across };
    const step = { ...steps, Home: -at, End: all.length - 1 - at }[event.key];
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    all[at + step]?.focus();
  }

  function colourOf(worker) {
    if (worker && !colours.has(worker))
      colours.set(worker, `worker-${colours.size % WORKER_COLOURS}`);
    return colours.get(worker) ?? "";
  }

  function layOut(pages) {
    cells.clear();
    const numbered = pages.length <= MOST_NUMBERED_CELLS;
    for (const page of pages) {
      const tabindex = cells.size ? -1 : 0;
      cells.set(page, h("a", { role: "link", tabindex }, numbered && `${page}`));
    }
    grid.classList.toggle("dense", !numbered);
    fill(grid);
    for (const cell of cells.values()) grid.append(cell);
  }

  function update(ranges, hasResult) {
    const pages = ranges.flatMap(pagesOf);
    if (pages.length !== cells.size) layOut(pages);
    for (const range of ranges) {
      const { state, route, worker } = range;
      const facts = [STATES[state], route !== state && routeName(route), worker].filter(Boolean);
      for (const page of pagesOf(range)) {
        const cell = cells.get(page);
        set(cell, "class", `cell ${state} ${colourOf(worker)}`);
        set(cell, "aria-label", `Page ${page}: ${facts.join(" · ")}`);
        set(cell, "href", hasResult ? `#/jobs/${jobId}/pages/${page}` : null);
        set(cell, "aria-disabled", hasResult ? null : "true");
      }
    }
    const byState = totals(ranges, "state");
    const shown = Object.keys(STATES).filter((state) => byState.has(state));
    patch(
      states,
      shown.map((state) => entry(state, STATES[state], number(byState.get(state)))),
    );
    const byWorker = [...totals(ranges, "worker")].filter(([worker]) => worker).sort();
    patch(
      workers,
      byWorker.map(([name, sum]) => entry(`done ${colourOf(name)}`, name, count(sum, "page"))),
    );
  }

  return {
    element: h("div.stack", {}, h("div.legends", {}, states, workers), grid, detail),
    update,
  };
}

function pagesOf({ first_page: first, last_page: last }) {
  return Array.from({ length: last - first + 1 }, (_, n) => first + n);
}

function totals(ranges, property) {
  const sums = new Map();
  for (const range of ranges) {
    const pages = range.last_page - range.first_page + 1;
    sums.set(range[property], (sums.get(range[property]) ?? 0) + pages);
  }
  return sums;
}

function entry(classes, label, amount) {
  return h(
    "li",
    {},
    h("span.cell", { class: classes }),
    h("bdi", {}, label),
    h("small", {}, amount),
  );
}

function set(element, name, value) {
  if (element.getAttribute(name) === value) return;
  if (value === null) element.removeAttribute(name);
  else element.setAttribute(name, value);
}
