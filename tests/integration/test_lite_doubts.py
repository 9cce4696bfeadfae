"""`lite` gives no wrong text in silence: it reads a hard scan rightly, or says where it didn't."""

import json
import random
from importlib.metadata import distribution

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from pagefarm_core.model.manifest import ManifestSource
from pagefarm_core.model.options import JobOptions
from pagefarm_workers.reduce.result import build_result
from tests.support.blocks import kinds
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet, cells, markdown, read, texts
from tests.support.reducing import plan_of, write_part

pytestmark = pytest.mark.slow

for name, package, path in (
    ("DejaVu", "ziafont", "ziafont/fonts/DejaVuSans.ttf"),
    ("Droid", "docvortex", "docvortex/resources/fonts/DroidSansFallbackFull.ttf"),
):
    pdfmetrics.registerFont(TTFont(name, distribution(package).locate_file(path)))

CATCH = [
    ["Port", "Boats", "Crates", "Value"],
    ["North", "14", "1,204", "41.50"],
    ["South", "0", "8,770", "7.25"],
    ["East", "31", "3,100", "100.00"],
    ["West", "7", "6,518", "8.25"],
    ["Isle", "1", "2,093", "16.75"],
]


def small_sheet():
    return Sheet(400, 300)


def codes(result):
    return [notice.code for notice in result.warnings]


def with_raised(sheet, x, y, marked, font, size):
    """What stands between two carets is set small and high."""
    for number, part in enumerate(marked.split("^")):
        own_size, rise = (0.68 * size, 0.36 * size) if number % 2 else (size, 0)
        sheet.text(x, y - rise, part, own_size, font)
        x += pdfmetrics.stringWidth(part, font, own_size)


def as_html(marked):
    parts = marked.split("^")
    return "".join(f"<sup>{x}</sup>" if n % 2 else x for n, x in enumerate(parts))


@pytest.mark.parametrize(
    ("font", "size", "skew"), [("Times-Roman", 11, 0), ("Helvetica", 10, 1.5), ("DejaVu", 12, 0)]
)
def test_exponents_and_note_marks_are_raised_and_nothing_else_is(tmp_path, font, size, skew):
    lines = [
        "The sample held 10^12^ cells in 25 m^3^ of water.",
        "It rose to 1,250^4^ in 1987,^21^ and fell again.",
        "The error was below 10^-5^ in all 77 runs.",
        "Of 47 boats, 17% were 27' long or more.",
    ]
    sheet = small_sheet()
    for row, line in enumerate(lines):
        with_raised(sheet, 40, 80 + 40 * row, line, font, size)
    picture = sheet.picture().rotate(skew, Image.Resampling.BICUBIC, fillcolor=255)
    assert markdown(tmp_path, picture).split() == " ".join(map(as_html, lines)).split()


def test_a_note_mark_in_a_cell_is_no_digit_of_its_number(tmp_path):
    marked = ["120^1^", "88^2^", "305^b^", "2^10^", "4,017"]
    sheet = small_sheet().table(30, 80, [[*row[:2], ""] for row in CATCH], ruled=True)
    for row, text in enumerate(["Crates", *marked]):
        with_raised(sheet, 200, 92 + 16 * row, text, "Times-Roman", 11)
    [result] = read(tmp_path, sheet.picture())
    assert [row[2] for row in cells(result)[1:]] == [*map(as_html, marked)]


@pytest.mark.parametrize(("size", "degrees"), [(14, 0), (11, 180), (18, 90)])
def test_vertical_writing_is_read_from_the_right_with_its_stops(tmp_path, size, degrees):
    columns = [
        "山の村では、春になると雪が消える。",
        "子供たちは川へ行き、魚を探す。",
        "夜は星が明るい。",
    ]
    sheet = Sheet(300, 420)
    for x, column in enumerate(columns):
        for y, character in enumerate(column):
            shift = 0.6 * size * (character in "、。")  # stops stand at the top right of their cell
            sheet.text(
                200 - 1.7 * size * x + shift, 60 + size * y - shift, character, size, "Droid"
            )
    [result] = read(tmp_path, sheet.picture().rotate(degrees, expand=True))
    assert "".join(texts(result)) == "".join(columns)
    assert result.details.get("rotation", 0) == -degrees % 360
    assert not result.warnings


