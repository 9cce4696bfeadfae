"""Makes the spans that a reader sees of the runs of text that a file stores."""

import re
from collections.abc import Iterable, Iterator

from mammoth.docx.dingbats import dingbats

from pagefarm_core.model.blocks import (
    Block,
    Figure,
    Formula,
    ListItem,
    Paragraph,
    Row,
    Span,
    Table,
    TextBlock,
    TextStyle,
    merged,
)
from pagefarm_workers.engines.office.check_boxes import BOX_OF_SYMBOL, with_boxes_spelled
from pagefarm_workers.engines.office.markup import Element, M
from pagefarm_workers.vendor.office_readers import latex_of_omml

Styles = tuple[TextStyle, ...]
LINE_BREAK = Span("\n")

_PRIVATE_USE = 0xF000  # Office stores a symbol font's characters from here on, or from 0
_SYMBOLS: dict[str, dict[int, str]] = {}
for (_font, _code), _character in dingbats.items():
    _shown = BOX_OF_SYMBOL.get(chr(_character), chr(_character))
    _SYMBOLS.setdefault(_font.lower(), {}).update({_code: _shown, _PRIVATE_USE + _code: _shown})
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def styles_of(**switches: object) -> Styles:
    """Returns the names of the styles that are switched on."""
    return tuple(name for name, is_on in switches.items() if is_on)  # type: ignore[misc]


def in_font(text: str, font: str | None) -> str:
    """Returns the characters that show: `m` in the font Symbol is a mu."""
    symbols = _SYMBOLS.get(font.lower()) if font else None
    return text.translate(symbols) if symbols else text


def unescaped(text: str) -> str:
    """Decodes the escapes, such as `_x000D_`, of the characters that XML can't hold."""
    if "_x" in text:
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\v", "\n")


def formula_span(formula: Element) -> Span:
    """Converts an `m:oMath` element, or gives its bare characters if that fails."""
    if latex := latex_of_omml(formula):
        return Span(latex, kind="formula")
    return Span("".join(formula.itertext(f"{M}t", with_tail=False)))


def tidied(spans: Iterable[Span]) -> list[Span]:
    """Joins neighbours of one style, and trims the white space at both ends."""
    joined = merged(with_boxes_spelled([span for span in spans if span.text]))
    for end, trim in ((-1, str.rstrip), (0, str.lstrip)):
        while joined and not joined[end].text.strip():
            del joined[end]
        if joined and (text := trim(joined[end].text)) != joined[end].text:
            joined[end] = joined[end]._replace(text=text)
    return joined


def paragraph_or_formulas(spans: list[Span]) -> list[Block]:
    """Formulas that have a paragraph to themselves are displayed."""
    if any(span.kind != "formula" and span.text.strip() for span in spans):
        return [Paragraph(spans)]
    return [Formula(span.text) for span in spans if span.kind == "formula"]


def nest_lists(blocks: list[Block]) -> list[Block]:
    """Renumbers the depths of list items, so that a list starts at 0 and skips no level."""
    open_depths: list[int] = []
    for block in blocks:
        if not isinstance(block, ListItem):
            open_depths.clear()
            continue
        while open_depths and open_depths[-1] >= block.depth:
            open_depths.pop()
        open_depths.append(block.depth)
        block.depth = len(open_depths) - 1
    return blocks


def flattened(blocks: Iterable[Block], separator: Span = LINE_BREAK) -> list[Span]:
    """Gives blocks as lines of text, for a cell or a note, which can hold no blocks."""
    return _joined([line for block in blocks for line in _lines(block) if line], separator)


def _lines(block: Block) -> Iterator[list[Span]]:
    if isinstance(block, ListItem):
        label = "\N{BULLET}" if block.marker == "-" else block.marker
        yield tidied([Span(f"{label} "), *block.spans])
    elif isinstance(block, TextBlock):
        yield block.spans
    elif isinstance(block, Formula):
        yield [Span(block.latex, kind="formula")]
    elif isinstance(block, Figure | Table):
        yield from (paragraph.spans for paragraph in block.above)
        if block.picture:
            yield [Span(block.picture, kind="picture")]
        yield from map(_row_as_line, block.rows)
        yield from (paragraph.spans for paragraph in block.below)


def _row_as_line(row: Row) -> list[Span]:
    line = _joined([cell.spans for cell in row], Span(" | "))
    return line if any(cell.spans for cell in row) else []


def _joined(lines: list[list[Span]], separator: Span) -> list[Span]:
    if len(lines) == 1:
        return lines[0]
    return tidied([span for line in lines for span in (separator, *line)][1:])
