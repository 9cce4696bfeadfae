"""Text layers that say something else than their page shows."""

import io
import re
from importlib.resources import files
from itertools import product
from pathlib import Path

import pypdf
import pytest
import reportlab
from PIL import Image
from pypdf.annotations import Rectangle
from pypdf.generic import ArrayObject, DecodedStreamObject, FloatObject, NameObject, NumberObject
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import PlannedPage
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.layout.page import lay_out
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet
from tests.support.odd_documents import photograph
from tests.support.reducing import markdown_of
from tests.support.text_pages import engine

ROWS = [["Field", "Sown", "Reaped"], ["North", "1,204", "96.5"], ["Mill", "87", "4,310"]]
ROWS += [["Brook", "652", "18.25"], ["Hill", "39", "770"]]
TABLE = "\n".join(f"| {' | '.join(row)} |" for row in ROWS[1:])
for name, file in (("Sound", "Vera"), ("Odd", "VeraBd")):
    pdfmetrics.registerFont(TTFont(name, Path(reportlab.__file__).parent / f"fonts/{file}.ttf"))
pdfmetrics.registerFont(
    TTFont("Droid", files("docvortex") / "resources/fonts/DroidSansFallbackFull.ttf")
)
pdfmetrics.registerFont(UnicodeCIDFont("HeiseiKakuGo-W5", isVertical=True))


class Reading:
    def __init__(self, folder, pdf, **options):
        (folder / "page.pdf").write_bytes(pdf)
        pages = [PlannedPage(page=2, route="text")]
        [self.result] = engine().read(
            ReadRequest(folder / "page.pdf", pages, JobOptions(**options))
        )
        self.markdown = markdown_of(folder / "reduced", [self.result.blocks]).strip()
        self.warnings = [warning.code for warning in self.result.warnings]


def prose():
    return Sheet().paragraph(72, 150, HARBOUR, 400).paragraph(72, 500, ORCHARD, 400)


def edited(pdf, edit):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf))
    edit(writer)
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def annotated(pdf, subtype, box):
    left, bottom, right, top = box
    annotation = Rectangle(box, interior_color="000000")
    annotation[NameObject("/Subtype")] = NameObject(subtype)
    corners = (left, top, right, top, left, bottom, right, bottom)
    annotation[NameObject("/QuadPoints")] = ArrayObject(map(FloatObject, corners))
    return edited(pdf, lambda writer: writer.add_annotation(0, annotation))


# Text that doesn't show. The secret is 40 points wide and starts at (200, 400).


def secret(canvas, mode=0):
    canvas.setFont("Helvetica", 12)
    canvas.drawString(200, 400, "73,918", mode=mode)


def box(canvas, colour):
    canvas.saveState()
    canvas.setFillColor(colour)
    canvas.rect(199, 397, 40, 13, stroke=0, fill=1)
    canvas.restoreState()


def under_a_marker(canvas):
    secret(canvas)
    canvas.setLineWidth(14)
    canvas.line(198, 403, 240, 403)


def on_its_own_colour(canvas):
    box(canvas, "navy")
    canvas.setFillColor("navy")
    secret(canvas)


def clipped_by(shape):
    def paint(canvas):
        path = canvas.beginPath()
        getattr(path, shape[0])(*shape[1:])
        canvas.clipPath(path, stroke=0)
        secret(canvas)

    return paint


HIDINGS = {
    "black bar": lambda c: (secret(c), box(c, "black")),
    "white box": lambda c: (secret(c), box(c, "white")),
    "round box": lambda c: (secret(c), c.roundRect(195, 394, 50, 19, 5, fill=1)),
    "marker": under_a_marker,
    "picture": lambda c: (secret(c), c.drawImage(ImageReader(photograph()), 190, 380, 70, 50)),
    "black on black": lambda c: (box(c, "black"), secret(c)),
    "own colour": on_its_own_colour,
    "almost white": lambda c: (c.setFillGray(0.985), secret(c)),
    "transparent": lambda c: (c.setFillAlpha(0), secret(c)),
    "no paint": lambda c: secret(c, mode=3),
    "box clip": clipped_by(("rect", 0, 0, 150, 792)),
    "round clip": clipped_by(("circle", 490, 690, 300)),
    "off the page": lambda c: (c.translate(600, 0), secret(c)),
}


