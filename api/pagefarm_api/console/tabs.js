// What a tab keeps over a reload, and what it tells the other tabs of its key's owner.

const channel = new BroadcastChannel("pagefarm");

/** Fires `deleted` with a job's `id` or a `batch`, `keyForgotten`, and `ownerChanged`. */
export const tabEvents = new EventTarget();

export const recall = (name) => JSON.parse(sessionStorage.getItem(`pagefarm.${name}`));

export const keep = (name, value) =>
  sessionStorage.setItem(`pagefarm.${name}`, JSON.stringify(value));

/** To this tab, and to each other that shows the same owner's jobs. */
export function announce(type, detail) {
  channel.postMessage({ type, detail, owner: recall("owner") });
  tabEvents.dispatchEvent(new CustomEvent(type, { detail }));
}

channel.onmessage = ({ data: { type, detail, owner } }) => {
  if (owner === recall("owner")) tabEvents.dispatchEvent(new CustomEvent(type, { detail }));
};

/** Drops all that the tab holds but its key, unless it belongs to this owner. */
export function setOwner(owner) {
  if (owner === recall("owner")) return;
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith("pagefarm.") && name !== "pagefarm.key") sessionStorage.removeItem(name);
  }
  keep("owner", owner);
  tabEvents.dispatchEvent(new Event("ownerChanged"));
}
