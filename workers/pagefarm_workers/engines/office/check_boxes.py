"""Writes a check box as `[x]` or `[ ]`, before its label."""

import re

from pagefarm_core.model.blocks import Span

TICKED, EMPTY = "\N{BALLOT BOX WITH X}", "\N{BALLOT BOX}"
BOX_OF_SYMBOL = dict.fromkeys("🗹🗷🗵⮽⌧", TICKED) | dict.fromkeys("🞎🞏🞐□🗆🗌", EMPTY)
"""The shapes of the symbol fonts that forms use as boxes."""

_BOXES = f"{TICKED}{EMPTY}\N{BALLOT BOX WITH CHECK}"
_BOX = re.compile(f"[{_BOXES}]")
# A label starts a line, or follows a question, a tab or another box.
_LABEL_START = re.compile(f"(?s).*[:?\t\n{_BOXES}]\\s*(?=\\w)|\\s*")


def box(is_ticked: bool) -> Span:
    return Span(TICKED if is_ticked else EMPTY)


def with_boxes_spelled(spans: list[Span]) -> list[Span]:
    """Spells out the characters for boxes, with one space on either side."""
    if not any(span.kind == "text" and _BOX.search(span.text) for span in spans):
        return spans
    # Each character is a span here, so that a box can move across a change of style.
    line: list[Span] = []
    for span in spans:
        line += [span._replace(text=x) for x in span.text] if span.kind == "text" else [span]
    spelled: list[Span] = []
    follows_box = False
    for span in _with_boxes_first(line):
        if span.kind == "text" and span.text in _BOXES:
            while spelled and spelled[-1].text == " ":
                spelled.pop()
            space = " " if spelled and not spelled[-1].text[-1].isspace() else ""
            spelled.append(Span(space + ("[ ] " if span.text == EMPTY else "[x] ")))
            follows_box = True
        elif not (follows_box and span.text.isspace() and span.text != "\n"):
            spelled.append(span)
            follows_box = False
    return spelled


def _with_boxes_first(line: list[Span]) -> list[Span]:
    """In `Yes ☒ No ☐`, the tick would seem to belong to `No`."""
    text = "".join(span.text if span.kind == "text" else "x" for span in line)
    *labels, rest = _BOX.split(text)
    if rest.strip(" \t\n.") or not all(any(map(str.isalnum, label)) for label in labels):
        return line
    moved, at = [], 0
    for label in labels:
        found = _LABEL_START.match(label)
        start, end = at + (found.end() if found else 0), at + len(label)
        moved += [*line[at:start], line[end], *line[start : at + len(label.rstrip())]]
        at = end + 1
    return moved + line[at:]
