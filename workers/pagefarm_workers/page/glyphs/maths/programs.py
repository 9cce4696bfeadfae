"""Reads the names of glyphs from an embedded Type 1 or CFF font."""

import ctypes
import io
import re
from functools import cached_property
from typing import Any

from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.pdfium_calls import bind

_FONT_DATA = bind("FPDFFont_GetFontData", "ippap")

NO_GLYPH = ".notdef"
_SAME_EDGE = 0.012  # ems


class Program:
    def __init__(self, font: int) -> None:
        length = ctypes.c_size_t()
        _FONT_DATA(font, None, 0, ctypes.addressof(length))
        buffer = ctypes.create_string_buffer(length.value)
        _FONT_DATA(font, buffer, length.value, ctypes.addressof(length))
        self._cff = _cff(buffer.raw)
        self.names = dict(enumerate(self._cff.Encoding)) if self._cff else _type_1(buffer.raw)
        """The name at each code, by the font's own encoding."""

    def own_code(self, code: int, ink: Box) -> int:
        """Undoes a PDF's renumbering, which pdfium doesn't tell, by the one glyph with that ink.

        `ink` is in ems from the glyph's origin.
        """
        if self.names.get(code) != NO_GLYPH:
            return code
        alike = [
            own
            for own, box in self._inks.items()
            if all(abs(a - b) < _SAME_EDGE for a, b in zip(box, ink, strict=True))
        ]
        return alike[0] if len(alike) == 1 else code

    @cached_property
    def _inks(self) -> dict[int, Box]:
        inks = {}
        try:
            glyphs, scale = self._cff.CharStrings, self._cff.FontMatrix[0]
            for code, name in self.names.items():
                if name != NO_GLYPH and (bounds := glyphs[name].calcBounds(glyphs)):
                    left, bottom, right, top = (x * scale for x in bounds)
                    inks[code] = Box(left, -top, right, -bottom)
        except Exception:  # A damaged font raises any kind.
            return {}
        return inks


def _type_1(program: bytes) -> dict[int, str]:
    entries = re.findall(rb"dup (\d+) ?/(\w+) put", program)
    return {int(code): name.decode() for code, name in entries}


def _cff(program: bytes) -> Any:
    """None unless it is a CFF font with an encoding of its own."""
    if not program.startswith(b"\x01"):
        return None
    from fontTools.cffLib import CFFFontSet

    try:
        fonts = CFFFontSet()
        fonts.decompile(io.BytesIO(program), None)
        return None if isinstance(fonts[0].Encoding, str) else fonts[0]
    except Exception:  # A damaged font raises any kind.
        return None
