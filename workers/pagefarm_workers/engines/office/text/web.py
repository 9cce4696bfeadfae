"""Reads a web page, as a file, a book's chapter, a mail's body or rendered Markdown has it."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import unquote

import lxml.html
from lxml import etree
from lxml.html import HtmlElement

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.adapter.elements import blocks_of
from pagefarm_core.model.adapter.html import children, spans_of
from pagefarm_core.model.blocks import Block, Figure, Margin
from pagefarm_core.office.text import decoded, storable
from pagefarm_workers.engines.office.source import Reading
from pagefarm_workers.engines.office.spans import nest_lists
from pagefarm_workers.engines.office.text.hiding import is_for_a_screen, remove_hidden
from pagefarm_workers.vendor.office_readers import latex_of_mathml

Resources = Callable[[str], bytes | None]
"""Gives the bytes at an address if the document itself holds them. Nothing is ever fetched."""

_NO_TEXT = ("script", "style", "template", "title", "datalist", "rp", "xml", "noembed", "noframes")
_EMBEDDED = ("iframe", "frame", "object", "embed", "video", "audio", "canvas", "svg")
_WRAPPERS = (
    *("article", "section", "main", "header", "footer", "nav", "aside", "address", "hgroup"),
    *("details", "summary", "form", "fieldset", "legend", "noscript"),
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = ("div", "p", "ul", "ol", "dl", "pre", "table", "blockquote", "figure", "img", *_HEADINGS)
_KEEP_THEIR_TAG = {*_BLOCKS, "body", "li", "dt", "dd", "figcaption", "caption", "center"}
_TABLE_PARTS = ("thead", "tbody", "tfoot", "tr", "td", "th", "caption")
_SITE = (
    ".//*[self::nav or self::footer or @role='navigation' or @role='contentinfo'][not(ancestor::*["
    "self::article or self::main or self::section or self::blockquote or self::figure"
    " or self::nav or self::footer or self::table])]"
)
# These may colour a page in ways that its plain style rules don't tell.
_MORE_STYLES = re.compile(
    r"(?i)<script|@import|@layer|@supports|@container|color-scheme|:(is|has|where)\("
)
_DEEPEST = 80  # elements; old pages never close theirs
_SMALLEST_PICTURE = 4  # pixels; a smaller one only makes room, or counts readers


def web_blocks(
    reading: Reading, markup: str, resources: Resources = lambda _: None, is_site: bool = False
) -> list[Block]:
    """The menus and the footer of a site's page become margins."""
    root = _parse(markup)
    sheets = _style_sheets(root, resources)
    has_all_styles = all(sheets) and not _MORE_STYLES.search("".join([markup, *sheets]))
    body = root.find("body")
    body = root if body is None else body
    etree.strip_elements(body, *_NO_TEXT, "head", with_tail=False)
    if remove_hidden(body, sheets, has_all_styles):
        reading.hide("elements that an attribute or a style hides")
    _flatten_deep_elements(body)
    _spell_out(body, reading)
    margins: list[Block] = []
    for element in body.xpath(_SITE) if is_site else ():
        etree.strip_elements(element, "img", with_tail=False)
        margins.append(
            Margin(spans_of([element]), "footer" if element.tag == "footer" else "aside")
        )
        element.drop_tree()
    descriptions = _embed_pictures(body, reading, resources)
    _mark_blocks(body)
    blocks = blocks_of(children(body))
    for figure in (block for block in blocks if isinstance(block, Figure)):
        figure.text, figure.description = "", descriptions[figure.picture or ""]
    return nest_lists(blocks) + margins


