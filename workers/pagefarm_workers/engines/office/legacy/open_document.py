"""Reads OpenDocument's texts and presentations. docvortex would read what they hide, too."""

import io
import zipfile
from collections.abc import Iterator

from lxml import etree

from pagefarm_core.model.blocks import Block, Span
from pagefarm_core.office.package import Package
from pagefarm_workers.engines.office.comments import comment
from pagefarm_workers.engines.office.legacy.binary import adapted
from pagefarm_workers.engines.office.markup import Element
from pagefarm_workers.engines.office.source import PARSER_OPTIONS, Reading
from pagefarm_workers.vendor.office_readers import raw_pages

_OASIS = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0"
PREFIXES = {name: _OASIS.format(name) for name in ("office", "style", "text", "table")} | {
    "draw": _OASIS.format("drawing"),
    "show": _OASIS.format("presentation"),
}
OFFICE, STYLE, TEXT, TABLE, DRAW, SHOW = (f"{{{uri}}}" for uri in PREFIXES.values())
_HIDING_STYLES = (
    ".//style:style[*/@text:display or */@table:display or */@show:visibility"
    " or @style:parent-style-name]"
)
_SWITCHES = (f"{TEXT}display", f"{TABLE}display", f"{SHOW}visibility")
_OFF = ("none", "false", "hidden")
_STYLE_NAMES = (f"{TEXT}style-name", f"{TABLE}style-name", f"{DRAW}style-name")
_HIDDEN = (
    ".//text:section[@text:display='none' or @text:is-hidden='true']"
    " | .//text:hidden-paragraph[@text:is-hidden='true']/ancestor::text:p[1]"
    " | .//text:hidden-text[@text:is-hidden='true']"
    " | .//draw:*[@draw:display='none' or @draw:display='printer']"
)


class Content:
    """The XML of a file's body, and what its styles hide."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.root, self.styles = (self._parsed(part) for part in ("content.xml", "styles.xml"))
        styles = [x for root in (self.styles, self.root) for x in select(root, _HIDING_STYLES)]
        self._styles = {style.get(f"{STYLE}name"): style for style in styles}

    def is_hidden(self, element: Element) -> bool:
        name, seen = next(filter(None, map(element.get, _STYLE_NAMES)), None), set()
        while name in self._styles and name not in seen:
            seen.add(name)
            states = (x.get(switch) for x in self._styles[name] for switch in _SWITCHES)
            if state := next(filter(None, states), None):
                return state in _OFF
            name = self._styles[name].get(f"{STYLE}parent-style-name")
        return any(element.get(switch) in _OFF for switch in _SWITCHES[1:])

    def take_hidden(self, part: Element, reading: Reading) -> list[Block]:
        """Takes out what is hidden or deleted, and the comments, which it returns."""
        named = select(part, ".//text:*/@text:style-name")
        styled = (name.getparent() for name in named if self.is_hidden(name.getparent()))
        for element in [*select(part, _HIDDEN), *styled]:
            if "".join(element.itertext()).strip() or element.tag.startswith(DRAW):
                reading.hide("shapes" if element.tag.startswith(DRAW) else "text")
            element.tag = "gone"
        etree.strip_elements(part, "gone", f"{TEXT}tracked-changes", with_tail=False)
        comments: list[Block] = []
        for remark in part.iter("{*}annotation"):
            text = "\n".join("".join(line.itertext()) for line in remark.iter(f"{TEXT}p"))
            comments += comment([Span(text)], remark.findtext("{*}creator"))
        etree.strip_elements(part, "{*}annotation", with_tail=False)
        return comments

    def repacked(self) -> bytes:
        """Returns the file with its XML as it is now."""
        changed = {"content.xml": self.root, "styles.xml": self.styles}
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name in dict.fromkeys(self.package.archive.namelist()):
                data = etree.tostring(changed[name]) if name in changed else None
                archive.writestr(name, data or b"".join(self.package.blocks(name)))
        return packed.getvalue()

    def _parsed(self, part: str) -> Element:
        xml = b"".join(self.package.blocks(part)) if part in self.package.parts else b"<none/>"
        return etree.fromstring(xml, etree.XMLParser(**PARSER_OPTIONS))


def select(element: Element, path: str) -> list[Element]:
    return list(element.xpath(path, namespaces=PREFIXES))


def read_text(reading: Reading) -> list[list[Block]]:
    with Package(reading.path, "The file") as package:
        content = Content(package)
        comments = [
            x for root in (content.root, content.styles) for x in content.take_hidden(root, reading)
        ]
        pages = raw_pages("odt", content.repacked())
    return [adapted(reading, [block for page in pages for block in page]) + comments]


def read_slides(reading: Reading) -> Iterator[list[Block]]:
    with Package(reading.path, "The file") as package:
        content, comments = Content(package), []
        for number, slide in enumerate(content.root.iter(f"{DRAW}page"), 1):
            reading.page = number
            if content.is_hidden(slide):
                reading.hide("the whole slide")
                slide.clear()  # It shows now, and so keeps its number.
            for field in select(slide, ".//draw:frame[@show:class='page-number']"):
                field.getparent().remove(field)
            comments.append(content.take_hidden(slide, reading))
        pages = raw_pages("odp", content.repacked())
    for page, remarks in zip(pages, comments, strict=True):
        yield adapted(reading, page) + remarks