@pytest.mark.parametrize("hiding", HIDINGS)
@pytest.mark.parametrize("rotation", [0, 90])
def test_text_that_does_not_show_is_left_out_with_a_warning(tmp_path, hiding, rotation):
    sheet = prose()
    HIDINGS[hiding](sheet.canvas)
    reading = Reading(tmp_path, edited(sheet.pdf(), lambda x: x.pages[0].rotate(rotation)))
    assert re.sub(r"!\[.*\n\n", "", reading.markdown) == f"{HARBOUR}\n\n{ORCHARD}"
    assert reading.warnings == ["hidden_text"]
    assert "918" not in reading.result.model_dump_json(include={"warnings"})


def test_only_the_covered_words_of_a_line_go_and_the_warning_says_where(tmp_path):
    sheet = prose().text(72, 396, "Pay to Jupp Quigley, (by Friday) in full.", 10, "Courier")
    reading = Reading(tmp_path, annotated(sheet.pdf(), "/Square", (113, 393, 192, 405)))
    assert re.search(r"Pay to\s+\(by Friday\) in full", reading.markdown)
    assert re.search(r"49 to 5\d% down and 19 to 30% across", reading.result.warnings[0].message)


@pytest.mark.parametrize(
    "paint",
    [
        lambda c: (box(c, "black"), c.setFillGray(1), secret(c)),
        lambda c: (secret(c), c.setFillAlpha(0.4), c.rect(190, 390, 60, 30, stroke=0, fill=1)),
        lambda c: (secret(c), c.setBlendMode("Multiply"), box(c, "yellow")),
        lambda c: (secret(c), box(c, "white"), secret(c)),
        lambda c: (c.setFillGray(1), secret(c, mode=1)),
        lambda c: (
            c.drawImage(ImageReader(Image.new("L", (9, 9), 40)), 190, 390, 60, 25),
            c.setFillGray(1),
            secret(c),
        ),
    ],
    ids=["on black", "veiled", "highlighted", "redrawn", "outlined", "on a picture"],
)
def test_text_that_shows_is_kept(tmp_path, paint):
    sheet = prose()
    paint(sheet.canvas)
    reading = Reading(tmp_path, sheet.pdf())
    assert (reading.markdown.count("73,918"), reading.warnings) == (1, [])


def test_without_ocr_an_earlier_runs_text_is_kept_where_the_scan_has_ink(tmp_path):
    scan = Sheet().text(72, 200, "The fee is", 12, "Helvetica")
    scan.canvas.rect(180, 585, 90, 20, fill=1)
    sheet = Sheet()
    sheet.canvas.drawImage(ImageReader(scan.picture(100)), 0, 0, 612, 792)
    sheet.canvas.drawString(72, 592, "The fee is", mode=3)
    sheet.canvas.drawString(205, 592, "73,918", mode=3)
    reading = Reading(tmp_path, sheet.pdf(), ocr="never", images=False)
    assert ("The fee is" in reading.markdown, "918" in reading.markdown) == (True, False)


# Text drawn twice


@pytest.mark.parametrize("shift", [0, 0.4, 1, 2])
@pytest.mark.parametrize("by_letter", [False, True])
def test_text_drawn_twice_comes_once(tmp_path, shift, by_letter):
    text, sheet = "Village mill, 1100 fell", prose()
    for index, part in enumerate(text if by_letter else [text]):
        x = 72 + pdfmetrics.stringWidth(text[:index], "Helvetica", 18)
        sheet.text(x + shift, 300 + shift, part, 18, "Helvetica")
    sheet.text(72, 300, text, 18, "Helvetica")
    assert Reading(tmp_path, sheet.pdf()).markdown.split("\n\n")[1:-1] == [f"## {text}"]


