"""`export`: the passages of all the results in a folder, an `s3://` prefix or a batch."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from pagefarm.result import Result
from pagefarm_core.content.passages import as_line
from pagefarm_core.errors import PagefarmError, SettingsError
from pagefarm_core.model.manifest import (
    CONTENT_FILE,
    MANIFEST_FILE,
    MARKDOWN_FILE,
    MIDDLE_FILE,
    PASSAGES_FILE,
)
from pagefarm_core.model.page_ranges import format_pages
from pagefarm_core.model.status import JobStatus
from pagefarm_core.store import MissingObject, open_store

if TYPE_CHECKING:
    from pagefarm.client import Client

_AT_ONCE = 8  # results


@dataclass
class ExportTotals:
    results: int = 0
    passages: int = 0
    left_out: int = 0


class StoredResult(NamedTuple):
    place: str
    read: Callable[[str], bytes]
    """Takes a file's name. It raises `FileNotFoundError` or `MissingObject` if there is none."""


class _LeftOut(Exception):
    """Says why a result gives no passages."""


def results_in_folder(root: Path) -> list[StoredResult]:
    """Unfinished ones count too, so that they can be named. Hidden folders hold copies and work."""
    if not root.is_dir():
        raise SettingsError("no_such_input", f"There is no folder {root}.")
    found = [StoredResult(str(x), partial(_read_file, x)) for x in _walk(root, set())]
    return _at_least_one(found, str(root))


def results_in_bucket(uri: str) -> list[StoredResult]:
    store, names = open_store(uri), defaultdict(set)
    for found in store.list(""):
        folder, slash, name = found.key.rpartition("/")
        if name in (MANIFEST_FILE, MARKDOWN_FILE, CONTENT_FILE, MIDDLE_FILE):
            names[folder + slash].add(name)
    results = [
        StoredResult(f"{uri.rstrip('/')}/{prefix}", lambda name, at=prefix: store.get(at + name))  # type: ignore[misc]
        for prefix in sorted(names)
        if _is_result(names[prefix]) and "/." not in f"/{prefix}"
    ]
    return _at_least_one(results, uri)


def results_of_jobs(client: "Client", jobs: Iterable[JobStatus]) -> list[StoredResult]:
    def read(job: JobStatus, name: str) -> bytes:
        if not job.has_result:
            raise _LeftOut(f"it is {job.state}" + (f": {job.error.message}" if job.error else ""))
        try:
            return client.file(job, name)
        except PagefarmError as error:
            if error.code == "file_not_found":
                raise FileNotFoundError from None
            if error.code in ("no_result", "result_replaced", "job_not_found"):
                raise _LeftOut(error.message) from None
            raise

    return [StoredResult(f"{job.name} ({job.id})", partial(read, job)) for job in jobs]


def export_passages(
    results: list[StoredResult],
    file: IO[bytes],
    passage_chars: int | None,
    tell: Callable[[str], None],
) -> ExportTotals:
    """A few results are in memory at a time. `tell` hears of all that is missing from the file."""
    totals, waiting = ExportTotals(), iter(results)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while some := list(islice(waiting, _AT_ONCE)):
            futures = [pool.submit(_passage_lines, each, passage_chars) for each in some]
            for (place, _), future in zip(some, futures, strict=True):
                try:
                    lines, failed = future.result()
                except _LeftOut as why:
                    tell(f"left out: {place}: {why}")
                    totals.left_out += 1
                    continue
                if failed:
                    tell(f"warning: {place}: these pages could not be read: {format_pages(failed)}")
                elif not lines:
                    tell(f"warning: {place}: it has no text")
                file.writelines(lines)
                totals.results += 1
                totals.passages += len(lines)
    return totals


def _at_least_one(results: list[StoredResult], place: str) -> list[StoredResult]:
    if results:
        return results
    remedy = "Name the folder or the prefix that you gave as `-o`."
    raise SettingsError("no_documents", f"There is no result under {place}.", remedy)


def _read_file(folder: Path, name: str) -> bytes:
    return (folder / name).read_bytes()


def _is_result(names: set[str]) -> bool:
    return MANIFEST_FILE in names or len({MARKDOWN_FILE, CONTENT_FILE, MIDDLE_FILE} & names) > 1


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    names = sorted(path.name for path in folder.iterdir())
    if _is_result(set(names)):
        yield folder
    for name in names:
        is_hidden = name.startswith(".") and not (folder / name / MANIFEST_FILE).exists()
        if not is_hidden and (folder / name).is_dir():
            yield from _walk(folder / name, seen)


def _passage_lines(
    stored: StoredResult, passage_chars: int | None
) -> tuple[list[bytes], list[int]]:
    """Reads the manifest, and of the other files only the one that it needs."""
    files: dict[str, bytes] = {}

    def fetch(name: str) -> bool:
        try:
            files[name] = stored.read(name)
        except (FileNotFoundError, MissingObject):
            return False
        return True

    try:
        if not fetch(MANIFEST_FILE):
            raise _LeftOut(f"it is not finished, since it has no {MANIFEST_FILE}")
        result = Result(files)
        if error := result.manifest.error:
            raise _LeftOut(f"its conversion failed: {error.message}")
        has_passages = "passages" in result.manifest.options.formats and not passage_chars
        if not (has_passages and fetch(PASSAGES_FILE)):
            fetch(CONTENT_FILE)
        passages = result.cut_passages(passage_chars) if passage_chars else result.passages
        return [as_line(passage) for passage in passages], result.manifest.failed_pages
    except OSError as error:
        raise _LeftOut(f"it can't be read: {error.strerror}") from None
    except (ValueError, LookupError, TypeError):
        raise _LeftOut("its files are damaged, or another program's") from None
