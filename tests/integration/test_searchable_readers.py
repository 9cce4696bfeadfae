"""What readers find in `searchable.pdf`: sloping lines, labels and links, but nothing hidden."""

import io
import math
import subprocess

import pytest
from PIL import Image
from pypdf.generic import NameObject, NumberObject

from pagefarm_core.model.parts import PlacedLine, PlacedWord
from tests.integration.test_hidden_content import CLOSING, HIDDEN, OPENING
from tests.integration.test_searchable_pdf import READ, Searchable, rewritten, says
from tests.support.documents import image_pdf
from tests.support.odd_documents import PROSE, assembled, sheet_objects, stream

PITCH = 6.5  # points for each letter


def by_poppler(result):
    found = subprocess.run(["pdftotext", "-", "-"], input=result.data, capture_output=True)
    assert not found.stderr
    return found.stdout.decode().split()


def sloping_lines(texts, degrees):
    """A paragraph that is turned about the middle of a square page of 612 points."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    for row, text in enumerate(texts):
        x, y, start, words = -230, -100 + 14 * row, 0, []
        for word in text.split():
            words.append(PlacedWord(word, start, start + PITCH * len(word)))
            start += PITCH * (len(word) + 1)
        yield PlacedLine(306 + x * cos + y * sin, 306 - x * sin + y * cos, degrees % 360, 11, words)


@pytest.mark.parametrize("degrees", [0, 0.3, 1, -1, 2, -2, 5, 91, 178, 272])
def test_three_readers_find_the_words_of_a_skewed_scan_in_order(tmp_path, degrees):
    texts = [*PROSE[:4], "A short line.", *PROSE[:2], "Zoë owes (£4)."]
    lines = [*sloping_lines(texts, degrees)]
    scan = Image.effect_noise((612, 612), 60)
    result = Searchable(tmp_path, image_pdf([scan], 72), says(words=lines), ocr="always")

    assert by_poppler(result) == result.words() == " ".join(texts).split()
    word, turn = lines[3].words[-1], math.radians(degrees)
    along, up = (word.start + word.end) / 2, lines[3].height / 2
    x = lines[3].x + along * math.cos(turn) - up * math.sin(turn)
    y = lines[3].y - along * math.sin(turn) - up * math.cos(turn)
    found = result.box_of(word.text)
    assert (found.x, found.y) == pytest.approx((x, y), abs=1.5)


def with_catalog(objects, entries):
    return assembled(objects | {1: f"<</Type/Catalog/Pages 2 0 R{entries}>>"})


@pytest.mark.parametrize("junk", [b"", b"From the mail room\n"], ids=["sound", "repaired"])
@pytest.mark.parametrize(
    ("pages", "labels"), [(None, ["i", "ii", "Ä-7", "Ä-8"]), ("2,4", ["ii", "Ä-8"])]
)
def test_pages_keep_their_labels(tmp_path, junk, pages, labels):
    ranges = "/PageLabels<</Nums[0<</S/r>>2<</S/D/P(Ä-)/St 7>>]>>"
    result = Searchable(tmp_path, junk + with_catalog(sheet_objects(4), ranges), pages=pages)

    assert result.pypdf.page_labels == labels
    assert [*map(result.pdfium.get_page_label, range(len(labels)))] == labels


LINKS = {
    "older dictionary": "/Dest/older",
    "older dictionary by a string": "/Dest(older)",
    "tree": "/A<</S/GoTo/D(plain)>>",
    "tree by a name": "/Dest/plain",
    "name that is no text": "/Dest<7f9fad>",
    "name in UTF-16": "/A<</S/GoTo/D<feff00c45c71>>>",
    "index of the page": "/Dest[2/Fit]",
}


def linked_pdf(link):
    objects = sheet_objects(3) | {
        4: "<</Kids[5 0 R 4 0 R]>>",
        5: "<</Names[(gone)[20 0 R](plain)<</D[30 0 R/Fit]>><7f9fad>6 0 R<feff00c45c71>6 0 R]>>",
        6: "[30 0 R/Fit]",
    }
    annotations = f"/Annots[<</Subtype/Link/Rect[0 0 9 9]{link}>>]"
    objects[10] = objects[10].replace("/Contents", f"{annotations}/Contents")
    return with_catalog(objects, "/Dests<</older 6 0 R>>/Names<</Dests 4 0 R>>")


@pytest.mark.parametrize("kind", LINKS)
def test_a_named_link_leads_to_its_page(tmp_path, kind):
    result = Searchable(tmp_path, linked_pdf(LINKS[kind]), pages="1,3")
    [link] = result.pypdf.pages[0]["/Annots"]
    assert link["/Dest"] == [result.pypdf.pages[1].indirect_reference, "/Fit"]


def test_other_files_can_link_to_its_names_and_a_link_can_turn_the_page(tmp_path):
    result = Searchable(tmp_path, linked_pdf("/A<</S/Named/N/NextPage>>"), pages="1,3")
    named = result.pypdf.named_destinations

    assert [result.pypdf.get_destination_page_number(named[x]) for x in ("older", "plain")] == [
        1,
        1,
    ]
    assert "gone" not in named
    assert result.pypdf.pages[0]["/Annots"][0]["/A"] == {"/S": "/Named", "/N": "/NextPage"}


@pytest.mark.parametrize("hiding", ["/F 2", "/F 32"])
def test_an_annotation_that_does_not_show_is_left_out(tmp_path, hiding):
    form = stream("BT /F 9 Tf 2 2 Td (Quillfeather) Tj ET", "/Subtype/Form/BBox[0 0 99 20]")
    note = f"<</Subtype/FreeText/Rect[9 9 108 29]/Contents(Quillfeather)/AP<</N 4 0 R>>{hiding}>>"
    objects = sheet_objects(1) | {4: form}
    objects[10] = objects[10].replace("/Contents", f"/Annots[{note}]/Contents")
    result = Searchable(tmp_path, assembled(objects))

    assert not result.holds("Quillfeather")


SECRET = "BT /F 12 Tf 72 {y} Td (Pay Quillfeather in full) Tj ET"


def hiding_pdf(hiding, y=300, annotation=""):
    """One page with a line that shows, a picture, and a line that doesn't show."""
    shown = f"BT /F 10 Tf 40 400 Td ({PROSE[0]}) Tj ET q 20 0 0 20 9 9 cm /Dot Do Q"
    objects = sheet_objects(1) | {
        4: "<</Type/OCG/Name(Draft)>>",
        7: stream("\0", "/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8"),
        11: stream(f"{shown} {hiding.format(SECRET.format(y=y))}"),
    }
    resources = "/Properties<</Off 4 0 R>>/XObject<</Dot 7 0 R>>"
    objects[2] = objects[2].replace("/Font<<", f"{resources}/Font<<")
    objects[10] = objects[10].replace("/Contents", f"/Annots[{annotation}]/Contents")
    return with_catalog(objects, "/OCProperties<</OCGs[4 0 R]/D<</OFF[4 0 R]>>>>")


