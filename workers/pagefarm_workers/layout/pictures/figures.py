"""Finds pictures, charts and drawings."""

from pagefarm_workers.layout.body_text import BodyText, is_wordy, ratio
from pagefarm_workers.layout.elements import Figure
from pagefarm_workers.layout.forms import is_form
from pagefarm_workers.layout.pictures.captioned import drawings_over_captions
from pagefarm_workers.layout.pictures.diagrams import (
    NARROWEST,
    THINNEST_BAR,
    has_bars,
    possible_bars,
)
from pagefarm_workers.page.box_index import BoxIndex, index_of_boxes
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Graphics, Page
from pagefarm_workers.page.wording import CAPTION, ends_sentence, word_count

# In ems.
PAGE_EMS = 50  # at least, along a page's longer side, however large its type
SMALLEST = 14  # squared
PART_REACH = 2  # from a figure to a mark that belongs to it
CAPTION_REACH = 8
HEADING_REACH = 3  # from a heading down to its text
SMALL_TYPE, SAME_TYPE, HEADING_TYPE, TITLE_TYPE = 0.85, 1.03, 1.14, 1.5

# As shares of an area.
LEAST_INK, FEW_WORDS = 0.05, 0.05  # of a page that is one picture
MOST_COVERED = 0.1  # of a picture, by tables and running text
BACKGROUND_TEXT = 0.08  # of a shade that is only a background
MOST_TEXT = 0.2  # of a picture
INK_TO_TEXT = 0.15  # a picture's ink, as a share of its text's area
MOST_OVERHANG = 1.1  # times the room above a caption, with a mark that sticks out of it
LARGEST_INSET = 0.4  # of the page
MOST_GROWTH = 4  # times a figure's area, in one step

EDGE_BAND, MARGIN = 1 / 8, 1 / 12  # of the page's height
WIDE_LINE = 0.4  # of the room above a caption
FEWEST_FORM_SHADES = 3
LINES_OVER_INSET = 2
CAPTION_LINE, BODY_LINE = 4, 7  # words


def find_figures(
    page: Page, lines: list[Line], taken: list[Box], body_text: BodyText
) -> list[Figure]:
    """`taken` are the page's tables."""
    whole, rules = page.box, page.rules
    size = min(body_text.size, max(whole.width, whole.height) / PAGE_EMS)
    text = _body_text(lines, body_text)
    index = BoxIndex(lines)
    keep_off = index_of_boxes([*taken, *(line.box for line in lines if line in text)])
    is_charted = page.is_exact and has_bars(whole, lines, possible_bars(page.graphics, size))
    shades = page.graphics.shades(THINNEST_BAR * size if is_charted else size / 2)
    shades = [box for box in shades if not _is_background(box, page, index, text)]
    if page.is_exact and _is_shaded_form(page, shades, lines, size):
        shades = [box for box in shades if box in page.pictures]
    graphics = page.graphics.edited(shades, [box.grown(size / 2, size / 2) for box in taken])
    marks = graphics.clusters(size)
    middle = whole.grown(-whole.width / 4, -whole.height / 4)
    is_filled = not page.is_exact and graphics.ink_in(middle) > LEAST_INK * middle.area
    if (
        is_filled
        and _text_share(whole, index) < FEW_WORDS
        and not any(m.holds(whole) for m in marks)
    ):
        return [Figure(whole, [])]  # a picture out to the page's edges, with some words on it
    seeds = [box for box in marks if _is_picture(box, graphics, index, size)]
    seeds = [x for x in seeds if sum(map(x.shared_area, keep_off.near(x))) < MOST_COVERED * x.area]
    if page.is_exact:
        seeds += [*drawings_over_captions(page, lines, seeds, keep_off, size)]
    if not seeds:
        return []

    beside = _beside_pictures(lines, seeds, page, body_text)
    beside |= _ends_of_text(lines, text, body_text) if page.is_exact else set()
    text |= beside
    keep_off = index_of_boxes([*taken, *(line.box for line in lines if line in text)])
    labels = [
        line for line in lines if line not in text and line.size < TITLE_TYPE * body_text.size
    ]
    small = [
        line.box
        for line in labels
        if line.size < SMALL_TYPE * body_text.size and not line.undetected
    ]
    drawn = [*marks, *small, *rules.horizontal, *rules.vertical]
    parts = index_of_boxes(part for part in drawn if max(part.width, part.height) > size / 2)
    label_boxes = index_of_boxes(line.box for line in labels)
    boxes: dict[int, Box] = {}
    made = BoxIndex[tuple[int, Box]]([], lambda entry: entry[1])  # also those since taken in
    for number, seed in enumerate(sorted(seeds, key=lambda box: -box.area)):
        if not any(box.holds(seed) for n, box in made.near(seed) if n in boxes):
            box = _grown(seed, parts, label_boxes, keep_off, size)
            box = _extended_to_caption(box, index, parts, body_text)
            inner = [boxes.pop(n) for n, _ in made.held_by(box) if n in boxes]
            boxes[number] = union([box, *inner])
            made.items.append((number, boxes[number]))
    loose = [line for line in lines if line not in text or line.size < SMALL_TYPE * body_text.size]
    free = BoxIndex(x for x in loose if not CAPTION.match(x.text) and x not in beside)
    figures, used = [], set[Line]()
    for box in boxes.values():  # Two of them may overlap.
        figures.append(Figure(box, [line for line in free.held_by(box) if line not in used]))
        used.update(figures[-1].labels)
    return figures


