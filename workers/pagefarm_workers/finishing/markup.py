"""Disarms the content that renderers pass through as it is: table HTML, LaTeX, a figure's text."""

import html
import re
from collections.abc import Callable

import nh3

_TAGS = {
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td", "p", "br", "ul", "ol", "li"),
    *("a", "b", "strong", "i", "em", "u", "s", "sub", "sup", "code", "eq", "img"),
}
_ATTRIBUTES = {
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
    "a": {"href"},
    "img": {"src"},
    "*": set(),
}
_WIDEST_SPAN = {"colspan": 200, "rowspan": 500}
_DEEPEST_NESTING = 60
_TAG_START = r"<(?=[A-Za-z/!?])"
_FENCED = re.compile(r"```\w*\n[^`]*\n```")


def is_table(content: str) -> bool:
    return bool(re.search(r"<table[\s>]", content, re.I) and re.search(r"<t[dh]\b", content, re.I))


def sanitise_table(markup: str, keep_picture: Callable[[str], str | None]) -> str:
    """One line of HTML with only tables, text styles, web links and pictures in `images/`."""

    def filter_attribute(tag: str, name: str, value: str) -> str | None:
        if name == "src":
            return keep_picture(value)
        if name == "href":
            return value if re.fullmatch(r"(?i)(https?://|mailto:)[^\s<>]+", value) else None
        span = int(value) if re.fullmatch(r"\s*[0-9]{1,9}\s*", value) else 1
        return str(min(span, _WIDEST_SPAN[name])) if span > 1 else None

    # Readers leave `a<b` unescaped in a formula, where a parser would take it for a tag.
    markup = re.sub(r"(?is)<eq>((?:(?!</?(?:eq|td|th)>).)*)</eq>", _equation, markup)
    clean = nh3.clean(
        markup,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=filter_attribute,
        url_schemes={"http", "https", "mailto", "data"},
        link_rel=None,
    )
    clean = re.sub(r"(?s)<eq>(.*?)</eq>", _parsed_equation, clean).replace("<img>", "")
    _check_nesting(clean)
    if not is_table(clean):
        return html.unescape(re.sub(r"<[^>]*>", " ", clean)).replace("<", "< ").strip()
    # A blank line would end the HTML, and a leading fence would start code.
    clean = re.sub(r"\s*\n\s*", " ", clean).strip()
    return clean if clean.startswith("<table>") else f"<div>{clean}</div>"


def safe_latex(latex: str) -> str:
    """Spaces mean nothing in a formula, but keep Markdown from seeing a tag, link or fence."""
    latex = re.sub(rf"{_TAG_START}|\](?=[(:])|&(?=#|\w+;|[lg]t|LT|GT)|~(?=~)", r"\g<0> ", latex)
    return re.sub(r"\n\s*\n", "\n", latex.replace("`", "\N{LEFT SINGLE QUOTATION MARK}"))


def figure_text(content: str) -> str:
    """The words in a figure, or a model's account of it, which may be one block of code."""
    content = re.sub(_TAG_START, "&lt;", content.strip())
    if _FENCED.fullmatch(content):
        return content
    return re.sub(r"`|~(?=~~)|(?<=\])[(:]", lambda mark: f"&#{ord(mark[0])};", content)


def _equation(match: re.Match[str]) -> str:
    return f"<eq>{html.escape(safe_latex(html.unescape(match[1])), quote=False)}</eq>"


def _parsed_equation(match: re.Match[str]) -> str:
    """Catches what only became an `eq` element in parsing. Renderers unescape its text."""
    latex = safe_latex(html.unescape(re.sub(r"<[^>]*>", "", match[1])))
    return f"<eq>{html.escape(latex, quote=False)}</eq>"


def _check_nesting(clean: str) -> None:
    depth = 0
    for closes in re.findall(r"<(/?)(?!br>|img )\w", clean):
        depth += -1 if closes else 1
        if depth > _DEEPEST_NESTING:
            raise ValueError("a table's HTML is nested too deeply")