@pytest.mark.parametrize("ocr", ["auto", "always"])
@pytest.mark.parametrize("kind", HIDDEN)
def test_hidden_text_is_nowhere_in_the_file_and_the_page_is_still_a_copy(tmp_path, kind, ocr):
    result = Searchable(tmp_path, HIDDEN[kind], says(), ocr=ocr)

    shown = f"{OPENING} {CLOSING}" if ocr == "auto" else READ
    assert by_poppler(result) == result.words() == shown.split()
    assert not result.holds("73918")
    assert result.looks_like(HIDDEN[kind])
    assert ("pdf_page_as_picture", 1) not in result.warnings


def test_a_picture_stays_on_a_page_that_loses_hidden_text_and_is_read_by_ocr(tmp_path):
    source = hiding_pdf("/OC /Off BDC {} EMC")
    result = Searchable(tmp_path, source, says(), ocr="always")

    assert not result.holds("Quillfeather")
    assert result.looks_like(source)


def test_hidden_text_in_the_place_of_text_that_shows_is_left_out_too(tmp_path):
    result = Searchable(tmp_path, hiding_pdf("/OC /Off BDC {} EMC", y=400))

    assert by_poppler(result) == result.words() == PROSE[0].split()
    assert not result.holds("Quillfeather")


def test_a_note_in_a_layer_that_is_off_is_left_out(tmp_path):
    note = "<</Subtype/Text/Rect[9 99 29 119]/Contents(Quillfeather)/OC 4 0 R>>"
    assert not Searchable(tmp_path, hiding_pdf("", annotation=note)).holds("Quillfeather")


def test_a_filled_forms_layers_stay_off_for_every_reader(tmp_path):
    typed = "<</Subtype/FreeText/Rect[72 99 200 119]/Contents(Ingeborg)/DA(/Helv 9 Tf)>>"
    source = hiding_pdf("/OC /Off BDC {} 300 0 100 100 re f EMC", annotation=typed)
    result = Searchable(tmp_path, source)

    assert by_poppler(result) == [*PROSE[0].split(), "Ingeborg"]
    assert not result.holds("Quillfeather")
    command = ["pdftoppm", "-gray", "-r", "9", "-"]
    drawn = subprocess.run(command, input=result.data, capture_output=True).stdout
    assert Image.open(io.BytesIO(drawn)).getpixel((44, 56)) == 255


def test_a_filled_form_keeps_its_links_to_other_pages(tmp_path):
    typed = ">><</Subtype/FreeText/Rect[72 99 200 119]/Contents(Ingeborg)/DA(/Helv 9 Tf)"
    result = Searchable(tmp_path, linked_pdf(f"/Dest(plain){typed}"))

    targets = [each["/Dest"][0] for each in result.pypdf.pages[0]["/Annots"] if "/Dest" in each]
    assert targets == [result.pypdf.pages[2].indirect_reference]
    assert "Ingeborg" in result.words()


@pytest.mark.parametrize("unit", [10, 100])
def test_a_page_in_other_units_has_its_words_in_place(tmp_path, unit):
    def in_units(writer):
        writer.pages[0].scale_by(1 / unit)
        writer.pages[0][NameObject("/UserUnit")] = NumberObject(unit)

    reader = says(words=[*sloping_lines(PROSE[:4], 0)])
    source = image_pdf([Image.effect_noise((612, 612), 60)], 72)
    plain, scaled = (
        Searchable(tmp_path, each, reader, ocr="always").box_of("quays.")
        for each in (source, rewritten(source, in_units))
    )
    assert scaled.scaled(unit) == pytest.approx(plain, abs=1)
