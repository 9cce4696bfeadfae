"""Downloading files from GitHub, each at a fixed commit."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import pooch

SOURCES = Path(__file__).with_name("sources.tsv")
GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Source:
    file: str
    repository: str
    commit: str
    path: str
    sha256: str
    """Empty for a file of truth, which its commit alone pins."""
    terms: str

    def fetch(self, folder: Path, host: str) -> None:
        """A file that is there already, with the right sum, is left alone."""
        url = f"{host}/{self.repository}/{self.commit}/{quote(self.path)}"
        target = folder / self.file
        pooch.retrieve(url, self.sha256 or None, target.name, target.parent)


def read_sources(listing: Path) -> list[Source]:
    """With the file of truth that belongs to each document of a set."""
    with listing.open(encoding="utf-8", newline="") as file:
        sources = [Source(**row) for row in csv.DictReader(file, delimiter="\t")]
    return sources + [_truth_of(each) for each in sources if each.file.startswith("sets/")]


def _truth_of(document: Source) -> Source:
    own, theirs = PurePosixPath(document.file), PurePosixPath(document.path)
    file, path = {
        "tables": (f"truth/{own.stem}.xml", theirs.with_name(f"{theirs.stem}-str.xml")),
        "formulas": (
            f"truth/formulas/{own.stem}.json",
            theirs.parent.parent / f"ground_truth/{theirs.stem}.json",
        ),
        "documents": (own.with_suffix(".md"), "ground_truth" / theirs.with_suffix(".md")),
    }[own.parent.name]
    return replace(document, file=str(file), path=str(path), sha256="")
