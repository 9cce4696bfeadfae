"""The steps from a PDF's page to a `Page`."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pypdfium2

from pagefarm_workers.page.frame import Frame
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.characters import Glyphs, may_run_leftwards, read_glyphs
from pagefarm_workers.page.glyphs.cut_text import with_gaps_at_cuts
from pagefarm_workers.page.glyphs.decoding.character_maps import with_true_characters
from pagefarm_workers.page.glyphs.direction import (
    as_drawn,
    in_reading_order,
    is_right_to_left,
)
from pagefarm_workers.page.glyphs.doubles import are_doubles, twins
from pagefarm_workers.page.glyphs.insets import find_insets
from pagefarm_workers.page.glyphs.maths.formulas import (
    StandIn,
    has_maths,
    spelled_out,
    with_stand_ins,
)
from pagefarm_workers.page.glyphs.maths.inks import Source
from pagefarm_workers.page.glyphs.painting.decorations import (
    mark_annotations,
    mark_lines,
    mark_links,
)
from pagefarm_workers.page.glyphs.painting.drawings import Drawings, read_drawings
from pagefarm_workers.page.glyphs.painting.graphics import (
    cell_edges,
    graphics_of,
    rules_of,
    stripe_edges,
)
from pagefarm_workers.page.glyphs.painting.marks import with_marks, with_values_after_blanks
from pagefarm_workers.page.glyphs.painting.outlines import outlined_rows
from pagefarm_workers.page.glyphs.painting.underscores import with_underscores
from pagefarm_workers.page.glyphs.painting.visibility import are_hidden
from pagefarm_workers.page.glyphs.painting.watermarks import (
    are_pale,
    are_rubber_stamps,
    are_watermarks,
)
from pagefarm_workers.page.glyphs.pdfium_calls import address
from pagefarm_workers.page.glyphs.ruby import with_ruby_in_line
from pagefarm_workers.page.glyphs.vertical_writing import with_columns_as_lines
from pagefarm_workers.page.glyphs.view import View, to_shown
from pagefarm_workers.page.glyphs.words import set_lines
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Inset, Page

SCALE = 200 / 72
_MOST_TILT = 4  # degrees, as is the next
_LEAST_SKEW = 0.3
_NEARLY_ALL = 0.8  # of the glyphs
_PAGE_BORDER = 4  # pixels; a line along the paper's very edge is no rule
_PALE_VOTE = 0.01  # against 1, since a tiled watermark may outnumber the text
_SMALLEST_SIDE, _USUAL_SIDE = 20, 792  # points


def read_page(shown: pypdfium2.PdfPage) -> Page:
    with closing(shown.get_textpage()) as text_page:
        return _read(shown, address(text_page.raw))


def _read(shown: pypdfium2.PdfPage, text_page: int) -> Page:
    original = with_true_characters(read_glyphs(text_page), text_page, shown)
    mark_links(original, shown)
    mark_annotations(original, shown)
    original, is_stacked = with_columns_as_lines(original)
    frame = _frame(shown, original, is_stacked)
    box, view = Box(0, 0, *frame.upright_size), view_of(shown, frame)
    drawings = read_drawings(shown, view.matrix, box)
    placed, is_kept, hidden = _shown_glyphs(_upright(original, view, frame), drawings, view, frame)
    is_watermark = are_watermarks(_mirrored(placed, frame), drawings.paints, box)
    is_stamped = drawings.are_stamped(placed.objects) | are_rubber_stamps(placed, is_watermark, box)
    is_watermark &= ~is_stamped
    stamps, watermarks = (
        _turned_lines(placed[x]) if x.any() else [] for x in (is_stamped, is_watermark)
    )
    is_stamp = is_stamped | is_watermark
    source = Source(shown, text_page, view.matrix, original.indices)
    page = _page(placed[~is_stamp] if stamps or watermarks else placed, drawings, frame, source)

    insets = []
    for turns, place in _inset_places(page, placed[~is_stamp]) if _is_mixed(page) else []:
        is_own = _are_in(placed, place) & (_quarters(placed.angles) == turns) & ~is_stamp
        own = np.flatnonzero(is_kept)[is_own]
        turned = _frame(shown, original[own], is_stacked[own])
        window = turned.placed(frame.shown(place))
        inner = view_of(shown, turned)
        inside = read_drawings(shown, inner.matrix, window)
        upright = _upright(original[own], inner, turned)
        part = _page(upright, inside, turned, source._replace(matrix=inner.matrix))
        insets.append(Inset(place, part))
        drawings, is_stamp = drawings.without(place), is_stamp | is_own
    if insets:
        page = _page(placed[~is_stamp], drawings, frame, source)
    watermarks = list({line.text: line for line in watermarks}.values())
    return replace(page, watermarks=watermarks, stamps=stamps, hidden=hidden, insets=insets)


def hidden_places(shown: pypdfium2.PdfPage) -> list[Box]:
    """The boxes of `Page.hidden` alone, from 0 to 1 on the page as shown."""
    with closing(shown.get_textpage()) as text_page:
        glyphs = read_glyphs(address(text_page.raw))
    frame = _frame(shown, glyphs, np.zeros(len(glyphs), bool))
    view = view_of(shown, frame)
    drawings = read_drawings(shown, view.matrix, Box(0, 0, *frame.upright_size))
    *_, hidden = _shown_glyphs(_upright(glyphs, view, frame), drawings, view, frame)
    return [Box(*frame.shown(box)) for box in hidden]


def view_of(shown: pypdfium2.PdfPage, frame: Frame) -> View:
    """A view that renders the page in the layout's coordinates."""
    matrix = frame.matrix @ np.diag([_scale(shown), _scale(shown), 1]) @ to_shown(shown)
    return View(shown, _mirror(frame) @ [*matrix, (0, 0, 1)])


