"""A page's glyphs as arrays, in the order in which they are drawn."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from pagefarm_workers.page.glyphs.decoding.fonts import font_style
from pagefarm_workers.page.glyphs.pdfium_calls import bind, gather, results
from pagefarm_workers.page.lines import Style

_COUNT = bind("FPDFText_CountChars", "ip")
_UNICODE = bind("FPDFText_GetUnicode", "ipi")
_TEXT = bind("FPDFText_GetText", "ipiip")
_OBJECT = bind("FPDFText_GetTextObject", "api")
_IS_GENERATED = bind("FPDFText_IsGenerated", "ipi")
_IS_HYPHEN = bind("FPDFText_IsHyphen", "ipi")
_BOX = bind("FPDFText_GetLooseCharBox", "ipip")
_ORIGIN = bind("FPDFText_GetCharOrigin", "ipipp")
_MATRIX = bind("FPDFText_GetMatrix", "ipip")
_SIZE = bind("FPDFText_GetFontSize", "dpi")
_COLOUR = bind("FPDFText_GetFillColor", "ipipppp")
_FONT = bind("FPDFTextObj_GetFont", "pp")
_RENDER_MODE = bind("FPDFTextObj_GetTextRenderMode", "ip")
_STROKE_ONLY, _FILL_AND_STROKE, _INVISIBLE, _CLIP_ONLY = 1, 2, 3, 7
_SPACES = [9, 10, 13, 32, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000]
_HYPHENS = [0xAD, 0xFFFE]
_LAST_HYPHEN = 2  # what pdfium gives for one that ends a line
_NOT_SHOWN = [0x200B, 0xFEFF, 0xFFFF]
_NO_WIDTH = 0.15  # points
FIRST_CJK = 0x2E80
NO_SPACE, GUESSED_SPACE, WRITTEN_SPACE = range(3)


@dataclass(frozen=True)
class Glyphs:
    """Each array has a row for each glyph. Spaces are not among them."""

    codes: np.ndarray
    boxes: np.ndarray
    """As wide as the glyph's advance."""
    origins: np.ndarray
    angles: np.ndarray
    """Of the baseline, in degrees counter-clockwise."""
    sizes: np.ndarray
    spaces: np.ndarray
    """What stands before it in the PDF: `NO_SPACE`, `GUESSED_SPACE` or `WRITTEN_SPACE`."""
    objects: np.ndarray
    """The address of the text object that draws it."""
    styles: np.ndarray
    """Of `Style`."""
    colours: np.ndarray
    opacities: np.ndarray
    fonts: np.ndarray
    """A number for each font of the page."""
    indices: np.ndarray
    """In pdfium's text page."""

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: np.ndarray) -> "Glyphs":
        """`index` is a mask or a list of rows. Each column stays contiguous."""
        rows = np.flatnonzero(index) if index.dtype == bool else index
        return Glyphs(*(getattr(self, x.name).T.take(rows, axis=-1).T for x in fields(self)))

    @property
    def text(self) -> str:
        return self.codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")

    @cached_property
    def centres(self) -> np.ndarray:
        return np.asarray((self.boxes[:, :2] + self.boxes[:, 2:]) / 2)

    def moved(self, matrix: np.ndarray) -> "Glyphs":
        """`matrix` has two rows of three."""
        linear, shift = matrix[:, :2], matrix[:, 2:]
        centres = linear @ self.centres.T + shift
        reach = abs(linear) @ abs(self.boxes[:, 2:] - self.boxes[:, :2]).T / 2
        boxes = np.vstack([centres - reach, centres + reach])
        return replace(self, boxes=boxes.T, origins=(linear @ self.origins.T + shift).T)

    def restyle(self, chosen: np.ndarray, **changes: object) -> None:
        changed: dict[Style, Style] = {}
        for index in np.flatnonzero(chosen):
            if (style := self.styles[index]) not in changed:
                changed[style] = style._replace(**changes)
            self.styles[index] = changed[style]


def brightness(colours: np.ndarray) -> np.ndarray:
    """From 0 to 255, of colours as 0xRRGGBB."""
    return np.asarray(0.3 * (colours >> 16) + 0.59 * (colours >> 8 & 255) + 0.11 * (colours & 255))


