// Shows the view that the address names. A view is `({signal, offer, ...}) => its elements`, and
// `signal` aborts when it is left.

import { getJson } from "./api.js";
import { droppedFiles } from "./convert/picking.js";
import { choose, underWay } from "./convert/uploads.js";
import { fill, h } from "./dom.js";
import { forgetKey, keyEvents, setKey, tabKey } from "./keys.js";
import { arrive, leave } from "./navigation.js";
import { empty, toast } from "./parts/widgets.js";
import { poll } from "./polling.js";
import { announce, setOwner, tabEvents } from "./tabs.js";
import { batchView } from "./views/batch.js";
import { convertView } from "./views/convert.js";
import { fleetView } from "./views/fleet.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { keyView } from "./views/key.js";
import { resultView } from "./views/result.js";
import { reviewView } from "./views/review.js";

const SHORTEST_KEY_HINTED_AT = 16; // characters
const ROUTES = [
  [/^\/?$/, "convert", convertView],
  [/^\/jobs$/, "jobs", jobsView],
  [/^\/jobs\/(?<id>\w+)$/, "jobs", jobView],
  [/^\/jobs\/(?<id>\w+)\/pages\/(?<page>\d+)$/, "jobs", resultView],
  [/^\/jobs\/(?<id>\w+)\/review$/, "jobs", reviewView],
  [/^\/batches\/(?<batch>[^/]+)$/, "jobs", batchView],
  [/^\/batches\/(?<batch>[^/]+)\/review$/, "jobs", reviewView],
  [/^\/fleet$/, "fleet", fleetView],
  [/^/, null, unknownView],
];
const main = document.querySelector("main");
const account = document.querySelector("#account");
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
  account.hidden = !offer?.needs_key;
  fill(main, view({ ...context, offer, signal: leaving.signal }));
  if (section) main.dataset.shown = section;
  arrive(leaving.signal);
  (main.querySelector("[autofocus]") ?? (isFirst ? null : main))?.focus({ preventScroll: true });
}

function route() {
  if (!offer) return show(connectingView);
  const [path, ...query] = location.hash.slice(1).split("?");
  const [pattern, section, view] = ROUTES.find(([candidate]) => candidate.test(path));
  const context = { ...pattern.exec(path).groups, query: new URLSearchParams(query.join("?")) };
  try {
    context.batch &&= decodeURIComponent(context.batch);
  } catch {
    return show(unknownView);
  }
  show(view, section, context);
}

function connectingView({ signal }) {
  const trouble = h("div");
  async function connect() {
    offer = await getJson("v1/offer", signal);
    document.querySelector("#version").textContent = offer.version;
    document.querySelector("#owner").textContent = offer.owner ? ownerName(offer.owner) : "";
    setOwner(offer.owner?.id ?? "anyone");
    route();
  }
  poll(connect, signal, trouble);
  return trouble;
}

function ownerName({ id, name, is_admin: isAdmin }) {
  const hint = tabKey().length < SHORTEST_KEY_HINTED_AT ? id.slice(0, 6) : `…${tabKey().slice(-4)}`;
  return `${name ?? `Key ${hint}`}${isAdmin ? " (admin)" : ""}`;
}

function askForKey(wasWrong) {
  offer = null;
  show(keyView, null, { wasWrong, onKey: route });
}

/** Files that are under way would otherwise be dropped without a word. */
const mayLeaveKey = () =>
  !underWay().length || confirm("Files are still being sent. Stop sending them?");

function unknownView() {
  return empty("There is no such page", h("a", { href: "#/jobs" }, "See your jobs"));
}

/** Wherever files are dropped, they go to Convert. */
async function ondrop({ dataTransfer }) {
  if (!offer) return toast({ message: "The console can take files once it is connected." });
  choose(await droppedFiles(dataTransfer, offer));
  if (main.dataset.shown !== "convert") location.hash = "#/";
}

keyEvents.addEventListener("refused", ({ detail: error }) => {
  if (main.querySelector(".key-form")) return; // Several requests were refused together.
  forgetKey();
  askForKey(error.code === "wrong_key");
});
document.querySelector("#switch-key").addEventListener("click", () => {
  if (!mayLeaveKey()) return;
  setKey("");
  setOwner(null);
  askForKey(false);
});
document.querySelector("#forget-key").addEventListener("click", () => {
  if (mayLeaveKey()) announce("keyForgotten");
});
tabEvents.addEventListener("keyForgotten", () => {
  forgetKey();
  setOwner(null);
  askForKey(false);
});
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // the browser would show the file in the console's place
    if (type === "drop") ondrop(event);
  });
}
addEventListener("hashchange", ({ oldURL }) => {
  leave(oldURL);
  route();
});
route();
