"""A real farm for a benchmark, built with the tests' own support code."""

import contextlib
import os
import tempfile
import threading
import time
from pathlib import Path

import psutil

from tests.support.farm import Farm
from tests.support.servers import S3Server


@contextlib.contextmanager
def running_farm(**settings):
    """Redis, S3 and one API. The caller starts the workers."""
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        s3 = S3Server(Path(name, "s3"))
        stack.callback(s3.kill)
        os.environ.update(s3.env)
        farm = Farm(Path(name, "farm"), s3, **{"lease_seconds": 30, **settings})
        stack.callback(farm.close)
        farm.api = farm.start_api()
        s3.put("s3://tests/first", b"x" * 100_000)  # a new SeaweedFS takes seconds over this
        yield farm


def cpu_seconds(processes):
    return sum(sum(each.cpu_times()[:4]) for root in processes for each in root.tree())


def seconds_of(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@contextlib.contextmanager
def peak_memory(processes):
    """Yields a dict whose `megabytes` becomes the most that any one of their processes held."""
    peak, done = {"megabytes": 0}, threading.Event()

    def watch():
        while not done.wait(0.2 if peak["megabytes"] else 0):  # A short run gets one look too.
            for process in [each for root in processes for each in root.tree()]:
                with contextlib.suppress(psutil.Error):
                    peak["megabytes"] = max(peak["megabytes"], process.memory_info().rss // 10**6)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield peak
    finally:
        done.set()
        thread.join()
