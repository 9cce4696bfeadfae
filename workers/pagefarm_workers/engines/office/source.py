"""An open file: a record of what its pages leave out, and its parts as XML trees."""

import hashlib
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from lxml import etree
from pydantic import JsonValue

from pagefarm_core.errors import Notice
from pagefarm_core.office.package import Package, Relationship
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.engines.office.markup import Element, choose_alternatives

PARSER_OPTIONS = {
    "resolve_entities": False,
    "remove_comments": True,
    "remove_pis": True,
    "huge_tree": True,
}
_MOST_NAMED = 20  # things in one warning
_WARNINGS = {
    "hidden_text": (
        "Page {} has content that is hidden, which was left out: {}.",
        "If it was meant to be removed, delete it from the source, which still has it.",
    ),
    "office_content_left_out": (
        "Of page {}, this was not read: {}.",
        "If it is needed, make it a visible part of the document, or save it as a file.",
    ),
}


class Picture(NamedTuple):
    part: str
    crop: tuple[float, ...] = (0, 0, 0, 0)
    """The shares that are cut off at the left, top, right and bottom."""
    is_decoration: bool = False
    """Only its writing is wanted."""


class Reading:
    """A file as it is being read, with its pictures and a record of what its pages leave out."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self.path, self.limits = path, limits
        self.page = 1
        """The page that is being read, to which `hide` and `omit` refer."""
        self.pictures: dict[str, Picture] = {}
        """By the keys that blocks hold in their place, until the wanted pages load theirs."""
        self.details: dict[int, dict[str, JsonValue]] = {}
        """What the manifest says of a page, by its number."""
        self._data: dict[str, bytes] = {}
        self._left_out: dict[tuple[int, str], dict[str, None]] = defaultdict(dict)

    def key_of(self, picture: Picture) -> str:
        self.pictures[key := repr(picture)] = picture
        return key

    def key_of_data(self, picture: bytes) -> str:
        self._data[name := hashlib.sha256(picture).hexdigest()[:12]] = picture
        return self.key_of(Picture(name))

    def data_of(self, picture: Picture) -> bytes:
        return self._data[picture.part]

    def hide(self, what: str) -> None:
        self._left_out[self.page, "hidden_text"][what] = None

    def omit(self, what: str) -> None:
        self._left_out[self.page, "office_content_left_out"][what] = None

    @contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """Makes a fault in one object a warning, so that it doesn't cost the others."""
        try:
            yield
        except MemoryError:
            raise
        except Exception:
            self.omit(what)

    def warnings(self, page: int) -> Iterator[Notice]:
        for code, (message, remedy) in _WARNINGS.items():
            if things := list(self._left_out.get((page, code), ())):
                if more := things[_MOST_NAMED:]:
                    things[_MOST_NAMED:] = [f"and {len(more):,} more"]
                text = message.format(page, "; ".join(things))
                yield Notice(code=code, message=text, remedy=remedy, page=page)


class Source(Reading):
    """A file in one of Office's XML formats."""

    def __init__(self, package: Package, limits: Limits) -> None:
        super().__init__(package.path, limits)
        self.package = package
        self.part = cache(partial(Part, self))
        self.main = self.part(package.main_part())

    def data_of(self, picture: Picture) -> bytes:
        return self.part(picture.part).data()


class Part:
    def __init__(self, source: Source, name: str) -> None:
        self.source, self.name = source, name

    def data(self) -> bytes:
        """Returns no bytes if the part is damaged."""
        try:
            return self.source.package.archive.read(self.name)
        except (zipfile.BadZipFile, zlib.error, EOFError):
            return b""

    def parse(self) -> Element:
        """Returns the XML as it is stored, or an empty element if it is damaged."""
        with self.source.surviving(f"the damaged part {self.name}"):
            xml = self.data()
            if self.name.endswith(".vml"):  # the older drawings have HTML's line breaks
                xml = xml.replace(b"<br>", b"<br/>")
            return etree.fromstring(xml, etree.XMLParser(**PARSER_OPTIONS))
        return etree.Element("damaged")

    @cached_property
    def root(self) -> Element:
        root = self.parse()
        # In a workbook, the fallbacks only say that a newer program is needed.
        choose_alternatives(root, use_fallbacks=not self.name.startswith("xl/"))
        return root

    def target(self, relationship_id: str | None) -> "Part | None":
        found = self._relationships.get(relationship_id or "")
        exists = found and found.part in self.source.package.parts
        return self.source.part(found.part) if found and exists else None

    def related(self, kind: str) -> list["Part"]:
        targets = (self.target(key) for key, x in self._relationships.items() if x.kind == kind)
        return [target for target in targets if target]

    def related_root(self, kind: str) -> Element | None:
        return next((part.root for part in self.related(kind)), None)

    @cached_property
    def links(self) -> dict[str, str]:
        """Holds the addresses outside the file, by the ids of their relationships."""
        return self.source.package.links(self.name)

    @cached_property
    def _relationships(self) -> dict[str, Relationship]:
        return self.source.package.relationships(self.name)