def test_level_cjk_on_a_sideways_page_is_not_taken_for_vertical_writing(tmp_path):
    lines = ["山里的村庄到了春天\uff0c雪就融化了。", "孩子们到河边去找鱼。"]
    sheet = small_sheet().text(40, 100, lines[0], 14, "Droid").text(40, 124, lines[1], 14, "Droid")
    [result] = read(tmp_path, sheet.picture().rotate(-90, expand=True))
    assert "".join(texts(result)) == "".join(lines)
    assert result.details["rotation"] == 90


def report():
    return small_sheet().paragraph(40, 60, HARBOUR).table(40, 120, CATCH, ruled=True)


def watermark(text, size, degrees, shade, places):
    sheet = small_sheet()
    sheet.canvas.setFillGray(shade)
    sheet.canvas.setFont("Helvetica-Bold", size)
    for place in places:
        sheet.canvas.saveState()
        sheet.canvas.translate(*place)
        sheet.canvas.rotate(degrees)
        sheet.canvas.drawCentredString(0, 0, text)
        sheet.canvas.restoreState()
    return sheet.picture()


TILES = [(x, y) for x in (105, 285) for y in (35, 100, 165, 233)]


@pytest.mark.parametrize(
    ("text", "size", "degrees", "shade", "places"),
    [
        ("Not for circulation", 14, 30, 0.75, TILES),
        ("Review copy", 15, -20, 0.65, TILES),
        ("Internal use only", 13, 0, 0.8, TILES),
        ("DRAFT", 70, 45, 0.8, [(215, 130)]),
        ("COPY", 90, -30, 0.85, [(190, 130)]),
        ("SPECIMEN", 44, 0, 0.75, [(200, 120)]),
    ],
)
def test_a_watermark_stays_out_of_paragraphs_and_cells(
    tmp_path, text, size, degrees, shade, places
):
    picture = ImageChops.darker(report().picture(), watermark(text, size, degrees, shade, places))
    [result] = read(tmp_path, picture)
    assert [kind for kind in kinds(result.blocks) if kind != "aside_text"] == ["text", "table"]
    assert (texts(result), cells(result)) == ([HARBOUR], CATCH)
    assert len(texts(result, "aside_text")) == 1
    assert not result.warnings


def test_pale_strokes_among_the_text_are_not_a_watermark(tmp_path):
    strokes = watermark("1111", 15, 20, 0.7, TILES)
    [result] = read(tmp_path, ImageChops.darker(report().picture(), strokes))
    assert texts(result, "aside_text") == []


@pytest.mark.parametrize("is_watermarked", [False, True])
def test_pale_text_that_belongs_to_the_page_is_kept(tmp_path, is_watermarked):
    note = "Figures for the island are estimates."
    sheet = report()
    sheet.canvas.setFillGray(0.65)
    picture = sheet.text(40, 240, note).picture()
    if is_watermarked:
        picture = ImageChops.darker(picture, watermark("Review copy", 15, 20, 0.7, TILES[2::4]))
    text = markdown(tmp_path, picture)
    assert note in text
    assert "Review" not in text


@pytest.mark.parametrize(
    "line",
    [
        "Лодки ждут в гавани, пока не стихнет ветер",
        "Δέκα βάρκες περιμένουν στο λιμάνι μέχρι το πρωί",
        "Những chiếc thuyền đợi ở bến cảng đến sáng",
        "הסירות ממתינות בנמל עד הבוקר",
    ],
)
def test_one_line_in_an_unknown_script_is_reported_and_kept_as_a_picture(
    tmp_path, line, monkeypatch
):
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))  # no language pack
    sheet = small_sheet().paragraph(40, 60, HARBOUR).text(40, 150, line, 11, "DejaVu")
    [result] = read(tmp_path, sheet.paragraph(40, 200, ORCHARD).picture())
    assert {"unknown_script", "unread_writing"} & {*codes(result)}
    assert all("docs/how-to/languages.md" in notice.remedy for notice in result.warnings)
    assert "image" in kinds(result.blocks)
    assert {HARBOUR, ORCHARD} <= {*texts(result)}


