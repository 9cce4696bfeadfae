"""All of a batch's results in one zip, made while it is sent."""

from collections.abc import Iterable, Iterator
from itertools import count

from pydantic import BaseModel

from pagefarm_api.jobs.refusals import StoredRefusal
from pagefarm_api.results.stored import StoredResult
from pagefarm_api.results.zipping import Member, zipped
from pagefarm_core.errors import Conflict, NotFound, Notice
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.model.names import portable_path
from pagefarm_core.store import Store

MISSING_FILE = "missing.json"


class _MissingDocument(BaseModel):
    name: str
    job: str | None = None
    error: Notice


class _Missing(BaseModel):
    format_version: int = 1
    documents: list[_MissingDocument]
    warnings: list[Notice]


def batch_zip(
    store: Store,
    entries: Iterable[JobEntry],
    refused: Iterable[StoredRefusal],
    warnings: list[Notice],
) -> Iterator[bytes]:
    """A folder for each result, and `missing.json` if a document has none."""
    documents = [_MissingDocument(name=file.name, error=file.error) for file in refused]
    return zipped(_members(store, entries, _Missing(documents=documents, warnings=warnings)))


def _members(store: Store, entries: Iterable[JobEntry], missing: _Missing) -> Iterator[Member]:
    folders = _Folders()
    for entry in entries:
        name = entry.job.source.name
        try:
            result = StoredResult.of(entry, store)
            yield from result.members(folders.claim(name) + "/")
        except (Conflict, NotFound) as error:
            missing.documents.append(
                _MissingDocument(name=name, job=entry.job.id, error=error.notice)
            )
    if missing.documents or missing.warnings:
        yield Member(MISSING_FILE, [missing.model_dump_json(indent=1, exclude_none=True).encode()])


class _Folders:
    """Names that differ also where the file system ignores case."""

    def __init__(self) -> None:
        self._next_number = {MISSING_FILE: count(2)}

    def claim(self, name: str) -> str:
        folder = wanted = portable_path(name)
        while folder.casefold() in self._next_number:
            folder = f"{wanted}-{next(self._next_number[wanted.casefold()])}"
        self._next_number[folder.casefold()] = count(2)
        return folder
