"""Reads a story, which is Word's name for a flow of text: the body, a note, a header, a box."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lxml import etree

from pagefarm_core.model.blocks import (
    Block,
    Cell,
    Heading,
    ListItem,
    Paragraph,
    Row,
    Span,
    Table,
    without_style,
)
from pagefarm_workers.engines.office.check_boxes import box
from pagefarm_workers.engines.office.markup import (
    Element,
    M,
    R,
    W,
    attribute,
    find,
    find_all,
    integer,
    is_set,
    is_true,
    value_of,
)
from pagefarm_workers.engines.office.source import Part
from pagefarm_workers.engines.office.spans import flattened, paragraph_or_formulas, tidied
from pagefarm_workers.engines.office.word.fields import OpenFields
from pagefarm_workers.engines.office.word.numbering import BULLET, Numbering
from pagefarm_workers.engines.office.word.runs import Runs
from pagefarm_workers.engines.office.word.styles import StyleSheet
from pagefarm_workers.engines.office.word.white_text import Paper

if TYPE_CHECKING:
    from pagefarm_workers.engines.office.word.notes import Notes

BLOCK_TAGS = (f"{W}p", f"{W}tbl", f"{W}altChunk", f"{W}r", f"{M}oMath")
"""A run or a formula that stands outside any paragraph is read as one."""

_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
_REMOVED = [W + name for name in ("del", "moveFrom")]
_PAGE_REFERENCE = re.compile(r"(?i)\t([0-9]+|[ivxlc]+)\Z")
_MOST_COLUMNS = 63  # that a table can have in Word


def settle(root: Element) -> Element:
    """Accepts the tracked changes of a part. A deleted paragraph mark becomes `w:deletedMark`."""
    for mark in [*find_all(root, ".//w:trPr/w:del"), *find_all(root, ".//w:tcPr/w:cellDel")]:
        mark.getparent().getparent().tag = _REMOVED[0]
    for mark in list(root.iter(*_REMOVED)):
        if mark.getparent().tag == f"{W}rPr" and mark.getparent().getparent().tag == f"{W}pPr":
            mark.tag = f"{W}deletedMark"
    etree.strip_elements(root, *_REMOVED, f"{W}sectPrChange", with_tail=False)
    # A check box may show any character in any font, so its state is taken from its settings.
    for check_box in find_all(root, ".//w:sdtPr/*:checkbox"):
        state = box(is_true(attribute(check_box, "*:checked", f"{_W14}val")))
        content = find(check_box.getparent().getparent(), "w:sdtContent")
        if (shown := next(find_all(content, ".//w:r/w:t"), find(content, ".//w:sym"))) is not None:
            shown.tag, shown.text = f"{W}t", state.text
    return root


def children(parent: Element, *tags: str) -> Iterator[Element]:
    """Yields the children with those tags, also from within content controls and other wrappers."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif len(child) and not child.tag.endswith("Pr"):
            yield from children(child, *tags)


