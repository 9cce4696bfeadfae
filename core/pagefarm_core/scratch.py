"""Temporary folders, which a later process clears away if their owner was killed."""

import contextlib
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

_PREFIX = "pagefarm-scratch-"
_LOCK = "owner.lock"
_YOUNG_SECONDS = 60


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name, "files")
        folder.mkdir()
        with FileLock(Path(name, _LOCK), thread_local=False):
            yield folder


def clear_abandoned_scratch() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):  # in use, gone, or another user's
            if time.time() - folder.stat().st_mtime > _YOUNG_SECONDS:
                with FileLock(folder / _LOCK, blocking=False):
                    pass
                shutil.rmtree(folder)
