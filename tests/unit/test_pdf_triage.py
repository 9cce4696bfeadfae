import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont

from pagefarm_core.pdf.triage.garbled import is_garbled
from tests.support.documents import image_pdf, joined, text_pdf
from tests.support.hidden_text import searchable_scan
from tests.support.odd_documents import (
    PROSE,
    Split,
    assembled,
    drawn,
    fill_page,
    photograph,
    saved,
    scan_of,
    sheet_objects,
    stream,
    write_lines,
)

TEXT = " ".join(PROSE)


def shifted(text, by):
    return "".join(c if c == " " else chr(ord(c) + by) for c in text)


def scan_under_header(canvas):
    fill_page(canvas, scan_of(PROSE[:2]))
    canvas.drawString(72, 770, "Case 1:20-cv-00123 Document 4 Filed 01/02/20 Page 7 of 9")


def scan_under_stamp(canvas):
    fill_page(canvas, scan_of(PROSE))
    canvas.setFont("Helvetica", 70)
    canvas.drawString(60, 400, "CONFIDENTIAL")


def large_letters_under_header(canvas):
    note = Image.new("L", (612, 792), 230)
    ImageDraw.Draw(note).text((60, 150), "Pantry 24\nBath 30\nHall 36", 0, font_size=48)
    fill_page(canvas, note)
    canvas.drawString(72, 770, "Exhibit 4")


def invisible_text_over_scan(canvas):
    fill_page(canvas, scan_of(PROSE))
    write_lines(canvas, PROSE, mode=3)


def text_beneath_scan(canvas):
    write_lines(canvas, PROSE)
    fill_page(canvas, scan_of(PROSE))


def curves(canvas):
    for row in range(20):
        for column in range(50):
            letter = canvas.beginPath()
            letter.ellipse(72 + 8 * column, 640 - 16 * row, 6, 8)
            letter.ellipse(73 + 8 * column, 641 - 16 * row, 4, 6)
            canvas.drawPath(letter, stroke=0, fill=1)


def curves_with_page_number(canvas):
    curves(canvas)
    canvas.drawString(300, 30, "12")


def garbled(canvas):
    write_lines(canvas, [shifted(line, -1) for line in PROSE])


def slide_on_photograph(canvas):
    fill_page(canvas, photograph())
    write_lines(canvas, ["Our harbour", "Three berths", "Open all year"])


def photograph_under_header(canvas):
    canvas.drawImage(ImageReader(photograph()), 50, 100, 500, 600)
    canvas.drawString(72, 760, "Plate 4. The outer basin")


def drawing_with_caption(canvas):
    drawing = Image.new("L", (600, 600), 255)
    for step in range(0, 600, 9):
        ImageDraw.Draw(drawing).line([(step, 0), (600 - step, 600), (0, step)], 0)
    canvas.drawImage(ImageReader(drawing), 50, 220, 500, 500)
    canvas.drawString(72, 190, "Figure 2. The currents of the outer basin.")


def text_under_a_clear_watermark(canvas):
    write_lines(canvas, PROSE)
    veil = Image.new("RGBA", (60, 80), (200, 0, 0, 20))
    canvas.drawImage(ImageReader(veil), 0, 0, 612, 792, mask="auto")


def white_box(canvas):
    canvas.setFillGray(1)
    canvas.rect(0, 0, 612, 792, stroke=0, fill=1)
    canvas.drawString(72, 640, "   ")


@pytest.mark.parametrize(
    ("paint", "route", "reason"),
    [
        (lambda canvas: write_lines(canvas, PROSE), "text", "text_layer"),
        (lambda canvas: write_lines(canvas, ["7"]), "text", "text_layer"),
        (slide_on_photograph, "text", "text_layer"),
        (photograph_under_header, "text", "text_layer"),
        (drawing_with_caption, "text", "text_layer"),
        (text_under_a_clear_watermark, "text", "text_layer"),
        (lambda canvas: fill_page(canvas, scan_of(PROSE)), "ocr", "no_text_layer"),
        (scan_under_header, "ocr", "scan_under_text"),
        (large_letters_under_header, "ocr", "scan_under_text"),
        (scan_under_stamp, "ocr", "scan_under_text"),
        (invisible_text_over_scan, "ocr", "hidden_text_layer"),
        (text_beneath_scan, "ocr", "hidden_text_layer"),
        (garbled, "ocr", "garbled_text_layer"),
        (curves, "ocr", "text_as_curves"),
        (curves_with_page_number, "ocr", "text_as_curves"),
        (lambda canvas: None, "blank", "empty_page"),
        (white_box, "blank", "empty_page"),
    ],
)
def test_each_kind_of_page_gets_its_route(tmp_path, paint, route, reason):
    split = Split(tmp_path, drawn(paint))
    assert (split.routes, split.reasons) == ([route], [reason])


