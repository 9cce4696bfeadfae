"""What one page shows of the rows that stand apart at its top or its bottom."""

from typing import NamedTuple


class EdgeBand(NamedTuple):
    """The measures of a group of such rows. The reducer decides whether it is a running head."""

    at_top: bool
    depth: float
    """The distance from the page's edge, as a share of its height."""
    gap: float
    """The distance to what lies further in, in ems of the page's body text."""
    size: float
    """The size of its largest type, in the same ems."""
    is_ruled: bool = False
    """A long rule divides it from the body."""
    is_spread: bool = False
    """It has pieces that lie far apart in one row."""
    interrupts: bool = False
    """The text below it goes on with a sentence from the page before."""
