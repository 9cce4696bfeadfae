"""How many pages have doubts, and how much of what went wrong lies on those pages.

pagefarm convert SETS -o OUT --engine lite
python -m benchmarks.scoring.doubts SETS OUT

A page is bad if under half of its facts hold. In `tables`, the facts are pairs of adjacent cells.
Its truth names no pages, so a pair that was lost counts on the page with most of its table's words.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.scoring.facts import Page as Markdown
from benchmarks.scoring.tables import adjacent_cells, grids_in
from benchmarks.scoring.text import markdown_of
from pagefarm_core.model.manifest import CONTENT_FILE, MANIFEST_FILE, Manifest


@dataclass
class Page:
    doubts: list[str]
    facts: int = 0
    failed: int = 0

    @property
    def is_sent(self):
        """Formulas aside: their facts are not counted."""
        return bool({*self.doubts} - {"formula_picture"})


def pages_of(result):
    manifest = Manifest.model_validate_json((result / MANIFEST_FILE).read_bytes())
    return {page.page: Page(page.doubts) for page in manifest.pages}


def judged_by_facts(folder, out):
    facts = [*map(json.loads, (folder / "dataset.jsonl").read_text("utf-8").splitlines())]
    for result in sorted(out.glob("*.pdf")):
        page, *others = pages_of(result).values()
        if others:  # Its facts name no page.
            continue
        markdown = Markdown(markdown_of(result))
        own = [fact for fact in facts if fact["pdf"] == result.name and fact["type"] != "math"]
        page.facts, page.failed = len(own), sum(not markdown.holds(x) for x in own)
        yield page


def judged_by_cells(folder, out):
    for name, grids in json.loads((folder / "truth.json").read_bytes()).items():
        pages = pages_of(out / name)
        words = {number: Counter() for number in pages}
        for block in json.loads((out / name / CONTENT_FILE).read_bytes())["blocks"]:
            words[block["page"]].update(re.findall(r"\w+", str(block)))
        found = adjacent_cells(grids_in(markdown_of(out / name)))
        for grid in grids:
            own, wanted = Counter(re.findall(r"\w+", str(grid))), adjacent_cells([grid])
            page = pages[max(pages, key=lambda number: (words[number] & own).total())]
            page.facts += wanted.total()
            page.failed += (wanted - found).total()
            found -= wanted
        yield from pages.values()


JUDGES = {"truth.json": judged_by_cells, "dataset.jsonl": judged_by_facts}


def share(part, whole):
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "none"


def row(name, pages):
    sent = [page for page in pages if page.is_sent]
    bad = [page for page in pages if page.failed > page.facts / 2]
    codes = Counter(code for page in pages for code in page.doubts)
    return [
        f"`{name}`",
        share(len(sent), len(pages)),
        share(sum(page.failed for page in sent), sum(page.failed for page in pages)),
        share(sum(page.is_sent for page in bad), len(bad)),
        ", ".join(f"{code} {count}" for code, count in codes.most_common()),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("sets", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    print("| folder | pages sent | failed facts on them | bad pages sent | pages by doubt |")
    for folder in sorted(arguments.sets.iterdir()):
        judge = next((x for name, x in JUDGES.items() if (folder / name).exists()), None)
        if judge and (out := arguments.out / folder.name).is_dir():
            print("|", " | ".join(row(folder.name, [*judge(folder, out)])), "|")


if __name__ == "__main__":
    main()
