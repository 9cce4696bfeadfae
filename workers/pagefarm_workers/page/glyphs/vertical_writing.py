"""Chinese, Japanese and Korean that runs down the page, in columns from the right."""

from dataclasses import replace

import numpy as np

from pagefarm_workers.page.geometry import spans
from pagefarm_workers.page.glyphs.characters import FIRST_CJK, NO_SPACE, Glyphs
from pagefarm_workers.page.glyphs.ruby import RUBY_SIZE

_SHORTEST_COLUMN = 6  # fewer may be a narrow cell's text, or a column of one-letter cells
_UPRIGHT_FORMS = str.maketrans("︐︑︒︵︶﹁﹂﹃﹄︻︼︱", "\uff0c、。\uff08\uff09「」『』【】—")


def with_columns_as_lines(glyphs: Glyphs) -> tuple[Glyphs, np.ndarray]:
    """Gives each column a baseline down its left side, as if its glyphs lay on their sides.

    The coordinates are the PDF's own. Also says which glyphs were changed.
    """
    stacked, is_cjk = np.zeros(len(glyphs), bool), glyphs.codes >= FIRST_CJK
    if is_cjk.sum() < _SHORTEST_COLUMN:
        return glyphs, stacked
    # Ruby may be drawn after each word, where it would break its column.
    is_kana = (glyphs.codes > 0x3040) & (glyphs.codes < 0x3100)
    is_ruby = is_kana & (glyphs.sizes < RUBY_SIZE * np.percentile(glyphs.sizes[is_cjk], 75))
    given, order = glyphs, np.argsort(is_ruby, kind="stable")
    glyphs, is_cjk = glyphs[order], is_cjk[order]
    radians, sizes = np.radians(glyphs.angles), glyphs.sizes
    along = np.column_stack([np.cos(radians), np.sin(radians)])
    up = np.column_stack([-along[:, 1], along[:, 0]])
    steps = np.diff(glyphs.centres, axis=0) / sizes[1:, None]
    dx, dy = (steps * along[1:]).sum(axis=1), -(steps * up[1:]).sum(axis=1)
    # Stops and commas sit in the upper right of their square.
    is_below = (abs(dx) < 0.7) & (dy > 0.25) & (dy < 1.8)
    is_digit = (glyphs.codes >= ord("0")) & (glyphs.codes <= ord("9"))
    is_pair = is_digit[1:] & is_digit[:-1] & (abs(dy) < 0.1) & (dx > 0) & (dx < 0.7)
    columns = [
        slice(start, end + 1)
        for start, end in spans(is_below | is_pair)
        if is_cjk[start : end + 1].mean() > 0.5 and np.median(dy[start:end]) < 1.3
    ]
    long = [x for x in columns if x.stop - x.start >= _SHORTEST_COLUMN]
    in_long = sum(x.stop - x.start for x in long)
    if in_long < 0.5 * is_cjk.sum():
        columns = long if in_long >= 4 * _SHORTEST_COLUMN else []
    if not columns:
        return given, stacked
    centres, codes, origins = glyphs.centres, glyphs.codes.copy(), glyphs.origins.copy()
    boxes = glyphs.boxes.copy()
    for column in columns:
        right, upwards, size = along[column.start], up[column.start], sizes[column, None]
        axis = np.median(centres[column] @ right)
        middles = axis * right + (centres[column] @ upwards)[:, None] * upwards
        boxes[column] = np.hstack([middles - size / 2, middles + size / 2])
        origins[column] = middles + size / 2 * upwards - 0.3 * size * right
        text = "".join(map(chr, codes[column].tolist())).translate(_UPRIGHT_FORMS)
        codes[column], stacked[column] = [*map(ord, text)], True
    turned = replace(glyphs, codes=codes, boxes=boxes, origins=origins)
    spaces = np.where(stacked, NO_SPACE, glyphs.spaces)
    return replace(turned, angles=glyphs.angles - 90 * stacked, spaces=spaces), stacked
