"""Repairs a copy of a PDF by giving it a new index and a new page tree."""

import mmap
import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from pypdf.errors import PyPdfError
from pypdf.generic import DictionaryObject, IndirectObject, StreamObject

from pagefarm_core.pdf.file_type import header_offset
from pagefarm_core.pdf.repair.object_scan import Scan, scan_objects
from pagefarm_core.pdf.repair.object_writer import ObjectWriter, as_syntax
from pagefarm_core.pdf.structure import INHERITED_KEYS, Structure

FAULTS_KEY = "/PagefarmFaults"
"""The key in the page tree's root that lists what was wrong. It survives decryption."""
LOST_KEY = "/PagefarmLost"
"""Marks an empty page that stands for a lost one, so that later pages keep their numbers."""

_NEEDED = ("/AcroForm", "/OCProperties", "/Metadata", "/Collection")
_WANTED = ("/PageLabels", "/Names", "/Dests", "/Outlines", "/Lang", "/StructTreeRoot", "/MarkInfo")
_TRAILER_ENTRY = re.compile(
    rb"/(Root|Info|Encrypt)\s*[0-9]+\s+[0-9]+\s+R|/(ID)\s*\[\s*(?:<[^>]*>\s*|\(.*?\)\s*){2}\]",
    re.DOTALL,
)


def rebuild(
    source: Path, target: Path, faults: list[str], password: str | None, most_pages: int
) -> None:
    """Whole objects stay where they are, so memory doesn't grow with the file."""
    with source.open("rb") as original, target.open("w+b") as file:
        original.seek(header_offset(source))
        shutil.copyfileobj(original, file)
        file.flush()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            scan = scan_objects(data)
            trailer = _merge_trailers(data, scan)
        writer = ObjectWriter(file)
        for number, (offset, generation) in scan.objects.items():
            writer.list_in_file(number, offset, generation)
        # New objects must not reuse the numbers of lost ones, which may still be referred to.
        writer.keep_numbers_to(2 * max(scan.objects, default=0) + 100_000)

        def reopen() -> Structure:
            writer.write_index("".join(trailer.values()))
            return Structure(file, password)

        numbers = _list_packed_objects(reopen(), scan, writer)
        structure = reopen()
        if not structure.page_root and (catalogs := _find(structure, numbers, "/Catalog")):
            trailer["Root"] = f"/Root {catalogs[-1].idnum} {catalogs[-1].generation} R"
            structure = reopen()
        pages = list(islice(structure.walk_pages(), most_pages))
        if not any(pages):
            pages, faults = [*_find(structure, numbers, "/Page")], [*faults, "page_tree_lost"]
        if not pages:
            raise PyPdfError("no page is left")
        trailer["Root"] = f"/Root {_write_page_tree(structure, writer, pages, faults)} 0 R"
        writer.write_index("".join(trailer.values()))


def _merge_trailers(data: mmap.mmap, scan: Scan) -> dict[str, str]:
    entries = {}
    for offset in scan.trailers:
        text = re.split(rb"startxref|stream", data[offset : offset + 4096], maxsplit=1)[0]
        for entry in _TRAILER_ENTRY.finditer(text):
            entries[(entry[1] or entry[2]).decode()] = entry[0].decode("latin-1")
        if inline := re.search(rb"/Encrypt\s*(?=<<)", text):
            data.seek(offset + inline.end())
            encryption = DictionaryObject.read_from_stream(data, None)  # type: ignore[arg-type]
            entries["Encrypt"] = as_syntax([("/Encrypt", encryption)])
    return entries


def _list_packed_objects(
    structure: Structure, scan: Scan, writer: ObjectWriter
) -> list[tuple[int, int]]:
    """Indexes what object streams hold. Gives every number and generation, in file order."""
    places = dict(scan.objects)
    for container in scan.object_streams:
        offset, generation = scan.objects[container]
        stream = structure.resolve(IndirectObject(container, generation, structure.reader))
        for index, number in enumerate(_packed_numbers(stream)):
            if places.get(number, (0, 0))[0] <= offset:
                places[number] = (offset, 0)
                writer.list_in_stream(number, container, index)
    return [(number, places[number][1]) for number in sorted(places, key=places.__getitem__)]


def _packed_numbers(stream: StreamObject) -> list[int]:
    try:
        return [int(word) for word in stream.get_data()[: stream.get("/First")].split()[::2]]
    except Exception:  # its objects count as lost
        return []


def _find(structure: Structure, numbers: list[tuple[int, int]], kind: str) -> list[IndirectObject]:
    found = []
    for number, generation in numbers:
        reference = IndirectObject(number, generation, structure.reader)
        if structure.dictionary(reference).get("/Type") == kind:
            found.append(reference)
        structure.release_streams()
    return found


def _write_page_tree(
    structure: Structure,
    writer: ObjectWriter,
    pages: list[IndirectObject | None],
    faults: list[str],
) -> int:
    """Gives the number of the new catalog. Pages keep their old parents, and what they inherit."""
    root = writer.new_number()
    lost = f"<</Type/Page/Parent {root} 0 R/MediaBox[0 0 612 792]{LOST_KEY} true>>"
    kids = [_kid(page, writer) if page is not None else f"{writer.add(lost)} 0 R" for page in pages]
    names = "".join(f"/{fault}" for fault in faults)
    inherited = _entries(structure.page_root, INHERITED_KEYS)
    tree = f"/Kids[{' '.join(kids)}]/Count {len(kids)}{FAULTS_KEY}[{names}]{inherited}"
    writer.add(f"<</Type/Pages{tree}>>", root)
    kept = _entries(structure.catalog, _kept_keys(structure))
    return writer.add(f"<</Type/Catalog/Pages {root} 0 R{kept}>>")


def _kept_keys(structure: Structure) -> Iterator[str]:
    """In an encrypted file, a string that is written anew would be decrypted to nonsense."""
    for key, value in structure.catalog.items():
        is_safe = isinstance(value, IndirectObject) or not structure.reader.is_encrypted
        if key in _NEEDED or (is_safe and key in _WANTED):
            yield key


def _kid(page: IndirectObject | DictionaryObject, writer: ObjectWriter) -> str:
    if isinstance(page, DictionaryObject):  # written into its parent, against the standard
        return f"{writer.add(f'<<{as_syntax(page.items())}>>')} 0 R"
    return f"{page.idnum} {page.generation} R"


def _entries(dictionary: DictionaryObject, keys: Iterable[str]) -> str:
    return as_syntax((key, dictionary.raw_get(key)) for key in keys if key in dictionary)
