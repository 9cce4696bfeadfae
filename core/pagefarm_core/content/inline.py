"""Writes spans as plain text, HTML or Markdown. What a page prints stays text when rendered."""

import html
import re
from collections.abc import Iterable
from itertools import groupby
from urllib.parse import quote

from pagefarm_core.model.blocks import Span, merged

FORMULA = re.compile(r"\$([^\s$](?:[^$\n]*[^\s$])?)\$(?!\d)")
"""What GitHub and pandoc take for a formula. Two prices are none."""

_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_TAGS = {
    "superscript": "sup",
    "subscript": "sub",
    "underline": "u",
    "bold": "strong",
    "italic": "em",
    "strikethrough": "s",
}
_MARKS = {("bold",): "**", ("italic",): "*", ("bold", "italic"): "***", ("strikethrough",): "~~"}
_MAY_BE_MARKUP = re.compile(r"[*_`~$\\<&\]]")
_MARK = re.compile("[*_`~]")
_MARK_RUN = re.compile(  # Between spaces a mark does nothing, nor does an underscore in a word.
    r"""
    `+ | (?<![\s*])\*+ | \*+(?![\s*]) | (?<![\s~])~+ | ~+(?![\s~])
    | (?<!\w)_+(?=[^\s_]) | (?<=[^\s_])_+(?!\w) | (?<!\w)_{1,3}\Z | \A_{1,3}(?!\w)
    """,
    re.VERBOSE,
)
_BACKSLASH = re.compile(r"\\(?=[!-/:-@\[-`{-~]|$)", re.MULTILINE)
_OPENS_MARKUP = re.compile(r"&(?=#?\w+;)|<(?=[A-Za-z/!?]|\Z)|(?<=\])\(")
_ENTITIES = {"&": "&amp;", "<": "&lt;", "(": "&#40;"}


def as_text(spans: Iterable[Span]) -> str:
    """A formula stands between dollar signs, and a picture is left out."""
    spans = (span for span in _with_raised_digits(spans) if span.kind != "picture")
    return "".join([f"${x.text}$" if x.kind == "formula" else x.text for x in spans])


def as_html(spans: list[Span], around_formulas: tuple[str, str] = ("<eq>", "</eq>")) -> str:
    markup = ""
    for link, group in groupby(spans, lambda span: span.link):
        inner = ""
        for span in group:
            text = html.escape(span.text, quote=False).replace("\n", "<br>")
            if span.kind == "picture":
                text = f'<img src="{html.escape(span.text)}">'
            elif span.kind != "text":
                text = text.join(("<code>", "</code>") if span.kind == "code" else around_formulas)
            inner += _tagged(text, span) if span.styles else text
        markup += f'<a href="{html.escape(link)}">{inner}</a>' if link else inner
    return markup


def as_markdown(spans: list[Span], is_plain: bool = False, in_cell: bool = False) -> str:
    """Plain Markdown, for a search index, marks only links, formulas and struck-out words."""
    if is_plain:
        spans = _meaningful(spans)
    if len(spans) == 1 and spans[0][1:] == ((), None, "text"):
        return _escape(spans[0].text, True, is_plain or in_cell)

    markdown = ""
    for link, group in groupby(enumerate(spans), lambda pair: pair[1].link):
        inner = ""
        for number, span in group:
            after = spans[number + 1].text[:1] if number + 1 < len(spans) else ""
            before = (inner if link else markdown + inner)[-1:]
            inner += _span(span, before, after)
        if link and markdown.endswith("!"):  # The link would become a picture.
            markdown = markdown[:-1] + "&#33;"
        markdown += _link(inner, link, is_plain) if link else inner
    return markdown


def says_more_than_its_text(spans: list[Span]) -> bool:
    """Whether `as_text` loses some of the meaning, or makes a formula of two dollar signs."""
    if any(x.link or x.kind == "formula" or "strikethrough" in x.styles for x in spans):
        return True
    return bool(FORMULA.search(as_text(spans)))


def backtick_fence(code: str, shortest: int = 3) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


def _escape(text: str, is_alone: bool, spares_prices: bool) -> str:
    """Marks act in pairs, so in text that stands alone a single one is left as it is."""
    if not _MAY_BE_MARKUP.search(text):
        return text
    text = _BACKSLASH.sub(r"\\\\", text)
    marks = [run[0] for run in _MARK_RUN.findall(text)] if _MARK.search(text) else []
    if marks and (not is_alone or len(set(marks)) < len(marks)):
        text = _MARK_RUN.sub(lambda run: "".join(f"\\{mark}" for mark in run[0]), text)
    if not (is_alone and spares_prices) or FORMULA.search(text):
        text = text.replace("$", "\\$")
    return _OPENS_MARKUP.sub(lambda mark: _ENTITIES[mark[0]], text)


def _span(span: Span, before: str, after: str) -> str:
    """`before` and `after` are the characters next to it."""
    text = span.text
    if span.kind == "markdown":
        return text
    if span.kind == "formula":
        return f"${text}$"
    if span.kind == "picture":
        return f"![]({text})"
    if span.kind == "code" and before != "`":
        fence, text = backtick_fence(text, 1), text.replace("\n", " ")
        return f"`{text}`" if len(fence) == 1 else f"{fence} {text} {fence}"

    words = text.strip()
    if not (words and span.styles):
        return _escape(text, False, False)
    # Spaces at its edges go outside the marks, which would not work beside them.
    start, _, end = text.partition(words)
    words = _escape(words, False, False)
    before, after = start or before, end or after
    opens = before not in ("*", "~") and (words[0].isalnum() or not before.isalnum())
    closes = words[-1].isalnum() or not after.isalnum()
    mark = _MARKS.get(span.styles) if opens and closes else None
    return start + (mark + words + mark if mark else _tagged(words, span)) + end


def _tagged(text: str, span: Span) -> str:
    for style, tag in _TAGS.items():
        text = f"<{tag}>{text}</{tag}>" if style in span.styles else text
    return text


def _link(label: str, url: str, is_plain: bool) -> str:
    words = label.strip()
    is_own_label = words.rstrip("/.") in (url.rstrip("/."), url.removeprefix("mailto:"))
    if not words or (is_plain and is_own_label):
        return label
    start, _, end = label.partition(words)
    words = words.replace("[", "\\[").replace("]", "\\]")
    return f"{start}[{words}]({quote(url, safe=':/?#@!$&*+,;=%')}){end}"


def _meaningful(spans: list[Span]) -> list[Span]:
    return merged(
        Span(
            span.text,
            ("strikethrough",) if "strikethrough" in span.styles else (),
            span.link,
            "text" if span.kind == "code" else span.kind,
        )
        for span in _with_raised_digits(spans)
    )


def _with_raised_digits(spans: Iterable[Span]) -> list[Span]:
    """Without its style, a raised digit would become part of the number before it."""
    result: list[Span] = []
    for span in spans:
        if "superscript" in span.styles and result and result[-1].text[-1:].isdigit():
            span = span._replace(text=span.text.translate(_RAISED))
        result.append(span)
    return result