def _scale(shown: pypdfium2.PdfPage) -> float:
    """Pixels for each unit. pdfium doesn't tell `UserUnit`, but no page in points is so small."""
    side = max(shown.get_size())
    return SCALE * _USUAL_SIDE / side if 0 < side < _SMALLEST_SIDE else SCALE


def _frame(shown: pypdfium2.PdfPage, glyphs: Glyphs, is_stacked: np.ndarray) -> Frame:
    """The frame in which most of the text is upright."""
    angles = shown.get_rotation() - glyphs.angles
    turns, skew = _turns_and_skew(angles, are_pale(glyphs)) if angles.any() else (0, 0)
    width, height = (max(round(side * _scale(shown)), 1) for side in shown.get_size())
    mirrored = may_run_leftwards(glyphs.codes) and is_right_to_left(glyphs.text)
    is_vertical = 2 * int(is_stacked.sum()) > len(glyphs)
    return Frame(width, height, turns, round(skew, 2), mirrored, is_vertical)


def _turns_and_skew(angles: np.ndarray, is_pale: np.ndarray) -> tuple[int, float]:
    votes = np.where(is_pale, _PALE_VOTE, 1)
    turns = int(np.bincount(_quarters(angles), votes, minlength=4).argmax())
    skews = _within_half_a_turn(angles - 90 * turns)
    skew = float(np.median(skews))
    is_shared = votes[abs(skews - skew) < 1].sum() >= _NEARLY_ALL * votes.sum()
    return turns, skew if abs(skew) >= _LEAST_SKEW and is_shared else 0


def _within_half_a_turn(angles: np.ndarray) -> np.ndarray:
    return np.asarray(angles - 360 * np.floor((angles + 180) / 360))


def _quarters(angles: np.ndarray) -> np.ndarray:
    return np.asarray(np.rint(angles / 90).astype(int) % 4)


def _mirror(frame: Frame) -> np.ndarray:
    return np.array([[-1, 0, frame.upright_size[0]], [0, 1, 0]]) if frame.mirrored else np.eye(2, 3)


def _mirrored(glyphs: Glyphs, frame: Frame) -> Glyphs:
    """The glyphs, flipped if the frame is. They share their styles with `glyphs`."""
    return glyphs.moved(_mirror(frame)) if frame.mirrored else glyphs


def _upright(glyphs: Glyphs, view: View, frame: Frame) -> Glyphs:
    """The glyphs in the frame's coordinates, but not mirrored."""
    matrix = _mirror(frame) @ [*view.matrix, (0, 0, 1)]
    angles = glyphs.angles - view.page.get_rotation() + 90 * frame.turns + frame.skew
    moved = replace(
        glyphs.moved(matrix),
        angles=_within_half_a_turn(angles),
        sizes=glyphs.sizes * _scale(view.page),
    )
    if not frame.skew:
        return moved
    (x, y), centres, sizes = moved.origins.T, moved.centres[:, 0], moved.sizes
    horizontal = np.column_stack(
        [x, y - 0.9 * sizes, np.maximum(2 * centres - x, x), y + 0.2 * sizes]
    )
    return replace(
        moved, boxes=np.where(abs(moved.angles[:, None]) < _MOST_TILT, horizontal, moved.boxes)
    )


