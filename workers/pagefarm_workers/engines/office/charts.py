"""Reads a chart as a table of the values that it plots."""

from collections.abc import Callable

from pagefarm_core.model.blocks import Cell, Figure, Row, Span
from pagefarm_workers.engines.office.markup import (
    C,
    Element,
    find,
    find_all,
    integer,
)
from pagefarm_workers.engines.office.sheets.number_formats import shown_text
from pagefarm_workers.engines.office.source import Part

Points = dict[int, str]
"""The texts of a series, by their positions. Those that are empty are missing."""
CellLookup = Callable[[str], Points]
"""Gives the cells of a reference such as `Sheet1!$B$2:$B$9`."""

_LOCAL_DATES = ("m/d/yyyy", "m/d/yy")  # how a chart writes the format of the viewer's locale


def chart_of(part: Part, cells: CellLookup | None) -> Figure:
    """A chart shows the copy that it keeps of its values. `cells` serves one that keeps none."""
    chart = _Chart(part, cells)
    figure = Figure(is_chart=True, rows=chart.rows())
    if not figure.rows:
        part.source.omit("a chart whose values are not in the file")
    return figure


class _Chart:
    def __init__(self, part: Part, cells: CellLookup | None) -> None:
        self._part, self._cells = part, cells
        self._plot = find(part.root, "c:chart/c:plotArea")

    def rows(self) -> list[Row]:
        """Series with the same categories, or the same x values, share that column."""
        columns: list[tuple[str, Points]] = []
        last_labels: Points = {}
        for number, series in enumerate(find_all(self._plot, "*/c:ser"), 1):
            labels = self._points(find(series, "c:cat")) or self._points(find(series, "c:xVal"))
            name = self._text(find(series, "c:tx")) or f"Series {number}"
            if labels and labels != last_labels:
                columns.append((f"{name} X" if columns else "", last_labels := labels))
            for path, heading in (("val", name), ("yVal", name), ("bubbleSize", f"{name} size")):
                if values := self._points(find(series, f"c:{path}")):
                    columns.append((heading, values))
        positions = sorted({position for _, points in columns for position in points})
        header = [_cell(heading)._replace(is_header=True) for heading, _ in columns]
        body = [[_cell(points.get(at, "")) for _, points in columns] for at in positions]
        return [header, *body] if body else []

    def _text(self, data: Element | None) -> str:
        literal = None if data is None else data.findtext(f"{C}v")
        return literal or " ".join(self._points(data).values())

    def _points(self, data: Element | None) -> Points:
        if data is None:
            return {}
        is_numeric = any(find(data, path) is not None for path in ("c:numRef", "c:numLit"))
        code = data.findtext(f".//{C}formatCode") or "General"
        points: Points = {}
        for point in data.iter(f"{C}pt"):  # the outer levels of categories come last
            at, text = integer(point.get("idx")), point.findtext(f"{C}v") or ""
            if is_numeric:
                text = self._shown(text, point.get("formatCode", code))
            if text:
                points[at] = f"{text} / {points[at]}" if at in points else text
        reference = data.findtext(f"*/{C}f")
        return self._cells(reference) if self._cells and reference and not points else points

    def _shown(self, number: str, code: str) -> str:
        code = "yyyy-mm-dd" if code in _LOCAL_DATES else code
        try:
            return shown_text(float(number), "General" if "y" not in code else code)
        except ValueError:
            return number


def _cell(text: str) -> Cell:
    return Cell([Span(text)] if text else [])
