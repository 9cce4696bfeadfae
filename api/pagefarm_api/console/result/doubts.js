// Why a page needs a look, in words and on its picture.

import { h } from "../dom.js";
import { capitalised } from "../format.js";
import { notice } from "../parts/widgets.js";
import { place } from "./blocks.js";

const REASONS = {
  low_confidence: ["Unsure", "The engine is unsure of these words."],
  unread_writing: ["Not read", "This looks like writing, but it reached no block."],
  handwriting: ["Handwriting", "It needs a vision engine."],
  unknown_script: ["Unknown script", "The engine doesn't know some of these letters."],
  formula_picture: ["Formula", "It was kept as a picture, and not read."],
  unsure_table: ["Unsure table", "Its cells or its numbers may be wrong."],
  unsure_layout: ["Unsure layout", "Its text may be in the wrong order."],
  bad_font: ["Bad font", "The font gives other characters than it shows."],
};

export const doubtName = (code) => REASONS[code]?.[0] ?? capitalised(code);

/** The second engine's reading settles a page's doubts. */
export const openDoubts = (page) => (page.escalated ? [] : (page.doubts ?? []));

export function doubtBoxes(page) {
  return openDoubts(page).flatMap((code) => {
    const own = (page.doubt_boxes ?? []).filter((doubt) => doubt.code === code);
    return (own.length ? own : [{}]).map(({ bbox }, n) => {
      const label = n === 0 && h("span", {}, doubtName(code));
      return place(h("div.doubt", { class: !bbox && "whole" }, label), bbox ?? [0, 0, 1, 1]);
    });
  });
}

export function doubtNotices(page) {
  return [
    openDoubts(page).map((code) =>
      notice({ message: doubtName(code), remedy: REASONS[code]?.[1] }),
    ),
    page.escalation && notice({ message: page.escalation }, page.escalated ? "busy" : "warn"),
  ];
}
