"""Scans and bad fonts in other scripts, read by the real Tesseract."""

# ruff: noqa: RUF001

import io
import os
import shutil
import subprocess
from functools import cache

import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFont, features
from pypdf import PdfWriter
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from pagefarm_core.model.blocks import text_of
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.engines.lite import checks
from pagefarm_workers.inference.languages.tesseract import Tesseract, find_tesseract
from pagefarm_workers.inference.model_files import bundled_models, ocr_version
from pagefarm_workers.page.wording import join_lines, word_count
from tests.support import text_pages
from tests.support.converting import Converted
from tests.support.documents import image_pdf
from tests.support.lite_pages import HARBOUR, Sheet, cells, new_engine, read, shared_engine
from tests.support.programs import program

LINES = {
    "rus": "Все 24 лодки ждут в гавани Harbour Online до утра.",
    "ukr": "Усі човни цілий день стоять біля причалу і чекають її.",
    "ell": "Δέκα βάρκες περιμένουν στο λιμάνι μέχρι το πρωί.",
    "vie": "Những chiếc thuyền đợi ở bến cảng đến sáng.",
    "ara": "وصلت 412 سفينة عبر نظام Harbour Online إلى الميناء",
    "fas": "پنج کشتی بزرگ چند روز پیش به بندرگاه رسیدند",
    "heb": "הסירות ממתינות בנמל 24 שעות עד הבוקר",
    "hin": "सभी नावें सुबह तक बंदरगाह में इंतजार करती हैं।",
    "tha": "เรือทุกลำรออยู่ในท่าจนถึงเวลาเช้า",
}
ENGLISH = "The boats wait in the harbour until the wind has turned."
WIDTH = 1200


@cache
def font():
    program("tesseract")
    if not (features.check("raqm") and {*LINES} <= {*find_tesseract().packs}):
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing("needs Tesseract's language packs and FriBiDi; `make test` gets them")
    try:
        return ImageFont.truetype("FreeSerif.ttf", 36)
    except OSError:
        pytest.skip("needs the font FreeSerif; on Debian, fonts-freefont-ttf")


def scan_of(*lines):
    picture = Image.new("L", (WIDTH, 700), 255)
    for row, line in enumerate(lines):
        ImageDraw.Draw(picture).text((100, 200 + 110 * row), line, 0, font())
    return picture


def only_packs(monkeypatch, folder, *packs):
    font()
    (folder := folder / "packs").mkdir()
    for pack in packs:
        (folder / f"{pack}.traineddata").symlink_to(find_tesseract().packs[pack])
    monkeypatch.setenv("TESSDATA_PREFIX", str(folder))


def said(result):
    return " ".join(filter(None, map(text_of, result.blocks)))


def read_in(folder, languages, picture):
    (folder / "scan.pdf").write_bytes(image_pdf([picture]))
    pages, options = [PlannedPage(page=2, route="ocr")], JobOptions(languages=languages)
    return shared_engine().read(ReadRequest(folder / "scan.pdf", pages, options))[0]


@pytest.mark.parametrize(
    "pack", [x if x in ("rus", "ara") else pytest.param(x, marks=pytest.mark.slow) for x in LINES]
)
def test_a_page_is_read_with_no_language_named(tmp_path, pack):
    [result] = read(tmp_path, scan_of(LINES[pack]))

    assert said(result) == LINES[pack]
    assert result.details["recognisers"] == [f"tesseract {pack}"]
    assert not result.warnings


@pytest.mark.slow
def test_persian_without_the_letters_that_arabic_lacks_is_not_read_as_arabic(tmp_path):
    lines = ["اطمینان حاصل کنید که این برنامه از کاربران", "در برابر دسترسی نادرست محافظت کند"]

    [result] = read(tmp_path, scan_of(*lines))

    assert result.details["recognisers"] == ["tesseract fas"]


@pytest.mark.slow
def test_each_line_of_a_page_has_its_own_script(tmp_path):
    lines = [ENGLISH, LINES["ell"], LINES["heb"], LINES["hin"]]

    [result] = read(tmp_path, scan_of(*lines))

    assert said(result) == " ".join(lines)


@pytest.mark.slow
@pytest.mark.parametrize(("pack", "degrees"), [("rus", 180), ("heb", 90), ("ell", 180)])
def test_a_turned_page_is_read_upright(tmp_path, pack, degrees):
    [result] = read(tmp_path, scan_of(*[LINES[pack]] * 2).rotate(degrees, expand=True))

    assert LINES[pack] in said(result)


@pytest.mark.slow
def test_a_page_is_read_the_same_after_one_in_another_script(tmp_path):
    pages = scan_of(LINES["ukr"]), scan_of(LINES["rus"])

    assert read(tmp_path, *pages)[1] == read(tmp_path, pages[1], first_page=3)[0]


def test_an_english_page_never_starts_tesseract(tmp_path, monkeypatch):
    monkeypatch.setattr(Tesseract, "run", lambda *_, **__: pytest.fail("it was started"))

    [result] = read(tmp_path, Sheet(400, 300).paragraph(40, 100, HARBOUR).picture())

    assert said(result) == HARBOUR and "recognisers" not in result.details


