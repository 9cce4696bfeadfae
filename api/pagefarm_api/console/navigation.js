// Addresses, and going back to a view as it was left.

import { tabEvents } from "./tabs.js";

const positions = new Map();
let lastList = "#/jobs";
let isGoingBack = false;

export const batchAddress = (name) => `#/batches/${encodeURIComponent(name)}`;

/** The list of jobs that was last shown, with its filters. */
export const listAddress = () => lastList;

/** For a view whose state is in its address. */
export function replaceAddress(address) {
  history.replaceState(history.state, "", address);
}

export function leave(url) {
  const { hash } = new URL(url);
  positions.set(hash, scrollY);
  if (/^#\/(jobs|batches\/[^/?]+)(\?|$)/.test(hash)) lastList = hash;
}

/** A view is filled after it is shown, so the old position is sought until the view is that long. */
export function arrive(signal) {
  const wanted = ((isGoingBack || history.state?.seen) && positions.get(location.hash)) || 0;
  isGoingBack = false;
  history.replaceState({ seen: true }, "");
  scrollTo(0, 0);
  const growth = new ResizeObserver(() => {
    scrollTo(0, wanted);
    if (scrollY > wanted - 1) growth.disconnect();
  });
  if (wanted) growth.observe(document.body);
  signal.addEventListener("abort", () => growth.disconnect());
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, () => growth.disconnect(), { signal, passive: true });
  }
}

tabEvents.addEventListener("ownerChanged", () => (lastList = "#/jobs"));
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => {
  isGoingBack = Boolean(target.closest("a.back"));
});
