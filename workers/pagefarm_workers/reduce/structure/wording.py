"""What a block's words say about whether it can be a heading.

The patterns that the layout needs too, such as captions and bullets, are in `page.wording`.
"""

import re
from difflib import SequenceMatcher

from pagefarm_workers.page.wording import BULLET, CAPTION, LEADER, ends_sentence
from pagefarm_workers.reduce.structure.numbering import number_of
from pagefarm_workers.reduce.structure.summary import letters

# In words.
LONGEST_HEADING, LONGEST_BOOKMARK = 24, 40
LONGEST_WITH_A_STOP, LONGEST_BOOKMARK_WITH_A_STOP = 7, 20
LONGEST_IN_LOWER_CASE, SHORTEST_REMARK = 3, 4
# In characters.
SHORT_WORD, LONGEST_LINE, LONGEST_COMPARED = 3, 120, 200
LOWER_CASE_IN_A_SENTENCE = 0.6  # the share of its words
LEAST_LETTERS = 0.4  # the share of a heading's characters

_FORMULA = re.compile(r"[=\u2200-\u22ff].*[=\u2200-\u22ff]|\A\S{0,12} ?=")
_BYLINE = re.compile(r"[@†‡*\u2217]|,.*,|\ABy [A-Z]")
_REMARK = re.compile(r"(?i)\([^\W\d].*\)\Z|(notes?|sources?|n\.b\.?):|all (figures|amounts) ")
_LONG_PARTICLES = ("with", "from", "upon", "into", "under", "after", "between", "without")
_STANDS_ALONE = re.compile(r"\b(?:\w*\d\d\w*|\w*\d|\w)\b")


def is_bulleted(text: str) -> bool:
    """Whether it starts with a bullet, or with a box to tick."""
    return bool(BULLET.match(text := text.lstrip())) or text.startswith(("□", "☐"))


def is_caption(text: str) -> bool:
    return bool(CAPTION.match(text.lstrip()))


def is_bare_caption(text: str) -> bool:
    """Whether it is only a label such as "Figure 6-10.", with its words in another block."""
    match = CAPTION.match(text := text.lstrip())
    return match is not None and not any(map(str.isalpha, text[match.end() :]))


def is_remark(text: str, may_be_title: bool) -> bool:
    """Whether a line at a page's edge says something of the page, such as the unit of its sums."""
    words = [word for word in text.split() if word.rstrip(".,:").isalpha() and len(word) > 1]
    is_phrase = len(words) >= SHORTEST_REMARK and sum(map(str.islower, words)) > len(words) / 2
    return bool(_REMARK.match(text)) or (is_phrase and (ends_sentence(text) or not may_be_title))


def is_title_case(text: str) -> bool:
    """Whether all but its short words start with a capital, and its first one too."""
    words = re.findall(r"[^\W\d]+(?:['\u2019]\w+)?", text)
    lower = [word for word in words if word.islower() and word not in _LONG_PARTICLES]
    return bool(words) and all(len(word) <= SHORT_WORD for word in lower) and words[-1] not in lower


def is_byline(text: str) -> bool:
    return bool(_BYLINE.search(text)) and not number_of(text)


def is_misread(one: str, other: str, least: float) -> bool:
    """Whether OCR may have read one as the other. Numbers and lone letters must be equal."""
    if _STANDS_ALONE.findall(one) != _STANDS_ALONE.findall(other):
        return False
    starts = letters(one)[:LONGEST_COMPARED], letters(other)[:LONGEST_COMPARED]
    return SequenceMatcher(None, *starts).ratio() >= least


def is_prose(text: str, lenient: bool = False) -> bool:
    """A sentence, or a piece of one. `lenient` is for what the author has called a heading."""
    text = text.strip()
    words = text.split()
    longest = LONGEST_BOOKMARK if lenient else LONGEST_HEADING
    if len(words) > longest or text.endswith((",", "\uff0c")):
        return True
    if lenient:
        return len(words) > LONGEST_BOOKMARK_WITH_A_STOP and text.endswith(".")
    is_lower = text[:1].islower() and words[0].islower()
    if is_lower and len(words) > LONGEST_IN_LOWER_CASE and not number_of(text):
        return True
    is_mostly_lower = sum(map(str.islower, words)) > LOWER_CASE_IN_A_SENTENCE * len(words)
    is_sentence = len(words) > LONGEST_WITH_A_STOP and is_mostly_lower
    return text.endswith(("。", ";", "\uff1b")) or (is_sentence and text.endswith("."))


def could_be_heading(text: str) -> bool:
    if _FORMULA.search(text) or is_bulleted(text):
        return False
    number = number_of(text)
    words = text[number.end :] if number and number.end < len(text) else text
    count = sum(map(str.isalpha, words))
    is_worded = count >= max(1 if number else 2, LEAST_LETTERS * len(words.replace(" ", "")))
    return is_worded and not is_prose(text) and not LEADER.search(text)


def looks_like_heading(text: str) -> bool:
    """Stricter, for a block that its own page did not take for one."""
    text = text.strip()
    if len(text) > LONGEST_LINE or text[:1].islower() or text.endswith((".", ":", "\uff1a")):
        return False
    return could_be_heading(text) and not is_caption(text)
