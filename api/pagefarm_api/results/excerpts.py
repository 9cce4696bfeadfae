"""A line of HTML for a heading or a search's hit, in which formulas stay whole."""

import html
import re
from collections.abc import Iterator

from pagefarm_core.content.entries import Entry
from pagefarm_core.content.inline import FORMULA

Range = tuple[int, int]
_LONGEST_FORMULA = 2000  # characters; a sheet's text is not searched further for its ends
_LEAD = 28  # characters before a hit, which must show in a narrow list
_TRAIL = 40  # characters after it


def words_around(text: str, start: int, end: int) -> Range:
    """Widens a hit to its surroundings, and cuts no word where the text has spaces."""
    first, last = max(start - _LEAD, 0), min(end + _TRAIL, len(text))
    if first and (space := re.search(r"\s", text[first:start])):
        first += space.end()
    if last < len(text) and (space := re.search(r"\s\S*\Z", text[end:last])):
        last = end + space.start()
    return first, last


def excerpt(entry: Entry, text: str, shown: Range, marked: Range = (0, 0)) -> tuple[str, list[str]]:
    """Returns the HTML of a part of the entry's text, and the LaTeX of the formulas in it."""
    if entry.type == "equation":
        return f"<mark><eq>{html.escape(text)}</eq></mark>", [text]
    markup, formulas, (place, end) = "", [], shown
    for start, stop in _formulas(entry, text, shown):
        formulas.append(text[start + 1 : stop - 1])
        typeset = f"<eq>{html.escape(formulas[-1])}</eq>"
        is_marked = start < marked[1] and marked[0] < stop
        markup += _words(text, place, start, marked)
        markup, place = markup + (f"<mark>{typeset}</mark>" if is_marked else typeset), stop
    markup += _words(text, place, end, marked)
    return "…" * (shown[0] > 0) + markup + "…" * (max(place, end) < len(text)), formulas


def _formulas(entry: Entry, text: str, shown: Range) -> Iterator[Range]:
    if entry.type == "code":
        return
    first = text.rfind("\n", 0, shown[0]) + 1  # No formula runs over a line's end.
    for found in FORMULA.finditer(text, first, shown[1] + _LONGEST_FORMULA):
        # Dollar signs that a page prints are escaped in the entry's Markdown.
        is_formula = not entry.markdown or found[0] in entry.markdown
        if is_formula and found.start() < shown[1] and shown[0] < found.end():
            yield found.span()


def _words(text: str, start: int, end: int, marked: Range) -> str:
    if start >= end:
        return ""
    first, last = (min(max(place, start), end) for place in marked)
    before, match, after = map(html.escape, (text[start:first], text[first:last], text[last:end]))
    return f"{before}<mark>{match}</mark>{after}" if match else before + after
