"""Compares what the layout makes of typeset formulas with their sources."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import pypdfium2

from benchmarks.formulas.typesetting import AFTER, BEFORE, Case
from benchmarks.scoring.formulas import spelled_out
from pagefarm_workers.layout.elements import Element, Figure, Paragraph
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.glyphs.source import read_page
from pagefarm_workers.page.lines import Style

_DOUBT = "\N{INTERROBANG}"


class Verdict(NamedTuple):
    outcome: Literal["right", "doubted", "wrong"]
    truth: str
    written: str


def judged(cases: list[Case], pdf: Path) -> Iterator[Verdict]:
    with pypdfium2.PdfDocument(pdf) as document:
        elements = [x for page in document for x in lay_out(read_page(page), False)]
    text = " ".join(map(_markdown, elements))
    pattern = f"{BEFORE.format('([0-9]+)')}(.*?){AFTER}".replace(" ", " +")
    found = dict(re.findall(pattern, text))
    for number, (formula, _) in enumerate(cases, 1):
        written = found.get(str(number), "")
        is_right = spelled_out(written) == spelled_out(f"${formula.latex}$")
        outcome = "doubted" if _DOUBT in written else "right" if is_right else "wrong"
        yield Verdict(outcome, " ".join(formula.latex.split()), written.strip())


def _markdown(element: Element) -> str:
    if isinstance(element, Figure):
        return f"$${element.latex}$$" if element.latex else _DOUBT * element.is_formula
    lines = element.lines if isinstance(element, Paragraph) else []
    words = ("".join(_span(*span) for span in word.spans) for line in lines for word in line.words)
    return re.sub(r"</(su[bp])> ?<\1>", "", " ".join(words))


def _span(text: str, style: Style) -> str:
    if style.latex or style.unread_formula:
        return f"${text}$" if style.latex else _DOUBT
    tag = "sup" if style.script > 0 else "sub"
    return f"<{tag}>{text}</{tag}>" if style.script else text
