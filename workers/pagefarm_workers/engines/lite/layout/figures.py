"""Finds pictures and drawings: ink and tone that are neither text nor rules."""

import cv2
import numpy as np

from pagefarm_workers.engines.lite.geometry import Box, Pixels, union
from pagefarm_workers.engines.lite.layout.elements import Figure
from pagefarm_workers.engines.lite.layout.prose import Prose, is_wordy
from pagefarm_workers.engines.lite.lines import Line
from pagefarm_workers.engines.lite.ocr.ink import blot_boxes, ink_of, paper_of
from pagefarm_workers.engines.lite.ocr.rules import Rules
from pagefarm_workers.engines.lite.wording import CAPTION

SHRINK = 4
TONE = 35


def art_of(gray: Pixels, lines: list[Line], rules: Rules) -> Pixels:
    art = ink_of(gray)
    for line in lines:
        art[line.box.grown(0.3 * line.size, 0.3 * line.size).window] = 0
    for rule in rules.across + rules.down:
        art[rule.grown(2, 2).window] = 0
    return art


def is_diagram(box: Box, lines: list[Line], art: Pixels) -> bool:
    """Charts and diagrams have rules as tables do, but also other marks, or only scraps of text."""
    text = [line for line in lines if not line.stray]
    has_words = any(len(line.text) > 1 for line in text) and _scrap_share(text) < 0.4
    strays = sum(line.box.area for line in lines if line.stray and line.text != "1")
    marks = int(art[box.window].sum()) - strays / 2
    return not has_words or marks > 0.1 * sum(line.box.area for line in text)


def drawing_sheet(art: Pixels, lines: list[Line], rules: Rules, prose: Prose) -> Figure | None:
    """A page of line drawings with letters in them is one figure: its parts can't be told apart."""
    page = Box(0, 0, art.shape[1], art.shape[0])
    text = [line for line in lines if not line.stray]
    if any(is_wordy(line, 5) for line in text) or _scrap_share(text) < 0.25:
        return None
    marks = [box for box in _clusters(art, [], prose.size) if box.area > prose.size**2]
    parts = [box for box in marks + rules.across + rules.down if not _is_page_edge(box, page)]
    if not marks or len(parts) < 10 or art.sum() < 0.05 * sum(line.box.area for line in text):
        return None
    halo = union(parts).grown(prose.size, prose.size)
    labels = [line for line in lines if halo.touches(line.box)]
    return Figure(union([*parts, *(line.box for line in labels)]), labels)


def _scrap_share(lines: list[Line]) -> float:
    scraps = [x.confidence < 0.9 or (len(x.text) == 1 and x.text.isalpha()) for x in lines]
    return sum(scraps) / max(len(lines), 1)


def find_figures(
    gray: Pixels, art: Pixels, lines: list[Line], rules: Rules, taken: list[Box], prose: Prose
) -> list[Figure]:
    page = Box(0, 0, gray.shape[1], gray.shape[0])
    size = min(prose.size, max(page) / 50)
    text = _body_text(lines, prose)
    keep_off = [*taken, *(line.box for line in lines if line in text)]
    marks = [box for box in _clusters(art, taken, size) if not _is_page_edge(box, page)]
    tones = [box for box in _tones(gray, taken, size) if not _is_page_edge(box, page)]
    seeds = [box for box in marks if _is_picture(box, art, lines, size)]
    seeds += [
        b for b in tones if min(b.width, b.height) > 3 * size and _text_share(b, lines) < 0.04
    ]
    seeds = [box for box in seeds if sum(box.shared_area(k) for k in keep_off) < 0.1 * box.area]

    labels = [line for line in lines if line not in text and line.size < 1.5 * prose.size]
    small = [line.box for line in labels if line.size < 0.85 * prose.size and not line.stray]
    parts = [*seeds, *marks, *small, *rules.across, *rules.down]
    parts = [part for part in parts if max(part.width, part.height) > size / 2]
    boxes: list[Box] = []
    for seed in sorted(seeds, key=lambda box: -box.area):
        if not any(box.holds(seed) for box in boxes):
            box = _grown(seed, parts, [line.box for line in labels], keep_off, size)
            inner = [other for other in boxes if box.holds(other)]
            boxes = [*(other for other in boxes if other not in inner), union([box, *inner])]
    loose = [line for line in lines if line not in text or line.size < 0.6 * prose.size]
    return [Figure(box, [line for line in loose if box.holds(line.box)]) for box in boxes]