# Watermarks


def stamp(sheet, places, size, angle, colour, alpha=1):
    for x, y in places:
        sheet.canvas.saveState()
        sheet.canvas.setFillColor(colour, alpha)
        sheet.canvas.translate(x, y)
        sheet.canvas.rotate(angle)
        sheet.canvas.setFont("Helvetica-Bold", size)
        sheet.canvas.drawString(0, 0, "NOT FOR SALE")
        sheet.canvas.restoreState()


TILES = [(x, y) for x in range(20, 500, 130) for y in range(60, 720, 47)]


@pytest.mark.parametrize(
    "look",
    [
        (TILES, 13, 35, "lightgrey"),
        (TILES, 11, 0, "black", 0.15),
        (TILES, 10, -50, "pink"),
        ([(120, 300)], 64, 45, "red"),
        ([(70, 460)], 60, 0, "blue", 0.2),
        ([(200, 250)], 54, 90, "silver"),
    ],
)
def test_a_watermark_stays_out_of_the_text_and_is_kept_as_an_aside(tmp_path, look):
    sheet = prose().table(72, 280, ROWS, ruled=True)
    stamp(sheet, *look)
    reading = Reading(tmp_path, sheet.pdf())
    assert reading.markdown.startswith(HARBOUR) and reading.markdown.endswith(
        f"{TABLE}\n\n{ORCHARD}"
    )
    assert "SALE" not in reading.markdown and reading.warnings == []
    assert {x.role for x in reading.result.blocks if "SALE" in str(x)} == {"aside"}


def test_pale_text_and_slanted_labels_are_no_watermarks(tmp_path):
    sheet = prose()
    sheet.canvas.setFillGray(0.7)
    sheet.text(72, 100, "Yearly report", 30).text(72, 250, "Figures are not final.")
    stamp(sheet, [(100, 380)], 10, 45, "black")
    markdown = Reading(tmp_path, sheet.pdf()).markdown
    assert all(x in markdown for x in ("Yearly report", "not final", "NOT FOR SALE"))


# Turned text


def turned(sheet, angle, x=306, y=396):
    sheet.canvas.translate(x, y)
    sheet.canvas.rotate(angle)
    sheet.canvas.translate(-306, -396)
    return sheet


@pytest.mark.parametrize("angle", [90, 180, 270, 2, -7, 30])
def test_a_page_is_read_at_any_angle(tmp_path, angle):
    sheet = turned(Sheet(), angle).paragraph(150, 270, HARBOUR).table(150, 340, ROWS, ruled=True)
    markdown = Reading(tmp_path, sheet.paragraph(150, 460, ORCHARD).pdf()).markdown
    assert markdown.startswith(HARBOUR) and markdown.endswith(f"{TABLE}\n\n{ORCHARD}")


@pytest.mark.parametrize("angle", [90, 180, 270])
@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("copies", [1, 6], ids=["little", "most of the page"])
def test_a_turned_table_is_read_in_its_place_between_upright_text(tmp_path, angle, ruled, copies):
    sheet = Sheet().paragraph(72, 110, HARBOUR, 400).paragraph(72, 660, ORCHARD, 400)
    turned(sheet, angle).table(186, 396 - 32 * copies, ROWS[:1] + ROWS[1:] * copies, ruled=ruled)
    reading = Reading(tmp_path, sheet.pdf())
    assert reading.markdown.startswith(HARBOUR) and reading.markdown.endswith(
        f"{TABLE}\n\n{ORCHARD}"
    )
    assert reading.warnings == []


COLUMNS = [
    "山の上の畑では、朝から林檎を摘む人々が",
    "働いている。籠は細い道を下って村の小屋へ",
    "運ばれ、夕方には甘い汁になる。",
]