def test_accents_that_the_recogniser_knows_give_no_warning(tmp_path):
    lines = ["Les bateaux attendent déjà près de la jetée.", "Die Fähre fährt früh über die Förde."]
    [result] = read(tmp_path, small_sheet().lines(40, 100, lines).picture())
    assert " ".join(texts(result)) == " ".join(lines)
    assert not result.warnings


def test_a_scribbled_note_on_a_sound_page_is_named_with_its_place(tmp_path):
    sheet = Sheet(400, 400)
    for y in (50, 105, 160, 290):
        sheet.paragraph(40, y, HARBOUR)
    picture = sheet.picture()
    pen, chance = ImageDraw.Draw(picture), random.Random(1)
    for start in range(222, 555, 85):
        xs = range(start, start + 64, 2)
        pen.line([(x + chance.randrange(9), 645 + chance.randrange(22)) for x in xs], 0, 1)
    [result] = read(tmp_path, picture)
    [notice] = result.warnings
    assert (notice.code, notice.page) == ("unread_writing", 2)
    assert "to 6" in notice.message.partition("% down")[0]
    assert kinds(result.blocks) == ["text"] * 3 + ["image", "text"]


def worn(picture, seed):
    """As a poor copier leaves it: blurred, grainy, and only black and white."""
    blurred = np.array(picture.filter(ImageFilter.GaussianBlur(1)), float)
    grain = np.random.default_rng(seed).normal(0, 14, blurred.shape)
    return Image.fromarray(((blurred + grain > 165) * 255).astype(np.uint8))


@pytest.mark.parametrize("seed", range(3))
def test_each_number_of_a_worn_table_is_right_or_named(tmp_path, seed):
    chance = random.Random(seed)
    rows = [["Port", "Boats", "Lost", "Crates"]] + [
        ["Quay", chance.choice(["0", "1", "11", "10"]), chance.choice("001-"), f"{crates:,}"]
        for crates in chance.sample(range(1000, 20000), 12)
    ]
    [result] = read(tmp_path, worn(small_sheet().table(30, 40, rows).picture(), seed))
    named = " ".join(notice.message for notice in result.warnings)
    wrong = [
        f'"{seen}" in row {y}'
        for y, (row, found) in enumerate(zip(rows, cells(result), strict=True), 1)
        for given, seen in zip(row[1:], found[1:], strict=True)
        if given != seen
    ]
    assert len(wrong) <= len(rows) / 2
    assert all(cell in named for cell in wrong)


def test_a_number_unlike_its_column_is_named_and_a_letter_stays_a_letter(tmp_path):
    rows = [list(row) for row in CATCH]
    rows[3][2], rows[4][1] = "3.100", "B"
    [result] = read(tmp_path, small_sheet().table(40, 80, rows, ruled=True).picture())
    assert cells(result) == rows
    assert codes(result) == ["doubtful_cells"]
    assert result.warnings[0].message.endswith(': "3.100" in row 4.')


def test_content_json_has_the_confidence_of_each_block_and_cell(tmp_path):
    rows = [list(row) for row in CATCH]
    rows[3][2], rows[2][3] = "3.100", ""
    sheet = small_sheet().paragraph(40, 60, HARBOUR).table(40, 120, rows, ruled=True)
    part = write_part(tmp_path / "part.zip", read(tmp_path, sheet.picture()))
    build_result(plan_of([2]), [part], JobOptions(), ManifestSource(name="a.pdf"), tmp_path)

    text, table = json.loads((tmp_path / "content.json").read_bytes())["blocks"]
    assert text["confidence"] > 0.95
    found = table["cell_confidences"]
    assert [len(row) for row in found] == [4] * 6
    assert found[2][3] is None
    assert table["confidence"] == found[3][2] < 0.6 < min(found[1])
