"""Mends the characters that Tesseract's packs are known to get wrong."""

import re
import unicodedata

# Marks of direction go, the micro sign is a Greek letter, and Thai's "am" is one character.
_IN_ANY_PACK = {"\u200e": "", "\u200f": "", "\u00b5": "\u03bc", "\u0e4d\u0e32": "\u0e33"}
_MISSPELT = re.compile("|".join(_IN_ANY_PACK))
# The Arabic and Persian packs have no comma. They give a quotation mark that closes nothing, or a
# hamza after a letter that takes none.
_NO_QUOTE = re.compile(r"(?<=\w)»(?!\S)")
_NO_HAMZA = re.compile(r"(?<=\w{3})(?<![اوىي])(?<!جز|بد|بط|عب|دف|مل|مر|نش)ء\.?(?!\S)")
_COMMA = "\N{ARABIC COMMA}"
_PERSIAN = str.maketrans("\u064a\u0643", "\u06cc\u06a9")  # its own yeh and kaf
_POLYTONIC = re.compile("[\u1f00-\u1ffc]")
_TONOS = "\N{COMBINING ACUTE ACCENT}"


def respelt(text: str, pack: str) -> str:
    text = _MISSPELT.sub(lambda wrong: _IN_ANY_PACK[wrong[0]], text)
    if pack in ("ara", "fas") and "«" not in text:
        text = _NO_HAMZA.sub(_COMMA, _NO_QUOTE.sub(_COMMA, text))
    text = text.translate(_PERSIAN) if pack == "fas" else text
    words = [word for word in text.split() if word != "_"]  # which it sees in a wide space
    # Polytonic Greek has such accents on most words. On a few, they are misread.
    if sum(bool(_POLYTONIC.search(word)) for word in words) <= max(len(words) / 4, 1):
        words = [*map(_monotonic, words)]
    return unicodedata.normalize("NFC", " ".join(words))


def _monotonic(word: str) -> str:
    is_stressed = _TONOS in unicodedata.normalize("NFD", _POLYTONIC.sub("", word))
    mark = "" if is_stressed or len(word) <= 2 else _TONOS
    return _POLYTONIC.sub(lambda x: unicodedata.normalize("NFD", x[0])[0] + mark, word)
