"""Joins lines into styled spans."""

from collections.abc import Iterable
from functools import lru_cache

from pagefarm_core.model.blocks import Span, TextStyle
from pagefarm_workers.page.lines import Line, Style
from pagefarm_workers.page.wording import join_words, line_joint

_LONGEST_WORD = 200  # characters


def spans_of(lines: Iterable[Line], without: tuple[TextStyle, ...] = ()) -> list[Span]:
    """`without` names the styles that the block's kind already implies."""
    spans: list[Span] = []
    text = ""
    for line in lines:
        lost, joint = line_joint(text, line.text) if text else (0, "")
        if spans and (spans[-1].kind == "formula" or line.words[0].spans[0][1].latex):
            lost, joint = 0, " " if lost or spans[-1].kind == "formula" else joint
        if lost:  # The reducer decides whether the word has this hyphen.
            spans[-1] = spans[-1]._replace(text=spans[-1].text[:-lost] + "\N{SOFT HYPHEN}")
        text = text[-_LONGEST_WORD : len(text) - lost] + joint + line.text
        for span in _line_spans(line, joint, without):
            _append(spans, span)
    if len(spans) == 1 and not spans[0].styles:
        return spans
    joined: list[Span] = []
    for span in spans:
        _append(joined, Span(span.text, (), span.link) if _is_variable(span) else span)
    return joined


def _is_variable(span: Span) -> bool:
    """Whether it is a lone italic letter: a symbol such as the p of a test, not emphasis."""
    return span.styles == ("italic",) and sum(map(str.isalnum, span.text)) <= 1


def _line_spans(line: Line, joint: str, without: tuple[TextStyle, ...]) -> list[Span]:
    if line.style and not line.style.latex:
        return [Span(joint + line.text, *_look(line.style, without)[1:])]
    spans, before = [], ""
    for word in line.words:
        if before:
            joint = join_words([before[-1], word.text[0]])[1:-1]
        for text, style in word.spans:
            spans.append(Span(joint + text, *_look(style, without)[1:]))
            joint = ""
        before = word.text
    return spans


def _append(spans: list[Span], span: Span) -> None:
    """A space between two styles gets neither of them."""
    is_marked = span.styles or span.link or span.kind != "text"
    if spans and span.kind == "text" and spans[-1][1:] == span[1:]:
        spans[-1] = Span(spans[-1].text + span.text, span.styles, span.link)
    elif is_marked and span.text[1:] and span.text.startswith(" "):
        _append(spans, Span(" ", (), span.link if spans and spans[-1].link == span.link else None))
        spans.append(span._replace(text=span.text[1:]))
    elif span.text:
        spans.append(span)


@lru_cache(1024)
def _look(style: Style, without: tuple[TextStyle, ...]) -> Span:
    """Returns an empty span in that style."""
    if style.latex:
        return Span("", (), style.link, "formula")
    flags: dict[TextStyle, bool] = {
        "bold": style.bold,
        "italic": style.italic,
        "underline": style.underlined and not style.link,
        "strikethrough": style.struck,
        "superscript": style.script > 0,
        "subscript": style.script < 0,
    }
    return Span(
        "", tuple(x for x, is_on in flags.items() if is_on and x not in without), style.link
    )
