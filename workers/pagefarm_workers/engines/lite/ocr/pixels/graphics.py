"""A scan's graphics: the ink and tone that are neither text nor rules."""

from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from pagefarm_workers.engines.lite.ocr.pixels.ink import Raster, blot_boxes, halved
from pagefarm_workers.page.geometry import Box, Pixels, off_the_edges
from pagefarm_workers.page.lines import Line
from pagefarm_workers.page.model import Rules

SHRINK = 4  # halved twice
TONE = 20
_WINDOW = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class ScannedGraphics:
    raster: Raster
    mask: Pixels
    """Not 0 where there are graphics."""

    @classmethod
    def of(cls, raster: Raster, lines: list[Line], rules: Rules) -> "ScannedGraphics":
        mask = raster.ink * np.uint8(255)
        for line in lines:
            if not line.undetected:
                mask[line.box.grown(0.3 * line.size, 0.3 * line.size).window] = 0
        for rule in rules.horizontal + rules.vertical:
            mask[rule.grown(2, 2).window] = 0
        return cls(raster, mask)

    def ink_in(self, box: Box) -> float:
        return int(np.count_nonzero(self.mask[box.window]))

    def clusters(self, reach: float) -> list[Box]:
        """The boxes of marks within `reach` of each other, less those of the scan's edges."""
        marks = (halved(halved(self.mask)) > 40).view(np.uint8)
        margin = round(reach / SHRINK / 2)
        spread = cv2.dilate(np.pad(marks, margin), np.ones((2 * margin + 1,) * 2, np.uint8))
        boxes = [box.grown(-margin, -margin).moved(-margin, -margin) for box in blot_boxes(spread)]
        return off_the_edges([box.scaled(SHRINK) for box in boxes], _whole(self.mask))

    def shades(self, least: float) -> list[Box]:
        """Areas of another shade than the paper, such as bars, or the sky of a photograph."""
        shade = cv2.morphologyEx(halved(self.raster.half), cv2.MORPH_CLOSE, _WINDOW)
        rim = np.concatenate([shade[0], shade[-1], shade[:, 0], shade[:, -1]])
        paper = int(max(np.median(rim), np.median(shade[::4, ::4])))
        toned = ((shade < paper - TONE) | (shade > paper + TONE)).view(np.uint8)
        kernel = np.ones((round(least / SHRINK) | 1,) * 2, np.uint8)
        areas = cv2.morphologyEx(toned, cv2.MORPH_OPEN, kernel)
        if not cv2.countNonZero(areas):
            return []
        steps = cv2.morphologyEx(shade, cv2.MORPH_GRADIENT, _WINDOW)
        boxes = []
        for outline in cv2.findContours(areas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            points = outline[:, 0]
            left, top, width, height = cv2.boundingRect(outline)
            # A shadow along two edges of the scan has the box of a large picture.
            is_hollow = cv2.contourArea(outline) < 0.25 * width * height
            if is_hollow and (np.abs(points / shade.shape[::-1] - 0.5).max(axis=1) > 0.4).all():
                continue
            if median(steps[points[:, 1], points[:, 0]].tolist()) > TONE:  # stains fade out softly
                boxes.append(Box(left, top, left + width, top + height).scaled(SHRINK))
        return off_the_edges(boxes, _whole(self.mask))

    def edited(self, added: list[Box], removed: list[Box]) -> "ScannedGraphics":
        mask = self.mask.copy() if added or removed else self.mask
        for boxes, value in ((added, 255), (removed, 0)):
            for box in boxes:
                mask[box.window] = value
        return ScannedGraphics(self.raster, mask)


def _whole(picture: Pixels) -> Box:
    return Box(0, 0, picture.shape[1], picture.shape[0])
