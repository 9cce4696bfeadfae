import random

import pypdfium2
import pytest
from docvortex.schema import DocumentProperties

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.plan import Plan
from pagefarm_core.pdf import source, split, structure
from pagefarm_core.pdf.drawing.render import render_page
from pagefarm_core.pdf.slicing import slice_pdf
from pagefarm_core.process.child import Child
from tests.support.odd_documents import (
    Split,
    assembled,
    drawn,
    numbered_pdf,
    sheet_objects,
    stream,
)


def test_chunk_files_hold_their_pages_and_context_and_nothing_else_is_left(tmp_path):
    result = Split(tmp_path, numbered_pdf(12), pages="2-4,7-", chunk_pages=3)
    assert [page.page for page in result.plan.pages] == [2, 3, 4, 7, 8, 9, 10, 11, 12]
    assert result.plan.source_pages == 12
    assert {path.name for path in result.folder.iterdir()} == {
        chunk.file_name for chunk in result.plan.chunks
    }
    for chunk in result.plan.chunks:
        pages = pypdfium2.PdfDocument(result.folder / chunk.file_name)
        texts = [page.get_textpage().get_text_range() for page in pages]
        assert texts == [f"This is sheet {number}." for number in chunk.file_pages]


def test_a_selection_past_the_end_names_the_file(tmp_path):
    with pytest.raises(DocumentError, match=r"Bericht März\.PDF.*ends at page 2"):
        Split(tmp_path, numbered_pdf(2), pages="5")


def sharing_pictures(count, through_forms=False):
    """One resource dictionary for all pages, each of which also links to the next."""
    objects = sheet_objects(count)
    names = ""
    for number in range(1, count + 1):
        page = 10 * number
        picture = "/Subtype/Image/Width 100/Height 100/ColorSpace/DeviceGray/BitsPerComponent 8"
        objects[page + 2] = stream(random.Random(number).randbytes(10_000), picture)
        drawing = (
            f"q 50 0 0 50 0 0 cm /I#23{number} Do Q BT /F 9 Tf 72 400 Td (Plate {number}) Tj ET"
        )
        objects[page + 3] = stream(drawing, "/Subtype/Form/BBox[0 0 400 500]/Resources 4 0 R")
        objects[page + 1] = stream(f"/X{number} Do" if through_forms else drawing)
        link = f"<</Subtype/Link/Rect[0 0 9 9]/Dest[{page % (10 * count) + 10} 0 R/Fit]>>"
        objects[page] = objects[page].replace(">>", f"/Resources 4 0 R/Annots[{link}]>>")
        names += f"/I#23{number} {page + 2} 0 R/X{number} {page + 3} 0 R"
    objects[4] = f"<</Font<</F 3 0 R>>/XObject<<{names}>>>>"
    return assembled(objects)


@pytest.mark.parametrize("through_forms", [False, True])
def test_chunks_do_not_each_carry_the_pictures_of_all_pages(tmp_path, through_forms):
    data = sharing_pictures(12, through_forms)
    result = Split(tmp_path, data, ocr="always", chunk_pages=2)
    assert sum(path.stat().st_size for path in result.folder.iterdir()) < 1.2 * len(data)
    for number, original in enumerate(pypdfium2.PdfDocument(data), 1):
        assert render_page(result.page(number), 36, 10**6) == render_page(original, 36, 10**6)


def test_emptying_the_caches_at_every_page_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_PDFIUM_CACHE_BYTES", 0)
    monkeypatch.setattr(structure, "_CACHED_STREAM_BYTES", 0)
    result = Split(tmp_path, sharing_pictures(6, through_forms=True), chunk_pages=2)
    assert [result.text(number) for number in range(1, 7)] == [f"Plate {n}" for n in range(1, 7)]


def test_pages_that_pdfium_cannot_copy_are_copied_by_pypdf(tmp_path, monkeypatch):
    monkeypatch.setattr(pypdfium2.raw, "FPDF_ImportPagesByIndex", lambda *_: False)
    result = Split(tmp_path, numbered_pdf(2))
    assert [result.text(1), result.text(2)] == ["This is sheet 1.", "This is sheet 2."]


def test_each_page_is_reported_and_a_suspect_page_is_left_untouched(tmp_path, monkeypatch):
    reported = []
    monkeypatch.setattr(split, "report_progress", reported.append)
    result = Split(tmp_path, numbered_pdf(3), suspects=[2])
    assert reported == [0, 1, 3, 0]
    assert (result.routes, result.warnings) == (
        ["text", "failed", "text"],
        [("splitter_crashed", 2)],
    )
    assert [chunk.file_pages for chunk in result.plan.chunks] == [[1, 3]]


def test_it_runs_in_a_child_process(tmp_path):
    (tmp_path / "a.pdf").write_bytes(numbered_pdf(2))
    arguments = {"source": tmp_path / "a.pdf", "name": "a", "options": {}, "limits": {}}
    child = Child()
    try:
        reply = child.call(
            "pagefarm_core.pdf.split:split_document", {**arguments, "folder": tmp_path}, 120
        )
    finally:
        child.stop()
    assert (tmp_path / Plan.model_validate(reply).chunks[0].file_name).exists()


def test_metadata_is_what_minerus_model_accepts(tmp_path):
    def paint(canvas):
        canvas.setTitle("港务报告")
        canvas.setAuthor("Harbour office")

    properties = DocumentProperties(**Split(tmp_path, drawn(paint)).plan.metadata)
    assert (properties.title, properties.authors) == ("港务报告", ["Harbour office"])
    assert (properties.created_at, properties.page_count) == ("2000-01-01T00:00:00+00:00", 1)


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ("/Collection<<>>", "portfolio"),
        ("/NeedsRendering true/AcroForm<</Fields[]/XFA 11 0 R>>", "xfa_form"),
    ],
)
def test_content_outside_the_pages_gets_a_warning(tmp_path, entry, code):
    objects = {**sheet_objects(1), 1: f"<</Type/Catalog/Pages 2 0 R{entry}>>"}
    assert Split(tmp_path, assembled(objects)).warnings == [(code, None)]


def test_slicing_keeps_the_order_given(tmp_path):
    (tmp_path / "a.pdf").write_bytes(numbered_pdf(3))
    slice_pdf(tmp_path / "a.pdf", [2, 0], tmp_path / "b.pdf")
    pages = pypdfium2.PdfDocument(tmp_path / "b.pdf")
    assert [page.get_textpage().get_text_range()[-2] for page in pages] == ["3", "1"]


@pytest.mark.parametrize("size", [(612, 792), (14400, 14400), (3, 14400)])
def test_rendering_lowers_the_dpi_to_fit(size):
    page = pypdfium2.PdfDocument(drawn(lambda canvas: None, size=size))[0]
    picture = render_page(page, 300, 200_000)
    assert 150_000 < picture.width * picture.height <= 200_000
    assert render_page(page, 7.2, 10**7).height == pytest.approx(size[1] / 10, abs=1)
