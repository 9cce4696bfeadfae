"""What a viewer doesn't show stays out of the result, and what it adds to a page comes in."""

import io
import re

import numpy as np
import pypdfium2
import pytest
from pypdf import PdfWriter

from pagefarm_core.model.blocks import Margin, text_of
from pagefarm_core.model.parts import PageResult
from pagefarm_core.pdf.slicing import slice_pdf
from pagefarm_workers.engines.comments import add_comments_of
from pagefarm_workers.page.glyphs.source import hidden_places
from tests.support.lite_pages import Sheet
from tests.support.odd_documents import Split, encrypted, photograph, saved, stream
from tests.support.seen_pages import CLOSING, OPENING, Seen, form, page_with, text

SECRET = text(72, 600, "The code is 73918")
LAYERS = {
    10: "<</Type/OCG/Name(Answers)>>",
    11: "<</Type/OCG/Name(Answers)>>",
    12: "<</Type/OCMD/OCGs[10 0 R 11 0 R]/P/AllOn>>",
    13: form(SECRET, "/OC 10 0 R"),
    14: form(SECRET),
    15: stream(
        saved(photograph(), "JPEG"),
        "/Subtype/Image/Width 500/Height 650/ColorSpace/DeviceRGB/BitsPerComponent 8"
        "/Filter/DCTDecode",
    ),
    16: form("0 g 0 0 612 792 re f", "/Group<</S/Transparency/CS/DeviceGray>>"),
    17: form("1 g 0 620 612 172 re f", "/Group<</S/Transparency/CS/DeviceGray>>"),
    18: form(text(72, 650, "Shown") + SECRET, "/Group<</S/Transparency>>"),
}
RESOURCES = (
    "/Properties<</Off 10 0 R/On 11 0 R/Both 12 0 R>>"
    "/XObject<</InLayer 13 0 R/Plain 14 0 R/Photo 15 0 R/Two 18 0 R>>"
    "/ExtGState<</Clear<</CA 0/ca 0>>/Black<</SMask<</S/Luminosity/G 16 0 R>>>>"
    "/Upper<</SMask<</S/Luminosity/G 17 0 R>>>>>>"
)


def layered(content="", settings="/OFF[10 0 R]", annotations=(), objects=None):
    catalog = f"/OCProperties<</OCGs[10 0 R 11 0 R]/D<<{settings}>>>>"
    return page_with(content, RESOURCES, annotations, catalog, LAYERS | (objects or {}))


HIDDEN = {
    "layer": layered(f"/OC/Off BDC {SECRET} EMC"),
    "layer that is off by default": layered(f"/OC/Off BDC {SECRET} EMC", "/BaseState/OFF"),
    "membership": layered(f"/OC/Both BDC {SECRET} EMC"),
    "layer in a layer": layered(f"/OC/Off BDC /OC/On BDC {SECRET} EMC EMC"),
    "form with a layer": layered("/InLayer Do"),
    "form in a layer": layered("/OC/Off BDC /Plain Do EMC"),
    "encrypted layer": encrypted(layered(f"/OC/Off BDC {SECRET} EMC"), ""),
    "soft mask": layered(f"/Black gs {SECRET}"),
    "form under a soft mask": layered("/Black gs /Plain Do"),
    "clear stroke": layered(f"/Clear gs 1 Tr {SECRET}"),
    "clear fill and stroke": layered(f"/Clear gs 2 Tr {SECRET}"),
    "white stroke": layered(f"1 G 1 Tr {SECRET}"),
}


@pytest.mark.parametrize("kind", HIDDEN)
def test_hidden_text_is_left_out_with_a_warning(tmp_path, kind):
    seen = Seen(tmp_path, HIDDEN[kind])
    assert (seen.markdown, seen.warnings) == (f"{OPENING}\n\n{CLOSING}", ["hidden_text"])


