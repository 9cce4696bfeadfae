"""The facts that a right reading of a generated document has."""

from collections.abc import Iterator
from itertools import pairwise

from benchmarks.generated.model import Block, Document, Group, Heading, List, Table, Text
from benchmarks.scoring.text import letters_and_digits

_QUOTED = 40  # letters, by which a fact's page is found


def facts_of(document: Document, pages: list[str]) -> list[dict]:
    """`pages` has each page's text, in the order in which it is drawn."""
    facts = [*_facts(document.blocks)]
    flow = [fact["text"] for fact in facts if fact.pop("is_in_flow", False)]
    facts += [{"type": "order", "before": one, "text": other} for one, other in pairwise(flow)]
    if document.running_head:
        facts.append({"type": "margin", "text": document.running_head})
    pages = [*map(letters_and_digits, pages)]
    for fact in facts:
        quote = letters_and_digits(fact["text"])[:_QUOTED]
        fact["page"] = next((n for n, page in enumerate(pages, 1) if quote in page), len(pages))
    return facts


def _facts(blocks: list[Block], is_in_flow: bool = True, depth: int = 0) -> Iterator[dict]:
    def whole(text: str) -> dict:
        return {"type": "text", "text": text, "is_in_flow": is_in_flow}

    for block in blocks:
        match block:
            case Heading(text, level, run_in):
                yield {"type": "heading", "text": text, "is_in_flow": is_in_flow}
                yield {"type": "level", "text": text, "level": level}
                yield from [whole(run_in)] if run_in else []
            case Text(text):
                yield whole(text)
            case List(items):
                for item in items:
                    yield whole(f"{item.lead} {item.text}")
                    yield {"type": "item", "text": f"{item.lead} {item.text}", "depth": depth}
                    yield from _facts([item.inner] if item.inner else [], is_in_flow, depth + 1)
            case Table():
                yield from _table_facts(block)
            case Group(arrangement, parts):
                for index, part in enumerate(parts):  # a sidebar may stand anywhere
                    yield from _facts(part, not (index and arrangement == "sidebar"))


def _table_facts(table: Table) -> Iterator[dict]:
    """A cell is a text and a span. The text is None under a cell that spans rows."""
    heads, is_first = [""] * len(table.widths), True
    for row in table.rows:
        cells = [[cell.text, cell.columns] for cell in row.cells]
        if sum(span for _, span in cells) < len(table.widths):
            cells.insert(0, [None, 1])
        if row.role == "header":
            texts = [text for text, span in cells for _ in range(span)]
            heads = [f"{head} {text}".strip() for head, text in zip(heads, texts, strict=True)]
            continue
        fact = {"type": "row", "text": " ".join(cell.text for cell in row.cells), "cells": cells}
        if row.role == "section":
            yield fact | {"cells": [[row.cells[0].text, len(table.widths)]]}
            continue
        yield fact
        if is_first:
            yield fact | {"type": "header", "heads": heads}
        is_first = False
