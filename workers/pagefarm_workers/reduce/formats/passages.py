"""`passages.jsonl`."""

from pagefarm_core.content.passages import as_line, cut_passages
from pagefarm_core.errors import Notice
from pagefarm_core.model.manifest import PASSAGES_FILE
from pagefarm_workers.reduce.formats.base import FormatInput


def write_passages(given: FormatInput) -> list[Notice]:
    passages = cut_passages(given.entries(), given.manifest, given.manifest.options.passage_chars)
    with (given.folder / PASSAGES_FILE).open("wb") as file:
        file.writelines(map(as_line, passages))
    return []
