"""Glyphs whose place, and not their order in the file, says what they mean."""

import io
from importlib.resources import files

import pypdf
import pypdfium2
import pytest
from pypdf.annotations import Link
from pypdf.generic import FloatObject, NameObject
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from pagefarm_core.model.options import JobOptions
from pagefarm_core.pdf.split import split_document
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.page.glyphs.source import SCALE, hidden_places, read_page
from tests.support.lite_pages import Sheet
from tests.support.odd_documents import assembled, stream
from tests.support.text_pages import markdown

pdfmetrics.registerFont(
    TTFont("Droid", files("docvortex") / "resources/fonts/DroidSansFallbackFull.ttf")
)


def lines_of(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return read_page(document[0]).lines


def texts_of(pdf):
    return [line.text for line in lines_of(pdf)]


def clipped(sheet, left, width, x, y, text):
    sheet.canvas.saveState()
    path = sheet.canvas.beginPath()
    path.rect(left, 792 - y - 4, width, 16)
    sheet.canvas.clipPath(path, stroke=0)
    sheet.text(x, y, text, 10, "Helvetica")
    sheet.canvas.restoreState()


@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("label", ["Galvanised watering can with a rose", "Galvanised watering"])
def test_text_that_is_cut_at_its_cells_edge_stays_in_its_cell(tmp_path, label, ruled):
    """Browsers leave out the glyphs that lie wholly outside, as the second label does."""
    sheet = Sheet()
    rows = [("Item", "Code", "Stock"), ("Twine", "4410", "36"), (label, "7725", "8")]
    for row, cells in enumerate([*rows, ("Fork", "1083", "14")]):
        for column, cell in enumerate(cells):
            clipped(sheet, 72 + 90 * column, 90, 73 + 90 * column, 200 + 16 * row, cell)
            if ruled:
                sheet.canvas.rect(72 + 90 * column, 588 - 16 * row, 90, 16)
    assert "| Galvanised watering | 7725 | 8 |" in markdown(tmp_path, sheet)


def test_cut_text_stays_in_its_cell_if_each_glyph_is_drawn_by_itself(tmp_path):
    """pdfium keeps a clip only on the objects that it cuts."""
    sheet, label = Sheet(), "Galvanised watering can"
    for row, cells in enumerate([("Item", "Code"), (label, "7725"), ("Fork", "1083")]):
        for column, cell in enumerate(cells):
            left, y = 72 + 90 * column, 200 + 16 * row
            sheet.canvas.rect(left, 792 - y - 4, 90, 16)
            for n, letter in enumerate(cell):
                x = left + 1 + pdfmetrics.stringWidth(cell[:n], "Helvetica", 10)
                clipped(sheet, left, 88, x, y, letter)
    assert "| Galvanised watering | 7725 |" in markdown(tmp_path, sheet)


def test_a_line_that_is_drawn_in_slivers_stays_whole():
    sheet, line = Sheet(), "Moor alongside in a cross wind without help"
    for left in (70, 110, 150):
        clipped(sheet, left, 40 if left < 150 else 200, 72, 200, line)
    assert texts_of(sheet.pdf()) == [line]


WORDS = [("春", "はる"), ("になると", ""), ("野菜", "やさい"), ("の", ""), ("木", "き")]
WORDS += [("と", ""), ("畑", "はたけ"), ("をみんなでみにいきます", "")]
OPEN, CLOSE = "\N{FULLWIDTH LEFT PARENTHESIS}", "\N{FULLWIDTH RIGHT PARENTHESIS}"


@pytest.mark.parametrize(("is_vertical", "rise"), [(False, 11.3), (False, 15), (True, 0)])
def test_ruby_follows_its_word_in_brackets(is_vertical, rise):
    sheet = Sheet()

    def write(text, start, size, is_ruby):
        for n, character in enumerate(text):
            along = start + n * size
            place = (300 + 12 * is_ruby, along + 0.88 * size)
            sheet.text(
                *(place if is_vertical else (along, 300 - rise * is_ruby)), character, size, "Droid"
            )

    start = 40
    for base, reading in WORDS * 2:
        write(base, start, 12, False)
        write(reading, start + 6 * len(base) - 3 * len(reading), 6, True)
        start += 12 * len(base)
    wanted = "".join(base + (reading and OPEN + reading + CLOSE) for base, reading in WORDS)
    assert texts_of(sheet.pdf()) == [wanted * 2]


def test_a_small_line_over_a_heading_is_no_ruby():
    sheet = Sheet().text(100, 281, "港からのお知らせ", 10, "Droid")
    sheet.text(100, 300, "年次報告書", 20, "Droid")
    assert texts_of(sheet.pdf()) == ["港からのお知らせ", "年次報告書"]


def test_a_loose_grave_accent_joins_its_letter_and_a_backtick_stays():
    sheet = Sheet().text(72, 200, "tres bien").text(72, 230, "run `make` now")
    middle = 72 + sum(pdfmetrics.stringWidth(x, "Times-Roman", 11) for x in ("tr", "tre")) / 2
    sheet.text(middle - pdfmetrics.stringWidth("`", "Times-Roman", 11) / 2, 200, "`")
    assert texts_of(sheet.pdf()) == ["très bien", "run `make` now"]


def test_a_latin_word_keeps_its_spaces_where_arabic_letters_reach_across_them():
    """An italic f and j stand for two such letters, since no font at hand has Arabic."""
    before, after = "\N{ARABIC LETTER REH}", "\N{ARABIC LETTER KAF}"
    codes = f"<66> <{ord(after):04X}> <6A> <{ord(before):04X}>"
    mapping = f"1 begincodespacerange <00> <FF> endcodespacerange 2 beginbfchar {codes} endbfchar"
    sheet = Sheet().text(200, 200, "fff PDF jjj", 12, "Times-Italic")
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(sheet.pdf()))
    stream = pypdf.generic.DecodedStreamObject()
    stream.set_data(mapping.encode())
    for font in writer.pages[0]["/Resources"]["/Font"].values():
        font.get_object()[NameObject("/ToUnicode")] = writer._add_object(stream)
    writer.write(pdf := io.BytesIO())
    assert texts_of(pdf.getvalue()) == [f"{before * 3} PDF {after * 3}"]


