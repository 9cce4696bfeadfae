"""A set is a folder of PDFs and their truth: `dataset.jsonl`, `truth.json`, or NAME.md for each."""

from pathlib import Path

from benchmarks.scoring.facts import fact_score
from benchmarks.scoring.tables import table_score
from benchmarks.scoring.text import text_score


def set_scores(sets: Path, results: Path) -> dict[str, float]:
    """Of each set in the folder that has results under its name."""
    converted = [folder for folder in sorted(sets.iterdir()) if (results / folder.name).is_dir()]
    scores = {folder.name: _score(folder, results / folder.name) for folder in converted}
    return {name: round(score, 3) for name, score in scores.items() if score is not None}


def _score(folder: Path, results: Path) -> float | None:
    if (folder / "dataset.jsonl").is_file():
        return fact_score(folder / "dataset.jsonl", results)
    if (folder / "truth.json").is_file():
        return table_score(folder / "truth.json", results)
    return text_score(folder, results) if any(folder.glob("*.md")) else None