@pytest.mark.slow
def test_a_table_and_the_searchable_pdf_run_from_right_to_left(tmp_path):
    rows = [["البضاعة", "الوزن", "المبلغ"], ["القمح", "1250", "48300"], ["السكر", "315", "9620"]]
    picture = scan_of(LINES["ara"])
    pen = ImageDraw.Draw(picture)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            right, top = 1000 - 280 * x, 320 + 80 * y
            pen.rectangle((right - 280, top, right, top + 80), outline=0, width=2)
            pen.text((right - 20, top + 50), cell, 0, font(), "rs")

    [result] = read(tmp_path, picture)
    done = Converted(
        tmp_path,
        image_pdf([picture]),
        lambda x: result.model_copy(update={"page": x.page}),
        formats="pdf",
    )

    assert cells(result) == rows
    [pdf] = done.folder.glob("*.pdf")
    text = subprocess.check_output([program("pdftotext"), pdf, "-"], text=True)
    assert all(x in text for x in ("سفينة عبر نظام", "Harbour Online", "412", "إلى الميناء")), text
    layer = pypdfium2.PdfDocument(pdf)[0].get_textpage()
    lefts = [layer.get_charbox(layer.search(x).get_next()[0])[0] for x in ("Harbour", "412")]
    assert lefts == sorted(lefts)


@pytest.mark.slow
def test_named_languages_are_the_only_ones_tried(tmp_path):
    picture = scan_of(LINES["rus"], LINES["ell"])

    result = read_in(tmp_path, "uk", picture)

    assert result.details["recognisers"] == ["tesseract ukr"]
    [warning] = (x for x in result.warnings if x.code == "unknown_script")
    assert "Greek" in warning.message and "`languages`" in warning.remedy


def test_an_unknown_language_is_refused_and_none_is_left_out_of_json():
    with pytest.raises(ValueError, match="ISO 639-1"):
        JobOptions(languages="russian")
    assert JobOptions(languages="RU, ar").languages == ("ar", "ru")
    assert "languages" not in JobOptions().model_dump_json()


@pytest.mark.slow
@pytest.mark.parametrize(("pack", "script"), [("rus", "Cyrillic"), ("hin", "Devanagari")])
def test_a_missing_pack_is_named_with_its_command(tmp_path, monkeypatch, pack, script):
    only_packs(monkeypatch, tmp_path, "osd", "ell")

    [result] = read(tmp_path, scan_of(*[LINES[pack]] * 3))

    [warning] = (x for x in result.warnings if x.code == "unknown_script")
    assert script in warning.message
    assert f"apt-get install tesseract-ocr tesseract-ocr-{pack}`" in warning.remedy
    assert "unknown_script" in {doubt.code for doubt in result.doubts}


def test_the_packs_are_listed_and_are_part_of_the_version(tmp_path, monkeypatch):
    with_all = ocr_version(Settings())

    only_packs(monkeypatch, tmp_path, "rus", "ell")

    assert ocr_version(Settings()) != with_all
    assert new_engine().status().languages == ["el", "ru"]
    assert "and in el, ru." in checks.languages(Settings(), "lite", False)


@pytest.mark.slow
def test_a_scripts_own_model_is_used_in_place_of_tesseract(tmp_path):
    """The bundled recogniser stands in for the Greek one: it has the letters without accents."""
    (folder := tmp_path / "models/scripts/greek").mkdir(parents=True)
    shutil.copy(bundled_models().careful.model, folder / "rec.onnx")
    engine = new_engine(lite_model_dir=tmp_path / "models")

    [result] = read(tmp_path, scan_of("αβγδε θλμξπ βγδθλ"), engine=engine)

    assert result.details["recognisers"] == ["pp-ocr Greek"]
    assert "βγδ" in said(result)


def test_a_bad_fonts_words_are_read_in_their_script(tmp_path):
    shown = "Лодки ждут в гавани до самого утра"
    pdfmetrics.registerFont(TTFont("Unmapped", font().path))
    sheet = Sheet().paragraph(40, 100, HARBOUR).paragraph(40, 150, HARBOUR)
    writer = PdfWriter(io.BytesIO(sheet.text(40, 220, shown, 12, "Unmapped").pdf()))
    for each in writer.pages[0]["/Resources"]["/Font"].values():
        if "/ToUnicode" in each.get_object():
            characters = each.get_object()["/ToUnicode"].get_object()
            characters.set_data(characters.get_data().replace(b"<04", b"<E4"))  # private use
    writer.write(tmp_path / "a.pdf")

    pages = [PlannedPage(page=2, route="text")]
    [result] = text_pages.engine().read(ReadRequest(tmp_path / "a.pdf", pages, JobOptions()))

    assert shown in said(result) and not result.warnings
    assert result.details["recognisers"] == ["tesseract rus"]


def test_words_are_counted_and_lines_joined_as_their_script_wants():
    assert word_count(LINES["hin"]) == len(LINES["hin"].split())
    assert word_count(LINES["tha"]) > 5
    assert join_lines(["เรือทุกลำรอ", "อยู่ในท่า"]) == "เรือทุกลำรออยู่ในท่า"