def _parse(markup: str) -> HtmlElement:
    """The parser would drop what follows the end of the page, which a browser shows."""
    parser = lxml.html.HTMLParser(remove_comments=True, huge_tree=True, encoding="utf-8")
    markup = re.sub(r"(?i)</(body|html)\s*>|<\?xml[^<>]*>", "", markup)
    root = etree.fromstring(f"{markup} <span></span>".encode(), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        message = "The page's tags are nested too deeply to read."
        raise DocumentError("damaged_document", message, "Print it to a PDF, and convert that.")
    return root


def _style_sheets(root: HtmlElement, resources: Resources) -> list[str]:
    sheets = []
    for element in root.iter("style", "link"):
        if not is_for_a_screen(element.get("media", "")):
            continue
        if element.tag == "style":
            sheets.append(element.text or "")
        elif element.get("rel", "").lower() == "stylesheet":
            sheets.append(decoded(resources(unquote(element.get("href", ""))) or b""))
    return sheets


def _flatten_deep_elements(body: HtmlElement) -> None:
    for element in body.xpath("/".join("*" * _DEEPEST)):
        for inner in element.iter(*_BLOCKS, *_WRAPPERS, "li", "tr", "td", "br"):
            if inner.tag != "img":
                inner.insert(0, line_break := lxml.html.Element("br"))
                line_break.tail, inner.text = inner.text, None
        etree.strip_tags(element, *{inner.tag for inner in element.iter()} - {"br", "img"})


def _spell_out(body: HtmlElement, reading: Reading) -> None:
    """Gives formulas, form fields and ruby the text that stands for them."""
    for element in list(body.iter("math", "input", "select", "rt", "svg")):
        if element.tag == "math":
            text = latex_of_mathml(element) or element.text_content()
        elif element.tag == "rt":
            text = f"\N{FULLWIDTH LEFT PARENTHESIS}{element.text_content()}\uff09"
        elif element.tag == "select":
            options = element.xpath(".//option[@selected]") or element.xpath("(.//option)[1]")
            text = ", ".join(option.text_content() for option in options)
        elif element.tag == "svg":  # A book's cover is a picture in a drawing.
            if (image := element.find(".//image")) is not None:
                element.tag = "img"
                element.set("src", storable(image.get("xlink:href") or image.get("href", "")))
            continue
        elif (kind := element.get("type", "").lower()) in ("checkbox", "radio"):
            text = "[ ] " if element.get("checked") is None else "[x] "
        else:
            text = "" if kind in ("hidden", "password") else element.get("value", "")
        del element[:]
        element.text = storable(text)
    for element in body.iter(*_EMBEDDED):
        if element.tag != "svg" or element.text_content().strip():  # Most drawings are icons.
            reading.omit(f"what is embedded by <{element.tag}>")
    etree.strip_elements(body, *_EMBEDDED, with_tail=False)


def _embed_pictures(body: HtmlElement, reading: Reading, resources: Resources) -> dict[str, str]:
    """Returns their alternative texts by their keys. That text stands in for a linked picture."""
    descriptions = {}
    for element in list(body.iter("img")):
        address, text = element.get("src", "").strip(), storable(element.get("alt", ""))
        sides = (element.get(side, "") for side in ("width", "height"))
        is_shown = not any(side.isdecimal() and int(side) < _SMALLEST_PICTURE for side in sides)
        data = _data_at(address) or resources(unquote(address)) if is_shown else None
        element.clear(keep_tail=True)
        if data and not data.lstrip().startswith(b"<"):
            key = reading.key_of_data(data)
            element.attrib.update({"src": key, "data-name": key})
            descriptions[key] = text
            continue
        if is_shown and address:
            reading.omit("drawings in SVG" if data else "pictures that are only linked")
        element.tag, element.text = "span", text and f" {text} "
    return descriptions


def _data_at(address: str) -> bytes | None:
    if found := re.match(r"(?i)data:[^,]*;base64,", address):
        with suppress(ValueError):
            return base64.b64decode(unquote(address[found.end() :]) + "==")
    return None


def _mark_blocks(body: HtmlElement) -> None:
    """Makes a `div` of all that only holds blocks, such as a table that lays out the page."""
    for table in [table for table in body.iter("table") if _is_a_frame(table)]:
        for part in _own_parts(table):
            part.tag = "div"
        table.tag = "div"
    for element in body.iter(*_WRAPPERS):
        element.tag = "div"
    seen = set()
    for block in body.iter(*_BLOCKS):
        for outer in block.iterancestors():
            if outer in seen:
                break
            seen.add(outer)
            if outer.tag not in _KEEP_THEIR_TAG and outer.tag not in _TABLE_PARTS:
                outer.tag = "div"


def _own_parts(element: HtmlElement) -> list[HtmlElement]:
    """Returns a table's groups, rows and cells, without those of the tables in it."""
    found = []
    for child in element:
        if child.tag in _TABLE_PARTS:
            found.append(child)
        if child.tag not in ("td", "th", "table"):
            found += _own_parts(child)
    return found


def _is_a_frame(table: HtmlElement) -> bool:
    parts = _own_parts(table)
    if table.get("role") in ("presentation", "none"):
        return True
    if any(part.tag in ("th", "caption") for part in parts):
        return False
    rows = [part for part in parts if part.tag == "tr"]
    has_sections = next(table.iterdescendants("table", *_HEADINGS), None) is not None
    return has_sections or len(rows) < 2 or max(map(len, rows)) < 2
