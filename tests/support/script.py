"""Drives the scripted engine in tests/support/plugin."""

import json
import os
from pathlib import Path

from tests.support.documents import text_pdf

PLUGIN = Path(__file__).parent / "plugin"


def numbered_pdf(pages, label="Document"):
    return text_pdf([sentence(page, label) for page in range(1, pages + 1)])


def sentence(page, label="Document"):
    return f"{label} has this sentence on page {page}."


def calm_markdown(pages, label="Document"):
    """What the scripted engine makes of `numbered_pdf` when nothing goes wrong."""
    return "\n\n".join(sentence(page, label) for page in range(1, pages + 1)) + "\n"


class Script:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def env(self):
        path = os.pathsep.join(filter(None, [str(PLUGIN), os.environ.get("PYTHONPATH")]))
        return {"PYTHONPATH": path, "SCRIPTED_FOLDER": str(self.folder)}

    def set(self, subject, value, reader="scripted"):
        """In one step, or a reader could find the file empty and pass a gate."""
        (draft := self.folder.with_suffix(".draft")).write_text(str(value))
        draft.replace(self.folder / f"{reader}.{subject}")

    def clear(self, subject, reader="scripted"):
        (self.folder / f"{reader}.{subject}").unlink(missing_ok=True)

    def reset(self):
        for path in self.folder.iterdir():
            path.unlink()

    def reads(self, page=None):
        log = self.folder / "reads.log"
        entries = map(json.loads, log.read_text().split("\n")[:-1] if log.exists() else [])
        return [entry for entry in entries if page is None or page in entry["pages"]]

    def pages_read(self):
        return sorted(page for entry in self.reads() for page in entry["pages"])
