"""Joins lines into styled text: MinerU's inline spans, or the HTML of a cell."""

import html
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from pagefarm_core.model.parts import Block
from pagefarm_workers.page.lines import Line, Style
from pagefarm_workers.page.wording import join_words, line_joint

_TAGS = {
    "bold": "strong",
    "italic": "em",
    "underline": "u",
    "strikethrough": "s",
    "superscript": "sup",
    "subscript": "sub",
}


class Run(NamedTuple):
    """A stretch of text in one style."""

    text: str
    styles: tuple[str, ...] = ()
    link: str | None = None


def runs_of(lines: Iterable[Line], without: tuple[str, ...] = ()) -> list[Run]:
    """`without` names the styles that the block's kind already implies."""
    runs: list[Run] = []
    text = ""
    for line in lines:
        lost, joint = line_joint(text, line.text) if text else (0, "")
        if lost:  # the reducer decides whether the word has this hyphen
            runs[-1] = runs[-1]._replace(text=runs[-1].text[:-lost] + "\N{SOFT HYPHEN}")
        text = text[-200 : len(text) - lost] + joint + line.text
        for run in _line_runs(line, joint, without):
            _append(runs, run)
    joined: list[Run] = []
    for run in (run for run in runs if run.text):
        _append(joined, Run(run.text, (), run.link) if _is_variable(run) else run)
    return joined


def _is_variable(run: Run) -> bool:
    """Whether it is a lone italic letter: a symbol such as the p of a test, not emphasis."""
    return run.styles == ("italic",) and sum(map(str.isalnum, run.text)) <= 1


def _line_runs(line: Line, joint: str, without: tuple[str, ...]) -> list[Run]:
    first = line.words[0].style
    if all(word.style == first and not word.parts for word in line.words):
        return [Run(joint + line.text, *_look(first, without))]
    runs, before = [], ""
    for word in line.words:
        if before:
            joint = join_words([before[-1], word.text[0]])[1:-1]
        for text, style in word.spans:
            runs.append(Run(joint + text, *_look(style, without)))
            joint = ""
        before = word.text
    return runs


def _append(runs: list[Run], run: Run) -> None:
    """A space between two styles gets neither of them."""
    if runs and runs[-1][1:] == run[1:]:
        runs[-1] = run._replace(text=runs[-1].text + run.text)
    elif run.text[1:] and run.text.startswith(" ") and (run.styles or run.link):
        _append(runs, Run(" ", (), run.link if runs and runs[-1].link == run.link else None))
        runs.append(run._replace(text=run.text[1:]))
    else:
        runs.append(run)


@lru_cache(1024)
def _look(style: Style, without: tuple[str, ...]) -> tuple[tuple[str, ...], str | None]:
    is_underlined = style.underlined and not style.link
    flags = (
        style.bold,
        style.italic,
        is_underlined,
        style.struck,
        style.script > 0,
        style.script < 0,
    )
    names = (name for name, flag in zip(_TAGS, flags, strict=True) if flag and name not in without)
    return (("formula",) if style.latex else tuple(names)), style.link


def as_spans(runs: list[Run]) -> list[Block]:
    spans: list[Block] = []
    for link, group in groupby(runs, lambda run: run.link):
        leaves: list[Block] = [
            {"type": "equation_inline", "content": run.text}
            if run.styles == ("formula",)
            else {"type": "text", "content": run.text}
            | ({"styles": [*run.styles]} if run.styles else {})
            for run in group
        ]
        spans += [{"type": "hyperlink", "url": link, "content": leaves}] if link else leaves
    return spans


def as_html(runs: list[Run]) -> str:
    markup = ""
    for link, group in groupby(runs, lambda run: run.link):
        inner = ""
        for run in group:
            text = html.escape(run.text, quote=False)
            for style in run.styles:
                text = f"<{_TAGS.get(style, 'eq')}>{text}</{_TAGS.get(style, 'eq')}>"
            inner += text
        markup += f'<a href="{html.escape(link)}">{inner}</a>' if link else inner
    return markup
