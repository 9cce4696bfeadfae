"""Gives each caption and legend to the table, figure or code that it stands next to."""

import re

from pagefarm_core.model.blocks import Block, Float, Margin, Note, Paragraph, Table

SAYS_CONTINUED = re.compile(r"\bcont(?:inued\b|\.|.d\b)|续", re.IGNORECASE)

_NAMES_A_TABLE = re.compile(r"\s*(?:tab|cuadro|表)", re.IGNORECASE)
_NAMES_A_FIGURE = re.compile(r"\s*(?:fig|abb|chart|图)", re.IGNORECASE)
_LONGEST_CONTINUED_CAPTION = 120  # characters


def attach_captions(blocks: list[Block]) -> list[Block]:
    """Returns the page's blocks less those that were attached. The others become plain text."""
    body = [block for block in blocks if not isinstance(block, Margin | Note)]
    if len(body) > 1 and isinstance(first := body[0], Paragraph) and isinstance(body[1], Table):
        is_short = len(first.text) < _LONGEST_CONTINUED_CAPTION
        if is_short and SAYS_CONTINUED.search(first.text[-15:]):
            first.role = "caption"

    attached: set[int] = set()
    before: Block | None = None
    waiting: list[Paragraph] = []
    for block in [*body, None]:
        if isinstance(block, Paragraph) and block.role in ("caption", "legend"):
            waiting.append(block)
            continue
        attached.update(map(id, _share_out(waiting, before, block)))
        before, waiting = block, []
    return [block for block in blocks if id(block) not in attached]


def _share_out(run: list[Paragraph], before: Block | None, after: Block | None) -> list[Paragraph]:
    """The first few of the run go to the block before it, and the rest to the one after."""
    upper = before if isinstance(before, Float) else None
    lower = after if isinstance(after, Float) else None
    cut = len(run) if upper else 0
    if upper and lower:
        cut = next((n for n, x in enumerate(run) if _leads(x, upper, lower)), len(run))
    if upper:
        upper.below += run[:cut]
    if lower:
        lower.above[:0] = run[cut:]
    if upper or lower:
        return run
    for paragraph in run:
        paragraph.role = "text"
    return []


def _leads(caption: Paragraph, upper: Float, lower: Float) -> bool:
    """Whether a caption between two blocks belongs to the second."""
    if caption.role == "legend":
        return False
    names_a_table = bool(_NAMES_A_TABLE.match(caption.text))
    are_of_two_kinds = isinstance(upper, Table) != isinstance(lower, Table)
    if are_of_two_kinds and (names_a_table or _NAMES_A_FIGURE.match(caption.text)):
        return names_a_table == isinstance(lower, Table)
    if upper.bbox == lower.bbox:  # Word gives no places, but puts all its captions on one side.
        return bool(upper.above)
    return _distance(caption, lower) < _distance(caption, upper)


def _distance(one: Paragraph, other: Float) -> float:
    (x0, y0, x1, y1), (left, top, right, bottom) = one.bbox, other.bbox
    return max(left - x1, x0 - right, 0) + max(top - y1, y0 - bottom, 0)
