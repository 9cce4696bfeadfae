"""Writes blocks as Markdown, for `document.md`, for passages and for the API."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pagefarm_core.content import grid
from pagefarm_core.content.inline import as_html, as_markdown, backtick_fence
from pagefarm_core.model.blocks import (
    Block,
    Code,
    Figure,
    Float,
    Formula,
    Heading,
    ListItem,
    Paragraph,
    Row,
    Span,
    Table,
    TextBlock,
)

_OPENS_BLOCK = re.compile(
    r"""^[ \t]*(?=
        \#{1,6}(?:\s|$) | > | [-+*][ \t] | ~~~ | ``` | [-=_*][-=_* ]*$   # a heading, a list, a rule
        | \[[^\]]*\]:                                                    # a link's definition
    )""",
    re.VERBOSE | re.MULTILINE,
)
_DEFINITION_IN_ITEM = re.compile(r"^([ \d.)]+\[[^\]]*\]):", re.MULTILINE)
_MARKDOWN_MARKER = re.compile(r"-|\d{1,9}[.)]")
_FENCED = re.compile(r"```\w*\n[^`]*\n```")
LIST_INDENT = 4  # spaces


def block_markdown(blocks: Sequence[Block]) -> str:
    """Takes one block, or the pieces of one paragraph, or the items of one list."""
    first = blocks[0]
    if isinstance(first, TextBlock):
        return "".join(text_pieces([block for block in blocks if isinstance(block, TextBlock)]))
    if isinstance(first, Formula):
        return f"$$\n{first.latex}\n$$" if first.latex else picture(first)
    return with_captions(_body(first), first.above, first.below)


def text_pieces(blocks: Sequence[TextBlock], is_plain: bool = False) -> Iterator[str]:
    """Yields each block's share of the Markdown of a heading, a paragraph or a list."""
    items = iter(_item_openings([block for block in blocks if isinstance(block, ListItem)]))
    for number, block in enumerate(blocks):
        text = as_markdown(block.spans, is_plain)
        if isinstance(block, Heading):
            title = re.sub(r"(?<!\S)(?=#+\Z)", r"\\", " ".join(text.split()))
            yield f"{'#' * block.level} {title}"
        elif isinstance(block, ListItem):
            opening, indent = next(items)
            yield opening + _keep_as_text(text.lstrip()).replace("\n", "\n" + " " * indent)
        else:
            yield _keep_as_text(text.lstrip()) if number == 0 else _keep_as_text(f".{text}")[1:]


def paragraph(text: str, is_plain: bool = True) -> str:
    return "".join(text_pieces([Paragraph([Span(text)])], is_plain))


def with_captions(body: str, above: Iterable[Paragraph], below: Iterable[Paragraph]) -> str:
    """A caption or a note that is repeated on each page of a table stands once."""
    before, after = (dict.fromkeys(block_markdown([x]) for x in side) for side in (above, below))
    return "\n\n".join(filter(None, [*before, body, *after]))


def picture(block: Formula | Table | Figure) -> str:
    description = block.description if isinstance(block, Figure) else ""
    label = as_markdown([Span(description)]).replace("[", "&#91;").replace("]", "&#93;")
    return f"![{label}]({block.picture})" if block.picture else ""


def code_fences(code: Code) -> tuple[str, str]:
    fence = backtick_fence(code.text)
    language = re.sub(r"[^\w+#.-]", "", code.language or "")
    return f"{fence}{language}\n", f"\n{fence}"


def pipe_row(cells: Iterable[list[Span]], is_plain: bool = False) -> str:
    texts = (as_markdown(spans, is_plain, in_cell=True) if spans else "" for spans in cells)
    texts = (text.strip().replace("|", "\\|").replace("\n", "<br>") for text in texts)
    return f"| {' | '.join(texts)} |"


def pipe_rule(columns: int) -> str:
    return "|" + " --- |" * columns


