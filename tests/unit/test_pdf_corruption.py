"""Streams that were overwritten or cut off in a file whose structure is sound."""

import base64
import zlib

import pytest
from PIL import Image
from pypdf._codecs._codecs import LzwCodec

from tests.support.converting import Converted
from tests.support.odd_documents import (
    PROSE,
    Split,
    assembled,
    encrypted,
    scan_of,
    sheet_objects,
    stream,
)

LINES = [f"Line {number} tells of {number * 7919 % 1000} ships." for number in range(40)]
CONTENT = ("BT /F 9 Tf 11 TL 40 480 Td " + " ".join(f"({x}) '" for x in LINES) + " ET").encode()
DEFLATED = zlib.compress(CONTENT)


def in_runs(data):
    pieces = (data[start : start + 128] for start in range(0, len(data), 128))
    return b"".join(bytes([len(piece) - 1]) + piece for piece in pieces) + b"\x80"


ENCODED = {
    "": CONTENT,
    "/FlateDecode": DEFLATED,
    "/ASCII85Decode/FlateDecode": base64.a85encode(DEFLATED) + b"~>",
    "/ASCIIHexDecode": CONTENT.hex().encode() + b">",
    "/LZWDecode": LzwCodec().encode(CONTENT),
    "/RunLengthDecode": in_runs(CONTENT),
}


def zeroed(data, share=0.6):
    start = int(share * (len(data) - 16))
    return data[:start] + bytes(16) + data[start + 16 :]


def with_second_page(data, filters="/FlateDecode"):
    """Page 2 has a sound line, and then `data`."""
    objects = sheet_objects(3)
    objects[20] = "<</Type/Page/Parent 2 0 R/Contents[21 0 R 22 0 R]>>"
    objects[22] = stream(data, f"/Filter[{filters}]" if filters else "")
    return assembled(objects)


@pytest.mark.parametrize("filters", ENCODED)
def test_zeros_in_content_name_the_page_whatever_the_filter(tmp_path, filters):
    sound = Split(tmp_path, with_second_page(ENCODED[filters], filters))
    assert LINES[-1] in sound.text(2)
    assert sound.warnings == []
    split = Split(tmp_path, with_second_page(zeroed(ENCODED[filters]), filters))
    assert (split.routes[0], split.warnings) == ("text", [("damaged_page", 2)])
    assert "This is sheet 2." in split.text(2)


def test_the_result_is_partial_and_keeps_what_is_left(tmp_path):
    result = Converted(tmp_path, with_second_page(zeroed(DEFLATED)))
    assert result.manifest.state == "partial"
    assert ("damaged_page", 2) in result.warnings
    assert LINES[0] in (result.folder / "document.md").read_text()


@pytest.mark.parametrize("share", [0, 0.1, 0.3, 0.5, 0.9, 1])
def test_deflated_content_is_checked_from_end_to_end(tmp_path, share):
    for data in (zeroed(DEFLATED, share), DEFLATED[: 3 + int(share * (len(DEFLATED) - 9))]):
        assert Split(tmp_path, with_second_page(data)).warnings == [("damaged_page", 2)]


def test_content_whose_filter_was_overwritten_is_noticed(tmp_path):
    pdf = with_second_page(DEFLATED).replace(b"/Filter[/FlateDecode]", bytes(21))
    assert ("damaged_page", 2) in Split(tmp_path, pdf).warnings


def test_an_encrypted_file_is_checked_too(tmp_path):
    for data, warnings in ((DEFLATED, []), (zeroed(DEFLATED), [("damaged_page", 2)])):
        assert Split(tmp_path, encrypted(with_second_page(data), "")).warnings == warnings


def flushed(data):
    deflater = zlib.compressobj()
    return deflater.compress(data) + deflater.flush(zlib.Z_SYNC_FLUSH)


@pytest.mark.parametrize(
    ("data", "filters"),
    [
        (DEFLATED[:-4], "/FlateDecode"),
        (DEFLATED[:-1], "/FlateDecode"),
        (DEFLATED[:-4] + bytes(4), "/FlateDecode"),
        (DEFLATED + b"\r\n" + bytes(20), "/FlateDecode"),
        (flushed(CONTENT), "/FlateDecode"),
        (b"", "/FlateDecode"),
        (CONTENT + bytes(40), ""),
        (CONTENT + b" BI /W 4 /H 4 /BPC 8 /CS /G ID " + bytes(16) + b" EI", ""),
    ],
    ids=range(8),
)
def test_a_careless_writers_whole_content_raises_no_alarm(tmp_path, data, filters):
    assert Split(tmp_path, with_second_page(data, filters)).warnings == []


@pytest.mark.parametrize("resources", ["", "/Resources<</Font<</F 3 0 R>>>>"])
def test_a_corrupt_form_names_only_the_pages_that_draw_it(tmp_path, resources):
    form = "/Subtype/Form/BBox[0 0 400 500]"
    objects = sheet_objects(3) | {
        4: stream("/Inner Do", form),
        5: stream(zeroed(DEFLATED), f"{form}{resources}/Filter/FlateDecode"),
        21: stream("BT /F 12 Tf 72 20 Td (Sheet 2) Tj ET /Outer Do"),
    }
    objects[2] = objects[2].replace("/Font<<", "/XObject<</Outer 4 0 R/Inner 5 0 R>>/Font<<")
    assert Split(tmp_path, assembled(objects)).warnings == [("damaged_page", 2)]


def test_a_fonts_corrupt_character_map_names_its_pages(tmp_path):
    pairs = " ".join(f"<{code:02x}> <{code:04x}>" for code in range(32, 127))
    data = zeroed(zlib.compress(f"begincmap 95 beginbfchar {pairs} endbfchar endcmap".encode()))
    objects = sheet_objects(1) | {4: stream(data, "/Filter/FlateDecode")}
    objects[3] = objects[3].replace(">>", "/ToUnicode 4 0 R>>")
    split = Split(tmp_path, assembled(objects))
    assert split.warnings == [("damaged_page", 1)]
    assert "lost a font" in split.plan.warnings[0].message


def test_a_scan_whose_pixels_are_corrupt_is_read_with_a_warning(tmp_path):
    scan = scan_of(PROSE).convert("1", dither=Image.Dither.NONE)
    picture = f"/Subtype/Image/Width {scan.width}/Height {scan.height}/ColorSpace/DeviceGray"
    data = zeroed(zlib.compress(scan.tobytes()))
    objects = sheet_objects(1) | {
        4: stream(data, f"{picture}/BitsPerComponent 1/Filter/FlateDecode"),
        11: stream("400 0 0 500 0 0 cm /I Do"),
    }
    objects[2] = objects[2].replace("/Font<<", "/XObject<</I 4 0 R>>/Font<<")
    split = Split(tmp_path, assembled(objects))
    assert (split.routes, split.warnings) == (["ocr"], [("damaged_page", 1)])


def test_a_repaired_file_whose_only_page_is_corrupt_is_still_read(tmp_path):
    objects = sheet_objects(1) | {11: stream(DEFLATED[:-40], "/Filter/FlateDecode")}
    split = Split(tmp_path, b"junk\n" + assembled(objects))
    assert LINES[0] in split.text(1)
    assert split.warnings == [("repaired", None), ("damaged_page", 1)]