@pytest.mark.parametrize("unit", [0.5, 10, 100])
def test_a_page_in_other_units_is_read_at_its_true_size(tmp_path, unit):
    sheet = Sheet().text(72, 200, "The ferry leaves at seven.").text(72, 230, "Timetable")
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(sheet.pdf()))
    writer.add_annotation(0, Link(rect=(70, 558, 130, 574), url="https://example.org/"))
    writer.pages[0].scale_by(1 / unit)
    writer.pages[0][NameObject("/UserUnit")] = FloatObject(unit)
    writer.write(source := tmp_path / "units.pdf")

    plan = split_document(source, source.name, JobOptions(), Limits(), tmp_path)

    [page], [chunk] = plan.pages, plan.chunks
    assert (page.route, round(page.width), round(page.height)) == ("text", 612, 792)
    first, second = lines_of(tmp_path / chunk.file_name)
    assert (first.text, round(first.size * 72 / 200)) == ("The ferry leaves at seven.", 11)
    assert (first.style.link, second.style.link) == (None, "https://example.org/")
    with pypdfium2.PdfDocument(source) as document:  # which the searchable PDF is made from
        assert not hidden_places(document[0])


def test_underscores_that_are_drawn_as_rules_are_read_and_a_dashed_blank_is_not():
    sheet, x = Sheet(), 72.0
    for piece in ["Set max", "_", "depth in", " ", "_", "_", "init", "_", "_", " or sign", *"____"]:
        if piece == "_":
            sheet.canvas.rect(x + 0.6, 592, 3, 0.4, stroke=0, fill=1)
        else:
            sheet.text(x, 200, piece, size=10)
        x += 3.6 if piece == "_" else sheet.canvas.stringWidth(piece, "Times-Roman", 10)
    assert texts_of(sheet.pdf()) == ["Set max_depth in __init__ or sign"]


def test_a_word_stays_whole_where_one_clip_ends_and_the_next_begins():
    sheet = Sheet()
    joint = 72 + sheet.canvas.stringWidth("Har", "Helvetica", 10)
    clipped(sheet, 60, joint - 60.9, 72, 200, "Har")
    clipped(sheet, joint - 0.9, 100, joint, 200, "bour dues")
    assert texts_of(sheet.pdf()) == ["Harbour dues"]


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        (r"(a \256) 278 ( ) -28 (gure of wi\256 rates)", "a figure of wifi rates"),
        ("(the har ) 210 (-)", "the har-"),
        ("(the vi ) 230 (deo - live)", "the video - live"),
    ],
)
def test_a_space_that_only_a_typesetter_needed_splits_no_word(drawn, text):
    resources = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>>>>>"
    objects = {
        1: "<</Type/Catalog/Pages 2 0 R>>",
        2: "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        3: f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources{resources}>>",
        4: stream(f"BT /F 10 Tf 72 400 Td [{drawn}] TJ ET"),
    }
    assert texts_of(assembled(objects)) == [text]


def in_a_missing_font(text, advance, rotation=0):
    """Ten points high, with each letter `advance` thousandths of that wide."""
    matrix = "0 1 -1 0" if rotation else "1 0 0 1"
    widths = f"/FirstChar 32/LastChar 126/Widths[{f'{advance} ' * 95}]"
    font = f"<</Type/Font/Subtype/TrueType/BaseFont/Unheard/Encoding/WinAnsiEncoding{widths}>>"
    page = f"/MediaBox[0 0 612 612]/Rotate {rotation}/Contents 4 0 R/Resources<</Font<</F{font}>>>>"
    return assembled(
        {
            1: "<</Type/Catalog/Pages 2 0 R>>",
            2: "<</Type/Pages/Kids[3 0 R]/Count 1>>",
            3: f"<</Type/Page/Parent 2 0 R{page}>>",
            4: stream(f"BT /F 10 Tf {matrix} 300 300 Tm ({text}) Tj ET"),
        }
    )


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_font_that_is_not_embedded_has_its_own_widths_whatever_was_drawn_before(rotation):
    with pypdfium2.PdfDocument(in_a_missing_font("Wide", 1000)) as earlier:
        earlier[0].render()

    [line] = lines_of(in_a_missing_font("Mown meadow", 400, rotation))

    assert [word.box.width / SCALE for word in line.words] == pytest.approx([16, 24], abs=0.01)