def _is_background(shade: Box, page: Page, lines: BoxIndex[Line], text: set[Line]) -> bool:
    """Whether a shaded area is only a background for text."""
    held = lines.held_by(shade)
    # A picture's blank corner may reach under a line or two of the text beside it.
    is_inset = shade in page.pictures and shade.area < LARGEST_INSET * page.box.area
    under_text = len(text.intersection(held)) > (LINES_OVER_INSET if is_inset else 0)
    if under_text or _text_share(shade, lines) >= BACKGROUND_TEXT:
        return True
    is_plain = page.is_exact and shade not in page.pictures and not page.graphics.ink_in(shade)
    return is_plain and any(word_count(line.text) for line in held)


def _is_shaded_form(page: Page, shades: list[Box], lines: list[Line], size: float) -> bool:
    if len(shades) < FEWEST_FORM_SHADES:
        return False
    whole = union(shades)
    inside = [line for line in lines if whole.holds(line.box)]
    if not inside or has_bars(whole, inside, possible_bars(page.graphics, size)):
        return False
    return is_form(whole, inside, page.rules, size)


def _beside_pictures(
    lines: list[Line], seeds: list[Box], page: Page, body_text: BodyText
) -> set[Line]:
    """The lines of a digital page that are not a figure's labels: captions, titles and banners."""
    if not page.is_exact:
        return set()
    inner = page.box.grown(0, -EDGE_BAND * page.box.height)
    pictures, bitmaps = index_of_boxes(filter(inner.holds, seeds)), index_of_boxes(page.pictures)
    outside = [line for line in lines if not pictures.any_holds(line.box)]
    body = page.box.grown(0, -MARGIN * page.box.height)
    captions = {
        line for line in outside if line in body_text.lines and is_wordy(line, CAPTION_LINE)
    }
    titles = {line for line in outside if line.size > TITLE_TYPE * body_text.size}
    titles |= {
        line
        for line in lines
        if line.box.y < inner.top and not bitmaps.any_holds(line.box)
        if line.size >= body_text.size and word_count(line.text) > 1
    }
    return captions | titles | {line for line in outside if not body.holds(line.box)}


def _body_text(lines: list[Line], body_text: BodyText) -> set[Line]:
    """The lines that no figure may include.

    A label of several lines looks like running text too, but is small and short.
    """
    long = [line for line in lines if is_wordy(line, BODY_LINE) or CAPTION.match(line.text)]
    below = index_of_boxes(line.box.moved(0, body_text.leading * line.size) for line in long)
    return {*long} | {
        line
        for line in lines
        if line in body_text.lines
        and (line.size > SMALL_TYPE * body_text.size or below.any_holds(line.box))
    }


