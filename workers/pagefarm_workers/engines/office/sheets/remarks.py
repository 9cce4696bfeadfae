"""Reads what a sheet has outside its cells: comments, check boxes, a header and a footer."""

import re
from collections.abc import Iterator

from pagefarm_core.model.blocks import Block, Margin, Span
from pagefarm_workers.engines.office.check_boxes import box
from pagefarm_workers.engines.office.comments import comment
from pagefarm_workers.engines.office.graphics import is_hidden
from pagefarm_workers.engines.office.markup import Element, S, find, find_all, integer
from pagefarm_workers.engines.office.sheets.cells import Range
from pagefarm_workers.engines.office.sheets.hidden import Shown
from pagefarm_workers.engines.office.sheets.workbook import rich_text
from pagefarm_workers.engines.office.source import Part
from pagefarm_workers.engines.office.spans import tidied, unescaped

# These choose a font, a size, a colour or a place, or stand for the page's number or the date.
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|[0-9]+|K[0-9A-Fa-f+-]{6}|(.))')


def comments(sheet: Part, shown: Shown) -> Iterator[Block]:
    """A thread also leaves a plain comment on its cell for older programs, which is passed over."""
    people = find_all(sheet.source.main.related_root("person"), "*")
    names = {person.get("id"): person.get("displayName") for person in people}
    entries = [
        (entry.get("ref", ""), names.get(entry.get("personId")), [Span(unescaped(text))])
        for entry in find_all(sheet.related_root("threadedComment"), "*:threadedComment")
        if (text := entry.findtext("{*}text"))
    ]
    threads = {cell for cell, _, _ in entries}
    root = sheet.related_root("comments")
    authors = dict(enumerate(author.text for author in find_all(root, "s:authors/s:author")))
    for entry in find_all(root, "s:commentList/s:comment[s:text]"):
        if (cell := entry.get("ref", "")) not in threads:
            author = authors.get(integer(entry.get("authorId")))
            entries.append((cell, author, rich_text(find(entry, "s:text"))))
    for cell, author, spans in entries:
        area = Range.parse(cell)
        if area and shown.hides(area.top, area.left):
            sheet.source.hide("the comments on hidden cells")
        else:
            yield from comment(spans, author, cell)


def check_boxes(sheet: Part) -> Iterator[tuple[int, int, list[Span]]]:
    """Yields each check box and radio button with its label, after the row and column it is on."""
    for drawing in sheet.related("vmlDrawing"):
        for data in find_all(drawing.root, ".//*:ClientData"):
            shape = data.getparent()
            if data.get("ObjectType") not in ("Checkbox", "Radio") or is_hidden(shape):
                continue
            anchor = [integer(x.strip()) for x in (data.findtext("{*}Anchor") or "").split(",")]
            left, _, top, _, _, _, bottom, *_ = [*anchor, *[0] * 7]
            label = " ".join("".join(x.itertext()) for x in find_all(shape, "*:textbox"))
            state = box(integer((data.findtext("{*}Checked") or "").strip()) == 1)
            yield (top + bottom) // 2 + 1, left + 1, tidied([state, Span(" ".join(label.split()))])


def margins(root: Element) -> Iterator[Block]:
    def shown(code: re.Match[str]) -> str:
        return "&" if code[1] == "&" else " " if code[1] in ("L", "C", "R") else ""

    for name in ("Header", "Footer"):
        stated = root.findtext(f"{S}headerFooter/{S}odd{name}") or ""
        if text := " ".join(_MARGIN_CODE.sub(shown, unescaped(stated)).split()):
            yield Margin([Span(text)], "header" if name == "Header" else "footer")
