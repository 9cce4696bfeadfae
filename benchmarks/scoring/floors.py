"""Converts the born-digital sets in a folder, and fails if one scores under its floor.

python -m benchmarks.scoring.floors SETS

The floors are in floors.toml. No page is read by OCR, so the scores are the same on every machine.
"""

import argparse
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from benchmarks.scoring.sets import set_scores

FLOORS = Path(__file__).with_name("floors.toml")
SLACK = 0.01  # a score that is further above its floor should raise it


def convert(documents: Path, results: Path) -> None:
    command = [sys.executable, "-m", "pagefarm", "convert", documents, "--output", results]
    done = subprocess.run(
        [*command, "--engine", "lite", "--ocr", "never"], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{documents} was not converted whole:\n{done.stdout}{done.stderr}")


def verdict(score: float, floor: float) -> str:
    if score < floor:
        return "UNDER ITS FLOOR"
    return "raise its floor" if score > floor + SLACK else "holds"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--floors", type=Path, default=FLOORS)
    given = parser.parse_args()
    floors = tomllib.loads(given.floors.read_text("utf-8"))
    present = [name for name in floors if (given.sets / name).is_dir()]
    if not present:
        parser.error(f"{given.sets} has none of the sets {', '.join(floors)}")
    with tempfile.TemporaryDirectory() as results:
        for name in present:
            convert(given.sets / name, Path(results, name))
        scores = set_scores(given.sets, Path(results))
    if unscored := [name for name in present if name not in scores]:
        sys.exit(f"{given.sets} has no truth for {', '.join(unscored)}.")
    for name, floor in floors.items():
        found = f"{scores[name]:.3f} {verdict(scores[name], floor)}" if name in scores else "absent"
        print(f"{name:<14} floor {floor:.3f}  {found}")
    if fallen := [name for name in present if scores[name] < floors[name]]:
        sys.exit(f"Under their floors: {', '.join(fallen)}.")


if __name__ == "__main__":
    main()
