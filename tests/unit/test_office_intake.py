"""What is refused before a job exists, and the pages that a plan gives an Office file."""

import struct
import zipfile

import docx
import pptx
import pytest
from docx.enum.section import WD_SECTION

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.names import is_named_like_a_document
from pagefarm_core.model.options import JobOptions
from pagefarm_core.office.package import Package
from pagefarm_core.office.word_pages import word_pages
from pagefarm_core.pdf.intake import inspect_source
from pagefarm_core.pdf.split import split_document
from pagefarm_core.process.child import ChildFault
from pagefarm_core.settings.limits import Limits
from pagefarm_core.steps.retry_policy import ChunkRecovery, fallbacks
from tests.support.office_files import (
    OFFICE,
    add_xml,
    run,
    saved,
    slide_deck,
    with_parts,
    word_report,
    workbook,
)
from tests.support.other_files import compound_file

BODY, SHEET = "word/document.xml", "xl/worksheets/sheet1.xml"
RECORDED = "<w:r><w:lastRenderedPageBreak/></w:r>"
TYPED = '<w:r><w:br w:type="page"/></w:r>'


def edited(make, changes):
    return lambda path: with_parts(make(path), changes)


def with_bytes(make, change):
    return lambda path: path.write_bytes(change(make(path).read_bytes()))


def encrypted_package(path):
    path.write_bytes(compound_file({"EncryptedPackage": b"x"}))


def claiming_gigabytes(data):
    at = data.rindex(BODY.encode()) - 22  # the unpacked size in the zip's directory
    return data[:at] + struct.pack("<I", 3 * 1024**3) + data[at + 4 :]


def with_a_flipped_byte(data):
    at = data.index(SHEET.encode()) + 120
    return data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]


