"""Facts about a page: what must stand in its Markdown, and where.

The format is olmOCR-bench's, with the further types `formula`, `row` and `header`.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import partial_ratio_alignment

from benchmarks.scoring.formulas import has_formula, spelled_out
from benchmarks.scoring.rows import has_row
from benchmarks.scoring.tables import Grid, tables_in
from benchmarks.scoring.text import markdown_of, shown_text


@dataclass
class Page:
    markdown: str

    @cached_property
    def text(self) -> str:
        return shown_text(self.markdown)

    @cached_property
    def tables(self) -> list[tuple[Grid, int]]:
        return tables_in(self.markdown)

    @cached_property
    def spelled(self) -> str:
        return spelled_out(self.markdown)

    def holds(self, fact: dict) -> bool:
        allowed = fact.get("max_diffs", 0)
        match fact["type"]:
            case "present" | "absent":
                # A page that was not read must not score for what it leaves out.
                return bool(self.text) and self._has(fact, allowed) == (fact["type"] == "present")
            case "order":
                first = _position(fact["before"], self.text, allowed)
                return 0 <= first < _position(fact["after"], self.text, allowed)
            case "table":
                return any(_has_cell(grid, fact, allowed) for grid, _ in self.tables)
            case "row" | "header":
                return any(has_row(grid, header_rows, fact) for grid, header_rows in self.tables)
            case "formula":
                return has_formula(self.spelled, fact["latex"])
            case "baseline":
                limit = fact.get("max_length")
                return bool(self.text) if limit is None else len(self.text) <= limit
        raise ValueError(f"There is no measure for facts of type {fact['type']!r}.")

    def _has(self, fact: dict, allowed: int) -> bool:
        head, tail = fact.get("first_n") or 0, fact.get("last_n") or 0
        ends = f"{self.text[:head]} {self.text[max(len(self.text) - tail, 0) :]}"
        fold = str if fact.get("case_sensitive", True) else str.lower
        return (
            _position(fold(fact["text"]), fold(ends if head or tail else self.text), allowed) >= 0
        )


def _position(quote: str, text: str, allowed: int) -> int:
    """Where a quote starts, with about `allowed` characters wrong; -1 if nowhere."""
    quote = shown_text(quote)
    start = text.find(quote)
    if start < 0 and allowed and len(quote) <= len(text):
        least = 100 * (1 - allowed / len(quote))
        if near := partial_ratio_alignment(quote, text, score_cutoff=least):
            return near.dest_start
    return start


def _has_cell(grid: Grid, fact: dict, allowed: int) -> bool:
    for y, row in enumerate(grid):
        for x, cell in enumerate(row):
            column = [other[x : x + 1] for other in grid]
            above = [text for texts in column[:y] for text in texts]
            around = {
                "cell": [cell],
                "left": row[:x][-1:],
                "right": row[x + 1 : x + 2],
                "up": column[y - 1] if y else [],
                "down": column[y + 1] if y + 1 < len(grid) else [],
                "left_heading": row[:x],
                "top_heading": above,
            }
            if all(_among(fact[key], around[key], allowed) for key in around if fact.get(key)):
                return True
    return False


def _among(quote: str, cells: list[str], allowed: int) -> bool:
    return any(Levenshtein.distance(shown_text(quote), cell) <= allowed for cell in cells)


def fact_score(dataset: Path, results: Path) -> float:
    """The share that hold. Facts of type `math` need a LaTeX renderer, and are left out."""
    facts = [json.loads(line) for line in dataset.read_bytes().splitlines() if line.strip()]
    facts = [fact for fact in facts if fact["type"] != "math"]
    read = {fact["pdf"] for fact in facts if (results / fact["pdf"] / "document.md").is_file()}
    pages = {name: Page(markdown_of(results / name)) for name in read}
    return mean(fact["pdf"] in read and pages[fact["pdf"]].holds(fact) for fact in facts)