def read_glyphs(text_page: int) -> Glyphs:
    """The page's glyphs, in the PDF's own coordinates."""
    count = max(_COUNT(text_page), 0)
    codes = _codes(text_page, count)
    codes[np.isin(codes, _HYPHENS)] = ord("-")
    for index in np.flatnonzero(codes == _LAST_HYPHEN).tolist():
        codes[index] = ord("-") if _IS_HYPHEN(text_page, index) else _LAST_HYPHEN
    origins = gather(_ORIGIN, text_page, range(count), np.float64, 2)
    is_space = np.isin(codes, _SPACES)
    spaces = _spaces_before(text_page, np.flatnonzero(is_space), origins)
    is_shown = ~is_space & ~np.isin(codes, _NOT_SHOWN) & (codes >= 0) & (codes <= 0x10FFFF)
    indices = np.flatnonzero(is_shown)
    kept, codes = indices.tolist(), codes[indices]
    objects = results(_OBJECT, text_page, kept)
    corners = gather(_BOX, text_page, kept, np.float32, 4).astype(float).T
    boxes = np.vstack(
        [np.minimum(corners[:2], corners[2:]), np.maximum(corners[:2], corners[2:])]
    ).T

    # Font, size and colour are the same for all glyphs of an object.
    is_first = np.diff(objects, prepend=-1) != 0
    handles, samples, owners = objects[is_first], indices[is_first].tolist(), is_first.cumsum() - 1
    a, b, c, d, _, _ = gather(_MATRIX, text_page, samples, np.float32, 6).astype(float).T
    nominal = np.array([_SIZE(text_page, index) for index in samples])
    stretch = np.maximum(np.hypot(a, b), 1e-9)
    sizes = np.abs(nominal * (a * d - b * c)) / stretch
    angles = np.degrees(np.arctan2(b, a)) + 180 * (nominal < 0)
    is_slanted = np.abs(a * c + b * d) > 0.15 * stretch * np.hypot(c, d)
    channels = gather(_COLOUR, text_page, samples, np.uint32, 4)
    colours = channels[:, :3] @ [1 << 16, 1 << 8, 1]
    fonts = [_FONT(handle) or 0 for handle in handles.tolist()]
    modes = np.array([*map(_RENDER_MODE, handles.tolist())])
    is_stroked = (modes == _FILL_AND_STROKE).tolist()
    is_outlined = (modes == _STROKE_ONLY) | (modes == _FILL_AND_STROKE)
    is_painted = (modes != _INVISIBLE) & (modes != _CLIP_ONLY)
    opacities = np.where(is_outlined, 1, channels[:, 3] / 255) * is_painted
    numbers = np.unique(fonts, return_inverse=True)[1][owners]
    looks = list(zip(fonts, is_stroked, is_slanted.tolist(), colours.tolist(), strict=True))
    known = {look: _style(*look) for look in set(looks)}
    styles = np.fromiter((known[look] for look in looks), object, len(looks))
    is_level = np.abs(np.sin(np.radians(angles))) < 0.7
    widths = np.where(is_level[owners], *(boxes[:, 2:] - boxes[:, :2]).T)
    glyphs = Glyphs(
        codes,
        boxes,
        origins.T.take(indices, axis=1).T,
        angles[owners],
        _true_sizes(sizes[owners], widths, np.where(codes < FIRST_CJK, numbers, -1)),
        spaces[indices],
        objects,
        styles[owners],
        colours[owners],
        opacities[owners],
        numbers,
        indices,
    )
    is_sound = np.isfinite(boxes.sum(axis=1) + glyphs.angles + glyphs.sizes)
    glyphs = glyphs if is_sound.all() else glyphs[is_sound]
    glyphs.restyle(_are_monospaced(glyphs), monospaced=True)
    return glyphs


def _spaces_before(text_page: int, places: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """`Glyphs.spaces` for all of the page's characters. Those at `places` are spaces."""
    spaces = np.zeros(len(origins), np.int8)
    places = places[places + 1 < len(origins)]
    # Some writers put a space where a word may be hyphenated, and then take its width back.
    widths = abs(np.diff(origins, axis=0)).sum(axis=1)[places]
    written = np.where(widths < _NO_WIDTH, NO_SPACE, WRITTEN_SPACE)
    is_guessed = results(_IS_GENERATED, text_page, places.tolist())
    spaces[places + 1] = np.where(is_guessed, GUESSED_SPACE, written)
    # Of several spaces in a row, the surest counts.
    firsts = np.flatnonzero(np.diff(places, prepend=-2) > 1)
    lasts = places[np.roll(firsts, -1) - 1]
    spaces[lasts + 1] = np.maximum.reduceat(spaces[places + 1], firsts)
    return spaces


def _are_monospaced(glyphs: Glyphs) -> np.ndarray:
    """A font counts as monospaced, whatever its name, if its narrow letters are not narrower."""
    widths = (glyphs.boxes[:, 2] - glyphs.boxes[:, 0]) / glyphs.sizes
    # Half an em is left out: it is the Latin of Chinese fonts, which is used for prose.
    fits = (widths > 0.52) & (widths < 0.64)
    is_narrow = (glyphs.codes == ord("i")) | (glyphs.codes == ord("l"))
    counts, fitting, narrow = (np.bincount(glyphs.fonts, x) for x in (None, fits, fits & is_narrow))
    return np.asarray(((fitting > 0.95 * counts) & (narrow > 1))[glyphs.fonts])


def _codes(text_page: int, count: int) -> np.ndarray:
    """One call gives them all, unless it leaves some out, which it does with control codes."""
    units = np.zeros(2 * count + 1, np.uint16)
    written = _TEXT(text_page, 0, count, units.ctypes.data)
    codes = units[:count].astype(np.int64)
    is_whole = written == count + 1 and not ((codes >= 0xD800) & (codes < 0xE000)).any()
    odd = np.flatnonzero(codes >= 0xFFFD).tolist() if is_whole else range(count)
    codes[odd] = results(_UNICODE, text_page, odd)
    return codes


def _style(font: int, is_stroked: bool, is_slanted: bool, colour: int) -> Style:
    style = font_style(font)
    return style._replace(
        bold=style.bold or is_stroked, italic=style.italic or is_slanted, colour=colour
    )


def _true_sizes(sizes: np.ndarray, widths: np.ndarray, fonts: np.ndarray) -> np.ndarray:
    """A Type 3 font has a scale of its own, so its size is taken from its glyphs' widths.

    Font -1 is left alone: it stands for ideographs, whose boxes in a vertical font are too wide.
    """
    sizes = np.maximum(sizes, 1e-3)
    ratios = widths / sizes
    for font in np.unique(fonts[(fonts >= 0) & ((ratios > 1.8) | (ratios < 0.12))]):
        own = fonts == font
        ratio = np.median(ratios[own])
        if ratio > 1.8 or 0 < ratio < 0.12:
            sizes[own] *= 2 * ratio
    return np.asarray(sizes)
