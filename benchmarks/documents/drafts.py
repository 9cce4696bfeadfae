"""The sets that are drafts of olmOCR-bench. Git fetches each one's folder at a fixed commit."""

import json
import shutil
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

DRAFTS = Path(__file__).with_name("drafts.toml")
OLMOCR = "https://github.com/allenai/olmocr.git"


@dataclass(frozen=True)
class Draft:
    name: str
    folder: str
    pages_commit: str
    facts_commit: str
    pages: list[str]

    def fetch(self, sets: Path, repository: str) -> None:
        """The facts are written last, so a set that has them is whole and is left alone."""
        target = sets / self.name
        if (target / "dataset.jsonl").exists():
            return
        numbered = {page: f"{number:02}.pdf" for number, page in enumerate(self.pages, 1)}
        with tempfile.TemporaryDirectory() as scratch:
            folders = {
                commit: _check_out(repository, commit, self.folder, Path(scratch, commit))
                for commit in {self.pages_commit, self.facts_commit}
            }
            found = {path.name: path for path in folders[self.pages_commit].rglob("*.pdf")}
            facts = _facts_in(folders[self.facts_commit], numbered)
            if missing := numbered.keys() - (found.keys() & {fact["source"] for fact in facts}):
                raise ValueError(f"{self.folder} lacks the page or the facts of {min(missing)}")
            target.mkdir(parents=True, exist_ok=True)
            for page, name in numbered.items():
                shutil.copy(found[page], target / name)
        (target / "dataset.jsonl").write_text("".join(f"{json.dumps(x)}\n" for x in facts), "utf-8")


def read_drafts(listing: Path) -> list[Draft]:
    return [Draft(name, **x) for name, x in tomllib.loads(listing.read_text("utf-8")).items()]


def _check_out(repository: str, commit: str, folder: str, into: Path) -> Path:
    """Downloads no history, and no file outside the folder."""
    into.mkdir()
    for arguments in (
        ["init"],
        ["remote", "add", "origin", repository],
        ["sparse-checkout", "set", folder],
        ["fetch", "--depth=1", "--filter=blob:none", "origin", commit],
        ["checkout", commit],
    ):
        done = subprocess.run(["git", *arguments], cwd=into, capture_output=True, text=True)
        if done.returncode:
            raise OSError(f"git {arguments[0]} failed: {done.stderr.strip()}")
    return into / folder


def _facts_in(folder: Path, numbered: dict[str, str]) -> list[dict]:
    """Those of the listed pages that no reviewer rejected, each once."""
    files = sorted(folder.rglob("*.jsonl"))
    lines = [line for file in files for line in file.read_bytes().splitlines() if line.strip()]
    facts = []
    for fact in map(json.loads, dict.fromkeys(lines)):
        source = PurePosixPath(fact["pdf"]).name
        if source in numbered and fact.get("checked") != "rejected":
            facts.append(fact | {"pdf": numbered[source], "source": source})
    return facts