def _ends_of_text(lines: list[Line], text: set[Line], body_text: BodyText) -> set[Line]:
    """The headings right above the text, and the lines that start or end its paragraphs."""
    size, found = body_text.size, set()
    full = BoxIndex(x for x in text if ratio(x.size, size) < SAME_TYPE and is_wordy(x))
    for line in lines:
        if line in text or line.vertical or not word_count(line.text):
            continue
        box = line.box
        if ratio(line.size, size) < SAME_TYPE:
            steps = (-1, 1) if is_wordy(line) else (-1,) * ends_sentence(line.text)
            for area in (box.moved(0, step * body_text.leading * size) for step in steps):
                found.update([line] * any(x.box.shared_area(area) > 0 for x in full.near(area)))
        elif line.size > HEADING_TYPE * size:
            area = box._replace(top=box.bottom, bottom=box.bottom + HEADING_REACH * size)
            below = (x for x in full.near(area) if area.touches(x.box) and x in body_text.lines)
            found.update([line] * any(abs(x.box.left - box.left) < size for x in below))
    return found


def _is_picture(box: Box, graphics: Graphics, lines: BoxIndex[Line], size: float) -> bool:
    if min(box.width, box.height) < NARROWEST * size or box.area < SMALLEST * size**2:
        return False
    share = _text_share(box, lines)
    return share < MOST_TEXT and graphics.ink_in(box) > max(
        size**2 / 2, INK_TO_TEXT * share * box.area
    )


def _extended_to_caption(
    box: Box, lines: BoxIndex[Line], parts: BoxIndex[Box], body_text: BodyText
) -> Box:
    """Extends a figure over all that lies between it and its caption, unless that is prose."""
    under = box._replace(top=box.bottom, bottom=box.bottom + CAPTION_REACH * body_text.size)
    for caption in (
        x.box for x in lines.near(under) if CAPTION.match(x.text) and under.touches(x.box)
    ):
        room = union([box, caption])._replace(bottom=caption.top)
        inside = lines.held_by(room)
        running = [
            x for x in inside if x in body_text.lines and x.box.width > WIDE_LINE * room.width
        ]
        if inside and not running and not any(CAPTION.match(line.text) for line in inside):
            held = [
                x for x in parts.held_by(room) if union([room, x]).area < MOST_OVERHANG * room.area
            ]
            return union([box, *(line.box for line in inside), *held])
    return box


def _text_share(box: Box, lines: BoxIndex[Line]) -> float:
    return sum(box.shared_area(line.box) for line in lines.near(box)) / box.area


def _border(inner: Box, outer: Box) -> list[Box]:
    """The four strips between a box and one around it."""
    return [
        outer._replace(right=inner.left),
        outer._replace(bottom=inner.top),
        outer._replace(left=inner.right),
        outer._replace(top=inner.bottom),
    ]


def _grown(
    box: Box, parts: BoxIndex[Box], labels: BoxIndex[Box], keep_off: BoxIndex[Box], size: float
) -> Box:
    """Extends a figure over nearby marks and labels, as long as it covers no running text."""

    def take(box: Box, others: BoxIndex[Box], reach: float) -> Box:
        halo = box.grown(reach, reach)
        for part in others.near(*_border(box, halo)):
            if halo.touches(part) and (wider := union([box, part])) != box:
                near = keep_off.near(*_border(box, wider))
                covers = any(wider.shared_area(k) > box.shared_area(k) + size**2 for k in near)
                box = box if covers or wider.area > MOST_GROWTH * box.area else wider
        return box

    while (wider := take(box, parts, PART_REACH * size)) != box:
        box = wider
    for reach in (size, size / 2):
        box = take(box, labels, reach)
    return box