class Story:
    def __init__(
        self, part: Part, styles: StyleSheet, numbering: Numbering, notes: "Notes"
    ) -> None:
        self.part, self.styles, self.notes = part, styles, notes
        self.paper: Paper | None = None
        """Only the body has it: anything may lie behind a box, a header or a note."""
        self.fields = OpenFields()
        self._numbering = numbering
        self._carried: list[Span] = []
        """The text of paragraphs whose marks were deleted, which runs into the next."""

    def blocks(self, parent: Element, table_style: str | None = None) -> list[Block]:
        nodes = children(parent, *BLOCK_TAGS)
        return [block for node in nodes for block in self.read(node, table_style)]

    def text_box(self, content: Element) -> list[Block]:
        return Story(self.part, self.styles, self._numbering, self.notes).blocks(content)

    def read(self, node: Element, table_style: str | None = None) -> list[Block]:
        """Reads a paragraph or a table, or names a file that Word would import there."""
        if node.tag == f"{W}tbl":
            return self._table(node)
        if node.tag == f"{W}altChunk":
            file = self.part.target(node.get(f"{R}id"))
            self.part.source.omit(
                f"the imported document {file.name if file else 'that is missing'}"
            )
            return []
        properties = find(node, "w:pPr")
        context = table_style, self.styles.id_of(properties)
        runs = Runs(self, node if node.tag == f"{W}p" else [node], context)
        mark = find(properties, "w:rPr")
        is_deleted = find(mark, "w:deletedMark") is not None
        if is_deleted and _is_before_paragraph(node):
            self._carried += runs.spans
            return [*runs.before, *runs.after]
        runs.spans, self._carried = self._carried + runs.spans, []
        spans = tidied(runs.spans)
        # A paragraph that is gone with its mark takes no number.
        is_gone = not spans and (is_deleted or self.styles.run(context, mark).is_hidden)
        own = [] if is_gone else self._paragraph(node, spans, "SEQ" in runs.field_kinds)
        return [*runs.before, *own, *runs.after]

    def _paragraph(self, node: Element, spans: list[Span], is_counted: bool) -> list[Block]:
        properties = find(node, "w:pPr")
        style = self.styles.paragraph(self.styles.id_of(properties))
        label = self._numbering.label(properties, style)
        if not spans:
            return []
        level = self.styles.heading_level(style, properties)
        if not level and (style.role == "contents" or _is_in_contents(node)):
            return [ListItem(_entry(spans), depth=style.depth, role="contents")]
        is_caption = style.role == "caption" or is_counted
        if label and not level and not is_caption:
            return [ListItem(tidied([Span(label.box), *spans]), label.text, label.depth)]
        if label and label.text != BULLET:
            spans = [Span(f"{label.text} "), *spans]
        if level:
            return [Heading(tidied(without_style(spans, "bold")), level)]
        return [Paragraph(spans, "caption")] if is_caption else paragraph_or_formulas(spans)

    def _table(self, table: Element) -> list[Block]:
        style = value_of(table, "w:tblPr/w:tblStyle")
        if _is_frame(table):
            return self.blocks(table, style)
        rows: list[Row] = []
        above: dict[int, tuple[Row, int]] = {}  # by column: where its last cell is kept
        is_header = True
        for row in children(table, f"{W}tr"):
            is_header = is_header and is_set(row, "w:trPr/w:tblHeader")
            column = min(max(integer(value_of(row, "w:trPr/w:gridBefore")), 0), _MOST_COLUMNS)
            read = [(cell, flattened(self.blocks(cell, style))) for cell in children(row, f"{W}tc")]
            if not any(spans for _, spans in read) and "".join(row.itertext(f"{W}t")).strip():
                continue  # all its text is hidden
            rows.append(cells := [Cell([], is_header=is_header) for _ in range(column)])
            below: dict[int, tuple[Row, int]] = {}
            for cell, spans in read:
                width = min(max(integer(value_of(cell, "w:tcPr/w:gridSpan")), 1), _MOST_COLUMNS)
                if _continues(cell, "w:tcPr/w:vMerge") and column in above:
                    owner, at = below[column] = above[column]
                    owner[at] = _grown(owner[at], spans, rows=1)
                elif _continues(cell, "w:tcPr/w:hMerge") and cells:
                    cells[-1] = _grown(cells[-1], spans, columns=width)
                else:
                    below[column] = cells, len(cells)
                    cells.append(Cell(spans, width, is_header=is_header))
                column += width
            above = below
        return [Table(rows)] if any(cell.spans for row in rows for cell in row) else []


def _is_before_paragraph(node: Element) -> bool:
    following = next(node.itersiblings(f"{W}p", f"{W}tbl"), None)
    return following is not None and following.tag == f"{W}p"


def _is_frame(table: Element) -> bool:
    """A table of one column around other tables only lays the page out."""
    widths = (len(list(children(row, f"{W}tc"))) for row in children(table, f"{W}tr"))
    return find(table, ".//w:tbl") is not None and all(width == 1 for width in widths)


def _continues(cell: Element, path: str) -> bool:
    return find(cell, path) is not None and value_of(cell, path) != "restart"


def _grown(cell: Cell, spans: list[Span], rows: int = 0, columns: int = 0) -> Cell:
    joined = tidied([*cell.spans, Span("\n"), *spans]) if spans else cell.spans
    return cell._replace(spans=joined, rows=cell.rows + rows, columns=cell.columns + columns)


def _is_in_contents(paragraph: Element) -> bool:
    control = paragraph.getparent().getparent()
    if control is None or control.tag != f"{W}sdt":
        return False
    gallery = value_of(control, "w:sdtPr/w:docPartObj/w:docPartGallery")
    return gallery == "Table of Contents" and find(paragraph, ".//w:r/w:tab") is not None


def _entry(spans: list[Span]) -> list[Span]:
    """Drops the page number from an entry of the contents, since these pages are not Word's."""
    text = "".join(span.text for span in spans)
    return [Span(_PAGE_REFERENCE.sub("", text).replace("\t", " ").strip())]
