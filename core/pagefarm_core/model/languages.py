"""The languages that a job may name, by their ISO 639-1 codes, and the scripts of each."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Script(NamedTuple):
    """A script that the bundled recogniser doesn't know. Vietnamese counts as one for its marks."""

    name: str
    letters: str
    """Ranges of characters, as in a regular expression."""
    packs: dict[str, str]
    """Tesseract's name for each language, the most widely written first."""
    rarer_letters: str = ""
    """Those that show a text not to be in that first language."""
    usual_signs: str = ""
    """A regular expression for what few lines in that language lack, as they are drawn."""

    def count(self, text: str) -> int:
        return len(re.findall(f"[{self.letters}]", text))


def _script(name: str, letters: str, packs: str, *signs: str) -> Script:
    return Script(name, letters, {pack[:2]: pack[3:] for pack in packs.split()}, *signs)


SCRIPTS = {
    script.name: script
    for script in (
        _script(
            "Cyrillic",
            "\u0400-\u052f",
            "ru:rus uk:ukr bg:bul sr:srp be:bel mk:mkd kk:kaz ky:kir mn:mon tg:tgk tt:tat",
            "\u0452-\u052f",
        ),
        _script(
            "Arabic",
            "\u0600-\u06ff\u0750-\u077f",
            "ar:ara fa:fas ur:urd ps:pus ug:uig sd:snd",
            "\u0679-\u06a8\u06aa-\u06cb\u06cd-\u06d5",
            r"\u0644\u0627[\u0648\u0628]?\b|\u0629",  # the article, and teh marbuta
        ),
        _script("Devanagari", "\u0900-\u097f", "hi:hin mr:mar ne:nep sa:san"),
        _script("Hangul", "\uac00-\ud7a3", "ko:kor"),
        _script("Hebrew", "\u0590-\u05ff", "he:heb yi:yid"),
        _script("Thai", "\u0e00-\u0e7f", "th:tha"),
        _script("Greek", "\u0370-\u03ff\u1f00-\u1fff", "el:ell"),
        _script("Vietnamese", "\u00c0-\u01b0\u1ea0-\u1ef9", "vi:vie"),
        _script("Bengali", "\u0980-\u09ff", "bn:ben as:asm"),
        _script("Tamil", "\u0b80-\u0bff", "ta:tam"),
        _script("Telugu", "\u0c00-\u0c7f", "te:tel"),
        _script("Gujarati", "\u0a80-\u0aff", "gu:guj"),
        _script("Kannada", "\u0c80-\u0cff", "kn:kan"),
        _script("Malayalam", "\u0d00-\u0d7f", "ml:mal"),
        _script("Gurmukhi", "\u0a00-\u0a7f", "pa:pan"),
        _script("Oriya", "\u0b00-\u0b7f", "or:ori"),
        _script("Sinhala", "\u0d80-\u0dff", "si:sin"),
        _script("Ethiopic", "\u1200-\u139f", "am:amh ti:tir"),
        _script("Myanmar", "\u1000-\u109f", "my:mya"),
        _script("Khmer", "\u1780-\u17ff", "km:khm"),
        _script("Lao", "\u0e80-\u0eff", "lo:lao"),
        _script("Armenian", "\u0530-\u058f", "hy:hye"),
        _script("Georgian", "\u10a0-\u10ff", "ka:kat"),
        _script("Tibetan", "\u0f00-\u0fff", "bo:bod dz:dzo"),
        _script("Thaana", "\u0780-\u07bf", "dv:div"),
    )
}
SCRIPT_OF = {code: script for script in SCRIPTS.values() for code in script.packs}
_BUNDLED = """
    af ay az br bs ca co cs cy da de en eo es et eu fi fj fo fr fy ga gd gl gn ha hr ht hu id ig is
    it ja jv ku la lb lg ln lt lv mg mi ms mt nb nl nn no ny oc om pl pt qu rm rn ro rw se sk sl sm
    sn so sq ss st su sv sw tk tl tn to tr ts uz wa wo xh yo zh zu
"""
BUNDLED_LANGUAGES = frozenset(_BUNDLED.split())
"""Chinese, Japanese and those in Latin letters, which need no other recogniser."""


def checked_languages(codes: Iterable[str]) -> tuple[str, ...]:
    """Sorts them, so that equal choices make equal reuse keys."""
    chosen = {code.strip().lower() for code in codes} - {""}
    if not chosen <= BUNDLED_LANGUAGES | SCRIPT_OF.keys():
        raise ValueError("give ISO 639-1 codes from docs/how-to/languages.md, such as ru,ar")
    return tuple(sorted(chosen))
