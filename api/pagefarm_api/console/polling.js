import { patch } from "./dom.js";
import { notice } from "./parts/widgets.js";

/**
 * Calls `load` every second or two until `signal` aborts, and shows its faults in `trouble`.
 * `load` may return the seconds until the next call. Returns a function that calls it at once.
 */
export function poll(load, signal, trouble) {
  let wake = () => {};
  let wanted = false;

  async function loadOnce() {
    try {
      const seconds = await load();
      patch(trouble);
      return seconds ?? 2;
    } catch (error) {
      if (signal.aborted) return 0;
      patch(trouble, notice(error, "bad", error.mayPass && "Trying again…"));
      return error.mayPass ? 2 : 30;
    }
  }

  async function repeat() {
    for (let first = true; !signal.aborted; first = false) {
      wanted = false;
      const seconds = first || !document.hidden ? await loadOnce() : 30;
      if (wanted) continue;
      await new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, seconds * 1000);
      });
    }
  }

  function refresh() {
    wanted = true;
    wake();
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  repeat();
  return refresh;
}
