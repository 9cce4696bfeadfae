"""Ties a process's life to its parent's, so that a killed parent leaves nothing behind."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable

_PR_SET_PDEATHSIG = 1


def die_with_parent(parent_pid: int) -> None:
    if sys.platform == "linux":
        # The kernel's signal also ends a process that is stuck holding the interpreter lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent_pid:
            os._exit(1)
    else:
        threading.Thread(target=_watch, args=[parent_pid, lambda: os._exit(1)], daemon=True).start()


def _watch(parent_pid: int, end: Callable[[], None]) -> None:
    import psutil

    while psutil.pid_exists(parent_pid):
        time.sleep(0.2)
    end()


def _run_tied(parent_pid: int, command: list[str]) -> None:
    """Linux keeps the tie across an exec. Elsewhere this process stays, to watch the parent."""
    if sys.platform == "linux":
        die_with_parent(parent_pid)
        os.execv(command[0], command)
    child = subprocess.Popen(command)
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    threading.Thread(target=_watch, args=[parent_pid, child.kill], daemon=True).start()
    sys.exit(child.wait())


if __name__ == "__main__":
    _run_tied(int(sys.argv[1]), sys.argv[2:])
