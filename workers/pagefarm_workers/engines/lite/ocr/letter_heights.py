"""How much of the type size a word's ink takes up, which depends on the letters in it."""

import re
from functools import lru_cache

from pagefarm_workers.page.wording import IDEOGRAPH

BODY, ASCENT, DESCENT, COMMA, SQUARE = 0.49, 0.21, 0.21, 0.12, 0.92  # ems
# Each has a row for Latin and Cyrillic, one for Greek, Hebrew and Arabic, and one for Devanagari
# and Thai. Letters of other scripts count as tall.
_SHORT = (
    "acegmnopqrsuvwxyz_\u0430\u0432-\u0438\u043a-\u0443\u0445-\u044f\u0454"
    "\u03b1\u03b3\u03b5\u03b7\u03b9\u03ba\u03bc\u03bd\u03bf-\u03c9\u05d0-\u05db\u05dd-\u05ea"
    "\u0628\u062c\u062d\u062f\u0631\u0633\u0635\u0639\u0645\u0647-\u064a\u067e\u0686\u06cc"
    "\u0905-\u0907\u0909-\u090f\u0915-\u0939\u0e01-\u0e1a\u0e1c\u0e1e\u0e20-\u0e30\u0e32\u0e40\u0e41"
)
_MARKS_ABOVE = "\u0901\u0902\u093f\u0940\u0945-\u094c\u0e31\u0e34-\u0e37\u0e47-\u0e4e"
_TALL = re.compile(rf"[^\W{_SHORT}]|[()\[\]/%?!{_MARKS_ABOVE}]")
_DEEP = re.compile(
    r"[gjpqy()\[\]ýỳỵỷỹạậặẹệịọộợụự\u0434\u0440\u0443\u0444\u0446\u0449"
    "\u03b2\u03b3\u03b6\u03b7\u03bc\u03be\u03c1\u03c2\u03c6-\u03c8\u05da\u05df\u05e3\u05e5\u05e7"
    "\u0628\u062c\u0631\u0632\u0648-\u064a\u067e\u0686\u0698\u06cc"
    "\u0941-\u0944\u0e38-\u0e3a]"
)
_TWO_MARKS_ABOVE = re.compile("[\u0e31\u0e34-\u0e37][\u0e48-\u0e4c]|[\u0e48-\u0e4b]\u0e33")
_THAI = re.compile("[\u0e01-\u0e4e]")
THAI_SCALE = 1.2  # its letters are larger than Latin ones of the same type size
_HANGUL = re.compile("[\uac00-\ud7a3]")


@lru_cache(4096)
def inked_share(text: str) -> float:
    """It is 0 for a word of signs, whose height says nothing."""
    if not any(map(str.isalnum, text)):
        return 0
    if IDEOGRAPH.search(text) or _HANGUL.search(text):
        return SQUARE
    below = DESCENT if _DEEP.search(text) else COMMA * ("," in text or ";" in text)
    above = ASCENT * (bool(_TALL.search(text)) + bool(_TWO_MARKS_ABOVE.search(text)))
    return (BODY + above + below) * (THAI_SCALE if _THAI.search(text) else 1)
