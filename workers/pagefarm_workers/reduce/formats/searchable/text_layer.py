"""Sets placed lines as invisible text."""

import math
import re
from itertools import zip_longest

import numpy as np

from pagefarm_core.model.parts import PlacedLine, PlacedWord
from pagefarm_core.pdf.writing.output import Output
from pagefarm_workers.page.wording import join_words
from pagefarm_workers.reduce.formats.searchable.font import DESCENT, WIDTHS, InvisibleFont

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_USUAL_WIDTH = 500  # thousandths of the type size
_MOST_RISE = 0.25  # of a line's height, from its start to its end
_FORM = "/Type/XObject/Subtype/Form/BBox[-99999 -99999 99999 99999]"


def add_text_layer(
    lines: list[PlacedLine], to_pdf: np.ndarray, font: InvisibleFont, output: Output
) -> int:
    """Writes the lines as a form, and gives its object number.

    `to_pdf` maps the page as shown to the PDF's coordinates.

    poppler cuts a sloping line into level pieces and reorders them, unless the line has an
    ActualText. pdfium would spread that text evenly and lose the words' places, but it doesn't
    look for it outside a form. So the glyphs of such a line are in a form of their own.
    """

    def add_form(content: str, inner: list[int]) -> int:
        forms = "".join(f"/Line{number} {number} 0 R" for number in inner)
        resources = f"/Resources<</Font<</Words {font.number} 0 R>>/XObject<<{forms}>>>>"
        return output.add_deflated(content.encode(), _FORM + resources)

    pieces, forms = [], []
    for line in (line for line in lines if line.words):
        words = sorted(line.words, key=lambda word: word.start)
        matrix, glyphs = _set_line(line, words, to_pdf, font)
        start = f"BT 3 Tr/Words 1 Tf {matrix} Tm"
        text = join_words(word.text for word in words)
        # Readers disagree on the order of an ActualText that runs from right to left.
        if _rise(line, words) <= _MOST_RISE * line.height or RIGHT_TO_LEFT.search(text):
            pieces.append(f"{start}{glyphs} ET")
            continue
        forms.append(add_form(f"{start}{glyphs} ET", []))
        actual = f"\ufeff{text}".encode("utf-16-be", "replace").hex()
        # poppler takes the span's type size from the state at its end, which the form restores.
        pieces.append(f"/Span<</ActualText<{actual}>>>BDC/Line{forms[-1]} Do {start}<>Tj ET EMC")
    return add_form("\n".join(pieces), forms)


def _rise(line: PlacedLine, words: list[PlacedWord]) -> float:
    """Measures how far the line's end leaves the nearest axis, in points."""
    return abs(math.sin(math.radians((line.angle + 45) % 90 - 45))) * words[-1].end


def _set_line(
    line: PlacedLine, words: list[PlacedWord], to_pdf: np.ndarray, font: InvisibleFont
) -> tuple[str, str]:
    """Gives the line's text matrix, and the operators that show it.

    All words share one operator, or pdfium would sort them from the left, even upside down.
    """
    inked = sum(max(word.end - word.start, 0.1) for word in words)
    unit = inked / max(sum(len(word.text) for word in words), 1) / _USUAL_WIDTH
    pieces, position, space = [], 0, font.code(" ", WIDTHS[0])
    for word, following in zip_longest(words, words[1:]):
        start, end = round(word.start / unit), round(word.end / unit)
        codes, width = _codes(word, end - start, font)
        if following and " " in join_words([word.text[-1:], following.text[:1]]):
            codes, width = [*codes, space], width + WIDTHS[0]
        pieces.append(f"{position - start}<{''.join(f'{code:04x}' for code in codes)}>")
        position = start + width

    cos, sin = math.cos(math.radians(line.angle)), math.sin(math.radians(line.angle))
    along, up = np.array([cos, -sin, 0]), np.array([-sin, -cos, 0]) * max(line.height, 1)
    origin = np.array([line.x, line.y, 1]) - up * DESCENT / 1000
    matrix = (to_pdf[:2] @ np.column_stack([along * 1000 * unit, up, origin])).T.flatten()
    numbers = " ".join(f"{number:.5f}".rstrip("0").rstrip(".") for number in matrix)
    # pdfium also sorts lines that start level, as columns do. A space at the far end parts them.
    return numbers, f"[{''.join(pieces)}]TJ<{space:04x}>Tj"


def _codes(word: PlacedWord, room: int, font: InvisibleFont) -> tuple[list[int], int]:
    """Codes the word in the widths that best fill its room, and gives their sum too."""
    # A PDF has its letters from left to right, and readers turn these scripts round again.
    text = word.text[::-1] if RIGHT_TO_LEFT.search(word.text) else word.text
    codes, used = [], 0
    for count, character in enumerate(text, 1):
        steps = round((room * count / len(text) - used) / WIDTHS[0])
        width = WIDTHS[min(max(steps, 1), len(WIDTHS)) - 1]
        codes.append(font.code(character, width))
        used += width
    return codes, used
