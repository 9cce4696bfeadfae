// Shows the view that the address names. A view is `({signal, offer, ...}) => its elements`, and
// `signal` aborts when it is left.

import { getJson, keyEvents, storeKey } from "./api.js";
import { fill, h } from "./dom.js";
import { empty } from "./parts/widgets.js";
import { poll } from "./polling.js";
import { convertView } from "./views/convert.js";
import { fleetView } from "./views/fleet.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { keyView } from "./views/key.js";
import { resultView } from "./views/result.js";

const ROUTES = [
  [/^\/?$/, "convert", convertView],
  [/^\/jobs$/, "jobs", jobsView],
  [/^\/jobs\/(?<id>\w+)$/, "jobs", jobView],
  [/^\/jobs\/(?<id>\w+)\/pages\/(?<page>\d+)$/, "jobs", resultView],
  [/^\/fleet$/, "fleet", fleetView],
  [/^/, null, unknownView],
];
const main = document.querySelector("main");
const forgetKey = document.querySelector("#forget-key");
let leaving = new AbortController();
let offer = null;

function show(view, section = null, context = {}) {
  const isFirst = !main.dataset.shown;
  leaving.abort();
  leaving = new AbortController();
  document.title = "Pagefarm";
  for (const link of document.querySelectorAll("[data-section]")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
  forgetKey.hidden = !offer?.needs_key;
  fill(main, view({ ...context, offer, signal: leaving.signal }));
  if (section) main.dataset.shown = section;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? (isFirst ? null : main))?.focus({ preventScroll: true });
}

function route() {
  if (!offer) return show(connectingView);
  const [path, query] = location.hash.slice(1).split("?");
  const [pattern, section, view] = ROUTES.find(([candidate]) => candidate.test(path));
  show(view, section, { ...pattern.exec(path).groups, query: new URLSearchParams(query) });
}

function connectingView({ signal }) {
  const trouble = h("div");
  async function connect() {
    offer = await getJson("v1/offer", signal);
    document.querySelector("#version").textContent = offer.version;
    route();
  }
  poll(connect, signal, trouble);
  return trouble;
}

function unknownView() {
  return empty("There is no such page", h("a", { href: "#/jobs" }, "See your jobs"));
}

keyEvents.addEventListener("refused", ({ detail: error }) => {
  if (main.querySelector(".key-form")) return; // several requests were refused together
  offer = null;
  storeKey(null);
  show(keyView, null, { wasWrong: error.code === "wrong_key", onKey: route });
});
forgetKey.addEventListener("click", () => {
  storeKey(null);
  location.reload();
});
addEventListener("hashchange", route);
route();
