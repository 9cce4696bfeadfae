"""What the check reports, and its own idea of a number."""

import re
from typing import NamedTuple

from pagefarm_core.model.doubts import DoubtCode
from pagefarm_workers.page.geometry import Box

_DIGITS = r"\d+(?:[.,']\d+)*"
_FIGURE = rf"[-\u2212(]?[$€£¥]? ?\(?{_DIGITS} ?\)? ?[%€]?\)?"
NUMBER = re.compile(_FIGURE)
AMOUNT = re.compile(rf"(?=.*(?:[$€£¥%]|\d[.,]\d))(?!\(?\d+(?:\.\d\d?){{2}}|\(\d+\.\d+\)$){_FIGURE}")
"""A number that is no page, year, section or equation: it has a sign or a separator."""


class Finding(NamedTuple):
    code: DoubtCode
    sign: str
    """What was seen, for those who debug the layout."""
    box: Box
