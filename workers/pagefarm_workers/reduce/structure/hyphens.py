"""Whether a hyphen at a line's end belongs to the word, by the document's other spellings.

An engine leaves a soft hyphen where it has joined two lines and can't tell.
"""

import re
from collections import Counter
from functools import cached_property
from itertools import filterfalse, pairwise

from pagefarm_core.model.blocks import Block, plain_text

SOFT_HYPHEN = "\xad"
HYPHENS = "-\u2010\u2011" + SOFT_HYPHEN
_LETTERS = r"[^\W\d_\u2e80-\ud7ff]"  # less those of Chinese, Japanese and Korean
_WORD = re.compile(rf"{_LETTERS}+(?:[{HYPHENS}]{_LETTERS}+)*")
_LAST_PIECE = re.compile(rf"{_LETTERS}*\Z")
_FIRST_PIECE = re.compile(rf"\A{_LETTERS}*")
_LONGEST_PIECE = 40
_MOST_WORDS = 200_000
_OPENS_COMPOUND = re.compile("self|non|cross|quasi|well|ill|half|open|semi|anti")
_CLOSES_COMPOUND = re.compile(
    "based|related|specific|dependent|driven|oriented|owned|known|made|free|term|scale|level|sized"
)
_NOUN_AND_PARTICIPLE = re.compile(r"\w{3,}(?:[st]ion|ment|ity|[ae]nce) (?!al|ar)\w{4,}(?:ed|ing)")
_OPENS_SOLID_WORD = re.compile(
    "more|there|here|where|with|how|what|when|some|any|every|over|under|out|through|further|mean"
    "|never|the|for|can"
)
_INSIDE_PHRASE = re.compile("(?:the|of|to|and|in|on|by)-")  # as in "off-the-shelf"
_WORDS_PER_BREAK = 400  # a typesetter who breaks words does so more often


class Spellings:
    """Learns from all the blocks before it is asked."""

    def __init__(self) -> None:
        self._words: Counter[str] = Counter()
        self._compounds: Counter[tuple[str, str]] = Counter()
        self._breaks: Counter[tuple[str, str]] = Counter()

    def learn(self, blocks: list[Block]) -> None:
        if len(self._words) + len(self._compounds) + len(self._breaks) > _MOST_WORDS:
            return
        text = " ".join(map(_words_of, blocks)).lower()
        # Most tokens are plain words, which `bytes` tells far faster than a pattern does.
        tokens = text.encode(errors="replace").split()
        self._words.update(map(bytes.decode, filter(bytes.isalpha, tokens)))
        others = [*filterfalse(bytes.isalpha, tokens)]
        words = _WORD.findall(b" ".join(others).decode())
        for word in filterfalse(str.isalpha, words):
            pieces = re.split("[-\u2010\u2011]", word)
            self._words.update(pieces)
            self._compounds.update(pairwise(pieces))
            self._breaks.update(x for piece in pieces for x in pairwise(piece.split(SOFT_HYPHEN)))
        self._words.update(filter(str.isalpha, words))

    def has_hyphen(self, before: str, after: str) -> bool:
        """For the texts on each side of a break, less the hyphen."""
        start = _LAST_PIECE.findall(before[-_LONGEST_PIECE:])[0]
        end = _FIRST_PIECE.findall(after[:_LONGEST_PIECE])[0]
        if len(start) < 2 or not end:
            return True
        if (known := self._spelled_apart(start.lower(), end.lower())) is not None:
            return known
        if not (start[-1].islower() and end[0].islower()) or not self._breaks_words:
            return True
        return bool(_INSIDE_PHRASE.match(after)) or self._is_likely_compound(
            start.lower(), end.lower()
        )

    def resolve_soft_hyphens(self, block: Block) -> None:
        for spans in block.span_lists():
            for number, span in enumerate(spans):
                if SOFT_HYPHEN in span.text:
                    pieces = span.text.split(SOFT_HYPHEN)
                    joined = (a + "-" * self.has_hyphen(a, b) for a, b in pairwise(pieces))
                    spans[number] = span._replace(text="".join(joined) + pieces[-1])

    def _spelled_apart(self, start: str, end: str) -> bool | None:
        apart, solid = self._compounds[start, end], self._words[start + end]
        return apart > solid if apart or solid else None

    @cached_property
    def _breaks_words(self) -> bool:
        """Word processors and browsers end a line only at a hyphen that is there anyway."""
        known = Counter(self._spelled_apart(*pair) for pair in self._breaks.elements())
        if known[True] + known[False] >= 4:
            return known[False] > known[True] / 2
        return (1 + known[False] + known[None]) * _WORDS_PER_BREAK > self._words.total()

    @cached_property
    def _is_english(self) -> bool:
        return self._words["the"] > 0.02 * self._words.total()

    def _is_likely_compound(self, start: str, end: str) -> bool:
        """Only English is known here to hyphenate two words that it puts together."""
        if _NOUN_AND_PARTICIPLE.fullmatch(f"{start} {end}"):  # as in "attention-enhanced"
            return True
        if not self._is_english or min(len(start), len(end)) < 3:
            return False
        if _CLOSES_COMPOUND.fullmatch(end) or (_OPENS_COMPOUND.fullmatch(start) and len(end) > 4):
            return True
        are_words = self._words[start] > 0 and self._words[end] > 0
        return are_words and len(end) > 3 and not _OPENS_SOLID_WORD.fullmatch(start)


def _words_of(block: Block) -> str:
    text = " ".join(map(plain_text, block.span_lists()))
    is_broken = text.rstrip().endswith(tuple(HYPHENS))  # its last piece is no word
    return text.rpartition(" ")[0] if is_broken else text
