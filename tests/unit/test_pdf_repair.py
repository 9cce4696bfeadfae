import re
import zlib

import pytest

from pagefarm_core.errors import DocumentError
from tests.support.odd_documents import (
    Split,
    assembled,
    cut_before_object,
    encrypted,
    sheet_objects,
    stream,
)

SOUND = assembled(sheet_objects(3))
SHEETS = [f"This is sheet {number}." for number in (1, 2, 3)]


def with_tree(old, new):
    objects = sheet_objects(3)
    return assembled({**objects, 2: objects[2].replace(old, new)})


def packed_without_index():
    objects = sheet_objects(3)
    bodies = {number: objects.pop(number) for number in (1, 2, 3, 10, 20, 30)}
    head = "".join(f"{number} {200 * place} " for place, number in enumerate(bodies))
    data = head + "".join(body.ljust(200) for body in bodies.values())
    entries = f"/Type/ObjStm/N 6/First {len(head)}/Filter/FlateDecode"
    pdf = assembled({**objects, 40: stream(zlib.compress(data.encode()), entries)})
    return pdf[: pdf.index(b"xref")]


def with_an_attached_pdf():
    attachment = stream(assembled(sheet_objects(1)).replace(b"sheet", b"other"))
    return assembled({**sheet_objects(3), 40: attachment}).replace(b"startxref", b"lost")


DAMAGED = {
    "no index": SOUND[: SOUND.index(b"xref")],
    "wrong startxref": re.sub(rb"startxref\n\d+", b"startxref\n77", SOUND),
    "shifted objects": SOUND.replace(b"\n20 0 obj", b"\n%" + b"x" * 700 + b"\n20 0 obj"),
    "a little junk": b"\r\n" + SOUND,
    "much junk": b"<html><body>Warning: headers already sent</body></html>\n" * 90 + SOUND,
    "missing end": SOUND[:-7],
    "count too low": with_tree("/Count 3", "/Count 2"),
    "count too high": with_tree("/Count 3", "/Count 99999"),
    "null kid": with_tree("20 0 R 30 0 R]/Count 3", "null 20 0 R 30 0 R]/Count 4"),
    "tree in a loop": with_tree("30 0 R]/Count 3", "30 0 R 2 0 R]/Count 6"),
    "object streams": packed_without_index(),
    "attachment": with_an_attached_pdf(),
    "owner password": encrypted(SOUND, "", "RC4-128").replace(b"startxref", b"lost"),
}


def test_a_sound_file_is_not_called_repaired(tmp_path):
    split = Split(tmp_path, SOUND + b"\0" * 300)
    assert (split.plan.repaired, split.warnings) == (False, [])


@pytest.mark.parametrize("fault", DAMAGED)
def test_a_damaged_structure_is_repaired_with_every_page_in_order(tmp_path, fault):
    split = Split(tmp_path, DAMAGED[fault])
    assert (split.plan.repaired, split.warnings) == (True, [("repaired", None)])
    assert [split.text(page.page) for page in split.plan.pages] == SHEETS
    assert split.page(3).get_size() == (400, 500)


def test_pdfiums_own_recovery_is_used_where_pypdf_fails(tmp_path, monkeypatch):
    monkeypatch.setattr("pypdf.PdfReader.read", lambda *_: 1 / 0)
    split = Split(tmp_path, DAMAGED["wrong startxref"])
    assert (split.text(3), split.warnings) == (SHEETS[2], [("repaired", None)])


def test_pages_cut_off_the_end_fail_by_number(tmp_path):
    split = Split(tmp_path, cut_before_object(assembled(sheet_objects(4)), 31))
    assert split.routes == ["text", "text", "failed", "failed"]
    assert split.warnings == [("repaired", None), ("damaged_page", 3), ("page_lost", 4)]


def test_a_lost_branch_of_the_page_tree_keeps_later_page_numbers(tmp_path):
    split = Split(tmp_path, with_tree("20 0 R 30 0 R]/Count 3", "77 0 R 30 0 R]/Count 5"))
    assert split.routes == ["text", "failed", "failed", "failed", "text"]
    assert split.text(5) == SHEETS[2]


def test_pages_are_gathered_with_a_warning_where_their_list_is_cut_off(tmp_path):
    objects = sheet_objects(3)
    objects[2] = objects.pop(2)
    split = Split(tmp_path, cut_before_object(assembled(objects), 30))
    assert [split.text(page.page) for page in split.plan.pages] == SHEETS[:2]
    assert ("truncated_document", None) in split.warnings


def test_a_page_that_lost_part_of_its_content_is_read_with_a_warning(tmp_path):
    objects = sheet_objects(2)
    objects[20] = "<</Type/Page/Parent 2 0 R/Contents[21 0 R 22 0 R]>>"
    objects[22] = stream("BT /F 12 Tf 72 300 Td (The rest.) Tj ET")
    split = Split(tmp_path, cut_before_object(assembled(objects), 22))
    assert split.text(2) == SHEETS[1]
    assert ("damaged_page", 2) in split.warnings


def test_a_page_with_scrambled_content_is_not_called_blank(tmp_path):
    objects = {**sheet_objects(2), 21: stream("scrambled " * 9, "/Filter/FlateDecode")}
    split = Split(tmp_path, assembled(objects))
    assert split.routes == ["text", "failed"]
    assert ("damaged_page", 2) in split.warnings


def test_a_stretch_of_zeros_in_the_middle_is_noticed(tmp_path):
    pdf = assembled(sheet_objects(2))
    start, end = pdf.index(b"3 0 obj"), pdf.index(b"10 0 obj")
    split = Split(tmp_path, pdf[:start] + bytes(end - start) + pdf[end:])
    assert split.warnings == [("repaired", None), ("damaged_page", 1), ("damaged_page", 2)]
    assert "lost a font" in split.plan.warnings[1].message


def test_no_cut_loses_a_page_in_silence(tmp_path):
    for length in range(9, len(SOUND), 23):
        try:
            split = Split(tmp_path, SOUND[:length])
        except DocumentError as error:
            assert error.code == "damaged_document"
            assert "Bericht März.PDF" in error.message
            continue
        warned = {page for _, page in split.warnings}
        for number in (1, 2, 3):
            assert number in warned or split.text(number) == SHEETS[number - 1]
