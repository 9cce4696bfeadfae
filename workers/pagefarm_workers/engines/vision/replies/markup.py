"""Parses a model's HTML. Whatever isn't a tag of ordinary documents is taken as text."""

import re

import lxml.html
from lxml.html import HtmlElement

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
    """One element that holds it all."""
    markup = _TAG_OR_BRACKET.sub(lambda match: match[1] or "&lt;", markup)
    parser = lxml.html.HTMLParser()
    body = lxml.html.document_fromstring(f"<html><body>{markup}</body></html>", parser).body
    if any("depth" in error.message for error in parser.error_log):
        raise Unparsable("its tags are nested too deeply")  # the parser has dropped the rest
    return body