@pytest.mark.parametrize("by_glyph", [False, True], ids=["vertical font", "glyph by glyph"])
def test_vertical_writing_is_read_down_each_column_from_the_right(tmp_path, by_glyph):
    sheet = Sheet().text(300, 760, "17")
    for column, text in enumerate(COLUMNS):
        for row, part in enumerate(text if by_glyph else [text]):
            font = "Droid" if by_glyph else "HeiseiKakuGo-W5"
            sheet.text(400 - 20 * column, 150 + 12 * row, part, 12, font)
    reading = Reading(tmp_path, sheet.pdf())
    assert reading.markdown.replace("17", "").strip() == "".join(COLUMNS)
    assert reading.result.details == {}


# Wrong character maps


def remapped(sheet, wrong, name="Odd"):
    """The font `Odd` gets that name, and gives `wrong(character)` for each of its characters."""

    def entry(found):
        return b"<%s> <%04X>" % (found[1], ord(wrong(chr(int(found[2], 16)))))

    def edit(writer):
        fonts = [x.get_object() for x in writer.pages[0]["/Resources"]["/Font"].values()]
        [font] = [x for x in fonts if "VeraSans-Bold" in x["/BaseFont"]]
        stream = DecodedStreamObject()
        stream.set_data(re.sub(rb"<(\w\w)> <(\w{4})>", entry, font["/ToUnicode"].get_data()))
        font[NameObject("/ToUnicode")] = writer._add_object(stream)
        font[NameObject("/BaseFont")] = NameObject(f"/ABCDEF+{name}")

    return edited(sheet.pdf(), edit)


def with_signs(*parts):
    """Every other part is in the font `Odd`."""
    sheet = prose()
    text = sheet.canvas.beginText(72, 450)
    for index, part in enumerate(parts):
        text.setFont("Odd" if index % 2 else "Sound", 10)
        text.textOut(part)
    sheet.canvas.drawText(text)
    return sheet


def middle(reading):
    """The text between the two paragraphs. The font `Odd` is bold, which doesn't matter here."""
    between = reading.markdown.removeprefix(HARBOUR).removesuffix(ORCHARD).strip("\n# ")
    return re.sub(r"\*|</?strong>", "", between)


SIGNS = "\N{MINUS SIGN}+\N{MULTIPLICATION SIGN}=±≤"


@pytest.mark.parametrize(
    "codes", ["21356#", "\x01\x02\x03\x04\x05\x06", "\ue001þ\ue003¼\ue005\ue006"]
)
def test_signs_that_extract_as_figures_or_codes_are_known_by_their_shape(tmp_path, codes):
    parts = ["It was ", *(part for sign in SIGNS for part in (sign, "40 "))]
    pdf = remapped(with_signs(*parts), _swap(SIGNS, codes))
    reading = Reading(tmp_path, pdf, ocr="never")
    assert (middle(reading), reading.warnings) == ("".join(parts).strip(), [])


def _swap(shown, given):
    return lambda character: character.translate(str.maketrans(shown, given))


@pytest.mark.parametrize(
    ("font", "given", "shown"),
    [
        ("SymbolMT", "\uf06d\uf0b3\uf057", "μ≥Ω"),
        ("Symbol", "m³W", "μ≥Ω"),
        ("OpenSymbol", "m≥W", "μ≥Ω"),
        ("Wingdings-Regular", "\uf0fe\uf0a8\uf0fc", ["[x]", "[ ]", "✓"]),
        ("Wingdings", "ý¨û", ["[x]", "[ ]", "✗"]),
        ("Wingdings2", "\uf052\uf0a3\uf050", ["[x]", "[ ]", "✓"]),
    ],
)
def test_symbol_fonts_give_their_signs(tmp_path, font, given, shown):
    sheet = with_signs("One ", "A", " two ", "B", " three ", "C")
    reading = Reading(tmp_path, remapped(sheet, _swap("ABC", given), font))
    assert middle(reading) == "One {} two {} three {}".format(*shown)


WRONG_MAPS = {
    "shifted": lambda x: x if x == " " else chr(max(ord(x) - 29, 3)),
    "next letter": lambda x: chr(ord(x) + 1) if x.isalnum() else x,
    "private": lambda x: chr(ord(x) + 0xE000),
    "glyph numbers": lambda x: chr(ord(x) + 0x4E00) if x != " " else x,
}


