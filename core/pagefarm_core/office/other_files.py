"""The pages of the types that are not Office's XML, and the check that a file can be read."""

import posixpath
from pathlib import Path
from urllib.parse import unquote

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.plan import CONTAINER_TYPES, OtherType
from pagefarm_core.office.compound import binary_sheets, check_word_file, slide_count
from pagefarm_core.office.containers import check_members, entries_of
from pagefarm_core.office.memory import check_memory
from pagefarm_core.office.outline import Outline, check_pages
from pagefarm_core.office.package import Attributes, Package, encrypted
from pagefarm_core.office.text import text_pages
from pagefarm_core.refusals import damaged
from pagefarm_core.settings.limits import Limits

# Bytes of memory for a byte of the file, or of a zipped type's markup. Those of the sheets and of
# DOC are a little above what `benchmarks.formats.office` measures, and the others are estimates.
_MEMORY_PER_BYTE = {
    **{"txt": 40, "md": 100, "csv": 200, "html": 50, "epub": 50, "eml": 12, "msg": 12},
    **{"doc": 40, "rtf": 20, "xls": 100, "ppt": 20, "odt": 40, "ods": 20, "odp": 20, "zip": 0},
}
_ZIPPED = ("epub", "odt", "ods", "odp")
_OPEN_DOCUMENT = "urn:oasis:names:tc:opendocument:xmlns:"


def other_outline(source: Path, name: str, kind: OtherType, limits: Limits) -> Outline:
    """Raises a `DocumentError` for a file that can't be converted."""
    if kind in _ZIPPED:
        with Package(source, name) as package:
            package.check_size(limits)
            check_memory(name, package.markup_bytes * _MEMORY_PER_BYTE[kind], limits)
            pages = _zipped_pages(package, kind)
    else:
        check_memory(name, source.stat().st_size * _MEMORY_PER_BYTE[kind], limits)
        pages = _pages(source, name, kind, limits)
    check_pages(name, kind, pages, limits)
    return Outline(pages)


def chapters(book: Package) -> list[str]:
    """Returns the parts of an EPUB's spine, in the order of reading."""
    roots = book.elements("META-INF/container.xml", "rootfile")
    if not roots:
        raise damaged(book.name, "it names no main part")
    main = roots[0].get("full-path", "")
    parts = {x.get("id"): part_at(main, x.get("href", "")) for x in book.elements(main, "item")}
    spine = [parts.get(x.get("idref"), "") for x in book.elements(main, "itemref")]
    if (listing := "META-INF/encryption.xml") in book.parts:  # It may only hide the fonts.
        locked = {unquote(x.get("URI", "")) for x in book.elements(listing, "CipherReference")}
        if locked.intersection(spine):
            message = f"{book.name} is a book that is protected against copying."
            raise DocumentError("unsupported_encryption", message, "Get a copy without DRM.")
    return spine


def part_at(part: str, address: str) -> str:
    """Returns the name of what a link in `part` points to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(address)))


def _pages(source: Path, name: str, kind: OtherType, limits: Limits) -> int:
    if kind == "txt":
        return len(text_pages(source.read_bytes()))
    if kind == "ppt":
        return slide_count(source, name)
    if kind == "xls":
        return sum(sheet.is_shown and sheet.has_cells for sheet in binary_sheets(source, name))
    if kind == "doc":
        check_word_file(source, name)
    elif kind in CONTAINER_TYPES:
        with entries_of(source, name, kind) as entries:
            sizes = [entry.size for entry in entries if entry.is_document]
        check_members(name, len(sizes), sum(sizes), limits)
    return 1


def _zipped_pages(package: Package, kind: OtherType) -> int:
    """A hidden sheet or slide keeps its number."""
    if kind == "epub":
        return len(chapters(package))
    listing = "META-INF/manifest.xml"
    if "encrypted-package" in package.parts or (
        listing in package.parts and b"encryption-data" in b"".join(package.blocks(listing))
    ):
        raise encrypted(package.name)
    page = _OPEN_DOCUMENT + ("drawing:1.0}page" if kind == "odp" else "table:1.0}table")
    count = 0

    def start(tag: str, _: Attributes) -> None:
        nonlocal count
        count += tag == page

    package.parse("content.xml", None if kind == "odt" else start)
    return 1 if kind == "odt" else count
