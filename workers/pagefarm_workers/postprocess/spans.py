"""Disarms what writers pass on as it is: control characters, links and LaTeX."""

import re
from collections.abc import Callable
from typing import get_args

from pagefarm_core.model.blocks import Span, TextStyle, merged

_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")
_SAFE_LINK = re.compile(
    r"""
    (?!.*(?:[<>\\\x00-\x1f\x7f\ud800-\udfff]|&\#|&\w+;))  # Markdown decodes entities in a link.
    (?: (?i:https?|ftp)://(?:[\w.%:~+-]+@)?\w[\w.%~+-]*(?::\d*)?(?:[/?\#].*)?
      | (?i:mailto|tel):[\w+].*
      | \w[^:]* )                                         # A file beside the document.
    """,
    re.VERBOSE | re.DOTALL,
)
_WOULD_BE_MARKDOWN = re.compile(r"<(?=[A-Za-z/!?])|\](?=[(:])|&(?=#|\w+;|[lg]t|LT|GT)|~(?=~)")


def clean_text(text: str) -> str:
    if not _NOT_TEXT.search(text):
        return text
    return _NOT_TEXT.sub("", re.sub(r"\r\n?", "\n", text))


def safe_latex(latex: str) -> str:
    """Spaces mean nothing in a formula, but they keep Markdown from seeing a tag or a link."""
    latex = _WOULD_BE_MARKDOWN.sub(r"\g<0> ", clean_text(latex).strip())
    return re.sub(r"\n\s*\n", "\n", latex.replace("`", "\N{LEFT SINGLE QUOTATION MARK}"))


def safe_spans(spans: list[Span], keep_picture: Callable[[str], str | None]) -> list[Span]:
    if len(spans) == 1:
        text, styles, link, kind = spans[0]
        if text and not styles and not link and kind == "text" and not _NOT_TEXT.search(text):
            return spans
    return merged(_safe_span(span, keep_picture) for span in spans)


def _safe_span(span: Span, keep_picture: Callable[[str], str | None]) -> Span:
    link = span.link.strip() if span.link and _SAFE_LINK.fullmatch(span.link.strip()) else None
    if span.kind == "picture":
        return Span(keep_picture(span.text) or "", (), link, "picture")
    if span.kind == "formula":
        return Span(safe_latex(span.text).replace("\n", " "), (), link, "formula")
    if span.kind == "code":
        return Span(clean_text(span.text), (), link, "code")
    styles = [style for style in get_args(TextStyle) if style in span.styles]
    if styles[-2:] == ["superscript", "subscript"]:
        del styles[-1]
    return Span(clean_text(span.text), tuple(styles), link)
