"""Typesets formulas among prose, with pdfLaTeX or with Typst."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from benchmarks.formulas.grammar import Formula, Grammar

TEX_FAMILIES = {
    "computer-modern": "",
    "latin-modern": r"\usepackage[T1]{fontenc}\usepackage{lmodern}",
    "tx": r"\usepackage{txfonts}",
    "px": r"\usepackage{pxfonts}",
    "pazo": r"\usepackage{mathpazo}",
    "times-and-symbol": r"\usepackage{mathptmx}",
}
TYPST_FAMILIES = {
    "typst-new-computer-modern": "New Computer Modern Math",
    "typst-latin-modern": "Latin Modern Math",
    "typst-dejavu": "DejaVu Math TeX Gyre",
}
"""OpenType maths, as Word's Cambria Math is. Typst brings only the first font with it."""
BEFORE, AFTER = "Claim {} says", "holds here"
_PROSE = "and these words are only there to fill the lines around each of the formulas. "
_PARAGRAPH = 6  # formulas


class Case(NamedTuple):
    formula: Formula
    is_displayed: bool


def cases_of(seed: int, count: int) -> list[Case]:
    grammar = Grammar(seed)
    return [Case(grammar.formula(n % 3 == 2), n % 3 == 2) for n in range(count)]


def typeset(cases: list[Case], family: str, pdf: Path) -> None:
    if family in TYPST_FAMILIES:
        import typst

        texts = (f"$ {x.typst} $" if shown else f"${x.typst.strip()}$" for x, shown in cases)
        head = f'#show math.equation: set text(font: "{TYPST_FAMILIES[family]}")\n'
        head += "#set par(justify: true)\n#set text(hyphenate: false)\n"
        pdf.write_bytes(typst.compile((head + _body([*texts])).encode()))
        return
    texts = (rf"\[{x.latex}\]" if shown else f"${x.latex}$" for x, shown in cases)
    head = r"\documentclass[11pt]{article}\usepackage{amsmath,amssymb}" + TEX_FAMILIES[family]
    head += r"\pagestyle{empty}\hyphenpenalty=10000\sloppy\begin{document}"
    source = pdf.with_suffix(".tex")
    source.write_text(f"{head}\n{_body([*texts])}\n\\end{{document}}\n")
    command = ["pdflatex", "-interaction=batchmode", "-no-shell-escape", source.name]
    subprocess.run(command, cwd=pdf.parent, check=True, capture_output=True)


def _body(formulas: list[str]) -> str:
    return "".join(
        f"{BEFORE.format(n)} {formula} {AFTER}, {_PROSE}" + "\n\n" * (n % _PARAGRAPH == 0)
        for n, formula in enumerate(formulas, 1)
    )
