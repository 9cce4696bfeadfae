"""Makes list items of text that starts with its marker, and gathers items into lists."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from pagefarm_core.model.blocks import Block, ListItem, ListRole, Span, plain_text, split_at

BULLETS = "•●○◦▪■◆◇►▶➢‣·\uf0a7\uf0b7"  # The last two are Wingdings' and Symbol's, unmapped.

_OPENING = re.compile(
    rf"""
    (?P<indent>[ ]*)
    (?: (?P<bullet>[{BULLETS}]\s*|[-\u2013*]\s+)
      | (?P<label>\(?(?:\d{{1,9}}|[A-Za-z]|[ivx]{{2,5}}|[IVX]{{2,5}})[.)])\s+ )?
    (?: \[(?P<tick>[x ])\][ ] )?
    """,
    re.VERBOSE,
)
_SPACES_A_LEVEL = 2


def list_item(spans: list[Span], role: ListRole = "text") -> ListItem:
    """Takes the indent, the marker and a check box out of the text."""
    opening = _OPENING.match(plain_text(spans))
    assert opening  # Each of its parts is optional.
    return ListItem(
        split_at(spans, opening.end())[1],
        marker="-" if opening["bullet"] else opening["label"] or "",
        depth=len(opening["indent"]) // _SPACES_A_LEVEL,
        tick=opening["tick"] == "x" if opening["tick"] else None,
        role=role,
    )


def with_lists(blocks: Iterable[Block]) -> Iterator[Block | list[ListItem]]:
    """Yields one list for each run of items that have one role, and other blocks as they are."""
    for role, run in groupby(blocks, lambda x: x.role if isinstance(x, ListItem) else None):
        if role:
            yield [item for item in run if isinstance(item, ListItem)]
        else:
            yield from run