def _shown_glyphs(
    glyphs: Glyphs, drawings: Drawings, view: View, frame: Frame
) -> tuple[Glyphs, np.ndarray, list[Box]]:
    """The visible glyphs less duplicates, a mask of them, and the boxes of hidden letters."""
    box = Box(0, 0, *frame.upright_size)
    orders, opacities, windows = drawings.settings_of(glyphs.objects)
    glyphs = replace(glyphs, opacities=glyphs.opacities * opacities)
    placed = _mirrored(glyphs, frame)
    is_shown = ~are_hidden(placed, orders, windows, drawings, view, box)
    hidden = []
    if not is_shown.all():
        is_lost, (one, other) = ~is_shown, twins(glyphs)
        is_lost[one[is_shown[other]]] = is_lost[other[is_shown[one]]] = False
        lost = zip(glyphs[is_lost].text, placed.boxes[is_lost].tolist(), strict=True)
        hidden = [Box(*place) for letter, place in lost if letter.isalnum()]
    if (narrowed := with_gaps_at_cuts(placed, windows, is_shown)) is not placed:
        glyphs = _mirrored(narrowed, frame)
    glyphs = glyphs if is_shown.all() else glyphs[is_shown]
    if (is_double := are_doubles(glyphs)).any():
        glyphs, is_shown[is_shown] = glyphs[~is_double], ~is_double
    return glyphs, is_shown, hidden


def _page(glyphs: Glyphs, drawings: Drawings, frame: Frame, source: Source) -> Page:
    box = Box(0, 0, *frame.upright_size)
    glyphs = with_ruby_in_line(glyphs)
    is_horizontal = abs(glyphs.angles) < _MOST_TILT
    horizontal = glyphs if is_horizontal.all() else glyphs[is_horizontal]
    turned = [] if horizontal is glyphs else _turned_lines(glyphs[~is_horizontal])
    strokes, formulas = drawings.strokes, list[StandIn]()
    if not frame.mirrored and has_maths(horizontal):
        horizontal, strokes, formulas = with_stand_ins(horizontal, strokes, source)
    strokes = [*filter(box.grown(-_PAGE_BORDER, -_PAGE_BORDER).touches, strokes)]
    rules = mark_lines(_mirrored(horizontal, frame), rules_of(strokes))
    if edges := cell_edges(drawings.fills, rules.vertical) or stripe_edges(drawings.fills, rules):
        rules = rules_of([*rules.horizontal, *rules.vertical, *edges])
    lines = set_lines(with_underscores(with_values_after_blanks(as_drawn(horizontal)), strokes))
    lines += turned
    lines = [in_reading_order(line, box.width if frame.mirrored else None) for line in lines]
    lines = spelled_out(lines, formulas) if formulas else lines
    lines, drawings, rules = with_marks(lines, drawings, rules)
    graphics = graphics_of(drawings, box)
    drawn = drawings.pictures, outlined_rows(drawings, box, lines)
    return Page(frame, 1 / SCALE, lines, rules, graphics, True, *drawn)


def _is_mixed(page: Page) -> bool:
    return not page.frame.mirrored and sum(line.vertical for line in page.lines) > 1


def _inset_places(page: Page, glyphs: Glyphs) -> list[tuple[int, Box]]:
    """Each inset's box, with the quarter turns of its text."""
    horizontal, places = glyphs[abs(glyphs.angles) < _MOST_TILT], []
    for turns in (1, 2, 3):
        lines = _turned_lines(glyphs[abs(glyphs.angles % 360 - 90 * turns) < _MOST_TILT])
        places += [
            (turns, x) for x in find_insets(lines, 90 * turns, horizontal, page.rules, page.box)
        ]
    return places


def _are_in(glyphs: Glyphs, box: Box) -> np.ndarray:
    return np.asarray(((glyphs.centres >= box[:2]) & (glyphs.centres <= box[2:])).all(axis=1))


def _turned_lines(glyphs: Glyphs) -> list[Line]:
    """Builds the lines of each direction as if it were horizontal, then turns them back."""
    lines = []
    angles = np.rint(glyphs.angles)
    for angle in np.unique(angles):
        own = glyphs[angles == angle]
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        turn = np.array([[cos, sin], [-sin, cos]])
        back = np.column_stack([turn, (0, 0)]).tolist()
        origins, centres = own.origins @ turn, own.centres @ turn
        ends = np.maximum(2 * centres[:, 0] - origins[:, 0], origins[:, 0])
        boxes = np.column_stack([origins, ends, origins[:, 1]])
        for line in set_lines(as_drawn(replace(own, boxes=boxes, origins=origins))):
            words = [x._replace(box=x.box.transformed(back)) for x in line.words]
            lines.append(Line(words, line.size, line.stroke, vertical=True))
    return lines
