"""What an Office file holds, found without reading its content: its pages and its properties."""

import contextlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from pydantic import JsonValue

from pagefarm_core.errors import DocumentError, Notice
from pagefarm_core.model.plan import OfficeType
from pagefarm_core.office.memory import check_memory, memory_needed
from pagefarm_core.office.package import RELATIONSHIP_ID, Package
from pagefarm_core.office.word_pages import size_in_points, word_pages
from pagefarm_core.refusals import check_page_count, damaged
from pagefarm_core.settings.limits import Limits

_EMU_PER_POINT = 12_700
_PAGE_KINDS = {"docx": "declared", "pptx": "slide", "xlsx": "sheet"}
_PAGE_NAMES = {"epub": "chapter", "pptx": "slide", "ppt": "slide", "odp": "slide"}
_LONGEST_PROPERTY = 2000


class Sheet(NamedTuple):
    name: str
    part: str


@dataclass
class Outline:
    pages: int
    size: tuple[float, float] = (612, 792)
    """In points."""
    left_out: list[str] = field(default_factory=list)
    """What the file has and no page will hold, in words."""


def read_outline(package: Package, kind: OfficeType, limits: Limits) -> Outline:
    """Raises a `DocumentError` for a file that can't be converted."""
    package.check_size(limits)
    main = package.main_part()
    check_memory(package.name, memory_needed(package, kind), limits)
    if kind == "docx":
        pages = word_pages(package, main)
        outline, page_parts = Outline(pages.count, pages.size), []
    elif kind == "pptx":
        page_parts = slide_parts(package)
        sizes = (
            size_in_points(size.get("cx", ""), size.get("cy", ""), _EMU_PER_POINT)
            for size in package.elements(main, "sldSz")
        )
        outline = Outline(len(page_parts), next(sizes, None) or (720, 540))
    else:
        shown, others = sheets(package)
        page_parts = [sheet.part for sheet in shown]
        outline = Outline(len(shown), left_out=others)
    check_pages(package.name, kind, outline.pages, limits)
    needed = ("sharedStrings", "styles")
    for part in [*page_parts, *(part for x in needed for part in package.related(main, x))]:
        package.parse(part)
    return outline


def check_pages(name: str, kind: str, count: int, limits: Limits) -> None:
    if not count:
        missing = _PAGE_NAMES.get(kind, "sheet of cells that shows")
        raise DocumentError("empty_file", f"{name} has no {missing}.", "Check the file.")
    check_page_count(name, count, limits)


def slide_parts(package: Package) -> list[str]:
    main = package.main_part()
    related = package.relationships(main)
    # A section lists its slides again, by number alone.
    ids = [x[RELATIONSHIP_ID] for x in package.elements(main, "sldId") if RELATIONSHIP_ID in x]
    if not set(ids) <= set(related):
        raise damaged(package.name, "one of its slides is missing")
    return [related[each].part for each in ids]


def sheets(package: Package) -> tuple[list[Sheet], list[str]]:
    """The worksheets that show, which are the pages, and a description of each other sheet."""
    main = package.main_part()
    related = package.relationships(main)
    shown, others = [], []
    for entry in package.elements(main, "sheet"):
        name, found = entry.get("name", ""), related.get(entry.get(RELATIONSHIP_ID, ""))
        if entry.get("state", "visible") != "visible":
            others.append(f"the hidden sheet {name!r}")
        elif found is None:
            raise damaged(package.name, f"its sheet {name!r} is missing")
        elif found.kind == "worksheet":
            shown.append(Sheet(name, found.part))
        else:
            others.append(f"the sheet {name!r}, which has no cells")
    return shown, others


def left_out_notices(outline: Outline, name: str) -> list[Notice]:
    message = f"Of {name}, this was not read: {'; '.join(outline.left_out)}."
    remedy = "If it is needed, make it a visible part of the document, or save it as a file."
    notice = Notice(code="office_content_left_out", message=message, remedy=remedy)
    return [notice] if outline.left_out else []


def read_properties(package: Package, kind: OfficeType, pages: int) -> dict[str, JsonValue]:
    """Named as in MinerU's `DocumentProperties`."""
    texts: dict[str, str] = {}
    pieces: list[str] = []

    def end(tag: str) -> None:
        texts[tag.rpartition("}")[2]] = "".join(pieces).strip()[:_LONGEST_PROPERTY]
        pieces.clear()

    for part in package.related("", "core-properties"):
        with contextlib.suppress(DocumentError):  # no reason to lose the document
            package.parse(part, end=end, text=pieces.append)
    found: dict[str, JsonValue] = {"page_count": pages, "page_count_kind": _PAGE_KINDS[kind]}
    found |= {key: texts[key] for key in ("title", "subject") if texts.get(key)}
    lists = {"authors": "creator", "keywords": "keywords", "languages": "language"}
    found |= {key: [texts[tag]] for key, tag in lists.items() if texts.get(tag)}
    for tag in ("created", "modified"):
        with contextlib.suppress(ValueError):  # not a date
            found[f"{tag}_at"] = datetime.fromisoformat(texts.get(tag, "")).isoformat()
    return found
