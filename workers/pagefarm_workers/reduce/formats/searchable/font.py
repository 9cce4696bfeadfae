"""A font that draws nothing, and has every character in a few widths."""

import io
import struct

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from pagefarm_core.pdf.writing.output import Output

WIDTHS = (250, 500, 750, 1000)
"""In thousandths of the type size, as are the next two."""
ASCENT, DESCENT = 800, -200
_NAME = "PagefarmInvisible"
_LONGEST_LIST = 100  # of a CMap
_MOST_CHARACTERS = 2**16 // len(WIDTHS)


class InvisibleFont:
    """Characters get their codes as they come, so the font is written last."""

    def __init__(self, output: Output) -> None:
        self._writer, self._add = output.writer, output.add_deflated
        self.number = output.writer.new_number()
        # Readers take code 0 for a missing character.
        self._indices = {"\N{REPLACEMENT CHARACTER}": 0}

    def code(self, character: str, width: int) -> int:
        if len(self._indices) < _MOST_CHARACTERS:
            self._indices.setdefault(character, len(self._indices))
        return self._indices.get(character, 0) * len(WIDTHS) + WIDTHS.index(width)

    def write(self) -> None:
        count = len(self._indices)
        meanings = [character for character in self._indices for _ in WIDTHS]
        glyphs = struct.pack(f">{len(WIDTHS)}H", *range(1, len(WIDTHS) + 1)) * count
        program = _program()
        descriptor = self._writer.add(
            f"<</Type/FontDescriptor/FontName/{_NAME}/Flags 4/ItalicAngle 0/StemV 80"
            f"/FontBBox[0 {DESCENT} {WIDTHS[-1]} {ASCENT}]/Ascent {ASCENT}/Descent {DESCENT}"
            f"/CapHeight {ASCENT}/FontFile2 {self._add(program, f'/Length1 {len(program)}')} 0 R>>"
        )
        descendant = self._writer.add(
            f"<</Type/Font/Subtype/CIDFontType2/BaseFont/{_NAME}/FontDescriptor {descriptor} 0 R"
            "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
            f"/CIDToGIDMap {self._add(glyphs)} 0 R/W[0[{' '.join(map(str, WIDTHS * count))}]]>>"
        )
        self._writer.add(
            f"<</Type/Font/Subtype/Type0/BaseFont/{_NAME}/Encoding/Identity-H"
            f"/DescendantFonts[{descendant} 0 R]"
            f"/ToUnicode {self._add(to_unicode(dict(enumerate(meanings)), 2))} 0 R>>",
            self.number,
        )


def to_unicode(meanings: dict[int, str], code_bytes: int) -> bytes:
    """Builds the CMap that tells a search what a font's codes stand for."""
    pairs = [
        f"<{code:0{2 * code_bytes}x}> <{text.encode('utf-16-be', 'replace').hex()}>"
        for code, text in meanings.items()
    ]
    lines = [
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
        "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def",
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
        f"1 begincodespacerange\n<{'00' * code_bytes}> <{'ff' * code_bytes}>\nendcodespacerange",
    ]
    for start in range(0, len(pairs), _LONGEST_LIST):
        batch = pairs[start : start + _LONGEST_LIST]
        lines += [f"{len(batch)} beginbfchar", *batch, "endbfchar"]
    lines.append("endcmap CMapName currentdict /CMap defineresource pop end end")
    return "\n".join(lines).encode()


def _program() -> bytes:
    """Each glyph is two lone points: a box for readers to select, with no area to paint."""
    widths = {".notdef": WIDTHS[0]} | {f"width{width}": width for width in WIDTHS}
    glyphs = {}
    for name, width in widths.items():
        pen = TTGlyphPen(None)
        for point in ((0, DESCENT), (width, ASCENT)):
            pen.moveTo(point)
            pen.lineTo(point)
            pen.lineTo(point)
            pen.closePath()
        glyphs[name] = pen.glyph()
    builder = FontBuilder(1000)
    builder.setupHead(unitsPerEm=1000, created=0, modified=0)  # equal results give equal files
    builder.font.recalcTimestamp = False
    builder.setupGlyphOrder(list(widths))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics({name: (width, 0) for name, width in widths.items()})
    builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular"}, mac=False)
    builder.setupPost(keepGlyphNames=False)
    buffer = io.BytesIO()
    builder.save(buffer)
    return buffer.getvalue()
