"""Makes business documents from a seed, and scores their results against exact truth.

python -m benchmarks.generated make FOLDER --seed 1 --count 50 --form untagged
pagefarm convert FOLDER -o RESULTS --engine lite
python -m benchmarks.generated score FOLDER RESULTS --failures row header

`make` needs Chromium on PATH. A change is judged on seeds that its author has not looked at.
"""

import argparse
import json
import os
import shutil
from functools import partial
from pathlib import Path

from benchmarks.generated.scores import judged, scores_of
from benchmarks.generated.sets import FORMS, write_set


def make(given: argparse.Namespace) -> None:
    from playwright.sync_api import sync_playwright

    from benchmarks.generated.chromium import printed
    from benchmarks.generated.typeset import typeset

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        parser.error("chromium is not on PATH")
    with sync_playwright() as playwright:
        # Chromium's sandbox doesn't start for root.
        browser = playwright.chromium.launch(
            executable_path=path, chromium_sandbox=os.geteuid() != 0
        )
        producers = {"chromium": partial(printed, page=browser.new_page()), "typst": typeset}
        write_set(given.folder, given.seed, given.count, given.form, producers)


def score(given: argparse.Namespace) -> None:
    verdicts = [*judged(given.folder, given.results)]
    for verdict in verdicts:
        if not verdict.holds and verdict.fact["type"] in given.failures:
            print(verdict.document, json.dumps(verdict.fact, ensure_ascii=False))
    print(json.dumps(scores_of(verdicts)))


parser = argparse.ArgumentParser(
    "python -m benchmarks.generated",
    description=__doc__,
    formatter_class=argparse.RawTextHelpFormatter,
)
commands = parser.add_subparsers(required=True)
maker, scorer = commands.add_parser("make"), commands.add_parser("score")
for command, run in ((maker, make), (scorer, score)):
    command.add_argument("folder", type=Path)
    command.set_defaults(run=run)
maker.add_argument("--seed", type=int, default=1)
maker.add_argument("--count", type=int, default=50, help="documents")
maker.add_argument("--form", choices=FORMS, default=FORMS[0])
scorer.add_argument("results", type=Path)
scorer.add_argument("--failures", nargs="+", default=[], metavar="TYPE", help="facts to list")
arguments = parser.parse_args()
arguments.run(arguments)
