"""Reading a job's result files."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pagefarm_api.results.zipping import Member
from pagefarm_core.errors import Conflict, NotFound
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.manifest import MANIFEST_FILE, Manifest
from pagefarm_core.model.names import safe_path
from pagefarm_core.steps.publishing import is_listed, is_result_file, locate, read_manifest
from pagefarm_core.store import MissingObject, Store


@dataclass(frozen=True)
class StoredResult:
    store: Store
    prefix: str
    manifest: Manifest | None = field(default=None, compare=False)
    """Of a result in a user's bucket, where other files may lie beside it."""

    @classmethod
    def of(cls, entry: JobEntry, farm_store: Store) -> "StoredResult":
        ended = entry.outcome if entry.state.ended else None
        result = ended.result if ended else entry.job.earlier_result
        if result is None:
            why = f": {ended.error.message}" if ended and ended.error else "."
            remedy = "Retry it, or send the document again." if ended else "Wait for it to end."
            raise Conflict("no_result", f"The job is {entry.state} and has no result{why}", remedy)
        store, prefix = locate(result, farm_store)
        return cls(store, prefix, _manifest_of(entry.job, store) if entry.job.destination else None)

    def has(self, path: str) -> bool:
        return is_listed(path, self.manifest) if self.manifest else is_result_file(path)

    def stream(self, path: str) -> Iterator[bytes]:
        try:
            if self.has(path) and safe_path(path) == path:  # else a store may refuse it
                return self.store.stream(self.prefix + path)
        except MissingObject:
            pass
        raise NotFound(
            "file_not_found",
            "The result has no such file.",
            "It has document.md, content.json, middle.json, manifest.json and images/. The option "
            "`formats` adds passages.jsonl, tables/ and searchable.pdf.",
        )

    def load_manifest(self) -> Manifest:
        return Manifest.model_validate_json(b"".join(self.stream(MANIFEST_FILE)))

    def members(self, folder: str = "", only: str = "") -> Iterator[Member]:
        """Yields its files whose paths start with `only`, for a zip. The manifest is last."""
        dates = {x.key.removeprefix(self.prefix): x.modified for x in self.store.list(self.prefix)}
        paths = [path for path in dates if self.has(path) and path != MANIFEST_FILE]
        return (
            Member(folder + path, self.stream(path), dates.get(path))
            for path in (*paths, MANIFEST_FILE)
            if path.startswith(only)
        )


def _manifest_of(job: Job, destination: Store) -> Manifest:
    """A destination can be shared, and what is there now may be another key's document."""
    manifest = read_manifest(destination)
    if manifest is None or not job.wrote(manifest):
        raise NotFound(
            "result_replaced",
            f"The result at {job.destination} has been replaced or removed.",
            "Read the newer result there, or send the document again.",
        )
    return manifest
