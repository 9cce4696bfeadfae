// Asking for an API key.

import { h } from "../dom.js";
import { setKey } from "../keys.js";
import { checkbox, field, heading, notice } from "../parts/widgets.js";

let remembers = false; // outlasts a wrong key

export function keyView({ wasWrong, onKey }) {
  const input = h("input", {
    name: "key",
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
    pattern: "[ -~]+",
    title: "Letters, digits and ASCII punctuation",
  });
  function onsubmit(event) {
    event.preventDefault();
    remembers = event.target.elements.remember.checked;
    setKey(input.value.trim(), remembers);
    onKey();
  }
  return h(
    "form.card.fields.narrow.key-form",
    { onsubmit },
    heading("This farm needs a key"),
    h(
      "p.muted",
      {},
      "Ask the farm's operator for one. You will see the jobs that were sent with it.",
    ),
    wasWrong && notice({ message: "That API key is not known here." }, "bad"),
    field("API key", input),
    checkbox("Remember it in this browser", { name: "remember", checked: remembers }),
    h("button.primary", { type: "submit" }, "Continue"),
  );
}
