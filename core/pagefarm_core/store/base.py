"""The small interface that S3 and a folder share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pagefarm_core.errors import NotFound, Outage

BLOCK_BYTES = 1024**2
STAGED_SUFFIX = ".part"
"""Keeps a staged file from what watches a bucket for `manifest.json` or `.pdf`."""


@dataclass(frozen=True)
class StoredObject:
    key: str
    size: int
    modified: float
    etag: str | None = None
    version_id: str | None = None


class MissingObject(NotFound):
    def __init__(self, key: str) -> None:
        super().__init__("missing_object", f"The store has no {key!r}.", "Send the job again.")


class StoreRefused(Outage):
    """The store answers, but denies access or lacks the bucket."""


def store_full(place: str, why: str) -> Outage:
    return Outage(
        "store_full",
        f"The store {place} is full ({why}).",
        "Free space there, or raise its quota. Waiting jobs then go on by themselves.",
    )


class Store(ABC):
    """Writes are atomic. Reading what isn't there raises `MissingObject`, other faults `Outage`."""

    @abstractmethod
    def put(self, key: str, content: bytes | Path) -> None: ...

    @abstractmethod
    def stream(self, key: str) -> Iterator[bytes]:
        """Raises `MissingObject` at once, not at the first block."""

    @abstractmethod
    def head(self, key: str) -> StoredObject | None: ...

    @abstractmethod
    def list(self, prefix: str, start_after: str = "") -> Iterator[StoredObject]:
        """In key order."""

    @abstractmethod
    def delete(self, keys: Iterable[str]) -> None:
        """Keys that aren't there are fine."""

    @abstractmethod
    def check(self) -> None:
        """Raise unless the store can be used."""

    def get(self, key: str) -> bytes:
        return b"".join(self.stream(key))

    def download(self, key: str, target: Path) -> None:
        with target.open("wb") as file:
            file.writelines(self.stream(key))

    def promote(self, staged: str, key: str) -> str | None:
        """Put a staged object in its place, in one step of the store's own; returns its ETag.

        A folder moves the file, and S3 copies it.
        """
        raise NotImplementedError

    def delete_unchanged(self, key: str, etag: str | None) -> None:
        """Where the store can tell, an object that has been replaced since stays."""
        self.delete([key])

    def all_keys(self, prefix: str) -> Iterator[str]:
        """For tidying: also what a killed writer left unfinished."""
        return (found.key for found in self.list(prefix))

    def delete_prefix(self, prefix: str) -> None:
        self.delete([*self.all_keys(prefix)])