def test_a_scan_inside_a_scaled_form_is_measured_as_it_is_shown(tmp_path):
    def paint(canvas):
        canvas.beginForm("scan")
        canvas.drawImage(ImageReader(scan_of(PROSE)), 0, 0, 61.2, 79.2)
        canvas.endForm()
        canvas.drawString(72, 770, "Received 3 May")
        canvas.scale(10, 10)
        canvas.doForm("scan")

    assert Split(tmp_path, drawn(paint)).routes == ["ocr"]


def dusty_paper(word="", shade=30):
    paper = np.random.default_rng(0).normal(225, 6, (1650, 1275)).clip(0, 255).astype(np.uint8)
    paper[:, :12] = 20
    paper[300::400, 200::300] = paper[301::400, 200::300] = 40
    image = Image.fromarray(paper)
    ImageDraw.Draw(image).text((700, 900), word, shade, font_size=18)
    return saved(image, "JPEG", dpi=(150, 150))


def test_grain_dust_and_a_scanners_edge_are_a_blank_page(tmp_path):
    split = Split(tmp_path, dusty_paper())
    assert (split.reasons, split.plan.chunks) == (["blank_scan"], [])


@pytest.mark.parametrize(("word", "shade"), [("No", 30), ("pencil", 150)])
def test_a_single_small_word_is_not_a_blank_page(tmp_path, word, shade):
    assert Split(tmp_path, dusty_paper(word, shade)).routes == ["ocr"]


def test_a_picture_that_cannot_be_decoded_is_not_a_blank_page(tmp_path):
    objects = sheet_objects(2)
    picture = "/Subtype/Image/Width 99/Height 99/ColorSpace/DeviceGray/BitsPerComponent 8"
    objects[4] = stream("not a JPEG", f"{picture}/Filter/DCTDecode")
    objects[20] = "<</Type/Page/Parent 2 0 R/Resources<</XObject<</I 4 0 R>>>>/Contents 21 0 R>>"
    objects[21] = stream("400 0 0 500 0 0 cm /I Do")
    split = Split(tmp_path, assembled(objects))
    assert (split.routes, split.warnings) == (["text", "failed"], [("unreadable_picture", 2)])


