"""Puts right-to-left text into reading order. A PDF only says where each letter is drawn."""

import re
import unicodedata

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_OPENING, _CLOSING = "([{«", ")]}»"
_IN_NUMBERS = set(".,:/-+\u066b\u066c")


def is_right_to_left(text: str) -> bool:
    """Such text often quotes long Latin names, while the reverse is rare."""
    return len(RIGHT_TO_LEFT.findall(text)) * 3 > sum(map(str.isalpha, text))


def reading_order(drawn: list[str], right_to_left: bool) -> str:
    """The text of one line, given its glyphs from left to right and its paragraph's direction."""
    if not RIGHT_TO_LEFT.search("".join(drawn)) and not right_to_left:
        return "".join(drawn)
    kinds = "".join(map(_kind, drawn))
    glyphs = list(drawn)
    if right_to_left:
        # Latin phrases and numbers read forwards inside a line that reads backwards.
        _reverse(glyphs, kinds, r"N*L(?:[LN. ]*[LN])?|N+(?:[.|]N+)*")
        glyphs.reverse()
    else:
        _reverse(glyphs, kinds, r"R(?:[RN. ]*R)?")
    text = "".join(glyphs)
    text = re.sub("[\ufb1d-\ufdff\ufe70-\ufefc]+", lambda forms: _plain_letters(forms[0]), text)
    return _face_brackets(text) if right_to_left else text


def _kind(glyph: str) -> str:
    if RIGHT_TO_LEFT.match(glyph):
        return "R"
    if glyph.isalnum():
        return "N" if glyph.isdigit() else "L"
    return "." if glyph in _IN_NUMBERS else "|" if glyph in "\u060c\u061b" else " "


def _reverse(glyphs: list[str], kinds: str, runs: str) -> None:
    for run in re.finditer(runs, kinds):
        glyphs[run.start() : run.end()] = reversed(glyphs[run.start() : run.end()])


def _plain_letters(presentation_forms: str) -> str:
    return unicodedata.normalize("NFKC", presentation_forms)


def _face_brackets(text: str) -> str:
    """PDF writers disagree on whether a bracket's code is mirrored, so its spacing decides."""
    opening, closing = str.maketrans(_CLOSING, _OPENING), str.maketrans(_OPENING, _CLOSING)
    bracket = f"[{re.escape(_OPENING + _CLOSING)}]"
    text = re.sub(rf"(?<!\S){bracket}(?=\w)", lambda mark: mark[0].translate(opening), text)
    return re.sub(rf"(?<=\w){bracket}(?!\w)", lambda mark: mark[0].translate(closing), text)