def _body_text(lines: list[Line], prose: Prose) -> set[Line]:
    """What no figure may swallow. Labels of several lines run on too, but are small and short."""
    long = [line for line in lines if is_wordy(line, 7) or CAPTION.match(line.text)]
    below = [line.box.moved(0, prose.leading * line.size) for line in long]
    return {*long} | {
        line
        for line in lines
        if line in prose.lines
        and (line.size > 0.85 * prose.size or any(box.holds(line.box) for box in below))
    }


def _clusters(art: Pixels, taken: list[Box], size: float) -> list[Box]:
    shrunk = cv2.resize(art * 255, _shrunk_size(art), interpolation=cv2.INTER_AREA)
    return _boxes((shrunk > 40).astype(np.uint8), taken, cv2.MORPH_CLOSE, size)


def _tones(gray: Pixels, taken: list[Box], size: float) -> list[Box]:
    """Areas of another shade than the paper, such as smooth parts of a photograph."""
    shade = paper_of(cv2.resize(gray, _shrunk_size(gray), interpolation=cv2.INTER_AREA), 5)
    rim = np.concatenate([shade[0], shade[-1], shade[:, 0], shade[:, -1]])
    papers = (np.median(rim), np.median(shade))
    toned = np.abs(shade - max(papers)) > TONE
    return _boxes(toned.astype(np.uint8), taken, cv2.MORPH_OPEN, size / 2)


def _shrunk_size(picture: Pixels) -> list[int]:
    return [max(1, side // SHRINK) for side in picture.shape[::-1]]


def _boxes(mask: Pixels, taken: list[Box], operation: int, reach: float) -> list[Box]:
    for box in taken:
        mask[box.grown(reach / 2, reach / 2).scaled(1 / SHRINK).window] = 0
    kernel = np.ones((round(reach / SHRINK) | 1,) * 2, np.uint8)
    return [box.scaled(SHRINK) for box in blot_boxes(cv2.morphologyEx(mask, operation, kernel))]


def _is_page_edge(box: Box, page: Box) -> bool:
    """The shadows and dark margins of a scan."""
    inner = page.grown(-0.1 * page.width, -0.1 * page.height)
    near = page.grown(-0.01 * page.width, -0.01 * page.height)
    sides = [box.left < near.left, box.top < near.top, box.right > near.right]
    reached = sum([*sides, box.bottom > near.bottom])
    return reached == 4 or (reached > 0 and box.shared_area(inner) < 0.3 * box.area)


def _is_picture(box: Box, art: Pixels, lines: list[Line], size: float) -> bool:
    if min(box.width, box.height) < 2.5 * size or box.area < 14 * size**2:
        return False
    share = _text_share(box, lines)
    return share < 0.2 and int(art[box.window].sum()) > max(size**2 / 2, 0.15 * share * box.area)


def _text_share(box: Box, lines: list[Line]) -> float:
    return sum(box.shared_area(line.box) for line in lines) / box.area


def _grown(box: Box, parts: list[Box], labels: list[Box], keep_off: list[Box], size: float) -> Box:
    """Takes in the marks and labels around a figure, as far as that covers no running text."""

    def take(box: Box, near: list[Box], reach: float) -> Box:
        halo = box.grown(reach, reach)
        for part in near:
            if halo.touches(part) and (wider := union([box, part])) != box:
                covers = any(wider.shared_area(k) > box.shared_area(k) + size**2 for k in keep_off)
                box = box if covers or wider.area > 4 * box.area else wider
        return box

    while (wider := take(box, parts, 2 * size)) != box:
        box = wider
    for reach in (size, size / 2):
        box = take(box, labels, reach)
    return box
