"""Reads lines in another script, with the numbers and Latin words that they hold."""

from bisect import bisect
from itertools import groupby

from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, Recogniser
from pagefarm_workers.engines.lite.ocr.scripts.latin import Phrase, misread_phrases
from pagefarm_workers.engines.lite.ocr.scripts.pieces import Piece, joined
from pagefarm_workers.engines.lite.ocr.scripts.recognisers import ScriptRecogniser


def read_mixed(
    crops: list[LineCrop], recogniser: ScriptRecogniser, careful: Recogniser
) -> list[Reading]:
    """A line with a misread phrase is read again without it, since it spoils its neighbours."""
    readings = recogniser.read(crops)
    if recogniser.script.name == "Vietnamese":  # it is Latin too
        return readings
    lines = [*zip(crops, readings, strict=True)]
    phrases = misread_phrases(lines, recogniser.script, careful)
    cut = {n: _between(own, crops[n]) for n, own in enumerate(phrases) if own}
    found = iter(recogniser.read([piece.crop(crops[n]) for n in cut for piece in cut[n]]))
    for n, pieces in cut.items():
        rest = [(piece, piece.placed(next(found), crops[n].ink)) for piece in pieces]
        readings[n] = joined(phrases[n] + rest, crops[n].ink, recogniser.name)
    return readings


def _between(phrases: list[Phrase], crop: LineCrop) -> list[Piece]:
    edges = [x for piece, _ in phrases for x in piece]
    groups = groupby(crop.ink.marks, lambda mark: bisect(edges, mark[0]))
    outside = [[*marks] for passed, marks in groups if passed % 2 == 0]
    return [Piece(marks[0][0], marks[-1][1]) for marks in outside]
