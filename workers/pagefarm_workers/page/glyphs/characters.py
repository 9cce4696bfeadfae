"""A page's glyphs as arrays, in the order in which they are drawn."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from pagefarm_workers.page.geometry import are_new
from pagefarm_workers.page.glyphs.advances import are_generic, fitted
from pagefarm_workers.page.glyphs.pdfium_calls import bind, gather, results
from pagefarm_workers.page.glyphs.text_objects import objects_of, read_text_objects
from pagefarm_workers.page.lines import Style

COUNT = bind("FPDFText_CountChars", "ip")
UNICODE = bind("FPDFText_GetUnicode", "ipi")
_TEXT = bind("FPDFText_GetText", "ipiip")
IS_GENERATED = bind("FPDFText_IsGenerated", "ipi")
_IS_HYPHEN = bind("FPDFText_IsHyphen", "ipi")
_BOX = bind("FPDFText_GetLooseCharBox", "ipip")
INK_BOX = bind("FPDFText_GetCharBox", "ipipppp")
ORIGIN = bind("FPDFText_GetCharOrigin", "ipipp")
_LAST_HYPHEN = 2  # what pdfium gives for one that ends a line
_SPACE, _NOT_SHOWN = ord(" "), -1
_PLAIN_CODES = np.arange(0x10000)
_PLAIN_CODES[[9, 10, 13, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000]] = _SPACE
_PLAIN_CODES[[0xAD, 0xFFFE]] = ord("-")
_PLAIN_CODES[[0x200B, 0xFEFF, 0xFFFF]] = _NOT_SHOWN
_NO_WIDTH = 0.25  # points; a printer's driver rounds places to dots of 300 dpi
_PLAIN_SPACE = 0.18  # ems
_LONG_OBJECT = 20  # glyphs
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

    def arranged(self, places: np.ndarray) -> tuple["Glyphs", list[int]]:
        """A copy of the glyph nearest to each place, in their order, and the row that each got."""
        order = np.argsort(places, kind="stable")
        return self[np.rint(places[order]).astype(int)], np.argsort(order).tolist()

    def restyle(self, chosen: np.ndarray, **changes: object) -> None:
        """`chosen` is a mask or a list of rows."""
        styles: list[Style] = []
        for style, run in groupby(self.styles[chosen].tolist()):
            styles += [style._replace(**changes)] * len([*run])
        self.styles[chosen] = np.fromiter(styles, object, len(styles))


def brightness(colours: np.ndarray) -> np.ndarray:
    """From 0 to 255, of colours as 0xRRGGBB."""
    if not colours.any():
        return np.zeros(colours.shape)
    return np.asarray(0.3 * (colours >> 16) + 0.59 * (colours >> 8 & 255) + 0.11 * (colours & 255))


def may_run_leftwards(codes: np.ndarray) -> bool:
    if codes.max(initial=0) < 0x590:
        return False
    return bool((((codes >= 0x590) & (codes < 0x900)) | (codes >= 0xFB1D)).any())


def read_glyphs(text_page: int) -> Glyphs:
    """The page's glyphs, in the PDF's own coordinates."""
    given = _codes(text_page, max(COUNT(text_page), 0))
    indices = np.flatnonzero((given != _SPACE) & (given > _NOT_SHOWN) & (given <= 0x10FFFF))
    codes = given[indices]
    corners = gather(_BOX, text_page, indices.tolist(), np.float32, 4).astype(float).T
    sides = np.vstack([np.minimum(corners[:2], corners[2:]), np.maximum(corners[:2], corners[2:])])
    boxes, starts, ends = sides.T, sides[:2], sides[2:]

    objects = objects_of(text_page, indices, is_reordered := may_run_leftwards(codes))
    is_first = are_new(objects)
    shared = read_text_objects(text_page, objects[is_first].tolist(), indices[is_first].tolist())
    owners = is_first.cumsum() - 1
    fonts, is_generic = shared.fonts[owners], are_generic(shared)
    firsts = np.flatnonzero(is_first)
    origins = _origins(text_page, indices, starts[0], firsts, is_generic | is_reordered)
    if len(rows := np.flatnonzero(is_generic[owners])):
        boxes[rows] = fitted(boxes[rows], origins[rows], codes[rows], owners[rows], shared)
    is_level = np.abs(np.sin(np.radians(shared.angles))) < 0.7
    widths = np.where(is_level[owners], *(ends - starts))
    sizes = _true_sizes(shared.sizes[owners], widths, np.where(codes < FIRST_CJK, fonts, -1))
    is_apart = ~is_first
    is_apart[1:] &= starts[0, 1:] - ends[0, :-1] > _PLAIN_SPACE * sizes[1:]
    glyphs = Glyphs(
        codes,
        boxes,
        origins,
        shared.angles[owners],
        sizes,
        _spaces_before(text_page, given == _SPACE, indices, is_apart),
        objects,
        shared.styles[owners],
        shared.colours[owners],
        shared.opacities[owners],
        fonts,
        indices,
    )
    is_sound = np.isfinite(boxes.sum(axis=1) + glyphs.angles + glyphs.sizes)
    glyphs = glyphs if is_sound.all() else glyphs[is_sound]
    glyphs.restyle(_are_monospaced(glyphs), monospaced=True)
    return glyphs


def _origins(
    text_page: int, indices: np.ndarray, lefts: np.ndarray, firsts: np.ndarray, is_odd: np.ndarray
) -> np.ndarray:
    """In a long and level text object, the left side of a glyph stands for its origin.

    That spares prose a call for each glyph. `firsts` are the first glyphs of the objects, and
    `is_odd` marks the objects for which it doesn't hold.
    """
    lengths = np.append(firsts[1:], len(indices)) - firsts
    long = np.flatnonzero((lengths >= _LONG_OBJECT) & ~is_odd)
    ends = indices[np.append(firsts[long], firsts[long] + lengths[long] - 1)].tolist()
    (start, end), (level, last) = gather(ORIGIN, text_page, ends, float, 2).T.reshape(2, 2, -1)
    baselines = np.full(len(firsts), np.nan)
    baselines[long] = np.where((level == last) & (start < end), level, np.nan)
    origins = np.array([lefts, baselines.repeat(lengths)]).T
    origins[firsts[long], 0] = start
    unknown = np.flatnonzero(np.isnan(origins[:, 1]))
    origins[unknown] = gather(ORIGIN, text_page, indices[unknown].tolist(), float, 2)
    return origins


def _spaces_before(
    text_page: int, is_space: np.ndarray, indices: np.ndarray, is_apart: np.ndarray
) -> np.ndarray:
    """`Glyphs.spaces`. The space before a glyph that plainly stands apart counts as written."""
    spaces = np.zeros(len(is_space) + 1, np.int8)
    spaces[indices[is_apart & is_space[indices - 1]]] = WRITTEN_SPACE
    places = np.flatnonzero(is_space & ~spaces[1:].astype(bool))
    spaces[places + 1] = GUESSED_SPACE
    written = places[results(IS_GENERATED, text_page, places.tolist()) == 0]
    # Some writers put a space where a word may be hyphenated, and then take its width back.
    here, after = (gather(ORIGIN, text_page, (written + n).tolist(), float, 2) for n in (0, 1))
    spaces[written + 1] = WRITTEN_SPACE * (abs(after - here).sum(axis=1) >= _NO_WIDTH)
    # Of several spaces in a row, the surest counts.
    firsts = np.flatnonzero(are_new(places - np.arange(len(places))))
    lasts = places[np.roll(firsts, -1) - 1]
    spaces[lasts + 1] = np.maximum.reduceat(spaces[places + 1], firsts)
    return np.asarray(spaces[indices])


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
    codes[odd] = results(UNICODE, text_page, odd)
    for index in np.flatnonzero(codes == _LAST_HYPHEN).tolist():
        codes[index] = ord("-") if _IS_HYPHEN(text_page, index) else _LAST_HYPHEN
    return np.where(codes >> 16, codes, _PLAIN_CODES[codes & 0xFFFF])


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
