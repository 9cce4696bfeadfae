// Each tab has its own key. A remembered key is only what a new tab starts with.

const KEY = "pagefarm.key";

/** Fires `refused` when the API wants another key. */
export const keyEvents = new EventTarget();

export const tabKey = () => sessionStorage.getItem(KEY);

export function setKey(key, remember = false) {
  sessionStorage.setItem(KEY, key);
  if (remember) localStorage.setItem(KEY, key);
}

/** A key that another tab has had remembered stays. */
export function forgetKey() {
  if (localStorage.getItem(KEY) === tabKey()) localStorage.removeItem(KEY);
  setKey("");
}

if (tabKey() === null) setKey(localStorage.getItem(KEY) ?? "");