def with_bzip2_part(path):
    with zipfile.ZipFile(word_report(path), "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("word/more.xml", "<a/>")


ENTITIES = '<!DOCTYPE a [<!ENTITY b "bbbb"><!ENTITY c "&b;&b;&b;">]><a>&c;</a>'
STRICT = {"_rels/.rels": lambda x: x.replace(OFFICE, "http://purl.oclc.org/ooxml/relationships")}
BINARY = {"_rels/.rels": lambda x: x.replace("workbook.xml", "workbook.bin")}
REFUSED = {
    "gigabytes": (with_bytes(word_report, claiming_gigabytes), "too_large_unpacked", "3,07"),
    "padded": (
        edited(workbook, {"xl/media/zeros.bin": bytes(3 * 1024**2)}),
        "too_large_unpacked",
        "PAGEFARM_MAX_UNPACKED_BYTES",
    ),
    "entities": (edited(word_report, {BODY: ENTITIES}), "damaged_document", "DOCTYPE"),
    "bzip2": (with_bzip2_part, "damaged_document", "compressed"),
    "cut off": (with_bytes(word_report, lambda x: x[:-500]), "damaged_document", "cut off"),
    "cut xml": (edited(word_report, {BODY: lambda x: x[:-40]}), "damaged_document", BODY),
    "flipped": (with_bytes(workbook, with_a_flipped_byte), "damaged_document", SHEET),
    "lost sheet": (edited(workbook, {SHEET: None}), "damaged_document", "missing"),
    "no slide": (lambda path: saved(pptx.Presentation(), path), "empty_file", "no slide"),
    "long deck": (slide_deck, "too_many_pages", "PAGEFARM_MAX_PAGES"),
    "encrypted": (encrypted_package, "unsupported_encryption", "password"),
    "strict": (edited(word_report, STRICT), "unsupported_type", "Strict"),
    "xlsb": (edited(workbook, BINARY), "unsupported_type", "binary workbook"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_its_name_and_the_cause(tmp_path, kind):
    make, code, cause = REFUSED[kind]
    make(tmp_path / "source")
    limits = Limits(max_pages=3, max_unpacked_bytes="2MiB")

    with pytest.raises(DocumentError) as refusal:
        inspect_source(tmp_path / "source", "Bericht März", limits)

    assert refusal.value.code == code
    assert "Bericht März" in str(refusal.value)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("make", "kind", "pages"),
    [(word_report, "docx", 3), (slide_deck, "pptx", 4), (workbook, "xlsx", 2)],
)
def test_the_plan_is_one_chunk_for_the_office_queue_whatever_the_engine(
    tmp_path, make, kind, pages
):
    source = make(tmp_path / "misnamed.pdf")
    options = JobOptions(engine="mineru", ocr="always", chunk_pages=1, pages="2-")

    plan = split_document(source, "a", options, Limits(), tmp_path / "chunks")

    [chunk] = plan.chunks
    assert (plan.file_type, plan.source_pages) == (kind, pages)
    assert (chunk.reader, chunk.route, chunk.pages) == ("office", "text", [*range(2, pages + 1)])
    assert (tmp_path / "chunks" / chunk.file_name).read_bytes() == source.read_bytes()


def test_a_reader_that_dies_on_an_office_file_is_tried_twice_and_has_no_fallback(tmp_path):
    plan = split_document(slide_deck(tmp_path / "a"), "a", JobOptions(), Limits(), tmp_path)
    [chunk] = plan.chunks

    def crash(attempt):
        raise ChildFault("crashed", "it crashed")

    recovery = ChunkRecovery(chunk.reader, fallbacks(chunk, JobOptions()), crash)
    recovery.read(chunk.pages)

    assert (recovery.attempts, [page.page for page in recovery.failed]) == (2, [1, 2, 3, 4])


def paragraphs(*contents):
    return "".join(f"<w:p>{content}</w:p>" for content in contents)


def row(*cells):
    return f"<w:tr>{''.join(f'<w:tc>{paragraphs(cell)}</w:tc>' for cell in cells)}</w:tr>"


A = run("a")
BEFORE = "<w:pPr><w:pageBreakBefore/></w:pPr>"
PAGED = {
    "no break": (paragraphs(A, A), 1, [1, 1]),
    "typed": (paragraphs(A + TYPED, A), 2, [1, 2]),
    "typed, and recorded after it": (paragraphs(A + TYPED, RECORDED + A), 2, [1, 2]),
    "an empty page": (paragraphs(A + TYPED + TYPED, A), 3, [1, 3]),
    "at the very end": (paragraphs(A + TYPED), 1, [1]),
    "recorded within a paragraph": (paragraphs(A + RECORDED + A, A), 2, [1, 2]),
    "before a paragraph": (paragraphs(BEFORE + A, BEFORE + RECORDED + A), 2, [1, 2]),
    "deleted": (paragraphs(A + f"<w:del>{TYPED}</w:del>", A), 1, [1, 1]),
    "in each cell of a row": (
        f"<w:tbl>{row(A + RECORDED + A, A + RECORDED + A)}</w:tbl>{paragraphs(A)}",
        2,
        [1, 1, 2],
    ),
}


def pages_of(document, path):
    with Package(saved(document, path), "a") as package:
        pages = word_pages(package, BODY)
    return pages.count, pages.of_paragraphs


@pytest.mark.parametrize("kind", PAGED)
def test_a_word_page_ends_at_a_break_that_was_typed_or_that_word_recorded(tmp_path, kind):
    xml, *expected = PAGED[kind]
    document = docx.Document()
    add_xml(document, xml)
    assert pages_of(document, tmp_path / "a") == tuple(expected)


def test_a_section_starts_a_page_unless_it_is_continuous(tmp_path):
    document = docx.Document()
    for start in (WD_SECTION.CONTINUOUS, WD_SECTION.NEW_PAGE):
        document.add_paragraph("a")
        document.add_section(start)
    document.add_paragraph("a")
    assert pages_of(document, tmp_path / "a") == (2, [1, 1, 1, 1, 2])


def test_the_lock_file_of_an_open_document_is_no_document():
    names = ["in/Plan.DOCX", "in/~$Plan.docx", "~$Fees.xlsx", "~$a.pdf", "~$old.doc", "IMG_1.HEIC"]
    taken = [name for name in names if is_named_like_a_document(name)]
    assert taken == ["in/Plan.DOCX", "~$a.pdf", "IMG_1.HEIC"]
