"""Tells boxes, radio buttons, ticks and crosses by their pixels."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from pagefarm_workers.page.geometry import Pixels

Frame = Literal["square", "round"]
Sign = Literal["tick", "cross", "dot", "pattern", "other"]

# Each picture is scaled to a square of this side. The lengths below are in its pixels.
_SIDE = 32
_RIM = 3  # a frame's outer edge lies within it
_INSET = 5  # from the edge to what is inside a frame
_THICK = 7  # the same, for a thick frame
_ARM = 7  # from a cross's diagonals to its farthest ink
INK = 28  # of 255, from the paper
_CONTRAST = 55  # of 255, between a sign and its ground
_FAINT = 20  # of 255, for a sign of a clear shape
_SOLID = 40  # of 255, between a ground and the paper
_WHITE = 245  # of 255
_SPECK = 0.035  # of a frame's inside
_MOST_PIECES = 6  # of a sign and its holes. Hatching has more
_MOST_ASPECT = {"square": 1.35, "round": 1.14}

_YS, _XS = np.mgrid[:_SIDE, :_SIDE] - (_SIDE - 1) / 2
_RADII = {"round": np.hypot(_XS, _YS), "square": np.maximum(abs(_XS), abs(_YS))}
_SECTORS = ((np.arctan2(_YS, _XS) + np.pi) / np.pi * 12).astype(int) % 24
_RING = (_RADII["round"] < _SIDE / 2 + 1) & (_RADII["round"] > _SIDE / 2 - _RIM + 1)
_CORNERS = _RADII["round"] > _SIDE / 2 + 2
_OFF_DIAGONAL = abs(abs(_XS) - abs(_YS))
_ARMS = _OFF_DIAGONAL <= _ARM


class Look(NamedTuple):
    frame: Frame | None
    sign: Sign | None
    ground: int | None = None
    """The brightness of a solid frame. None if it is hollow."""


def look_of(gray: Pixels, paper: int) -> Look | None:
    """`gray` shows the mark alone, and `paper` is the brightness around it."""
    contrast = cv2.absdiff(gray, np.full_like(gray, paper))
    left, top, width, height = cv2.boundingRect((contrast > INK).view(np.uint8))
    if min(width, height) < _INSET:
        return None
    square = _scaled(gray[top : top + height, left : left + width]).astype(int)
    contrasts = abs(square - paper)
    frame = _frame(contrasts > INK, max(width, height) / min(width, height))
    if frame is None:
        sign = _sign(contrasts > contrasts.max() / 2)
        return Look(None, sign) if sign in ("tick", "cross") else None
    depths = _SIDE / 2 - _RADII[frame]
    inset, ground = _INSET, _shade_at(square, depths, _INSET)
    if abs(_shade_at(square, depths, _THICK) - paper) < _CONTRAST < abs(ground - paper):
        inset, ground = _THICK, paper  # the frame is thick, and not solid
    is_inside = depths > inset
    differences = abs(square - ground) * is_inside
    inner = differences > _CONTRAST
    share = inner.sum() / is_inside.sum()
    is_solid = abs(ground - paper) > _SOLID and ground < _WHITE
    if share > _SPECK:
        return Look(frame, _sign(inner), ground if is_solid else None)
    # A disabled box has a faint tick. Anything else that is so faint is shading.
    most = differences.max()
    if most > _FAINT and (sign := _sign(differences > most / 2)) in ("tick", "cross"):
        return Look(frame, sign, ground if is_solid else None)
    has_border = np.percentile(square[(depths > 0) & (depths < _RIM)], 15) < ground - INK / 2
    return Look(frame, None, None if ground >= _WHITE or (has_border and not is_solid) else ground)


def _shade_at(square: np.ndarray, depths: np.ndarray, depth: int) -> int:
    """Returns the usual brightness just short of that depth from the frame's edge."""
    ring = np.sort(square[abs(depths - depth + 0.5) < 0.8])
    return int(ring[len(ring) // 2])


def _scaled(picture: Pixels) -> Pixels:
    scaled: Pixels = cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return scaled


def _frame(ink: np.ndarray, aspect: float) -> Frame | None:
    if aspect >= _MOST_ASPECT["square"]:  # as most letters and digits are
        return None
    if not ink[_CORNERS].any() and np.bincount(_SECTORS[ink & _RING], minlength=24).all():
        return "round" if aspect < _MOST_ASPECT["round"] else None
    middle = slice(_INSET, -_INSET)
    sides = (ink[:_RIM, middle], ink[-_RIM:, middle], ink.T[:_RIM, middle], ink.T[-_RIM:, middle])
    corners = (ink[::down, ::across][:_RIM, :_RIM] for down in (1, -1) for across in (1, -1))
    is_square = all(x.any(axis=0).mean() > 0.9 for x in sides) and all(x.any() for x in corners)
    return "square" if is_square else None


def _sign(mask: np.ndarray) -> Sign:
    pixels = mask.astype(np.uint8)
    if len(cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]) > _MOST_PIECES:
        return "pattern"
    left, top, width, height = cv2.boundingRect(pixels)
    if not width or max(width, height) > 2 * min(width, height):
        return "other"
    ink = _scaled(255 * pixels[top : top + height, left : left + width]) > 127
    if _is_cross(ink):
        return "cross"
    return "dot" if ink.mean() > 0.7 else "tick" if _is_tick(ink) else "other"


def _is_cross(ink: np.ndarray) -> bool:
    if np.count_nonzero(ink & _ARMS) <= 0.85 * np.count_nonzero(ink):
        return False
    near = cv2.dilate(ink.view(np.uint8), np.ones((_INSET + 2, _INSET + 2), np.uint8))
    between_arms = ink[_OFF_DIAGONAL > 1.7 * _ARM]
    return bool(near[_OFF_DIAGONAL == 0].mean() > 0.9 and between_arms.mean() < 0.1)


def _is_tick(ink: np.ndarray) -> bool:
    """A short stroke runs down to a point left of the middle, and a long one to the top right."""
    counts = ink.sum(axis=0)
    if not counts[1:-1].all() or (np.diff(ink, axis=0).sum(axis=0) > 2).mean() > 0.15:
        return False
    levels = ((ink * (_YS + _SIDE / 2)).sum(axis=0) / counts.clip(1))[1:-1] / _SIDE
    point = int(levels.argmax())
    rise = np.linspace(levels[point], levels[-1], len(levels) - point)
    has_arms = 0.28 < levels[0] < levels[point] - 0.1 and levels[-1] < 0.27
    is_straight = abs(levels[point:] - rise).max() < 0.17
    return bool(has_arms and is_straight and levels[point] > 0.68 and 0.1 < point / _SIDE < 0.5)
