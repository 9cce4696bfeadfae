// Why a page needs a look, in words and on its picture.

import { h } from "../dom.js";
import { capitalised } from "../format.js";
import { notice } from "../parts/widgets.js";
import { holdsTheMiddleOf, place } from "./blocks.js";

const REASONS = {
  low_confidence: ["Unsure", "The engine is unsure of these words."],
  unread_writing: ["Not read", "This looks like writing, but it reached no block."],
  handwriting: ["Handwriting", "It needs a vision engine."],
  unknown_script: ["Unknown script", "The engine doesn't know some of these letters."],
  formula_picture: ["Formula", "It was not read as a formula."],
  unsure_table: ["Unsure table", "Its cells or its numbers may be wrong."],
  unsure_layout: ["Unsure layout", "Its reading order or its structure may be wrong."],
  bad_font: ["Bad font", "The font gives other characters than it shows."],
};

export const doubtName = (code) => REASONS[code]?.[0] ?? capitalised(code);

/** They are those of the reading in use, so a second reading may have some too. */
export const openDoubts = (page) => page.doubts ?? [];

/** The names of the doubts whose middle lies in a block, or that cover its middle. */
export function doubtsOn({ bbox }, page) {
  const meets = (box) => holdsTheMiddleOf(bbox, box) || holdsTheMiddleOf(box, bbox);
  const own = (page.doubt_boxes ?? []).filter((doubt) => doubt.bbox && meets(doubt.bbox));
  return [...new Set(own.map(({ code }) => doubtName(code)))];
}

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
  const inWords = (text) =>
    text.replace(/[a-z]+(_[a-z]+)+/g, (code) => REASONS[code]?.[0].toLowerCase() ?? code);
  const isWarnedOf = page.warnings.some(({ message }) => message.includes(page.escalation));
  return [
    openDoubts(page).map((code) =>
      notice({ message: doubtName(code), remedy: REASONS[code]?.[1] }),
    ),
    page.escalation &&
      !isWarnedOf &&
      notice({ message: inWords(page.escalation) }, page.escalated ? "busy" : "warn"),
  ];
}
