"""What one page shows of the rows that stand apart at its top or its bottom."""

from typing import Literal, NamedTuple

Sign = Literal[
    "numbered", "imprint", "interrupts", "spread", "ruled", "isolated", "small", "display"
]


class EdgeBand(NamedTuple):
    """The measures of a group of such rows. The reducer decides whether it is a running head."""

    depth: float
    """The distance from the page's edge, as a share of its height."""
    signs: tuple[Sign, ...] = ()
    """It has a page number or a publisher's notice, cuts a sentence, has pieces far apart, is
    ruled off, has much space beside it, or is in smaller or more prominent type than the body."""

    @property
    def is_sure(self) -> bool:
        """Whether it has a sign that content hardly ever has."""
        return not {"numbered", "imprint", "interrupts"}.isdisjoint(self.signs)
