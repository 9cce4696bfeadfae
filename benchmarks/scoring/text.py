"""Markdown as the words that it shows, and how far two texts agree."""

import html
import re
import unicodedata
from itertools import groupby
from pathlib import Path
from statistics import mean

from rapidfuzz.distance import LCSseq

# Readers differ in how they mark up the same words. List marks, table bars and the single
# asterisks of italics stay, since a page may print them too.
_MARKUP = (
    (re.compile(r"<!--[\s\S]*?-->"), " "),
    (re.compile(r"(!?)\[([^]]*)]\([^)]*\)"), lambda link: " " if link[1] else link[2]),
    (re.compile(r"([*_])\1|</?(su[bp]|[biu]|em|strong)>"), ""),
    (re.compile(r"</?[a-z][a-z\d]*( [^<>]*|/)?>"), " "),
    (re.compile(r"^#+ ", re.MULTILINE), ""),
)
_ESCAPED = re.compile(r"\\(?=[^\w\s])(.)")
_TYPEWRITER = {
    **dict.fromkeys((0x2018, 0x2019, 0x201A), "'"),
    **dict.fromkeys((0x201C, 0x201D, 0x201E), '"'),
    **dict.fromkeys((0x2011, 0x2012, 0x2013, 0x2014, 0x2212), "-"),
}
_BROKEN_WORD = re.compile(r"(\w)[-~]\s*\n(?=\w)")  # Tesseract's true texts use a tilde


def markdown_of(result: Path) -> str:
    """A document that failed counts as empty."""
    file = result / "document.md"
    return file.read_text("utf-8") if file.is_file() else ""


def shown_text(markdown: str) -> str:
    """On one line, with plain quotes and dashes."""
    for pattern, replacement in _MARKUP:
        markdown = pattern.sub(replacement, markdown)
    text = unicodedata.normalize("NFC", _ESCAPED.sub(r"\1", html.unescape(markdown)))
    return re.sub(r"\s+", " ", text.translate(_TYPEWRITER)).strip()


def letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).lower()


def words_of(markdown: str) -> list[str]:
    """In lower case. Each Chinese or Japanese character is a word."""
    words = []
    text = shown_text(_BROKEN_WORD.sub(r"\1", markdown)).lower()
    for kind, run in groupby(text, _kind_of_character):
        if kind == "ideograph":
            words += run
        elif kind == "letter":
            words.append("".join(run))
    return words


def _kind_of_character(character: str) -> str:
    if 0x3040 <= ord(character) < 0x3100 or 0x4E00 <= ord(character) < 0xA000:
        return "ideograph"
    return "letter" if character.isalnum() or character == "_" else "gap"


def word_accuracy(truth: str, output: str) -> float:
    """The longest common sequence of words, over the mean length of the two texts."""
    wanted, found = words_of(truth), words_of(output)
    total = len(wanted) + len(found)
    return 2 * LCSseq.similarity(wanted, found) / total if total else 1.0


def text_score(folder: Path, results: Path) -> float:
    """The mean word accuracy of the folder's PDFs, each against the Markdown beside it."""
    return mean(
        word_accuracy(truth.read_text("utf-8"), markdown_of(results / f"{truth.stem}.pdf"))
        for truth in folder.glob("*.md")
    )
