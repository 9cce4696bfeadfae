"""Judges results against the facts of generated documents."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from markdown_it import MarkdownIt

from benchmarks.scoring.tables import tables_in
from benchmarks.scoring.text import letters_and_digits, markdown_of, shown_text

FACTS_FILE = "facts.json"
_HARMFUL = ("row", "text", "order")
_LONGEST_MARKER = 4  # letters or digits


@dataclass
class Verdict:
    document: str
    fact: dict
    holds: bool
    is_doubted: bool
    """Whether the fact's page has a doubt."""


class Reading:
    def __init__(self, markdown: str, facts: list[dict]) -> None:
        self.text = _letters(markdown)
        self.tables = tables_in(markdown)
        self.headings: dict[str, int] = {}
        self.items: list[tuple[str, int]] = []
        depth, tokens = -1, MarkdownIt().parse(markdown)
        for index, token in enumerate(tokens):
            if token.type == "heading_open":
                self.headings[_letters(tokens[index + 1].content)] = int(token.tag[1])
            elif token.type.startswith("list_item"):
                depth += token.nesting
            elif token.type == "inline" and depth >= 0:
                self.items.append((_letters(token.content), depth))
        # Levels count from wherever most of the headings start.
        levels = {_letters(fact["text"]): fact["level"] for fact in facts if "level" in fact}
        shifts = Counter(self.headings[x] - levels[x] for x in levels if x in self.headings)
        self.shift = max(shifts, key=shifts.__getitem__, default=0)
        self.false_headings = [text for text in self.headings if text not in levels]

    def holds(self, fact: dict) -> bool:
        text = _letters(fact["text"])
        match fact["type"]:
            case "text":
                return text in self.text
            case "order":
                first = self.text.find(_letters(fact["before"])[:60])
                return first >= 0 and self.text.find(text[:60], first + 1) > 0
            case "margin":
                return bool(self.text) and text not in self.text
            case "heading":
                return text in self.headings
            case "level":
                return self.headings.get(text) == fact["level"] + self.shift
            case "item":
                return any(
                    depth == fact["depth"] and 0 <= item.find(text[:60]) <= _LONGEST_MARKER
                    for item, depth in self.items
                )
        return any(
            _is_row(row, fact["cells"]) and _has_heads(grid[:header_rows], fact.get("heads", []))
            for grid, header_rows in self.tables
            for row in grid[header_rows:]
        )


def _letters(markdown: str) -> str:
    return letters_and_digits(shown_text(markdown))


def _signs(cell: str) -> str:
    return "".join(shown_text(cell).replace("*", "").split())


def _is_row(row: list[str], cells: list[list]) -> bool:
    """A cell that spans may have its text in any of its columns, or in all."""
    if len(cells) == 1:
        cells = [[cells[0][0], len(row)]]
    if len(row) != sum(span for _, span in cells):
        return False
    found = map(_signs, row)
    for text, span in cells:
        texts = {next(found) for _ in range(span)} - {""}
        if text is not None and texts != {_signs(text)} - {""}:
            return False
    return True


def _has_heads(header: list[list[str]], heads: list[str]) -> bool:
    columns = [" ".join(dict.fromkeys(column)) for column in zip(*header, strict=False)]
    return not heads or [*map(_letters, columns)] == [*map(_letters, heads)]


def judged(folder: Path, results: Path) -> Iterator[Verdict]:
    for name, facts in json.loads((folder / FACTS_FILE).read_bytes()).items():
        reading = Reading(markdown_of(results / name), facts)
        manifest = results / name / "manifest.json"
        pages = json.loads(manifest.read_bytes())["pages"] if manifest.exists() else []
        doubted = {page["page"] for page in pages if page["doubts"]}
        for fact in facts:
            yield Verdict(name, fact, reading.holds(fact), fact["page"] in doubted)
        for text in reading.false_headings:
            fact = {"type": "heading", "text": text, "page": 1, "is_false": True}
            yield Verdict(name, fact, False, 1 in doubted)


def scores_of(verdicts: list[Verdict]) -> dict[str, float]:
    """The share of each type of fact that holds, and shares of the pages.

    A page is silently wrong if it has no doubt, and a wrong row, a broken text or a wrong order.
    """
    kinds = sorted({verdict.fact["type"] for verdict in verdicts})
    scores = {kind: mean(x.holds for x in verdicts if x.fact["type"] == kind) for kind in kinds}
    pages = {(x.document, x.fact["page"]): x.is_doubted for x in verdicts}
    wrong = {
        (x.document, x.fact["page"]) for x in verdicts if not x.holds and x.fact["type"] in _HARMFUL
    }
    scores["silently_wrong"] = sum(not pages[page] for page in wrong) / len(pages)
    scores["doubted"] = mean(pages.values())
    return {name: round(score, 3) for name, score in scores.items()}