class TableWriter:
    """Writes a pipe table, or HTML if cells span or the header has several rows.

    A table over many pages is kept as text in both forms, which takes far less room than its cells.
    """

    def __init__(self, rows: list[Row]) -> None:
        self._columns = grid.width(rows)
        self._unwritten = rows
        self._html: list[str] = []
        self._pipes: list[str] | None = [] if grid.marked_rows(rows) <= 1 else None
        self._add_pipes(rows)

    def add(self, rows: list[Row]) -> None:
        self._add_html()
        self._unwritten = rows
        self._add_pipes(rows)

    def markdown(self) -> str:
        if self._pipes:
            return "\n".join([self._pipes[0], pipe_rule(self._columns), *self._pipes[1:]])
        self._add_html()
        return "\n".join(["<table>", *self._html, "</table>"])

    def _add_pipes(self, rows: list[Row]) -> None:
        if self._pipes is None or grid.has_spans(rows):
            self._pipes = None
            return
        for row in rows:
            empty: list[list[Span]] = [[]] * (self._columns - len(row))
            self._pipes.append(pipe_row([cell.spans for cell in row] + empty))

    def _add_html(self) -> None:
        self._html += (html_row(row, ("$", "$")) for row in self._unwritten)
        self._unwritten = []


def html_table(rows: list[Row]) -> str:
    """Writes the one line of HTML that the JSON files hold."""
    return f"<table><tbody>{''.join(map(html_row, rows))}</tbody></table>"


def html_row(row: Row, around_formulas: tuple[str, str] = ("<eq>", "</eq>")) -> str:
    markup = "<tr>"
    for spans, columns, rows, is_header, _ in row:
        tag = "th" if is_header else "td"
        sizes = f' colspan="{columns}"' * (columns > 1) + f' rowspan="{rows}"' * (rows > 1)
        markup += f"<{tag}{sizes}>{as_html(spans, around_formulas) if spans else ''}</{tag}>"
    return markup + "</tr>"


def _body(block: Float) -> str:
    if isinstance(block, Code):
        return block.text.rstrip().join(code_fences(block))
    assert isinstance(block, Table | Figure)
    content = TableWriter(block.rows).markdown() if block.rows else ""
    if isinstance(block, Table):
        return content or picture(block)
    if block.text and not content:
        content = block.text if _FENCED.fullmatch(block.text) else paragraph(block.text, False)
    if content and (block.picture or not block.is_chart):
        summary = as_html(
            [Span(block.subject or f"{'chart' if block.is_chart else 'image'} content")]
        )
        content = f"<details>\n<summary>{summary}</summary>\n\n{content}\n</details>"
    return "\n\n".join(filter(None, [picture(block), content]))


def _keep_as_text(text: str) -> str:
    """Escapes what would open a block of another kind at the start of a line."""
    text = _OPENS_BLOCK.sub(r"\\", text)
    return _DEFINITION_IN_ITEM.sub(r"\1&#58;", text) if "]:" in text else text


def _item_openings(items: list[ListItem]) -> Iterator[tuple[str, int]]:
    """Yields what stands before each item's text, and the indent of its further lines."""
    parents: list[tuple[int, int]] = []  # Each has its depth and its children's indent.
    for number, item in enumerate(items):
        is_deeper = bool(parents) and item.depth > parents[-1][0]
        while parents and parents[-1][0] >= item.depth:
            parents.pop()
        indent, opening = parents[-1][1] if parents else 0, item.opening
        # Markdown knows only dashes and numbers as markers, so any other follows a dash.
        if not _MARKDOWN_MARKER.fullmatch(item.marker) and (opening or item.role != "text"):
            opening = f"- {opening}"
        if opening:
            parents.append((item.depth, indent + max(opening.index(" ") + 1, LIST_INDENT)))
        # Only a list that starts at 1 may follow a line of text directly.
        needs_gap = is_deeper and opening[:1].isdigit() and item.marker[:-1] != "1"
        gap = "\n\n" if needs_gap else "\n" if number else ""
        yield gap + " " * indent + opening, indent + opening.find(" ") + 1
