"""An Office file as a zip of XML parts (ECMA-376, Open Packaging Conventions)."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote
from xml.parsers import expat

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.plan import FileType, OfficeType
from pagefarm_core.refusals import damaged
from pagefarm_core.settings.limits import Limits

RELATIONSHIP_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
Attributes = dict[str, str]

_TYPES: dict[str, OfficeType] = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_MEDIA_TYPES: dict[str, FileType] = {
    "application/epub+zip": "epub",
    "application/vnd.oasis.opendocument.text": "odt",
    "application/vnd.oasis.opendocument.spreadsheet": "ods",
    "application/vnd.oasis.opendocument.presentation": "odp",
}
_MARKUP = (".xml", ".xhtml", ".html", ".htm")
_PICTURE = re.compile(r"(?i)media/|\.(png|jpe?g|gif)\Z")
_BYTES_PER_PICTURE = 100_000  # a guess, for a file that doesn't list its pictures
_STRICT = "http://purl.oclc.org/ooxml/"
_MOST_PARTS = 200_000
_BLOCK_BYTES = 1024**2
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)


class Relationship(NamedTuple):
    type: str
    """A URI, whose last segment is the `kind`."""
    part: str

    @property
    def kind(self) -> str:
        return self.type.rpartition("/")[2]


def zipped_type(path: Path, name: str) -> FileType | None:
    """Goes by the zip's directory. It is None for the package of some other program."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if "mimetype" in names:
                with archive.open("mimetype") as file:
                    media_type = file.read(100).decode().strip().removesuffix("-template")
                return _MEDIA_TYPES.get(media_type)
    except (*ZIP_FAULTS, RuntimeError, OSError) as error:
        cause = "it is an Office file or a zip whose list of parts is cut off or broken"
        raise damaged(name, cause) from error
    if "[Content_Types].xml" not in names:
        if {"word/document.xml", "ppt/presentation.xml", "xl/workbook.xml"}.intersection(names):
            raise damaged(name, "it is an Office file that has lost its list of parts")
        return "epub" if "META-INF/container.xml" in names else "zip"
    folders = {name.partition("/")[0] for name in names}
    return next((kind for folder, kind in _TYPES.items() if folder in folders), None)


def reading_load(path: Path) -> tuple[int, int]:
    """Returns what the time to read a file follows: its bytes of markup, and its pictures."""
    if path.suffix[1:] not in (*_TYPES.values(), *_MEDIA_TYPES.values()):
        size = 0 if path.suffix == ".zip" else path.stat().st_size
        return size, size // _BYTES_PER_PICTURE
    with Package(path, path.name) as package:
        return package.markup_bytes, sum(bool(_PICTURE.search(name)) for name in package.parts)


