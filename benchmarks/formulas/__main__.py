"""Typesets random formulas, reads them again, and counts those whose structure is right.

python -m benchmarks.formulas --seed 1 --count 600

A formula is `doubted` if its page says that it was not read, and else `wrong` if it is not right.
TeX's families need Debian's texlive-latex-base, texlive-fonts-recommended and lmodern.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.formulas.typesetting import TEX_FAMILIES, TYPST_FAMILIES, cases_of, typeset
from benchmarks.formulas.verdicts import judged

FAMILIES = [*TEX_FAMILIES, *TYPST_FAMILIES]
parser = argparse.ArgumentParser(
    "python -m benchmarks.formulas",
    description=__doc__,
    formatter_class=argparse.RawTextHelpFormatter,
)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--count", type=int, default=600, help="formulas for each family")
parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES, metavar="NAME")
parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to leave the PDFs")
parser.add_argument("--failures", action="store_true", help="list those that are not right")
given = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    for family in given.families:
        cases = cases_of(given.seed * len(FAMILIES) + FAMILIES.index(family), given.count)
        pdf = Path(given.keep or folder, f"{family}.pdf")
        typeset(cases, family, pdf)
        verdicts = [*judged(cases, pdf)]
        for number, verdict in enumerate(verdicts, 1):
            if given.failures and verdict.outcome != "right":
                print(f"  {number} {verdict.outcome}: {verdict.truth}\n    as {verdict.written}")
        print(family, dict(Counter(verdict.outcome for verdict in verdicts)))
