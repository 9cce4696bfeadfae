"""Turns one column's lines into listings, formulas, tables and paragraphs."""

from collections.abc import Callable, Sequence

from pagefarm_workers.layout.body_text import BodyText
from pagefarm_workers.layout.elements import Element, Float, Item
from pagefarm_workers.layout.pictures.formulas import extract_formulas
from pagefarm_workers.layout.tables.spaced import extract_spaced_tables
from pagefarm_workers.layout.text.listings import extract_code, extract_contents
from pagefarm_workers.layout.text.paragraphs import paragraphs_of
from pagefarm_workers.page.geometry import T, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Rules


def column_elements(column: list[Item], rules: Rules, body_text: BodyText) -> list[Element]:
    box = union(item.box for item in column)
    column = _on_lines(column, lambda lines: extract_code(lines, body_text))
    column = _on_lines(column, extract_contents)
    column = _on_lines(column, lambda lines: extract_formulas(lines, box, body_text))
    column = _on_lines(column, lambda lines: extract_spaced_tables(lines, rules, body_text))
    return _on_lines(column, lambda lines: paragraphs_of(lines, box.right, body_text))


def _on_lines(column: list[Item], step: Callable[[list[Line]], Sequence[T]]) -> list[T | Float]:
    """Applies `step` to each run of lines. Tables and figures keep their places."""
    result: list[T | Float] = []
    lines: list[Line] = []
    for item in column:
        if isinstance(item, Line):
            lines.append(item)
        else:
            result += [*step(lines), item] if lines else [item]
            lines = []
    return [*result, *step(lines)] if lines else result