@pytest.mark.parametrize("wrong", WRONG_MAPS)
def test_the_words_of_one_bad_font_are_read_by_ocr_or_reported(tmp_path, wrong):
    parts = ("We owe ", "Granby Supply 5,906.25 by August", " at the latest.")
    pdf = remapped(with_signs(*parts), WRONG_MAPS[wrong])
    reading = Reading(tmp_path, pdf)
    assert (middle(reading), reading.warnings) == ("".join(parts), [])
    assert Reading(tmp_path, pdf, ocr="never").warnings == ["garbled_text"]


def test_a_single_unmapped_letter_is_read_with_its_word(tmp_path):
    parts = ("", "The mayor of Quarry Bay thanks all who helped")
    assert middle(Reading(tmp_path, remapped(with_signs(*parts), _swap("k", "\ue123")))) == parts[1]


@pytest.mark.parametrize(
    ("accent", "letter", "composed"), ["\xb4eé", "\xb8cç", "\u02dcnñ", "¨UÜ", "ˇsš"]
)
@pytest.mark.parametrize("is_first", [False, True])
def test_a_loose_accent_joins_its_letter(tmp_path, accent, letter, composed, is_first):
    def width(text):
        return pdfmetrics.stringWidth(text, "Sound", 10)

    x = 72 + width("Ma")
    pair = [
        (x, 300, letter),
        (x + (width(letter) - width(accent)) / 2, 300 - 2.5 * letter.isupper(), accent),
    ]
    sheet = prose().text(72, 300, "Ma", 10, "Sound")
    for place in reversed(pair) if is_first else pair:
        sheet.text(*place, 10, "Sound")
    sheet.text(x + width(letter), 300, "ana", 10, "Sound")
    assert middle(Reading(tmp_path, sheet.pdf())) == f"Ma{composed}ana"


# Struck text, spaced letters, initials, line numbers


@pytest.mark.parametrize("how", ["line", "bar", "two lines", "annotation"])
@pytest.mark.parametrize("word", ["not", "7"])
def test_a_struck_word_is_marked(tmp_path, how, word):
    sheet = prose().text(72, 392, f"We will {word} pay it.", 10, "Helvetica")
    left, right = (
        72 + pdfmetrics.stringWidth(x, "Helvetica", 10) for x in ("We will ", f"We will {word}")
    )
    for start, end in {"line": [(3, 3)], "two lines": [(2, 2), (4, 4)]}.get(how, []):
        sheet.canvas.line(left, 400 + start, right, 400 + end)
    if how == "bar":
        sheet.canvas.rect(left, 402.4, right - left, 0.7, stroke=0, fill=1)
    pdf = sheet.pdf()
    pdf = annotated(pdf, "/StrikeOut", (left, 398, right, 409)) if how == "annotation" else pdf
    assert middle(Reading(tmp_path, pdf)) == f"We will ~~{word}~~ pay it."


def test_a_struck_row_is_marked_in_each_cell(tmp_path):
    sheet = prose().table(72, 280, ROWS, ruled=True).rule(74, 321, 311, 321)
    assert "| ~~Mill~~ | ~~87~~ | ~~4,310~~ |" in Reading(tmp_path, sheet.pdf()).markdown


@pytest.mark.parametrize("tracking", [1.5, 4, 8, 13])
@pytest.mark.parametrize("by_glyph", [False, True])
def test_spaced_letters_make_words(tmp_path, tracking, by_glyph):
    text, sheet, x = "A YEAR AT THE MILL", prose(), 72
    sheet.canvas.setFont("Helvetica-Bold", 14)
    for part in text if by_glyph else [text]:
        if part != " ":
            sheet.canvas.drawString(x, 450, part, charSpace=0 if by_glyph else tracking)
        x += pdfmetrics.stringWidth(part, "Helvetica-Bold", 14) + tracking
    assert middle(Reading(tmp_path, sheet.pdf())) == text


