"""Finds the numbers and Latin words that a recogniser for another script has misread.

A pack for one language knows no Latin letters, and is poorer at digits than PP-OCR is.
"""

import re
from itertools import pairwise

from pagefarm_core.model.languages import Script
from pagefarm_workers.engines.lite.ocr.pixels.line_ink import LineInk
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine, Recogniser
from pagefarm_workers.engines.lite.ocr.scripts.pieces import Piece, reading_of, words_in
from pagefarm_workers.page.geometry import runs

SURE, LEAST = 0.93, 0.6  # probabilities: the mean of a word's characters, and the least
CERTAIN = 0.97  # the least probability in a word
NATIVE = 0.92  # a confidence that a look-alike for a Latin word stays below
# In line heights.
REACH = 0.08  # from a character's position to its ink
WIDEST_LETTER = 0.9
PHRASE_GAP = 0.5
_WORD = re.compile(r"[!-~]*[A-Za-z0-9][!-~]*(?: [!-~]+)*")
_NO_LOOK_ALIKE = re.compile("[dfgjlqszDFGJLQRSUVW]")
_POOR_LOOK_ALIKE = re.compile("[bhikmnrtuvw]")  # for Cyrillic or Greek letters
_STANDS_OUT = re.compile(r"[A-Z\d]\d|[A-Za-z]{4}|[A-Z]{3}")

Phrase = tuple[Piece, Reading]


def misread_phrases(
    lines: list[ReadLine], script: Script, careful: Recogniser
) -> list[list[Phrase]]:
    """Words are read alone, since foreign neighbours make the careful recogniser unsure."""
    words = [[x for x in words_in(line[0].ink) if _is_suspect(x.part_of(line))] for line in lines]
    latin = [
        _phrases(_latin_words(own, line, script), line[0].ink)
        for line, own in zip(lines, _read(words, lines, careful), strict=True)
    ]
    return [
        [(piece, x) for piece, x in own if _is_better(x, piece.part_of(line), script)]
        for line, own in zip(lines, _read(latin, lines, careful), strict=True)
    ]


def _latin_words(words: list[Phrase], line: ReadLine, script: Script) -> list[Piece]:
    """Leaves out those that only look Latin, lest they pass as part of a phrase."""
    found = []
    for word, reading in words:
        if part := _latin_part(word, reading, line[0].ink):
            rival = part.part_of(line)
            may_be_latin = _NO_LOOK_ALIKE.search(reading.text) and rival.confidence < NATIVE
            is_number = not any(map(str.isalpha, reading.text))
            if is_number or may_be_latin or _is_better(reading, rival, script):
                found.append(part)
    return found


def _is_suspect(word: Reading) -> bool:
    return word.least < CERTAIN or bool(_WORD.search(word.text))


def _is_sure(reading: Reading) -> bool:
    is_latin = _WORD.fullmatch(reading.text)
    return bool(is_latin) and reading.confidence >= SURE and reading.least >= LEAST


def _is_better(phrase: Reading, rival: Reading, script: Script) -> bool:
    """`rival` is what the script's own recogniser made of the same ink."""
    if not _is_sure(phrase) or phrase.text == rival.text:
        return False
    own = len(_NO_LOOK_ALIKE.findall(phrase.text))
    is_certain = phrase.least > CERTAIN and _STANDS_OUT.search(phrase.text)
    if own > 1 or (is_certain and (own or len(_POOR_LOOK_ALIKE.findall(phrase.text)) > 2)):
        return True
    if not script.count(rival.text):
        return len(phrase.text) > 1 or phrase.text.isdigit()
    has_digits = bool(re.search("[0-9]", rival.text))
    return bool(_STANDS_OUT.search(phrase.text)) and (has_digits or rival.confidence < NATIVE)


def _read(
    pieces: list[list[Piece]], lines: list[ReadLine], model: Recogniser
) -> list[list[Phrase]]:
    crops = [(own, crop) for own, (crop, _) in zip(pieces, lines, strict=True)]
    pictures = [piece.crop(crop).picture for own, crop in crops for piece in own]
    found = (reading_of(x.characters, x.recogniser) for x in model.read(pictures))
    return [[(x, x.placed(next(found), crop.ink)) for x in own] for own, crop in crops]


def _latin_part(word: Piece, reading: Reading, ink: LineInk) -> Piece | None:
    """The marks that were read. They may be followed by others, as by a Korean particle."""
    if not _is_sure(reading):
        return None
    xs, reach = [position * ink.width for position in reading.positions], REACH * ink.height
    marks = word.marks(ink)
    if len(marks) > len(xs) and _STANDS_OUT.search(reading.text):
        marks = [x for x in marks if x[1] > xs[0] - reach and x[0] < xs[-1] + reach] or marks
    widest = WIDEST_LETTER * ink.height
    places = [marks[0][0] - widest / 2, *xs, marks[-1][1] + widest / 2]
    has_unread_letter = any(after - before > widest for before, after in pairwise(places))
    return None if has_unread_letter else Piece(marks[0][0], marks[-1][1])


def _phrases(words: list[Piece], ink: LineInk) -> list[Piece]:
    """Neighbours are read as one, since a gap between two digits may be no space."""

    def are_neighbours(one: Piece, other: Piece) -> bool:
        is_near = other.left - one.right < PHRASE_GAP * ink.height
        return is_near and not Piece(one.right, other.left).marks(ink)

    return [Piece(run[0].left, run[-1].right) for run in runs(words, are_neighbours)]
