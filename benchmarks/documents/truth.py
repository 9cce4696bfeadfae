"""The publishers' truth, cut down to the fetched documents and put where the scorer looks."""

import json
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.scoring.formulas import spelling
from benchmarks.scoring.tables import Cells, Grid, grid_of


def write_facts(truth: Path, documents: Path) -> None:
    lines = [
        line for file in sorted(truth.glob("*.jsonl")) for line in file.read_bytes().split(b"\n")
    ]
    kept = [
        line for line in lines if line.strip() and (documents / json.loads(line)["pdf"]).exists()
    ]
    if kept:
        (documents / "dataset.jsonl").write_bytes(b"\n".join(kept) + b"\n")


def write_tables(truth: Path, documents: Path) -> None:
    grids = {
        f"{file.stem}.pdf": competition_grids(file)
        for file in sorted(truth.glob("*.xml"))
        if (documents / f"{file.stem}.pdf").exists()
    }
    if grids:
        (documents / "truth.json").write_text(json.dumps(grids), "utf-8")


def write_formulas(truth: Path, documents: Path) -> None:
    """A formula that the scorer can't read, such as one of chemistry, is no fact."""
    facts = [
        {"pdf": f"{file.stem}.pdf", "type": "formula", "latex": latex}
        for file in sorted(truth.glob("*.json"))
        for piece in json.loads(file.read_bytes())
        if piece["type"].endswith("-formula") and spelling(latex := piece["data"].strip("$"))
    ]
    if facts:
        lines = "".join(f"{json.dumps(fact)}\n" for fact in facts)
        (documents / "dataset.jsonl").write_text(lines, "utf-8")


def competition_grids(structure: Path) -> list[Grid]:
    """A table has a region for each of its pieces, whose increments place it in the whole."""
    grids = []
    for table in ElementTree.parse(structure).iter("table"):
        cells: Cells = {}
        for region in table.iter("region"):
            for cell in region.iter("cell"):
                places = product(_span(region, cell, "row"), _span(region, cell, "col"))
                cells |= dict.fromkeys(places, " ".join(cell.findtext("content", "").split()))
        if cells:
            grids.append(grid_of(cells))
    return grids


def _span(region: ElementTree.Element, cell: ElementTree.Element, axis: str) -> range:
    shift = int(region.get(f"{axis}-increment", 0))
    start = int(cell.attrib[f"start-{axis}"])
    return range(shift + start, shift + int(cell.get(f"end-{axis}", start)) + 1)
