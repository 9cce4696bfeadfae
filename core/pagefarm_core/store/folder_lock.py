"""Lets one process at a time work on a result's folder."""

import contextlib
import errno
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from pagefarm_core.errors import disk_fault
from pagefarm_core.outages import pause

LOCK_FILE = ".pagefarm-lock"
_POLL_SECONDS = 0.1


@contextlib.contextmanager
def locked_folder(folder: Path, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Leaves no trace, not even the folder if it stays empty. The lock ends with its process."""
    new_folders = [*takewhile(lambda path: not path.exists(), [folder, *folder.parents])]
    lock = FileLock(folder / LOCK_FILE, thread_local=False)
    while not _acquire(lock):
        pause(_POLL_SECONDS, while_waiting)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # while it is held, or it could be the next holder's
            (folder / LOCK_FILE).unlink()
        lock.release()
        with contextlib.suppress(OSError):
            for path in new_folders:
                path.rmdir()


def _acquire(lock: FileLock, tries: int = 5) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    except OSError as error:
        if error.errno in (errno.ENOLCK, errno.EOPNOTSUPP):  # as some network shares answer
            return True
        if tries > 1 and isinstance(error, FileNotFoundError | FileExistsError):
            return _acquire(lock, tries - 1)  # its last holder has just removed the folder
        raise disk_fault(error) from error
    return True
