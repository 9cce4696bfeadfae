"""Reads DrawingML's text and tables, as slides, charts, SmartArt and a sheet's shapes hold them."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from pagefarm_core.model.blocks import Block, Cell, Evidence, ListItem, Span, Table
from pagefarm_workers.engines.office.markup import (
    A,
    Element,
    M,
    R,
    attribute,
    find,
    find_all,
    integer,
    is_true,
    value_of,
)
from pagefarm_workers.engines.office.numerals import numeral
from pagefarm_workers.engines.office.source import Part
from pagefarm_workers.engines.office.spans import (
    LINE_BREAK,
    flattened,
    formula_span,
    in_font,
    nest_lists,
    paragraph_or_formulas,
    styles_of,
    tidied,
    unescaped,
)

_DEFAULT_SIZE = 1800  # hundredths of a point
_BULLETS = tuple(f"{A}bu{name}" for name in ("None", "Char", "Blip", "AutoNum"))
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "ea1Chs": "chineseCounting",
    "ea1Cht": "taiwaneseCounting",
}
_LABEL_PATTERNS = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_SYMBOL = re.compile("[\uf000-\uf0ff]+")


def text_blocks(part: Part, body: Element, list_styles: Sequence[Element] = ()) -> list[Block]:
    """Reads the paragraphs of a text body. `list_styles` are inherited, the nearest first."""
    blocks: list[Block] = []
    counts: dict[int, tuple[object, int]] = {}
    for paragraph in find_all(body, "a:p"):
        depth = min(max(integer(attribute(paragraph, "a:pPr", "lvl")), 0), 8)
        levels = (find(x, f"a:lvl{depth + 1}pPr") for x in (find(body, "a:lstStyle"), *list_styles))
        layers = [x for x in (find(paragraph, "a:pPr"), *levels) if x is not None]
        defaults = [x for layer in layers for x in find_all(layer, "a:defRPr")]
        if not (spans := tidied(_spans(part, paragraph, defaults))):
            continue
        bullet = next((x for layer in layers for x in layer.iterchildren(*_BULLETS)), None)
        marker = _marker(bullet, depth, counts)
        made: list[Block] = [ListItem(spans, marker, depth)]
        size = _inherited([*find_all(paragraph, "a:r/a:rPr"), *defaults], "sz")
        is_bold = all("bold" in span.styles for span in spans if span.text.strip())
        for block in made if marker else paragraph_or_formulas(spans):
            block.evidence = Evidence(size=max(integer(size, _DEFAULT_SIZE), 1) / 100, bold=is_bold)
            blocks.append(block)
    return nest_lists(blocks)


def table_of(part: Part, table: Element) -> Table:
    """Each place of the grid has a cell in the file, also one that a merged cell covers."""
    grid = [list(find_all(row, "a:tc")) for row in find_all(table, "a:tr")]
    covered: set[tuple[int, int]] = set()
    result = Table([[] for _ in grid])
    for y, row in enumerate(grid):
        for x, cell in enumerate(row):
            if (y, x) not in covered:
                columns = min(max(integer(cell.get("gridSpan")), 1), len(row) - x)
                rows = min(max(integer(cell.get("rowSpan")), 1), len(grid) - y)
                covered.update(product(range(y, y + rows), range(x, x + columns)))
                spans = flattened(text_blocks(part, find(cell, "a:txBody")))
                result.rows[y].append(Cell(spans, columns, rows, is_header=y == 0))
    return result


def _spans(part: Part, paragraph: Element, defaults: list[Element]) -> Iterator[Span]:
    for node in paragraph.iter(f"{A}r", f"{A}fld", f"{A}br", f"{M}oMath"):
        if node.tag == f"{A}br":
            yield LINE_BREAK
        elif node.tag == f"{M}oMath":
            yield formula_span(node)
        elif _is_transparent(find(node, "a:rPr")):
            part.source.hide("transparent text")
        else:
            yield _run(part, node, [*find_all(node, "a:rPr"), *defaults])


def _run(part: Part, run: Element, layers: list[Element]) -> Span:
    text = run.findtext(f"{A}t") or ""
    text = in_font(unescaped(text), _font(layers, "a:latin"))
    text = _SYMBOL.sub(lambda found: in_font(found[0], _font(layers, "a:sym")), text)
    baseline = integer((_inherited(layers, "baseline") or "").rstrip("%"))
    link = part.links.get(attribute(run, "a:rPr/a:hlinkClick", f"{R}id") or "")
    styles = styles_of(
        bold=is_true(_inherited(layers, "b")),
        italic=is_true(_inherited(layers, "i")),
        underline=not link and _inherited(layers, "u") not in (None, "none"),
        strikethrough=_inherited(layers, "strike") not in (None, "noStrike"),
        superscript=baseline > 0,
        subscript=baseline < 0,
    )
    return Span(text, styles, link)


def _inherited(layers: list[Element], name: str) -> str | None:
    return next((layer.get(name) for layer in layers if name in layer.attrib), None)


def _font(layers: list[Element], path: str) -> str | None:
    return next(filter(None, (attribute(layer, path, "typeface") for layer in layers)), None)


def _is_transparent(properties: Element | None) -> bool:
    has_no_fill = find(properties, "a:noFill") is not None
    is_clear = has_no_fill or value_of(properties, "a:solidFill/*/a:alpha") == "0"
    return is_clear and find(properties, "a:ln/a:solidFill") is None


def _marker(bullet: Element | None, depth: int, counts: dict[int, tuple[object, int]]) -> str:
    """Counts the paragraph in `counts`, which has the scheme and the last number of each depth."""
    last_scheme, last_number = counts.get(depth, (None, 0))
    for ended in [level for level in counts if level >= depth]:
        del counts[ended]
    if bullet is None or bullet.tag != f"{A}buAutoNum":
        return "" if bullet is None or bullet.tag == f"{A}buNone" else "-"
    name, start = scheme = bullet.get("type", ""), integer(bullet.get("startAt"), 1)
    number = last_number + 1 if scheme == last_scheme else start
    counts[depth] = scheme, number
    form = next((x for prefix, x in _NUMERALS.items() if name.startswith(prefix)), "decimal")
    pattern = next((x for suffix, x in _LABEL_PATTERNS.items() if name.endswith(suffix)), "{}.")
    return pattern.format(numeral(number, form))
