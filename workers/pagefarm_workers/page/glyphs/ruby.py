"""Puts ruby, the small readings over Chinese characters, in brackets after its base text."""

import re
from dataclasses import replace

import numpy as np

from pagefarm_workers.page.glyphs.accents import attached
from pagefarm_workers.page.glyphs.characters import FIRST_CJK, Glyphs

# In ems of the base text.
RUBY_SIZE = 0.65
_LOWEST, _HIGHEST = 0.5, 1.25  # between the centres of the two rows
_ROW_STEP = 0.1
_OVERHANG = 1.5  # of a reading's outer glyphs beyond its base's, between centres
_KANA_INSET, _PINYIN_INSET = 0.5, 0.15  # the same, inwards: only kana are spread out
_KANA_STEP, _PINYIN_STEP = 1.25, 0.6  # at most, between the centres of a reading's glyphs

_KANA = re.compile("[\u3041-\u30ff\u3105-\u312f]+")
_PINYIN = re.compile("[a-zü]*[āáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ][a-züà-ǜ]*")
_BRACKETS = [ord("\N{FULLWIDTH LEFT PARENTHESIS}"), ord("\N{FULLWIDTH RIGHT PARENTHESIS}")]


def with_ruby_in_line(glyphs: Glyphs) -> Glyphs:
    """The glyphs are upright, with vertical writing laid horizontally."""
    is_han = (glyphs.codes >= 0x3400) & (glyphs.codes < 0xA000) | (glyphs.codes == ord("々"))
    if not is_han.any() or glyphs.sizes.min() > RUBY_SIZE * glyphs.sizes[is_han].max():
        return glyphs
    (x, y), baselines = glyphs.centres.T, glyphs.origins[:, 1]
    by_height, by_row = np.argsort(y), np.argsort(baselines)
    heights, readings = y[by_height], []
    is_new = np.diff(baselines[by_row]) > _ROW_STEP * glyphs.sizes[by_row[1:]]
    for level in np.split(by_row, np.flatnonzero(is_new) + 1):
        row = level[np.argsort(x[level])]
        if not len(bases := row[is_han[row]]):
            continue
        size = glyphs.sizes[bases].min()
        start, end = np.searchsorted(heights, y[bases[0]] - size * np.array([_HIGHEST, _LOWEST]))
        small = by_height[start:end][glyphs.sizes[by_height[start:end]] < RUBY_SIZE * size]
        if len(small):
            readings += _readings(glyphs, small[np.argsort(x[small])], row, is_han[row], size)
    return _in_brackets(glyphs, readings) if readings else glyphs


def _readings(
    glyphs: Glyphs, small: np.ndarray, row: np.ndarray, is_han: np.ndarray, size: float
) -> list[tuple[int, np.ndarray]]:
    """The last glyph of each word of the row that has a reading, and that reading's glyphs."""
    x, bases = glyphs.centres[:, 0], np.flatnonzero(is_han)
    places, is_base, is_ruby = x[row[bases]], np.zeros(len(bases), bool), np.zeros(len(small), bool)
    steps = np.where(glyphs.codes[small[1:]] < FIRST_CJK, _PINYIN_STEP, _KANA_STEP)
    cuts = np.flatnonzero(np.diff(x[small]) > steps * size) + 1
    for run in np.split(np.arange(len(small)), cuts):
        text, ends = "".join(map(chr, glyphs.codes[small[run]])), x[small[run[[0, -1]]]]
        inset = size * (_KANA_INSET if _KANA.fullmatch(text) else _PINYIN_INSET)
        first, end = np.searchsorted(places, [ends[0] - inset, ends[1] + inset])
        if first < end and (_KANA.fullmatch(text) or _PINYIN.fullmatch(text)):
            fits = abs(places[[first, end - 1]] - ends).max() < _OVERHANG * size
            is_ruby[run] = is_base[first:end] = fits
    small, bases, places = small[is_ruby], bases[is_base], places[is_base]
    owners = bases[np.searchsorted((places[1:] + places[:-1]) / 2, x[small])]
    words = np.split(np.arange(len(small)), np.flatnonzero(np.diff(owners) > 1) + 1)
    return [(row[owners[word[-1]]], small[word]) for word in words if len(word)]


def _in_brackets(glyphs: Glyphs, readings: list[tuple[int, np.ndarray]]) -> Glyphs:
    kept = np.setdiff1d(np.arange(len(glyphs)), np.concatenate([x for _, x in readings]))
    opening, closing = _BRACKETS
    texts = [np.r_[opening, glyphs.codes[reading], closing] for _, reading in readings]
    bases = np.repeat([base for base, _ in readings], [*map(len, texts)])
    longer = replace(glyphs[np.r_[kept, bases]], codes=np.concatenate([glyphs.codes[kept], *texts]))
    owners = np.searchsorted(kept, bases).clip(max=len(kept) - 1)
    return attached(longer, np.r_[: len(kept), owners])
