"""What on a scanned page needs a look: its warnings and its doubts."""

from collections.abc import Sequence
from dataclasses import replace

from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import Block
from pagefarm_core.model.doubts import Doubt
from pagefarm_core.model.languages import SCRIPT_OF
from pagefarm_workers.engines import accounting
from pagefarm_workers.engines.lite.ocr.pixels.handwriting import is_handwritten
from pagefarm_workers.engines.lite.ocr.pixels.unread_ink import unread_ink
from pagefarm_workers.engines.lite.ocr.scanner import Scan
from pagefarm_workers.inference.languages.installed import COMMON_LANGUAGES, install_command
from pagefarm_workers.layout.blocks import least_confidence
from pagefarm_workers.layout.elements import Element, Figure, Table
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Page
from pagefarm_workers.page.wording import is_number

DOUBTFUL_CELL = 0.6
MOST_NAMED = 8
_UNSURE_HAND = 0.93  # confidence is mostly below this on handwriting, and above on print
_UNSURE_PRINT = 0.8
_NOTHING_READ = 0.1
_SEVERAL_LINES = 3
_MUCH_OF_THE_PAGE = 0.15
_MOST_OF_THE_PAGE = 0.5
CHECK_THE_PICTURE = (
    "Check it against its picture. Handwriting needs a vision engine, and other scripts need their "
    "language packs: see docs/how-to/languages.md."
)
_INSTALL_PACKS = (
    f"For the common scripts, run `{install_command(COMMON_LANGUAGES)}` on each worker and restart "
    "it; see docs/how-to/languages.md. Or use a vision engine."
)


def no_text(number: int) -> Notice:
    message = f"No text was found on page {number}; it is kept as a picture."
    return Notice(code="no_text", message=message, remedy=CHECK_THE_PICTURE, page=number)


def low_confidence(number: int, confidence: float) -> Notice:
    message = f"Page {number} was read with a confidence of only {confidence:.2f}."
    return Notice(code="low_confidence", message=message, remedy=CHECK_THE_PICTURE, page=number)


def unknown_script(
    number: int, places: list[Box], lacking: list[str], named: Sequence[str]
) -> list[Notice]:
    """`lacking` are the languages that would read those places, and `named` are the job's."""
    what, remedy = "has letters that the recogniser doesn't know, and left out", _INSTALL_PACKS
    if lacking:
        scripts = " or ".join(dict.fromkeys(SCRIPT_OF[code].name for code in lacking))
        what = f"has {scripts} writing that was not read"
        remedy = f"Run `{install_command(lacking)}` on each worker and restart it"
        if named and lacking[0] not in named:
            remedy = f"Add its language to `languages`. If `doctor` lacks it: {remedy}"
        remedy += "; see docs/how-to/languages.md."
    return accounting.notices("unknown_script", number, what, places, remedy)


def unread_places(scan: Scan, page: Page, elements: list[Element]) -> list[Box]:
    """Where writing gave no line, on the upright page. Writing inside a figure doesn't count."""
    told = [x.box for x in elements if isinstance(x, Figure)] + scan.unknown_script
    return unread_ink(page, scan.illegible, told)


def lost_lines(page: Page, elements: list[Element], blocks: list[Block]) -> list[Box]:
    """The lines that were read but reached no block, on the page as shown."""
    figures = [x.box for x in elements if isinstance(x, Figure)]
    lines = [line for line in page.lines if line.text[2:] and not line.undetected]
    lines = [line for line in lines if not any(box.holds(line.box) for box in figures)]
    return accounting.unread_lines(replace(page, lines=lines), blocks)


