"""Text that shows other characters than the file gives, or is only drawn."""

import io
import re
from pathlib import Path

import pytest
import reportlab
from fontTools.pens.basePen import BasePen
from fontTools.ttLib import TTFont as FontFile
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, NameObject
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from pagefarm_workers.page.glyphs.decoding.symbol_fonts import symbol_table
from tests.support.odd_documents import drawn
from tests.support.seen_pages import CLOSING, OPENING, Seen

FONTS = Path(reportlab.__file__).parent / "fonts"
pdfmetrics.registerFont(TTFont("Remapped", FONTS / "Vera.ttf"))
AMOUNTS = {"Rope": "1,204.50", "Tar": "87.63", "Canvas": "9,315.00", "Nails": "46.78"}


def page(paint, shown="", given=""):
    """The font `Remapped` gives the characters of `given` for those of `shown`."""

    def whole(canvas):
        canvas.setFont("Helvetica", 11)
        canvas.drawString(72, 700, OPENING)
        canvas.drawString(72, 400, CLOSING)
        paint(canvas)

    def entry(found):
        character = chr(int(found[2], 16)).translate(str.maketrans(shown, given))
        return b"<%s> <%04X>" % (found[1], ord(character))

    writer, buffer = PdfWriter(clone_from=io.BytesIO(drawn(whole))), io.BytesIO()
    for font in (x.get_object() for x in writer.pages[0]["/Resources"]["/Font"].values()):
        if "Vera" in font["/BaseFont"]:
            stream = DecodedStreamObject()
            stream.set_data(re.sub(rb"<(\w\w)> <(\w{4})>", entry, font["/ToUnicode"].get_data()))
            font[NameObject("/ToUnicode")] = writer._add_object(stream)
    writer.write(buffer)
    return buffer.getvalue()


def line(words):
    return lambda canvas: (canvas.setFont("Remapped", 11), canvas.drawString(72, 600, words))


def amounts(label_font):
    def paint(canvas):
        canvas.grid([72, 200, 300], range(560, 641, 20))
        for row, (label, amount) in enumerate(AMOUNTS.items()):
            canvas.setFont(label_font, 11)
            canvas.drawString(76, 626 - 20 * row, label)
            canvas.setFont("Remapped", 11)
            canvas.drawRightString(296, 626 - 20 * row, amount)

    return paint


@pytest.mark.parametrize("label_font", ["Helvetica", "Remapped"])
def test_figures_that_extract_as_capitals_are_read_by_ocr_or_doubted(tmp_path, label_font):
    pdf = page(amounts(label_font), "0123456789", "MNOPQRSTUV")
    seen = Seen(tmp_path, pdf)
    assert [row for row in seen.middle if "--" not in row] == [
        f"| {a} | {b} |" for a, b in AMOUNTS.items()
    ]
    assert seen.warnings == []
    assert "bad_font" in Seen(tmp_path, pdf, ocr="never").doubts


@pytest.mark.parametrize("font", ["Helvetica", "Courier", "Times-Bold", "Remapped"])
def test_true_capitals_are_not_doubted(tmp_path, font):
    def paint(canvas):
        canvas.setFont(font, 11)
        canvas.drawString(72, 600, "BASE PEAK, SAVE KEYS. TEST SETS")

    assert Seen(tmp_path, page(paint), ocr="never").warnings == []


def test_a_backtick_as_tall_as_a_figure_is_the_rupee_sign(tmp_path):
    assert Seen(tmp_path, page(line("The fare is £450"), "£", "`")).middle == ["The fare is ₹450"]
    assert "₹" not in Seen(tmp_path, page(line("Type `ls` to list the files"))).markdown


@pytest.mark.parametrize(
    ("given", "is_wrong"),
    [("किसानपौधे", False), ("िकसानिपौध", True), ("ɟकिसɞनपौधे", True), ("किोपानीेत", True)],
)
def test_syllables_that_no_indic_script_has_are_doubted(tmp_path, given, is_wrong):
    shown = "abcdefhiklm"[: len(given)]
    seen = Seen(tmp_path, page(line(f"{shown} {shown} {shown}"), shown, given))
    assert ("bad_font" in seen.doubts) == is_wrong
    assert given[1:3] in seen.markdown


class _Pen(BasePen):
    def __init__(self, glyphs, path, x):
        super().__init__(glyphs)
        self._path, self._x = path, x

    def _moveTo(self, point):
        self._path.moveTo(point[0] + self._x, point[1])

    def _lineTo(self, point):
        self._path.lineTo(point[0] + self._x, point[1])

    def _curveToOne(self, *points):
        self._path.curveTo(*(side for x, y in points for side in (x + self._x, y)))

    def _closePath(self):
        self._path.close()


def outlined(words, is_one_path, y=600, band=None):
    def paint(canvas):
        if band:
            canvas.setFillColor(band)
            canvas.rect(60, y - 10, 400, 32, stroke=0, fill=1)
            canvas.setFillGray(1)
        font = FontFile(FONTS / "VeraBd.ttf")
        glyphs, x, paths = font.getGlyphSet(), 0, [canvas.beginPath()]
        canvas.translate(72, y)
        canvas.scale(*[18 / font["head"].unitsPerEm] * 2)
        for letter in words:
            glyph = glyphs[font.getBestCmap()[ord(letter)]]
            if not is_one_path and letter != " ":
                paths.append(canvas.beginPath())
            glyph.draw(_Pen(glyphs, paths[-1], x))
            x += glyph.width
        for path in paths[not is_one_path :]:
            canvas.drawPath(path, stroke=0, fill=1)

    return page(paint)


@pytest.mark.parametrize("words", ["Fares", "THE LITTLE FLEET", "Light Displays Only"])
@pytest.mark.parametrize("is_one_path", [False, True])
def test_a_heading_drawn_as_outlines_is_read_in_its_place(tmp_path, words, is_one_path):
    seen = Seen(tmp_path, outlined(words, is_one_path))
    assert re.fullmatch(f"{OPENING}\n\n#+ {words}\n\n{CLOSING}", seen.markdown)
    assert seen.warnings == []


def test_an_outlined_heading_is_read_on_a_dark_band_and_at_the_top_of_the_page(tmp_path):
    assert Seen(tmp_path, outlined("Light Dues", False, band="navy")).middle == ["Light Dues"]
    assert Seen(tmp_path, outlined("Ferry Fares", False, y=722)).middle[0] == "Ferry Fares"


def test_without_ocr_a_heading_drawn_as_outlines_is_reported(tmp_path):
    assert Seen(tmp_path, outlined("Fares", False), ocr="never").warnings == ["unread_writing"]


def test_a_letter_that_is_drawn_with_a_tail_it_should_lack_is_doubted(tmp_path):
    def paint(canvas):
        canvas.drawString(72, 600, "The dose was 10")
        canvas.setFont("Remapped", 11)
        canvas.drawString(160, 600, "\N{MICRO SIGN}")

    assert (
        "garbled_text" in Seen(tmp_path, page(paint, "\N{MICRO SIGN}", "l"), ocr="never").warnings
    )


@pytest.mark.parametrize(
    ("font", "given", "shown"), [("AdvPSMP13", "lvD", "μχΔ"), ("AdvGreekM", "mcD", "μχΔ")]
)
def test_the_greek_fonts_of_journals_give_greek(font, given, shown):
    assert given.translate(symbol_table(font)) == shown