@pytest.mark.parametrize(
    ("text", "depth"),
    [
        (HARBOUR, 2),
        (ORCHARD, 3),
        (
            "A long storm broke the wheel, and it took a long time to find oak for a new one.",
            3,
        ),
    ],
)
def test_a_drop_cap_starts_its_paragraph(tmp_path, text, depth):
    sheet = Sheet().text(72, 200 + 13.75 * (depth - 1), text[0], 19 * depth - 5)
    indent = pdfmetrics.stringWidth(text[0], "Times-Roman", 19 * depth - 5) + 2
    for row, line in enumerate(simpleSplit(text[1:], "Times-Roman", 11, 150)):
        sheet.text(72 + indent * (row < depth), 200 + 13.75 * row, line)
    assert Reading(tmp_path, sheet.pdf()).markdown == text


@pytest.mark.parametrize(
    ("first", "every", "x"), [(1, 1, 60), (287, 1, 60), (1096, 5, 60), (41, 1, 420)]
)
def test_line_numbers_in_a_margin_are_left_out(tmp_path, first, every, x):
    text, sheet = " ".join([HARBOUR, ORCHARD] * 4), Sheet()
    for row, line in enumerate(simpleSplit(text, "Times-Roman", 11, 300)):
        sheet.text(80, 120 + 22 * row, line)
        if (first + row) % every == 0:
            sheet.text(x, 120 + 22 * row, str(first + row), 9, right=True)
    reading = Reading(tmp_path, sheet.pdf())
    assert (reading.markdown.split(), reading.warnings) == (text.split(), [])


# Writing in pictures, and the net under all


def with_pasted_scan(strips=1, angle=0):
    scan = Sheet(340, 170).paragraph(10, 20, ORCHARD).table(10, 75, ROWS, ruled=True).picture()
    scan, sheet = scan.rotate(angle, expand=True), prose()
    step = scan.height // strips
    for top in range(0, step * strips, step):
        strip = ImageReader(scan.crop((0, top, scan.width, top + step)))
        sheet.canvas.drawImage(strip, 72, 600 - 0.3 * (top + step), 0.3 * scan.width, 0.3 * step)
    return sheet.pdf()


@pytest.mark.parametrize(("strips", "angle"), [(1, 0), (12, 0), (1, 90)])
def test_a_pasted_scan_is_read_in_its_place(tmp_path, strips, angle):
    reading = Reading(tmp_path, with_pasted_scan(strips, angle))
    assert reading.markdown.startswith(f"{HARBOUR}\n\n{ORCHARD}\n\n| Field")
    assert reading.markdown.endswith(f"{TABLE}\n\n{ORCHARD}") and reading.warnings == []
    assert [x.type for x in reading.result.blocks if x.confidence] == ["paragraph", "table"]


def test_without_ocr_a_pasted_scan_is_kept_and_reported(tmp_path):
    reading = Reading(tmp_path, with_pasted_scan(), ocr="never")
    assert "![](images/" in reading.markdown and reading.warnings == ["unread_writing"]


def test_a_line_that_the_layout_loses_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr("pagefarm_workers.layout.page.lay_out", lambda *x: lay_out(*x)[:-1])
    [warning] = Reading(tmp_path, prose().pdf()).result.warnings
    assert (warning.code, warning.page) == ("unread_writing", 2)
    assert "62 to 65% down" in warning.message


def test_a_line_drawn_as_curves_is_reported(tmp_path):
    sheet, x = prose(), 72
    for width in [5, 3, 6, 4, 7, 5, 4] * 4:
        sheet.canvas.ellipse(x, 450, x + width, 457, stroke=0, fill=1)
        x += width + 1
    assert Reading(tmp_path, sheet.pdf()).warnings == ["unread_writing"]


