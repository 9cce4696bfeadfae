"""Finds the lines that no recogniser here could read for their script, and what would read them."""

from collections import Counter

from pagefarm_core.model.languages import SCRIPTS, Script
from pagefarm_workers.engines.lite.ocr.recogniser import ReadLine
from pagefarm_workers.engines.lite.ocr.scripts import signs
from pagefarm_workers.engines.lite.ocr.scripts.reader import ScriptReader
from pagefarm_workers.engines.lite.ocr.scripts.tesseract import detect_script
from pagefarm_workers.inference.languages.tesseract import find_tesseract
from pagefarm_workers.page.geometry import Box

MOST_SHOWN = 8  # lines, to the detector of scripts


def find_unknown_script(lines: list[ReadLine], reader: ScriptReader) -> tuple[list[Box], list[str]]:
    """Returns their places, and the codes of the languages that would read them, if known."""
    lines = [x for x in lines if signs.named_script(x[1]) not in reader.covered_scripts]
    unread = signs.surely_foreign(lines)
    doubtful = [*signs.suspects(lines).values()]
    languages = reader.lacking_languages
    if not (unread or signs.are_telling(doubtful)):
        return [], []
    if not languages and (script := _script_of(unread + doubtful)) and not reader.tries(script):
        languages = [next(iter(script.packs))]
    places = (crop.place.box for crop, _ in unread + (doubtful if languages else []))
    return list(dict.fromkeys(places)), languages


def _script_of(lines: list[ReadLine]) -> Script | None:
    if names := Counter(filter(None, (signs.named_script(reading) for _, reading in lines))):
        return SCRIPTS[names.most_common(1)[0][0]]
    crops = {crop.place: crop for crop, _ in sorted(lines, key=lambda x: -x[0].ink.width)}
    tesseract = find_tesseract()
    return detect_script(tesseract, [*crops.values()][:MOST_SHOWN]) if tesseract else None
