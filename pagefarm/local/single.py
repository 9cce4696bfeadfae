"""`pagefarm.convert` and `pagefarm.Converter`."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pagefarm.inputs import Input, check_is_a_file, find_inputs
from pagefarm.local.batch import Batch
from pagefarm.local.engine_choice import local_options
from pagefarm.local.runner import Runner
from pagefarm.report import DocumentReport, Watcher
from pagefarm.result import Result
from pagefarm.urls import as_file, as_files
from pagefarm_core.engine_specs import queues_of
from pagefarm_core.errors import BadRequest, DocumentError, PagefarmError
from pagefarm_core.logs import silence_logs
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.requests.job_request import JobRequest
from pagefarm_core.settings import load_settings

AnyPath = str | PathLike[str]


class Converter:
    """Converts documents on this machine, and keeps its readers warm until it is closed.

    Its options hold for each document, unless a call names others. Threads take turns.
    """

    def __init__(self, *, slots: int | None = None, **options: Any) -> None:
        JobRequest.checked(options)
        silence_logs()
        self._settings, self._slots, self._options = load_settings(), slots, options
        self._watcher = Watcher()
        self._tell_once = cache(self._watcher.note)
        self._runner: Runner | None = None
        self._turn = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            if self._runner:
                self._runner.close()

    def convert(
        self, path: AnyPath | bytes, output: AnyPath | None = None, **options: Any
    ) -> Result:
        """Converts one file, URL or bytes. One that can't be converted raises `PagefarmError`."""
        request = JobRequest.checked(self._options | options)
        with scratch_folder() as scratch:
            path = as_file(path, scratch, self._settings) if isinstance(path, str) else path
            document = _one_document(path, request.name, scratch)
            reports = self._run([document], request, Path(output or scratch / "out"))
            # A member's name starts with its container's, so that one sorts first.
            result, *members = map(self._result, reports)
        if isinstance(result, PagefarmError):
            raise result
        return replace(result, members=members)

    def convert_many(
        self, paths: Iterable[AnyPath], output: AnyPath | None = None, **options: Any
    ) -> Iterator[Result | PagefarmError]:
        """Converts files, folders and URLs side by side. Yields each one's result or error."""
        request = JobRequest.checked(self._options | options)
        with scratch_folder() as scratch:
            files, lost = as_files(map(str, paths), scratch, self._settings)
            yield from (error for _, error in lost)
            documents = find_inputs(files).documents
            reports = self._run(documents, request, Path(output or scratch / "out"))
            yield from map(self._result, reports)

    def _run(
        self, documents: list[Input], request: JobRequest, folder: Path
    ) -> list[DocumentReport]:
        options = local_options(request, self._settings, self._tell_once)
        with self._turn:
            if not (self._runner and self._runner.can_run(queues_of(options))):
                self.close()
                self._runner = Runner(
                    self._settings, queues_of(options), self._slots, self._watcher
                )
            reports = Batch(self._settings, request, options, folder, self._runner).run(documents)
        return sorted(reports, key=lambda report: report.name)

    def _result(self, report: DocumentReport) -> Result | PagefarmError:
        if report.error:
            return DocumentError(report.error.code, report.error.message, report.error.remedy)
        if report.replaced:
            self._watcher.note(str(report.replaced))
        assert report.folder
        return Result.load(report.folder)


def convert(
    path: AnyPath | bytes,
    output: AnyPath | None = None,
    *,
    slots: int | None = None,
    **options: Any,
) -> Result:
    """Converts one document on this machine, with job options such as `engine` and `pages`.

    With `output`, the result is also kept in `<output>/<name>/`, and is skipped or resumed as by
    `pagefarm convert`. A document that can't be converted raises `PagefarmError`.
    """
    with Converter(slots=slots) as converter:
        return converter.convert(path, output, **options)


def _one_document(given: object, name: str | None, scratch: Path) -> Input:
    if isinstance(given, bytes | bytearray | memoryview):
        (scratch / "document").write_bytes(given)
        return Input(scratch / "document", name or "document")
    if not isinstance(given, str | PathLike):
        what = f"An object of type {type(given).__name__} is no document."
        raise BadRequest("not_a_file", what, "Pass a file's path, or its bytes.")
    if Path(given).is_dir():
        raise BadRequest("not_a_file", f"{given} is a folder.", "Pass one of its files.")
    check_is_a_file(Path(given))
    [document] = find_inputs([Path(given)]).documents
    return Input(document.path, name or document.name)
