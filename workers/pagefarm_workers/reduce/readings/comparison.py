"""Whether a second reading of a page is worse than the first."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable

from pagefarm_core.model.blocks import Block, Figure, Formula, Margin, Span, boxes_overlap, text_of
from pagefarm_core.model.parts import PageResult

_SURE = 0.9
_SHINGLE = 4  # characters: unlike words, these survive other hyphens and spacing, and suit CJK
_LEAST_KEPT = 0.7
_FEWEST_SHINGLES = 20
_LEAST_LENGTH = 0.2
_MARGIN = 0.09
_LONGEST_MARGIN_TEXT = 150
# These say that the characters themselves may be wrong.
_OF_CHARACTERS = ("low_confidence", "handwriting", "unknown_script", "bad_font")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def failure(first: PageResult, second: PageResult) -> str | None:
    """Why the second reading is no whole reading at all."""
    if second.route == "failed" or second.degraded:
        causes = [warning.message.rstrip(".") for warning in second.warnings[:1]]
        return ": ".join(["it failed", *causes])
    found = _text(second.blocks).strip() if _text(first.blocks).strip() else second.blocks
    return None if found else "it is empty"


def loss(first: PageResult, second: PageResult) -> str | None:
    """What the second reading has lost or made up, as a clause about it."""
    before, after = _text(first.blocks), _text(second.blocks)
    if len(after) > 2 * len(before) + 500 and _compresses_to(after) < 0.1:
        return "it repeats itself"
    trusted = _text((x for x in first.blocks if _is_trusted(x, first)), with_formulas=False)
    wanted = _shingles(trusted)
    kept = (wanted & _shingles(after)).total() / max(wanted.total(), 1)
    if wanted.total() >= _FEWEST_SHINGLES and kept < _LEAST_KEPT:
        return f"it lacks {1 - kept:.0%} of what the first read with confidence"
    if len(after) < _LEAST_LENGTH * len(before) - 20:
        return "it is far shorter"
    if first.route == "text" and (changed := _numbers(trusted) - _numbers(after)):
        return f"it changes or lacks the number {next(iter(changed))}, which is exact text"
    return None


def _is_trusted(block: Block, page: PageResult) -> bool:
    """Models leave out margins, and the words in figures, on purpose."""
    _, top, _, bottom = box = block.bbox
    is_near_edge = bottom < _MARGIN or top > 1 - _MARGIN
    if isinstance(block, Margin | Figure):
        return False
    if is_near_edge and len(_text([block])) < _LONGEST_MARGIN_TEXT:
        return False
    for doubt in page.doubts:
        if doubt.code == "low_confidence" and block.confidence is not None:
            continue  # The block's own figure says more.
        if doubt.code in _OF_CHARACTERS and (doubt.bbox is None or boxes_overlap(doubt.bbox, box)):
            return False
    return next(x for x in (block.confidence, page.confidence, 1) if x is not None) >= _SURE


def _text(blocks: Iterable[Block], with_formulas: bool = True) -> str:
    """Two engines may write one formula differently, so its characters can't be asked for."""

    def read(spans: list[Span]) -> str:
        # Spans stay apart, so that an exponent is not taken for a digit of its number.
        left_out = ("picture",) if with_formulas else ("picture", "formula")
        return " ".join(span.text for span in spans if span.kind not in left_out)

    texts = (
        text_of(block, read) for block in blocks if with_formulas or not isinstance(block, Formula)
    )
    return unicodedata.normalize("NFKC", " ".join(texts))


def _shingles(text: str) -> Counter[str]:
    letters = "".join(filter(str.isalnum, text.casefold()))
    return Counter(letters[i : i + _SHINGLE] for i in range(len(letters) - _SHINGLE + 1))


def _numbers(text: str) -> Counter[str]:
    return Counter(_NUMBER.findall(text))


def _compresses_to(text: str) -> float:
    encoded = text.encode()
    return len(zlib.compress(encoded)) / len(encoded)
