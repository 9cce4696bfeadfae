"""The cores and memory that this process may use, which in a container are not the host's."""

import contextlib
import os
from pathlib import Path

import psutil

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUP = Path("/proc/self/cgroup")


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    quotas = [_numbers(folder / "cpu.max") for folder in _cgroups()]
    version_1 = CGROUP_ROOT / "cpu"
    quotas.append(
        _numbers(version_1 / "cpu.cfs_quota_us") + _numbers(version_1 / "cpu.cfs_period_us")
    )
    limits += [quota[0] // quota[1] for quota in quotas if len(quota) == 2]
    return max(1, min(limits))


def usable_memory_gb() -> float:
    files = [folder / "memory.max" for folder in _cgroups()]
    files.append(CGROUP_ROOT / "memory" / "memory.limit_in_bytes")
    limits = [limit for file in files for limit in _numbers(file)]
    return min([psutil.virtual_memory().total, *limits]) / 1024**3


def thread_variables(threads: int) -> dict[str, str]:
    """The environment that holds a child process's numerical libraries to so many threads."""
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
    return dict.fromkeys(names, str(threads))


def _cgroups() -> list[Path]:
    """This process's version 2 group and those above it, any of which may set a limit."""
    with contextlib.suppress(OSError):
        for line in OWN_CGROUP.read_text().splitlines():
            if line.startswith("0::/"):
                own = Path(line.removeprefix("0::/"))
                return [CGROUP_ROOT / group for group in (own, *own.parents)]
    return [CGROUP_ROOT]


def _numbers(file: Path) -> list[int]:
    """`max` and `-1` mean no limit, and are left out."""
    try:
        return [int(word) for word in file.read_text().split() if word.isdecimal()]
    except OSError:
        return []
