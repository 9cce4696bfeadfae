// The API's remedies name flags and commands. These name the console's own fields and buttons.

const GONE = "It may have been deleted, or sent with another key.";
const SEND_AGAIN = "Drop the file on Convert again.";
const WITH_IMAGES = "Convert it again with “Keep figures as images” ticked.";
const BY_CODE = {
  password_required: "Type its password into “PDF password” on Convert, and convert it again.",
  wrong_password: "Type the right one into “PDF password” on Convert, and convert it again.",
  not_arrived: "Unless it is still being uploaded, send it with “Add files”.",
  job_not_found: GONE,
  batch_not_found: GONE,
  job_ended: "There is nothing left to cancel.",
  nothing_to_retry: null,
  file_not_found: null,
  page_not_found: null,
  page_missing: "Convert the file again with “Never reuse an earlier result” ticked.",
  readings_missing: "Convert the file again with “Never reuse an earlier result” ticked.",
  parts_lost: SEND_AGAIN,
  source_lost: SEND_AGAIN,
  needs_ocr: "Read it again with OCR.",
  equation_left_out: WITH_IMAGES,
  table_left_out: WITH_IMAGES,
  no_worker: "It goes on by itself once the farm's operator starts one. Fleet shows the workers.",
  second_reading_rejected:
    "To use it all the same, read the page again with “Use the new reading even if it seems worse”.",
  more_warnings: "The result shows each page's own.",
};
const PHRASES = [
  [/`pagefarm retry --doubtful`/g, "“Read again”"],
  [/`--ocr always`|`ocr` set to `always`/g, "OCR on every page"],
  [/`--ocr auto`|`ocr` set to `auto`/g, "OCR where needed"],
  [/`(--)?force`/g, "“Never reuse an earlier result”"],
  [/`(--)?pages`/g, "“Pages”"],
  [/`(--)?languages`/g, "“Languages of scans”"],
  [/`(--)?escalate`/g, "“Second engine”"],
];

export function remedyFor({ code, remedy }) {
  if (Object.hasOwn(BY_CODE, code)) return BY_CODE[code];
  return remedy && PHRASES.reduce((text, phrase) => text.replace(...phrase), remedy);
}
