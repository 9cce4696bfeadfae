"""Reads the shapes of a slide, with the places and the styles that they inherit."""

from collections.abc import Iterator
from dataclasses import dataclass

from pagefarm_core.model.blocks import WHOLE_PAGE, Block, valid_box
from pagefarm_workers.engines.office.drawing_text import text_blocks
from pagefarm_workers.engines.office.graphics import graphic_blocks, is_hidden, report_hidden
from pagefarm_workers.engines.office.markup import Element, P, attribute, find, find_all, integer
from pagefarm_workers.engines.office.source import Part
from pagefarm_workers.page.geometry import Box

_DEFAULT_SIZE = {"cx": 9_144_000, "cy": 6_858_000}  # EMU
_SHAPES = [P + name for name in ("sp", "pic", "graphicFrame", "grpSp", "cxnSp")]
_TITLES = ("title", "ctrTitle")
_OTHERS = ("dt", "ftr", "hdr", "sldNum", "sldImg")
_SLIDE = Box(*WHOLE_PAGE)


@dataclass
class Shape:
    blocks: list[Block]
    box: Box | None
    """It is on the slide, from 0 to 1."""
    placeholder: str | None
    """This is the type of the placeholder that it fills, such as `title`."""

    @property
    def is_title(self) -> bool:
        return self.placeholder in _TITLES


def shapes_of(slide: Part) -> list[Shape]:
    """Returns the shapes that have content, from the back to the front."""
    is_notes = slide.root.tag == f"{P}notes"
    size = find(slide.source.main.root, "p:notesSz" if is_notes else "p:sldSz")
    width, height = (integer(attribute(size, ".", x)) or y for x, y in _DEFAULT_SIZE.items())
    templates = slide.related("slideLayout")[:1]
    templates += [master for layout in templates for master in layout.related("slideMaster")[:1]]
    tree = find(slide.root, "p:cSld/p:spTree")
    whole = Box(0, 0, width, height)
    return [] if tree is None else list(_shapes(slide, templates, tree, whole, _SLIDE))


def _shapes(
    slide: Part, templates: list[Part], group: Element, inner: Box, outer: Box
) -> Iterator[Shape]:
    """`inner` is the group's frame in its children's coordinates, and `outer` on the slide."""
    for node in group.iterchildren(*_SHAPES):
        placeholder = find(node, "*/p:nvPr/p:ph")
        kind = None if placeholder is None else placeholder.get("type", "body")
        inherited = [] if placeholder is None else _inherited(placeholder, templates)
        frames = (_frame(x, "a:off", "a:ext") for x in (node, *inherited))
        frame = next(filter(None, frames), None)
        box = frame and _mapped(frame, inner, outer)
        if is_hidden(node) or (box and _is_off_the_slide(node, box)):
            report_hidden(slide, node)
            continue
        if node.tag == f"{P}grpSp":
            own = _frame(node, "a:chOff", "a:chExt")
            group_frames = (own, box) if own and box else (inner, outer)
            yield from _shapes(slide, templates, node, *group_frames)
            continue
        styles = [style for x in inherited for style in find_all(x, "p:txBody/a:lstStyle")]
        if kind and kind not in _OTHERS and templates:
            name = "titleStyle" if kind in _TITLES else "bodyStyle"
            styles += find_all(templates[-1].root, f"p:txStyles/p:{name}")
        blocks: list[Block] = []
        with slide.source.surviving("a damaged shape"):
            blocks = text_blocks(slide, find(node, "p:txBody"), styles)
        if blocks := blocks or graphic_blocks(slide, node):
            for block in blocks:
                block.bbox = valid_box(box)
            yield Shape(blocks, box, kind)


def _inherited(placeholder: Element, templates: list[Part]) -> list[Element]:
    """A placeholder is matched by its index in the layout, and by its type in the master."""
    found = []
    for number, template in enumerate(templates):
        others = list(find_all(template.root, "p:cSld/p:spTree/*/*/p:nvPr/p:ph"))
        matches = [x for x in others if x.get("idx", "0") == placeholder.get("idx", "0")]
        if number or not matches:
            matches = [x for x in others if _family(x) == _family(placeholder)]
        found += [x.getparent().getparent().getparent() for x in matches[:1]]
    return found


def _family(placeholder: Element) -> str:
    kind: str = placeholder.get("type", "body")
    return "title" if kind in _TITLES else kind if kind in _OTHERS else "body"


def _frame(shape: Element, corner: str, extent: str) -> Box | None:
    transform = next(find_all(shape, "*/a:xfrm"), find(shape, "p:xfrm"))
    left, top = (integer(attribute(transform, corner, name)) for name in ("x", "y"))
    width, height = (integer(attribute(transform, extent, name)) for name in ("cx", "cy"))
    if find(transform, corner) is None or width < 0 or height < 0 or not (width or height):
        return None
    return Box(left, top, left + max(width, 1), top + max(height, 1))


def _mapped(box: Box, inner: Box, outer: Box) -> Box:
    def x(place: float) -> float:
        return outer.left + (place - inner.left) * outer.width / inner.width

    def y(place: float) -> float:
        return outer.top + (place - inner.top) * outer.height / inner.height

    return Box(x(box.left), y(box.top), x(box.right), y(box.bottom))


def _is_off_the_slide(shape: Element, box: Box) -> bool:
    """A turned shape may reach the slide although its frame doesn't."""
    reach = max(box.width, box.height) if integer(attribute(shape, "*/a:xfrm", "rot")) else 0
    return not box.grown(reach, reach).touches(_SLIDE)