@pytest.mark.parametrize("size", [(14400, 14400), (230, 14400)])
def test_one_word_is_found_on_a_huge_or_very_tall_scan(tmp_path, size):
    def paint(canvas):
        image = Image.new("L", (size[0] // 8, size[1] // 8), 255)
        ImageDraw.Draw(image).text((image.width // 3, 900), "Hi", 0)
        canvas.drawImage(ImageReader(io.BytesIO(saved(image, "PNG"))), 0, 0, *size)

    split = Split(tmp_path, drawn(paint, size=size))
    assert split.routes == ["ocr"]
    assert (split.plan.pages[0].width, split.plan.pages[0].height) == size


def mixed():
    return joined(text_pdf([PROSE, []]), image_pdf([scan_of(PROSE)], 100))


def test_ocr_always_reads_every_page_that_is_not_blank(tmp_path):
    assert Split(tmp_path, mixed(), ocr="always").routes == ["ocr", "blank", "ocr"]


def test_ocr_never_warns_of_each_page_that_needed_it(tmp_path):
    split = Split(tmp_path, mixed(), ocr="never")
    assert (split.routes, split.warnings) == (["text", "blank", "text"], [("needs_ocr", 3)])


@pytest.mark.parametrize(
    "text",
    [
        shifted(TEXT, -1),
        shifted(TEXT, 2),
        shifted(TEXT, -29),
        shifted(TEXT, 0xF000),
        TEXT.translate({ord(c): 33 + n for n, c in enumerate(dict.fromkeys(TEXT))}),
        TEXT.translate({ord(c): 1 + n for n, c in enumerate(dict.fromkeys(TEXT))}),
        "Каждое судно записывают в журнал до восхода".encode("cp1251").decode("latin-1"),
        "".join(chr(0x4E00 + 577 * n % 20000) for n in range(80)),
        "".join(chr(0x400 + 577 * n % 3800) for n in range(200)),
        "\ufffd" * 30 + " 12",
    ],
    ids=range(10),
)
def test_wrong_characters_are_noticed(text):
    assert is_garbled(text)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "Chrząszcz brzmi w trzcinie, a wszystkie statki wpływają przed wschodem słońca do portu, "
        "gdzie urzędnik zapisuje ładunek, zanurzenie oraz liczbę osób",
        "Mỗi chiếc tàu vào cảng trước lúc mặt trời mọc đều được ghi vào sổ của văn phòng",
        "دفتر بندر هر کشتی را پیش از طلوع خورشید ثبت می کند OWASP",
        "港务局记录每一艘在日出之前进港的船只及其货物吃水深度和船上人数冬季风暴期间外港关闭",
        "Sei f(x) = ∑ λ² ∈ ℝ und \x12 φ \x13 ≤ ∫ g dμ",  # noqa: RUF001
        "Contents " + ". " * 200 + "12 \uf0b7 \uf0b7",
        "Pct 12 1,204 (45.10%) $3.50 N/A MSRP PRCT\n" * 40,
    ],
    ids=range(8),
)
def test_other_languages_formulas_and_tables_are_not_garbled(text):
    assert not is_garbled(text)


@pytest.mark.parametrize(
    ("entries", "state", "route"),
    [("", "", "ocr"), ("/SMask 5 0 R", "", "text"), ("", "0 0 9 9 re W n", "text")],
)
def test_text_under_a_scan_is_hidden_unless_it_shows_through(tmp_path, entries, state, route):
    picture = "/Subtype/Image/ColorSpace/DeviceGray/BitsPerComponent 8"
    scan = scan_of(PROSE)
    size = f"/Width {scan.width}/Height {scan.height}/Filter/JPXDecode"
    lines = " ".join(f"({line}) '" for line in PROSE)
    objects = sheet_objects(1) | {
        4: stream(saved(scan, "JPEG2000"), picture + size + entries),
        5: stream(b"\0", f"{picture}/Width 1/Height 1"),
        11: stream(f"BT /F 10 Tf 14 TL 40 460 Td {lines} ET {state} 400 0 0 500 0 0 cm /I Do"),
    }
    objects[2] = objects[2].replace("/Font<<", "/XObject<</I 4 0 R>>/Font<<")
    assert Split(tmp_path, assembled(objects)).routes == [route]


@pytest.mark.parametrize("invisible", [False, True])
@pytest.mark.parametrize("codec", ["jpeg", "bitmap"])
def test_a_scan_with_hidden_text_is_routed_without_being_drawn(
    tmp_path, monkeypatch, codec, invisible
):
    pdf = searchable_scan(scan_of(PROSE, dpi=200), codec, invisible)
    monkeypatch.setattr("pypdfium2.PdfPage.render", lambda *_, **__: pytest.fail("It was drawn."))
    assert Split(tmp_path, pdf).reasons == ["hidden_text_layer"]


@pytest.mark.parametrize("codec", ["jpeg", "bitmap"])
def test_text_under_a_picture_with_no_writing_is_not_taken_for_a_scans(tmp_path, codec):
    cover = photograph() if codec == "jpeg" else Image.new("L", (2550, 3300), 255)
    assert Split(tmp_path, searchable_scan(cover, codec)).reasons == ["text_layer"]


@pytest.mark.parametrize("font", ["STSong-Light", "HeiseiMin-W3", "HYGothic-Medium"])
def test_text_in_a_font_that_the_machine_may_lack_is_not_blank(tmp_path, font):
    def paint(canvas):
        registerFont(UnicodeCIDFont(font))
        canvas.setFont(font, 14)
        canvas.drawString(72, 600, "山上果園")

    assert Split(tmp_path, drawn(paint)).routes == ["text"]