@pytest.mark.parametrize(
    "content",
    [
        f"/OC/Off BDC {SECRET} EMC /OC/On BDC {text(72, 600, 'Shown')} EMC",
        f"/OC/On BDC {text(72, 600, 'Shown')} EMC /InLayer Do",
        "/Upper gs /Two Do",
    ],
)
def test_text_that_shows_beside_or_over_hidden_text_is_kept(tmp_path, content):
    assert Seen(tmp_path, layered(content)).middle == ["Shown"]


def test_the_same_words_in_a_layer_that_is_on_are_kept(tmp_path):
    seen = Seen(tmp_path, layered(f"/OC/Off BDC {SECRET} EMC /OC/On BDC {SECRET} EMC"))
    assert (seen.middle, seen.warnings) == (["The code is 73918"], [])


@pytest.mark.parametrize("hidden", [f"/OC/Off BDC {SECRET} EMC", f"/Clear gs {SECRET}"])
def test_hidden_text_over_a_photograph_is_not_taken_for_its_transcript(tmp_path, hidden):
    seen = Seen(tmp_path, layered(f"q 300 0 0 150 60 520 cm /Photo Do Q {hidden}"))
    assert not re.search("code|739", " ".join(map(text_of, seen.result.blocks)))
    assert seen.warnings == ["hidden_text"]


def test_a_layer_stays_off_in_a_copy_of_a_chunk(tmp_path):
    split = Split(tmp_path, HIDDEN["layer"])
    slice_pdf(split.folder / split.plan.chunks[0].file_name, [0], tmp_path / "copy.pdf")
    page = pypdfium2.PdfDocument(tmp_path / "copy.pdf")[0]
    assert np.asarray(page.render().to_pil())[175:200].min() == 255
    assert hidden_places(page)


STRIKE = "/Subtype/StrikeOut/Rect[70 597 170 611]/QuadPoints[70 611 170 611 70 597 170 597]"
UNSEEN_STRIKES = {
    "hidden": layered(SECRET, annotations=[f"{STRIKE}/F 2"]),
    "not on a screen": layered(SECRET, annotations=[f"{STRIKE}/F 32"]),
    "clear": layered(SECRET, annotations=[f"{STRIKE}/CA 0"]),
    "in a layer": layered(SECRET, annotations=[f"{STRIKE}/OC 12 0 R"]),
    "drawn in a layer": layered(f"{SECRET} /OC/Off BDC 72 603 m 163 603 l S EMC"),
}


@pytest.mark.parametrize("kind", UNSEEN_STRIKES)
def test_a_hidden_strike_out_strikes_nothing(tmp_path, kind):
    assert Seen(tmp_path, UNSEEN_STRIKES[kind]).middle == ["The code is 73918"]


def test_a_strike_out_in_a_layer_that_is_on_strikes(tmp_path):
    pdf = layered(SECRET, annotations=[f"{STRIKE}/OC 11 0 R"])
    assert Seen(tmp_path, pdf).middle == ["~~The code is 73918~~"]


# Stamps, outlines, comments and attached files.

STAMP = "/Subtype/Stamp/Rect[100 520 340 580]/AP<</N 20 0 R>>"
FRAMED = f"1 0 0 RG 1 0 0 rg 3 w 2 2 236 56 re S {text(14, 20, 'PAID 9 JUNE', 34)}"


def picture_stamp():
    sheet = Sheet(240, 60).text(14, 42, "PAID 9 JUNE", 34, "Helvetica-Bold")
    picture = sheet.picture(144).convert("L")
    size = f"/Width {picture.width}/Height {picture.height}"
    return {
        20: form("240 0 0 60 0 0 cm /I Do", "/Resources<</XObject<</I 21 0 R>>>>", "0 0 240 60"),
        21: stream(
            picture.tobytes(), f"/Subtype/Image{size}/ColorSpace/DeviceGray/BitsPerComponent 8"
        ),
    }


STAMPS = {
    "level": {20: form(FRAMED, box="0 0 240 60")},
    "slanted": {20: form(FRAMED, "/Matrix[.94 .34 -.34 .94 0 0]", "0 0 240 60")},
    "in a form": {
        20: form("/Inner Do", "/Resources<</XObject<</Inner 21 0 R>>>>", "0 0 240 60"),
        21: form(FRAMED),
    },
    "picture": picture_stamp(),
}