def unsure_lines(scan: Scan, page: Page, elements: list[Element]) -> list[Doubt]:
    """Passages in handwriting or poor print. A signature or one smudged word is too short."""
    figures = [x.box for x in elements if isinstance(x, Figure) and x.box != page.box]
    told = figures + scan.unknown_script
    lines = [x for x in scan.lines + scan.illegible if not x.undetected and not x.vertical]
    unsure = [x for x in lines if x.confidence < _UNSURE_HAND and x.box.width > 3 * x.box.height]
    unsure = [x for x in unsure if not any(box.holds(x.box) for box in told)]
    # Formulas leave the baseline too, and so do scripts of which nothing at all can be read.
    worded = [x for x in unsure if "=" not in x.text and x.confidence > _NOTHING_READ]
    by_hand = [x for x in worded if is_handwritten(x, scan.page.gray)]

    def share(some: list[Line]) -> float:
        return sum(x.box.width for x in some) / max(sum(x.box.width for x in lines), 1)

    def is_passage(some: list[Line]) -> bool:
        return len(some) >= _SEVERAL_LINES or share(some) > _MUCH_OF_THE_PAGE

    # Where most of the unsure lines are print, the others are print too, warped or blotted.
    if len(by_hand) >= len(unsure) / 3 and is_passage(by_hand):
        places = accounting.as_shown((x.box for x in unsure), page)
        return accounting.doubts_at("handwriting", places)
    # An even hand on ruled paper keeps its baseline, but then few of the page's lines are sure.
    mostly_unsure = len(unsure) >= _SEVERAL_LINES and share(unsure) > _MOST_OF_THE_PAGE
    poor = [x for x in unsure if mostly_unsure or x.confidence < _UNSURE_PRINT]
    places = accounting.as_shown((x.box for x in poor), page) if is_passage(poor) else []
    return accounting.doubts_at("low_confidence", places)


def unsure_numbers(elements: list[Element], page: Page) -> list[Doubt]:
    """The cells that `doubtful_cells` names."""
    rows = (row for x in elements if isinstance(x, Table) for row in x.cells)
    cells = (union(x.box for x in cell) for row in rows for cell in row if _is_unsure_number(cell))
    return accounting.doubts_at("low_confidence", accounting.as_shown(cells, page))


def doubtful_cells(number: int, elements: list[Element]) -> list[Notice]:
    """Names the unsure numbers in the page's tables."""
    tables = [element for element in elements if isinstance(element, Table)]
    named = [
        f'"{" ".join(line.text for line in cell)}" in row {y}'
        + (f" of table {n}" if len(tables) > 1 else "")
        for n, table in enumerate(tables, 1)
        for y, row in enumerate(table.cells, 1)
        for cell in row
        if _is_unsure_number(cell)
    ]
    if not named:
        return []
    more = f", and {len(named) - MOST_NAMED} more" if named[MOST_NAMED:] else ""
    message = f"Page {number} has cells that may be misread: {', '.join(named[:MOST_NAMED])}{more}."
    remedy = "Check them against the page. content.json gives each cell's confidence."
    return [Notice(code="doubtful_cells", message=message, remedy=remedy, page=number)]


def with_pictures_of(places: list[Box], elements: list[Element]) -> list[Element]:
    """Each unread place becomes a figure, after the element that it follows on the page."""
    elements = list(elements)
    for place in _gathered(places):
        above = [
            (element.box.top, n + 1)
            for n, element in enumerate(elements)
            if element.box.top < place.y and element.box.shared_width(place) > 0
        ]
        elements.insert(max(above, default=(0, 0))[1], Figure(place, []))
    return elements


def _gathered(places: list[Box]) -> list[Box]:
    """Merges nearby boxes, so that the lines of a paragraph share one picture."""
    groups: list[Box] = []
    for place in sorted(places, key=lambda box: box.top):
        reach = min(place.width, place.height)
        near = [group for group in groups if group.touches(place.grown(reach, reach))]
        groups = [*(group for group in groups if group not in near), union([place, *near])]
    return groups


def _is_unsure_number(cell: list[Line]) -> bool:
    return any(is_number(line.text) for line in cell) and least_confidence(cell) < DOUBTFUL_CELL
