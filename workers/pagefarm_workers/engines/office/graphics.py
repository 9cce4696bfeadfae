"""Reads the objects that all three formats can hold: pictures, charts, SmartArt, embedded files."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import olefile

from pagefarm_core.model.blocks import Block, Figure, Formula, ListItem, Paragraph, Span
from pagefarm_workers.engines.office.charts import CellLookup, chart_of
from pagefarm_workers.engines.office.drawing_text import table_of, text_blocks
from pagefarm_workers.engines.office.markup import (
    A,
    C,
    Element,
    R,
    W,
    attribute,
    find,
    find_all,
    integer,
    is_true,
    local_name,
)
from pagefarm_workers.engines.office.source import Part, Picture
from pagefarm_workers.engines.office.spans import flattened, nest_lists
from pagefarm_workers.vendor import office_readers

_FILE_NAME = re.compile(r"(?i).*\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp)")
_HIDDEN_STYLE = re.compile(r"visibility\s*:\s*hidden")
_WHOLE = 100_000  # DrawingML's unit is a thousandth of a percent
_VML_WHOLE = 65_536


def graphic_blocks(
    part: Part,
    graphic: Element,
    read_text_box: Callable[[Element], list[Block]] = lambda _: [],
    cells: CellLookup | None = None,
) -> list[Block]:
    """Reads all that is in a shape or a group. Word has its own form of text box."""

    def walk(node: Element, description: str) -> Iterator[Block]:
        name = local_name(node)
        if is_hidden(node):
            report_hidden(part, node)
            return
        if node.tag == f"{W}txbxContent":
            yield from read_text_box(node)
        elif name == "txBody":
            yield from text_blocks(part, node)
        elif node.tag == f"{A}tbl":
            yield table_of(part, node)
        elif node.tag == f"{C}chart":
            yield chart_of(_target(part, node.get(f"{R}id")), cells)
        elif name == "relIds":
            yield from _diagram(_target(part, node.get(f"{R}dm")))
        elif name in ("blip", "imagedata"):
            yield from _picture(part, node, description)
        elif name == "textpath" and node.get("string"):  # the older WordArt
            yield Paragraph([Span(node.get("string"))])
        elif latex := _stored_formula(part, node):
            yield Formula(latex)
        elif name != "extLst":
            description = _description(node) or description
            for child in node:
                yield from walk(child, description)

    blocks: list[Block] = []
    with part.source.surviving("a damaged shape"):
        blocks.extend(walk(graphic, ""))
    return blocks


def is_hidden(shape: Element) -> bool:
    properties = (find(shape, path) for path in ("*:docPr", "*:cNvPr", "*[1]/*:cNvPr"))
    is_switched_off = any(x is not None and is_true(x.get("hidden")) for x in properties)
    return is_switched_off or bool(_HIDDEN_STYLE.search(shape.get("style", "")))


def report_hidden(part: Part, shape: Element) -> None:
    """Passes over a shape with nothing in it, and Excel's hidden copy of each of its controls."""
    has_content = any(text.strip() for text in shape.itertext("{*}t", with_tail=False)) or any(
        find(shape, f".//*:{name}") is not None for name in ("blip", "imagedata", "chart", "relIds")
    )
    if has_content and find(shape, ".//*:compatExt") is None:
        part.source.hide("a shape")


def embedded_formula(part: Part, embedded: Element) -> str:
    """Returns the LaTeX of an embedded equation. Any other embedded file gets a warning."""
    if (file := part.target(embedded.get(f"{R}id"))) is None:
        return ""
    program = embedded.get("ProgID") or embedded.get("progId") or ""
    if program.lower().startswith("equation") and (
        latex := office_readers.latex_of_object(file.data(), program)
    ):
        return latex
    part.source.omit(f"the embedded file {_file_name(file)!r}" + f" ({program})" * bool(program))
    return ""


def _file_name(file: Part) -> str:
    """An attached file is wrapped in a compound file, whose stream starts with its name."""
    try:
        with olefile.OleFileIO(io.BytesIO(file.data())) as wrapper:
            label: bytes = wrapper.openstream("\x01Ole10Native").read(262)[6:].partition(b"\0")[0]
    except Exception:  # it has no such wrapper, or a damaged one
        label = b""
    name = label.decode("cp1252", "replace")
    return name if name and name.isprintable() else file.name.rpartition("/")[2]


def _stored_formula(part: Part, node: Element) -> str:
    """Older formulas show as a picture, which has their source beside it."""
    if xml := node.get("equationxml"):
        return office_readers.latex_of_equation_xml(xml)
    embedded = next(node.iterchildren("{*}OLEObject", "{*}oleObj", f"{W}objectEmbed"), None)
    return "" if embedded is None else embedded_formula(part, embedded)


def _target(part: Part, relationship_id: str | None) -> Part:
    if (target := part.target(relationship_id)) is None:
        raise LookupError("The shape's part is missing.")
    return target


def _description(shape: Element) -> str:
    properties = (x for path in ("*:docPr", "*/*:cNvPr") for x in find_all(shape, path))
    text: str = next((x.get("descr", "") for x in properties), shape.get("alt", "")).strip()
    return "" if _FILE_NAME.fullmatch(text) else text  # programs put that in its place


def _picture(part: Part, image: Element, description: str) -> Iterator[Block]:
    relationship_id = image.get(f"{R}embed") or image.get(f"{R}id")
    if (file := part.target(relationship_id)) is None:
        if relationship_id or image.get(f"{R}link"):
            part.source.omit("a picture that is not in the file")
    elif file.name.endswith((".wmf", ".gif")) and (
        latex := office_readers.latex_of_picture(file.data())
    ):
        yield Formula(latex)
    else:
        yield Figure(part.source.key_of(Picture(file.name, _crop(image))), description=description)


def _crop(image: Element) -> tuple[float, ...]:
    def share(side: str) -> float:
        if older := image.get(f"crop{side}"):
            return integer(older[:-1]) / _VML_WHOLE if older.endswith("f") else float(older)
        return integer(attribute(image.getparent(), "a:srcRect", side[0])) / _WHOLE

    return tuple(max(share(side), 0) for side in ("left", "top", "right", "bottom"))


def _diagram(data: Part) -> list[Block]:
    """Gives SmartArt as the nested list that it was typed as."""
    texts = {point.get("modelId"): find(point, "*:t") for point in find_all(data.root, ".//*:pt")}
    children: dict[str, list[str]] = defaultdict(list)
    for link in sorted(find_all(data.root, ".//*:cxn"), key=lambda x: integer(x.get("srcOrd"))):
        if link.get("type", "parOf") == "parOf":
            children[link.get("srcId")].append(link.get("destId"))
    items: list[Block] = []

    def add(point: str, depth: int) -> None:
        if point in texts:
            if spans := flattened(text_blocks(data, texts.pop(point)), Span(" ")):
                items.append(ListItem(spans, depth=depth))
            for child in children[point]:
                add(child, depth + 1)

    inner = {child for below in children.values() for child in below}
    for point in sorted(texts, key=inner.__contains__):
        add(point, 0)
    return nest_lists(items)
