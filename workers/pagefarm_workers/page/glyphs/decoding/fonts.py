"""What a font's name and flags say about its look."""

import ctypes
import re
from functools import lru_cache

from pagefarm_workers.page.glyphs.maths.fonts import font_of
from pagefarm_workers.page.glyphs.pdfium_calls import bind
from pagefarm_workers.page.lines import Style

_NAME = bind("FPDFFont_GetBaseFontName", "ippi")
_FLAGS = bind("FPDFFont_GetFlags", "ip")
_WEIGHT = bind("FPDFFont_GetWeight", "ip")
_ITALIC_FLAG, _BOLD_FLAG = 1 << 6, 1 << 18

_SUBSET = re.compile(r"^[A-Z]{6}\+")
_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi|-medi(?!um)|^(?:cm|sf|ec)\w{0,2}bx|^cmb\d)|[-.+](?:B|BI|Bd\w*|Blk)\b"
)
_REGULAR = re.compile(r"(?i)regu|roman|light|book|^cm|^sf[a-z]{2}\d|italic|arial|helvet|times")
_ITALIC = re.compile(r"(?i:ital|oblique|^(?:cm|sf|ec)(?:bx)?(?:ti|sl)\d)|[-.+](?:B?I|\w*It)\b")
_MONOSPACED = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|monaco|typewriter|code|nimbusmon|lettergothic"
    r"|^(?:cm|sf|ec|tx)\w?tt"
)


def font_name(font: int) -> str:
    """Without the letters that mark a subset."""
    buffer = ctypes.create_string_buffer(256)
    _NAME(font, buffer, len(buffer))
    return _SUBSET.sub("", buffer.value.decode("utf-8", "replace"))


def font_style(font: int) -> Style:
    return _style(font_name(font), max(_FLAGS(font), 0), _WEIGHT(font))


@lru_cache(1024)
def _style(name: str, flags: int, weight: int) -> Style:
    maths = font_of(name).is_maths
    # The weight comes from a stem width that many writers make up, so the name goes first.
    is_heavy = bool(flags & _BOLD_FLAG) or 640 <= weight <= 1000
    return Style(
        font=name,
        bold=bool(_BOLD.search(name)) or (is_heavy and not maths and not _REGULAR.search(name)),
        italic=not maths and bool(_ITALIC.search(name) or flags & _ITALIC_FLAG),
        monospaced=bool(_MONOSPACED.search(name)) and "unicode" not in name.lower(),
        maths=maths,
    )
