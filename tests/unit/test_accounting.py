"""The check of any engine's boxes against the page's ink."""

import pytest

from pagefarm_core.model.blocks import Paragraph, Span
from pagefarm_core.model.parts import PageResult
from pagefarm_workers.engines.accounting import check_against_ink
from tests.support.documents import scanned
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet

UPPER, LOWER = [0.11, 0.175, 0.67, 0.215], [0.11, 0.615, 0.67, 0.66]


def warnings(folder, bboxes):
    sheet = Sheet().paragraph(72, 150, HARBOUR, 335).paragraph(72, 500, ORCHARD, 335)
    (folder / "scan.pdf").write_bytes(scanned(sheet.rule(72, 400, 540, 400).pdf()))
    blocks = [{"type": "text", "bbox": box, "content": []} for box in bboxes]
    result = PageResult(page=5, route="ocr", blocks=blocks)
    check_against_ink(folder / "scan.pdf", [result])
    return result.warnings


def test_a_paragraph_in_no_block_is_named_by_page_and_place(tmp_path):
    [warning] = warnings(tmp_path, [UPPER])
    assert (warning.code, warning.page) == ("unread_writing", 5)
    assert "Page 5 has writing that was not read: 6" in warning.message and warning.remedy


def test_a_rule_in_no_block_gives_no_warning(tmp_path):
    assert warnings(tmp_path, [UPPER, LOWER]) == []


@pytest.mark.parametrize(
    ("reply", "doubts"),
    [("Dieses Bild kann ich leider nicht abschreiben.", ["unread_writing"]), (HARBOUR * 6, [])],
)
def test_without_true_boxes_a_reply_must_be_long_enough_for_the_ink(tmp_path, reply, doubts):
    pdf = tmp_path / "scan.pdf"
    pdf.write_bytes(scanned(Sheet().paragraph(72, 150, HARBOUR * 6, 335).pdf()))
    blocks = [Paragraph([Span(reply)])]
    result = PageResult(page=1, route="ocr", blocks=blocks, details={"boxes": "estimated"})

    check_against_ink(pdf, [result])

    assert [x.code for x in result.doubts] == [x.code for x in result.warnings] == doubts