class Package:
    """Parts are streamed, so that memory doesn't grow with their size."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self.archive = zipfile.ZipFile(path)
        self.parts = set(self.archive.namelist())
        self._by_folded_name = {name.lower(): name for name in sorted(self.parts)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.archive.close()

    @property
    def markup_bytes(self) -> int:
        return sum(x.file_size for x in self.archive.infolist() if x.filename.endswith(_MARKUP))

    def check_size(self, limits: Limits) -> None:
        """`zipfile` gives no more of a part than the directory states, so that is enough."""
        entries = self.archive.infolist()
        unpacked = sum(entry.file_size for entry in entries)
        if unpacked - self.path.stat().st_size > limits.max_unpacked_bytes:
            raise DocumentError(
                "too_large_unpacked",
                f"{self.name} unpacks to {unpacked / 1024**2:,.0f} MiB; it may grow by "
                f"{limits.max_unpacked_bytes.human_readable(separator=' ')}.",
                "Split it into smaller files, or raise PAGEFARM_MAX_UNPACKED_BYTES.",
            )
        if len(entries) > _MOST_PARTS:
            raise damaged(self.name, f"it has more than {_MOST_PARTS:,} parts")
        for entry in entries:
            if entry.flag_bits & 1:
                raise encrypted(self.name)
            # Python unpacks bzip2 and LZMA with no bound, and Office writes neither.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise damaged(self.name, "it is compressed in a way that Office doesn't use")

    def main_part(self) -> str:
        found = (x for x in self.relationships("").values() if x.kind == "officeDocument")
        main = next(found, None)
        if main is None:
            raise damaged(self.name, "it names no main part")
        if main.type.startswith(_STRICT) or main.part.endswith(".bin"):
            form = "a binary workbook" if main.part.endswith(".bin") else "in Strict Open XML"
            raise DocumentError(
                "unsupported_type",
                f"{self.name} is {form}, which Pagefarm doesn't read.",
                "Save it as an ordinary DOCX, PPTX or XLSX file, or as a PDF.",
            )
        return main.part

    def relationships(self, part: str) -> dict[str, Relationship]:
        """Returns the other parts that `part` uses, by the ids that it has for them."""
        found, folder = {}, posixpath.dirname(part)
        for entry in self._listed_relationships(part):
            if entry.get("TargetMode") != "External":
                written = entry.get("Target", "").replace("\\", "/")
                target = posixpath.normpath(posixpath.join("/", folder, written))[1:]
                if target not in self.parts:  # names may differ in their case and their escapes
                    target = self._by_folded_name.get(unquote(target).lower(), target)
                found[entry.get("Id", "")] = Relationship(entry.get("Type", ""), target)
        return found

    def links(self, part: str) -> dict[str, str]:
        """Returns the addresses outside the file that `part` links to, by their ids."""
        outside = (x for x in self._listed_relationships(part) if x.get("TargetMode") == "External")
        return {entry.get("Id", ""): entry.get("Target", "") for entry in outside}

    def related(self, part: str, kind: str) -> list[str]:
        found = self.relationships(part).values()
        return [x.part for x in found if x.kind == kind and x.part in self.parts]

    def elements(self, part: str, local_name: str) -> list[Attributes]:
        """The attributes of each element of that name, under names such as `{namespace}id`."""
        found = []

        def start(tag: str, attributes: Attributes) -> None:
            if tag.rpartition("}")[2] == local_name:
                found.append({"{" * ("}" in key) + key: x for key, x in attributes.items()})

        self.parse(part, start)
        return found

    def parse(
        self,
        part: str,
        start: Callable[[str, Attributes], None] | None = None,
        end: Callable[[str], None] | None = None,
        text: Callable[[str], None] | None = None,
    ) -> None:
        """Handlers get names as `namespace}name`. Without any, it only checks the part."""

        def refuse_doctype(_name: str, _system: object, _public: object, has_own: int) -> None:
            if has_own or "mimetype" not in self.parts:  # Entities could unpack to any size.
                raise damaged(
                    self.name, f"its part {part} has a DOCTYPE, which Office never writes"
                )

        parser = expat.ParserCreate(namespace_separator="}")
        parser.StartDoctypeDeclHandler = refuse_doctype
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = text
        with self._reading(part):
            for block in self.blocks(part):
                parser.Parse(block)
            parser.Parse(b"", True)

    def blocks(self, part: str) -> Iterator[bytes]:
        with self._reading(part), self.archive.open(part) as file:
            while block := file.read(_BLOCK_BYTES):
                yield block

    def _listed_relationships(self, part: str) -> list[Attributes]:
        folder, file = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        return self.elements(listing, "Relationship") if listing in self.parts else []

    @contextmanager
    def _reading(self, part: str) -> Iterator[None]:
        if part not in self.parts:
            raise damaged(self.name, f"its part {part} is missing")
        try:
            yield
        except (*ZIP_FAULTS, expat.ExpatError, LookupError, ValueError) as error:
            raise damaged(self.name, f"its part {part} is cut off or broken") from error


def encrypted(name: str) -> DocumentError:
    return DocumentError(
        "unsupported_encryption",
        f"{name} is an Office file that is protected by a password or by rights management.",
        "Open it in the program that made it, and save a copy without the protection.",
    )
