"""Reads a chart as a table of the values that it plots."""

from collections.abc import Callable

from pagefarm_core.model.blocks import Cell, Figure, Paragraph, Row, Span, without_style
from pagefarm_workers.engines.office.drawing_text import text_blocks
from pagefarm_workers.engines.office.markup import (
    C,
    Element,
    attribute,
    find,
    find_all,
    integer,
    is_set,
    local_name,
    value_of,
)
from pagefarm_workers.engines.office.sheets.number_formats import shown_text
from pagefarm_workers.engines.office.source import Part
from pagefarm_workers.engines.office.spans import flattened

Points = dict[int, str]
"""The texts of a series, by their positions. Those that are empty are missing."""
CellLookup = Callable[[str], Points]
"""Gives the cells of a reference such as `Sheet1!$B$2:$B$9`."""

_LOCAL_DATES = ("m/d/yyyy", "m/d/yy")  # how a chart writes the format of the viewer's locale
_PERCENT = "General%"


def chart_of(part: Part, cells: CellLookup | None) -> Figure:
    """A chart shows the copy that it keeps of its values. `cells` serves one that keeps none."""
    chart = _Chart(part, cells)
    figure = Figure(is_chart=True, rows=chart.rows())
    if title := chart.title(find(part.root, "c:chart")):
        figure.above.append(Paragraph(title, "caption"))
    figure.below += chart.axis_titles()
    if not figure.rows:
        part.source.omit("a chart whose values are not in the file")
    return figure


class _Chart:
    def __init__(self, part: Part, cells: CellLookup | None) -> None:
        self._part, self._cells = part, cells
        self._plot = find(part.root, "c:chart/c:plotArea")
        self._is_1904 = is_set(part.root, "c:date1904")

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

    def title(self, owner: Element | None) -> list[Span]:
        text = find(owner, "c:title/c:tx")
        spans = flattened(text_blocks(self._part, find(text, "c:rich")), Span(" "))
        return without_style(spans, "bold") or _cell(self._text(text)).spans

    def axis_titles(self) -> list[Paragraph]:
        """Names the axes by their jobs, since a chart of bars has its categories upright."""
        axes = [x for x in find_all(self._plot, "*") if local_name(x).endswith("Ax")]
        has_categories = any(local_name(axis) != "valAx" for axis in axes)
        titles = []
        for number, axis in enumerate(axes):
            if has_categories:
                name = "Value" if local_name(axis) == "valAx" else "Category"
            else:
                name = "Y" if number % 2 else "X"
            if title := self.title(axis):
                titles.append(Paragraph([Span(f"{name} axis: "), *title], "legend"))
        return titles

    def _text(self, data: Element | None) -> str:
        literal = None if data is None else data.findtext(f"{C}v")
        return literal or " ".join(self._points(data).values())

    def _points(self, data: Element | None) -> Points:
        if data is None:
            return {}
        is_numeric = any(find(data, path) is not None for path in ("c:numRef", "c:numLit"))
        code = data.findtext(f".//{C}formatCode") or "General"
        if code == "General" and local_name(data) in ("val", "yVal") and self._is_in_percent(data):
            code = _PERCENT
        points: Points = {}
        for point in data.iter(f"{C}pt"):  # the outer levels of categories come last
            at, text = integer(point.get("idx")), point.findtext(f"{C}v") or ""
            if is_numeric:
                text = self._shown(text, point.get("formatCode", code))
            if text:
                points[at] = f"{text} / {points[at]}" if at in points else text
        reference = data.findtext(f"*/{C}f")
        return self._cells(reference) if self._cells and reference and not points else points

    def _is_in_percent(self, values: Element) -> bool:
        """Tells whether the labels or the axis show as percentages what the cells have bare."""
        series = values.getparent()
        plot = series.getparent()
        if value_of(plot, "c:grouping") == "percentStacked" or find(plot, "c:axId") is None:
            return False  # it shows shares of the whole, as a pie does
        axis_id = list(find_all(plot, "c:axId"))[:2][-1].get("val")
        axes = (x for x in find_all(self._plot, "c:valAx") if value_of(x, "c:axId") == axis_id)
        owners = find(series, "c:dLbls"), find(plot, "c:dLbls"), *axes
        codes = (attribute(owner, "c:numFmt", "formatCode") or "" for owner in owners)
        return any(code.endswith(("0%", "#%")) for code in codes)

    def _shown(self, number: str, code: str) -> str:
        code = "yyyy-mm-dd" if code in _LOCAL_DATES else code
        try:
            if code == _PERCENT:
                return f"{shown_text(100 * float(number), 'General')}%"
            return shown_text(float(number), code, self._is_1904)
        except ValueError:
            return number


def _cell(text: str) -> Cell:
    return Cell([Span(text)] if text else [])
