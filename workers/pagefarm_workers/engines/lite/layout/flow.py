"""Turns one column's lines into formulas, tables and paragraphs."""

from collections.abc import Callable, Sequence
from itertools import groupby

from pagefarm_workers.engines.geometry import T
from pagefarm_workers.engines.lite.layout.diagrams import lift_formulas
from pagefarm_workers.engines.lite.layout.elements import Element, Figure, Item, Table
from pagefarm_workers.engines.lite.layout.paragraphs import paragraphs_of
from pagefarm_workers.engines.lite.layout.prose import Prose
from pagefarm_workers.engines.lite.layout.spaced_tables import lift_spaced_tables
from pagefarm_workers.engines.lite.lines import Line
from pagefarm_workers.engines.lite.ocr.rules import Rules


def column_elements(column: list[Item], rules: Rules, prose: Prose) -> list[Element]:
    margin = max(item.box.right for item in column)
    column = _on_lines(column, lambda lines: lift_formulas(lines, prose))
    column = _on_lines(column, lambda lines: lift_spaced_tables(lines, rules, prose))
    return _on_lines(column, lambda lines: paragraphs_of(lines, margin, prose))


def _on_lines(
    column: list[Item], step: Callable[[list[Line]], Sequence[T]]
) -> list[T | Table | Figure]:
    """Puts each stretch of lines through `step`; tables and figures keep their places."""
    result: list[T | Table | Figure] = []
    for is_text, group in groupby(column, lambda item: isinstance(item, Line)):
        part = list(group)
        result += step([item for item in part if isinstance(item, Line)]) if is_text else []
        result += [item for item in part if not isinstance(item, Line)]
    return result