def test_a_watermark_in_a_translucent_form_or_picture_leaves_the_text_alone(tmp_path):
    sheet = prose().table(72, 280, ROWS, ruled=True)
    sheet.canvas.beginForm("stamp")
    sheet.canvas.setFont("Helvetica", 24)
    sheet.canvas.drawString(90, 470, "NOT FOR SALE")
    sheet.canvas.endForm()
    sheet.canvas.setFillAlpha(0.2)
    sheet.canvas.doForm("stamp")
    sheet.canvas.drawImage(ImageReader(photograph()), 60, 250, 400, 420)
    reading = Reading(tmp_path, sheet.pdf())
    assert reading.markdown.startswith(HARBOUR) and TABLE in reading.markdown
    assert "SALE" not in reading.markdown and reading.warnings == []


@pytest.mark.parametrize("how", ["lines", "boxes", "zigzag", "thin fills"])
def test_a_grid_in_one_path_is_a_table(tmp_path, how):
    sheet = prose().table(72, 280, ROWS)
    path, xs, ys = sheet.canvas.beginPath(), range(72, 313, 80), range(432, 513, 16)
    rules = [(x, ys[0], x, ys[-1]) for x in xs] + [(xs[0], y, xs[-1], y) for y in ys]
    for n, (left, bottom, right, top) in enumerate(rules):
        if how == "thin fills":
            path.rect(left, bottom, right - left + 0.5, top - bottom + 0.5)
        elif how != "boxes":
            ends = [(left, bottom), (right, top)][:: -1 if n % 2 else 1]
            (path.lineTo if how == "zigzag" and n else path.moveTo)(*ends[0])
            path.lineTo(*ends[1])
    for x, y in product(xs[:-1], ys[:-1]) if how == "boxes" else []:
        path.rect(x, y, 80, 16)
    sheet.canvas.drawPath(path, stroke=how != "thin fills", fill=how == "thin fills")
    assert Reading(tmp_path, sheet.pdf()).markdown.endswith(f"{TABLE}\n\n{ORCHARD}")


@pytest.mark.parametrize(("font", "name"), [("Courier", None), ("Courier-Bold", "F7")])
def test_unframed_code_keeps_its_lines(tmp_path, font, name):
    code, sheet = (
        ["for field in farm:", "    if field.ripe:", "        reap(field)", "rest()"],
        prose(),
    )
    for row, line in enumerate(code):
        sheet.text(90, 300 + 11 * row, line, 9, font)

    def rename(writer):
        for entry in (x.get_object() for x in writer.pages[0]["/Resources"]["/Font"].values()):
            if name and entry["/BaseFont"] == f"/{font}":
                entry[NameObject("/BaseFont")] = NameObject(f"/{name}")
                entry[NameObject("/FirstChar")] = NumberObject(32)
                entry[NameObject("/LastChar")] = NumberObject(126)
                entry[NameObject("/Widths")] = ArrayObject([NumberObject(600)] * 95)

    assert "\n".join(code) + "\n```" in Reading(tmp_path, edited(sheet.pdf(), rename)).markdown


def test_a_note_mark_stays_on_a_line_that_starts_in_small_capitals(tmp_path):
    sheet = prose()
    text = sheet.canvas.beginText(72, 400)
    for words, size in (("H", 10), ("ARBOURMASTER", 8), (" was not at home.", 10)):
        text.setFont("Times-Roman", size)
        text.textOut(words)
    text.setFont("Times-Roman", 7)
    text.setRise(3.6)
    text.textOut("1")
    sheet.canvas.drawText(text)

    assert "HARBOURMASTER was not at home.<sup>1</sup>" in Reading(tmp_path, sheet.pdf()).markdown


