"""Doubts: the reasons why a page that was read may still be wrong."""

from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import BaseModel

DoubtCode = Literal[
    "low_confidence",
    "unread_writing",
    "handwriting",
    "unknown_script",
    "formula_picture",
    "unsure_table",
    "unsure_layout",
    "bad_font",
]
DOUBT_CODES: tuple[DoubtCode, ...] = get_args(DoubtCode)


class Doubt(BaseModel):
    code: str
    """A `DoubtCode`. A later version or a plug-in may store others."""
    bbox: tuple[float, float, float, float] | None = None
    """From 0 to 1, like a block's. None is the whole page."""


def doubt_codes(doubts: list[Doubt]) -> list[str]:
    return sorted({doubt.code for doubt in doubts})


def checked_doubts(names: Iterable[str]) -> tuple[str, ...]:
    """In one order, so that equal choices make equal reuse keys."""
    chosen = {name.strip() for name in names} - {""}
    if not chosen <= set(DOUBT_CODES):
        raise ValueError(f"choose from {', '.join(DOUBT_CODES)}")
    return tuple(sorted(chosen))
