"""What the loaders share: the passages of files and folders, with flat metadata."""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from typing import Any

import pagefarm
from pagefarm.client.submitting import Outgoing, local_paths, remote_documents, send
from pagefarm.inputs import find_inputs
from pagefarm.report import DocumentReport, Watcher
from pagefarm_core.content.passages import Passage
from pagefarm_core.errors import DocumentError, PagefarmError

Source = str | PathLike[str]


class PassageSource:
    """Converts on this machine, or with a `client` on its farm. Other keywords are job options.

    A document that fails raises its error after the others have been given, unless `skip_failed`
    makes that a warning. `size`, `length` and `overlap` are those of `Result.cut_passages`.
    """

    def __init__(
        self,
        sources: Source | Iterable[Source] = (),
        *,
        client: "pagefarm.Client | None" = None,
        size: int | None = None,
        length: Callable[[str], int] = len,
        overlap: int = 0,
        skip_failed: bool = False,
        **options: Any,
    ) -> None:
        self._sources, self._client, self._options = sources, client, options
        self._size = size or options.pop("passage_chars", None)
        self._length, self._overlap, self._skip_failed = length, overlap, skip_failed

    def passages(self, sources: Source | Iterable[Source] | None = None) -> Iterator[Passage]:
        sources = self._sources if sources is None else sources
        errors = []
        for result in self._results([sources] if isinstance(sources, str | PathLike) else sources):
            if isinstance(result, PagefarmError):
                errors.append(result)
                continue
            if failed := result.manifest.failed_pages:
                name = result.manifest.source.name
                warnings.warn(f"These pages of {name} could not be read: {failed}.", stacklevel=2)
            yield from result.cut_passages(self._size, length=self._length, overlap=self._overlap)
        for error in errors[0 if self._skip_failed else 1 :]:
            warnings.warn(str(error), stacklevel=2)
        if errors and not self._skip_failed:
            raise errors[0]

    def _results(self, sources: Iterable[Source]) -> Iterator["pagefarm.Result | PagefarmError"]:
        if self._client is None:
            with pagefarm.Converter() as converter:
                yield from converter.convert_many(sources, **self._options)
            return
        refused = _Refusals()
        for job in list(send(self._client, _outgoing(sources), self._options, refused)):
            try:
                yield (result := self._client.result(job))
                yield from result.members
            except DocumentError as error:
                yield error
        yield from refused.errors


class _Refusals(Watcher):
    def __init__(self) -> None:
        self.errors: list[PagefarmError] = []

    def finished(self, report: DocumentReport) -> None:
        if error := report.error:
            self.errors.append(DocumentError(error.code, error.message, error.remedy))


def _outgoing(sources: Iterable[Source]) -> list[Outgoing]:
    texts = list(map(str, sources))
    local = find_inputs(local_paths(texts)).documents
    return [*map(Outgoing.of, local), *remote_documents(texts, lambda _: None)]


def flat_metadata(passage: Passage) -> dict[str, Any]:
    """Most vector stores take only strings and numbers, so lists are joined."""
    own = {
        name: value if isinstance(value, str | int | float) else json.dumps(value)
        for name, value in passage["metadata"].items()
    }
    return {
        "source": passage["document"],
        "page": passage["pages"][0],
        "last_page": passage["pages"][-1],
        "section": " > ".join(passage["section"]),
        "types": ",".join(passage["types"]),
        "doubts": ",".join(passage["doubts"]),
        **own,
    }