@pytest.mark.parametrize("size", [9, 16])
@pytest.mark.parametrize("is_last", [False, True], ids=["after its line", "after the page"])
@pytest.mark.parametrize(
    "line",
    [
        "It holds 3 x 10<sup>6</sup> m<sup>3</sup> of H<sub>2</sub>O, or so they say.<sup>17</sup>",
        "So a<sup>2</sup> + b<sup>2</sup> = c<sup>2</sup> holds.",
        "The old <a>harbour</a> master (<a>see</a>) is in <a>New</a> York.",
    ],
)
def test_what_a_browser_draws_later_stands_in_its_gap(tmp_path, line, is_last, size):
    sheet, x, late = Sheet(), 72, []
    for tag, text in re.findall(r"(?:<(\w+)>)?([^<]+)(?:</\w+>)?", line):
        rise = {"sup": 0.38, "sub": -0.19}.get(tag, 0) * size
        piece = x, 400 - rise, text, 0.75 * size if rise else size
        late.append(piece) if tag else sheet.text(*piece)
        x += pdfmetrics.stringWidth(text, "Times-Roman", piece[3])
    if is_last:
        sheet.paragraph(72, 500, ORCHARD, 400)
    for piece in late:
        sheet.text(*piece)

    assert re.sub("</?a>", "", line) in Reading(tmp_path, sheet.pdf()).markdown


@pytest.mark.parametrize(("large", "drop"), [("19", 0), ("(", 4), ("»", 4)])
def test_a_few_large_glyphs_make_no_heading_or_exponent_of_their_line(tmp_path, large, drop):
    x = 75 + pdfmetrics.stringWidth(large, "Times-Roman", 20)
    sheet = prose().text(72, 400 + drop, large, 20).text(x, 400, "boats were out")
    page = Reading(tmp_path, sheet.pdf())
    assert f"\n\n{large} boats were out\n\n" in page.markdown


DOTS = {
    "disc": lambda canvas, x, y: canvas.circle(x, y, 2, stroke=0, fill=1),
    "ring": lambda canvas, x, y: canvas.circle(x, y, 2),
    "square": lambda canvas, x, y: canvas.rect(x - 1.5, y - 1.5, 3, 3, stroke=0, fill=1),
}


def with_dots(dot, items):
    sheet = prose()
    for row, (x, text) in enumerate(items):
        sheet.text(x, 300 + 15 * row, text)
        dot(sheet.canvas, x - 10, 792 - 297 - 15 * row)
    return sheet.pdf()


@pytest.mark.parametrize("dot", DOTS)
def test_bullets_that_are_drawn_as_shapes_make_a_list(tmp_path, dot):
    pdf = with_dots(DOTS[dot], [(100, "Survey it"), (130, "by sonar"), (100, "Tell the pilots")])
    assert "- Survey it\n    - by sonar\n- Tell the pilots" in Reading(tmp_path, pdf).markdown


def test_check_boxes_and_scattered_dots_are_no_bullets(tmp_path):
    boxes = with_dots(lambda canvas, x, y: canvas.rect(x - 4, y - 4, 8, 8), [(100, "Yes")] * 2)
    towns = with_dots(DOTS["disc"], [(100, "Ness"), (240, "Isle"), (170, "Wick")])
    assert Reading(tmp_path, boxes).markdown.count("- [ ] Yes") == 2
    assert not re.search("•|- ", Reading(tmp_path, towns).markdown)


def test_a_space_counts_if_it_has_a_width_whatever_leans_over_it(tmp_path):
    sheet = prose()
    text = sheet.canvas.beginText(72, 400)
    text.setFont("Times-Italic", 11)
    text.textOut("Master of Ferries at the har")
    text.setWordSpace(-pdfmetrics.stringWidth(" ", "Times-Italic", 11))
    text.textOut(" bour mas ter")
    sheet.canvas.drawText(text)

    assert "Master of Ferries at the harbourmaster" in Reading(tmp_path, sheet.pdf()).markdown


def test_accents_that_are_drawn_after_their_line_join_their_letters(tmp_path):
    sheet, line = prose(), "The cafe by the pinon trees"
    sheet.canvas.setFont("Times-Roman", 11)
    sheet.canvas.drawString(72, 400, line)
    for accent, index in (("\N{ACUTE ACCENT}", 7), ("\N{SMALL TILDE}", 18)):
        sides = [pdfmetrics.stringWidth(line[: index + n], "Times-Roman", 11) for n in (0, 1)]
        sheet.canvas.drawCentredString(72 + sum(sides) / 2, 400, accent)

    assert "The café by the piñon trees" in Reading(tmp_path, sheet.pdf()).markdown