@pytest.mark.parametrize("kind", STAMPS)
def test_a_stamp_is_read_in_its_place(tmp_path, kind):
    seen = Seen(tmp_path, page_with(annotations=[STAMP], objects=STAMPS[kind]))
    assert (seen.middle, seen.warnings) == (["PAID 9 JUNE"], [])


def test_a_stamp_across_a_paragraph_leaves_it_whole(tmp_path):
    lines = ["The society lets each of its plots for one year from the first day of"] * 4
    content = "".join(text(72, 570 - 14 * row, line) for row, line in enumerate(lines))
    seen = Seen(tmp_path, page_with(content, annotations=[STAMP], objects=STAMPS["slanted"]))
    assert seen.middle == [" ".join(lines), "PAID 9 JUNE"]


def test_a_stamp_that_was_flattened_into_the_page_is_no_watermark(tmp_path):
    seen = Seen(tmp_path, page_with(f".94 .34 -.34 .94 200 480 cm {FRAMED}"))
    assert "PAID 9 JUNE" in seen.middle


def test_a_stamp_with_only_a_name_says_it_and_a_hidden_one_says_nothing(tmp_path):
    named = "/Subtype/Stamp/Rect[100 520 340 580]/Name/NotApproved"
    assert Seen(tmp_path, page_with(annotations=[named])).middle == ["NOT APPROVED"]
    hidden = page_with(annotations=[f"{STAMP}/F 2"], objects=STAMPS["level"])
    assert Seen(tmp_path, hidden).middle == []


def test_without_ocr_a_stamp_that_is_a_picture_is_reported(tmp_path):
    pdf = page_with(annotations=[STAMP], objects=STAMPS["picture"])
    assert Seen(tmp_path, pdf, ocr="never").warnings == ["unread_writing"]


COMMENTED = page_with(
    annotations=[
        "/Subtype/Text/Rect[500 690 520 710]/Contents(Is it still\\rseven?)",
        "/Subtype/Highlight/Rect[72 398 200 411]/RC(<body><p>Not on <b>Sundays</b></p></body>)",
        "/Subtype/Text/Rect[500 600 520 620]/Contents(Withdrawn)/F 2",
        "/Subtype/Link/Rect[72 698 200 711]/Contents(A link's description)",
    ]
)


def comments(result):
    return [x.text for x in result.blocks if isinstance(x, Margin) and x.role == "comment"]


def test_comments_are_kept_out_of_the_markdown_with_a_warning(tmp_path):
    seen = Seen(tmp_path, COMMENTED)
    assert comments(seen.result) == ["Is it still seven?", "Not on Sundays"]
    assert (seen.middle, seen.warnings) == ([], ["comments"])
    assert seen.result.blocks[-2].bbox == pytest.approx((0.817, 0.104, 0.85, 0.129), abs=0.001)


def test_comments_are_added_to_any_engines_result(tmp_path):
    (tmp_path / "chunk.pdf").write_bytes(COMMENTED)
    result = PageResult(page=7, route="ocr")
    add_comments_of(tmp_path / "chunk.pdf", [result])
    assert comments(result) == ["Is it still seven?", "Not on Sundays"]


def test_warnings_name_the_attached_files(tmp_path):
    pinned = "/Subtype/FileAttachment/Rect[500 690 520 710]/FS<</Type/Filespec/F(fares.xlsx)>>"
    writer, buffer = PdfWriter(clone_from=io.BytesIO(page_with(annotations=[pinned]))), io.BytesIO()
    writer.add_attachment("tides.csv", b"06:12,18:40")
    writer.write(buffer)
    seen = Seen(tmp_path, buffer.getvalue())
    assert seen.warnings == ["attached_files"] * 2
    assert "tides.csv" in seen.split.plan.warnings[0].message
    assert "fares.xlsx" in seen.result.warnings[0].message
