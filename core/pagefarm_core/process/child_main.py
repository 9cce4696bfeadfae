"""The child's side of `pagefarm_core.process.child`."""

import contextlib
import errno
import gc
import importlib
import json
import os
import pkgutil
import signal
import sys
import time
import traceback
from collections.abc import Callable
from functools import cache
from typing import IO, Any

from pydantic import validate_call
from pydantic_core import to_json

from pagefarm_core import errors
from pagefarm_core.process.imports import loading_for_good
from pagefarm_core.process.lifetime import die_with_parent

# New objects between two searches for cycles. Most of a page's objects die with the page, so with
# Python's 700 the searches take time and find nothing.
_COLLECT_AFTER = 50_000
_SECONDS_BETWEEN_FULL_SEARCHES = 10

_replies: IO[bytes] | None = None


def report_progress(value: int) -> None:
    """Restarts the caller's deadline, and tells it where a fault then happened."""
    _send({"progress": value})


def _send(reply: dict[str, Any]) -> None:
    if _replies:
        _replies.write(to_json(reply) + b"\n")
        _replies.flush()


@cache
def _resolve(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = validate_call(pkgutil.resolve_name(name))
    return function


def _answer(call: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"result": _resolve(call["function"])(**call["arguments"])}
    except errors.PagefarmError as error:
        kind = next(base for base in type(error).__mro__ if base.__module__ == errors.__name__)
        return {"error": kind.__name__, **error.notice.model_dump()}
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:  # not the document's fault
            return {"error": "Outage", **errors.disk_fault(error).notice.model_dump()}
        traceback.print_exc()
        code = "out_of_memory" if isinstance(error, MemoryError) else "raised"
        text = f"{type(error).__name__}: {error}"[:500]
        return {"exception": text.encode(errors="replace").decode(), "code": code}


def serve(parent_pid: int) -> None:
    global _replies
    die_with_parent(parent_pid)
    gc.set_threshold(_COLLECT_AFTER)
    # Signals sent to the whole group are for the parent, which decides when this process ends.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: None)
    # Libraries print and start processes of their own; neither may touch the two pipes.
    calls, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    searched_at = time.monotonic()
    for call in map(json.loads, calls):
        if "preload" in call:
            # The call that needs a broken module will report it.
            with contextlib.suppress(Exception), loading_for_good():
                for module in call["preload"]:
                    importlib.import_module(module)
        else:
            _send(_answer(call))
            # A few objects in a cycle may hold a large picture, also those of an earlier call.
            is_due = time.monotonic() - searched_at > _SECONDS_BETWEEN_FULL_SEARCHES
            gc.collect(2 if is_due else 1)
            searched_at = time.monotonic() if is_due else searched_at


if __name__ == "__main__":
    # By its importable name, so that `report_progress` shares this module's state.
    from pagefarm_core.process import child_main

    child_main.serve(int(sys.argv[1]))
