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


def find_figures(
    gray: Pixels, art: Pixels, lines: list[Line], rules: Rules, taken: list[Box], prose: Prose
) -> list[Figure]:
    page = Box(0, 0, gray.shape[1], gray.shape[0])
    size = min(prose.size, max(page) / 50)
    text = {x for x in lines if x in prose.lines or is_wordy(x, 7) or CAPTION.match(x.text)}
    keep_off = [*taken, *(line.box for line in lines if line in text)]
    marks = [box for box in _clusters(art, taken, size) if not _is_page_edge(box, page)]
    tones = [box for box in _tones(gray, taken, size) if not _is_page_edge(box, page)]
    seeds = [box for box in marks if _is_drawing(box, art, size) and _text_share(box, lines) < 0.2]
    seeds += [
        b for b in tones if min(b.width, b.height) > 3 * size and _text_share(b, lines) < 0.04
    ]
    seeds = [box for box in seeds if sum(box.shared_area(k) for k in keep_off) < 0.1 * box.area]

    labels = [line for line in lines if line not in text and line.size < 1.5 * prose.size]
    parts = [*seeds, *marks, *rules.across, *rules.down]
    parts = [part for part in parts if max(part.width, part.height) > size / 2]
    boxes: list[Box] = []
    for seed in sorted(seeds, key=lambda box: -box.area):
        if not any(box.holds(seed) for box in boxes):
            box = _grown(seed, parts, [line.box for line in labels], keep_off, size)
            inner = [other for other in boxes if box.holds(other)]
            boxes = [*(other for other in boxes if other not in inner), union([box, *inner])]
    loose = [line for line in lines if line not in text or line.size < 0.6 * prose.size]
    return [Figure(box, [line for line in loose if box.holds(line.box)]) for box in boxes]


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


def _is_drawing(box: Box, art: Pixels, size: float) -> bool:
    is_large = min(box.width, box.height) > 2.5 * size and box.area > 14 * size**2
    return is_large and int(art[box.window].sum()) > size**2 / 2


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
