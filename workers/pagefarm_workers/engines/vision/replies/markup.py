"""Parses a model's HTML. Whatever isn't a tag of ordinary documents is taken as text."""

import re

from lxml.html import HtmlElement

from pagefarm_core.model.adapter.html import parse

_KNOWN = (
    "a|b|big|blockquote|br|caption|center|chem|code|col|colgroup|dd|del|div|dl|dt|em|figcaption|"
    "figure|font|h[1-6]|hr|i|img|input|li|mark|math|ol|p|pre|s|small|span|strike|strong|sub|sup|"
    "table|tbody|td|tfoot|th|thead|tr|u|ul"
)
_ATTRIBUTE = r"""\s+(?:[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)|checked|disabled|border)"""
TAG = rf"(?i:</?(?:{_KNOWN})(?:{_ATTRIBUTE})*\s*/?>)"
"""Matches a known, well-formed tag; so not the `<b and c>` of `a<b and c>d`."""
ACTIVE_ELEMENT = r"(?is:<(?P<active>script|style|iframe|object|svg)\b.*?</(?P=active)\s*>)"

_TAG_OR_BRACKET = re.compile(f"({TAG})|<")
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Unparsable(Exception):
    """The reply isn't in the engine's format."""


def storable(text: str) -> str:
    """Without the control characters and lone surrogates that XML and UTF-8 refuse."""
    return _UNSTORABLE.sub("", text)


def parse_html(markup: str) -> HtmlElement:
    """Returns one element that holds it all, with no address in it that a viewer would follow."""
    try:
        body = parse(_TAG_OR_BRACKET.sub(lambda match: match[1] or "&lt;", markup))
    except ValueError as error:
        raise Unparsable(str(error)) from None
    for element in body.iter("a", "img", "input"):
        if element.tag == "img":
            element.set("data-name", storable(element.get("src", "")))
            element.attrib.pop("src", None)
        else:
            added = _form_field(element) if element.tag == "input" else _printed_address(element)
            element.tail = storable(added + (element.tail or ""))
            element.attrib.pop("href", None)
    return body


def _form_field(field: HtmlElement) -> str:
    if field.get("type") in ("checkbox", "radio"):
        return "[ ]" if field.get("checked") is None else "[x]"
    return str(field.get("value", ""))


def _printed_address(link: HtmlElement) -> str:
    """A model sees only pixels, so a link's address was printed or made up: it becomes text."""
    address = re.match(r"https?://(\S+?)/?$", link.get("href", ""))
    return f" ({address[0]})" if address and address[1] not in link.text_content() else ""
