import io
import zipfile

import pytest
from PIL import Image

from pagefarm_core.errors import DocumentError
from pagefarm_core.pdf.intake import SourceInfo, inspect_source
from pagefarm_core.settings.limits import Limits
from tests.support.odd_documents import (
    Split,
    assembled,
    cut_before_object,
    encrypted,
    numbered_pdf,
    saved,
    sheet_objects,
)

PDF = numbered_pdf(3)
LIMITS = Limits(max_pages=3, max_pixels=10_000)
SQUARE = Image.new("L", (50, 50))
PASSWORD = "sésame ouvre-toi"


def zipped(name, data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


def tiff(*frames):
    return saved(frames[0], "TIFF", save_all=True, append_images=frames[1:])


def inspect(tmp_path, data, password=None):
    (tmp_path / "source.txt").write_bytes(data)
    return inspect_source(
        tmp_path / "source.txt", "Bericht März.PDF", LIMITS, password, tmp_path / "open.pdf"
    )


REFUSED = {
    "empty": (b"", "empty_file", "empty"),
    "part of a docx": (zipped("word/document.xml", "<w/>"), "damaged_document", "Office file"),
    "html": (b"<!DOCTYPE html><p>No %PDF-1.4 here", "unsupported_type", "HTML"),
    "text": (b"BMW sales, by month\n", "unsupported_type", "plain text"),
    "noise": (bytes(range(256)), "unsupported_type", "no type"),
    "header only": (b"%PDF-1.7\n", "damaged_document", "end is missing"),
    "no content": (cut_before_object(assembled(sheet_objects(2)), 11), "damaged_document", "lost"),
    "no pages": (assembled(sheet_objects(0)), "damaged_document", "no page"),
    "cut png": (saved(SQUARE, "PNG")[:20], "damaged_document", "header"),
    "locked": (encrypted(PDF, PASSWORD), "password_required", "--password"),
    "long pdf": (numbered_pdf(4), "too_many_pages", "PAGEFARM_MAX_PAGES"),
    "long tiff": (tiff(*[SQUARE] * 4), "too_many_pages", "PAGEFARM_MAX_PAGES"),
    "large": (saved(SQUARE.resize((101, 100)), "PNG"), "too_many_pixels", "PAGEFARM_MAX_PIXELS"),
    "large later": (tiff(SQUARE, SQUARE.resize((101, 100))), "too_many_pixels", "101 x 100"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_inspecting_and_splitting_refuse_alike_naming_the_file_and_the_cause(tmp_path, kind):
    data, code, cause = REFUSED[kind]
    with pytest.raises(DocumentError) as inspected:
        inspect(tmp_path, data)
    with pytest.raises(DocumentError) as split:
        Split(tmp_path, data, LIMITS)
    assert inspected.value.notice == split.value.notice
    assert inspected.value.code == code
    assert "Bericht März.PDF" in str(inspected.value)
    assert cause in str(inspected.value)


def test_the_type_comes_from_the_content(tmp_path):
    assert inspect(tmp_path, PDF).pages == 3
    assert inspect(tmp_path, tiff(SQUARE, SQUARE)).pages == 2


@pytest.mark.parametrize("algorithm", ["RC4-40", "RC4-128", "AES-128", "AES-256"])
def test_a_password_gives_the_same_open_copy_each_time(tmp_path, algorithm):
    locked = encrypted(PDF, PASSWORD, algorithm)
    assert inspect(tmp_path, locked, PASSWORD) == SourceInfo(pages=3, decrypted=True)
    copy = (tmp_path / "open.pdf").read_bytes()
    inspect(tmp_path, locked, PASSWORD)
    assert (tmp_path / "open.pdf").read_bytes() == copy
    assert b"/Standard" not in copy
    split = Split(tmp_path, copy)
    assert (split.text(2), split.warnings) == ("This is sheet 2.", [])
    assert split.plan.metadata["title"] == "Sealed report"


def test_a_locked_and_damaged_file_is_still_marked_repaired(tmp_path):
    inspect(tmp_path, b"junk" * 400 + encrypted(PDF, PASSWORD, "AES-128"), PASSWORD)
    split = Split(tmp_path, (tmp_path / "open.pdf").read_bytes())
    assert (split.plan.repaired, split.text(3)) == (True, "This is sheet 3.")


def test_a_wrong_password_is_refused_and_not_repeated(tmp_path):
    with pytest.raises(DocumentError) as refusal:
        inspect(tmp_path, encrypted(PDF, PASSWORD), "hunter2")
    assert refusal.value.code == "wrong_password"
    assert "hunter2" not in str(refusal.value)
    assert not (tmp_path / "open.pdf").exists()


@pytest.mark.parametrize("data", [PDF, encrypted(PDF, "")], ids=["plain", "owner only"])
def test_a_file_that_needs_no_password_ignores_one(tmp_path, data):
    assert inspect(tmp_path, data, "unneeded") == SourceInfo(pages=3, decrypted=False)
    split = Split(tmp_path, data)
    assert (split.text(1), split.warnings) == ("This is sheet 1.", [])
