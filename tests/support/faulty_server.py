"""The real model server, whose next batch meets the fault that the file `$FAULTS/fault` names.

`$FAULTS/lasting` names a fault, and the range of heights of the pictures that always meet it.
"""

import os
import threading
from pathlib import Path

import numpy as np
import torch

from pagefarm_workers.inference.messages import OVERFLOW
from pagefarm_workers.inference.server import check, decline, start
from pagefarm_workers.inference.torch_backend.runner import Runner

__all__ = ["check", "decline", "start"]

FOLDER = Path(os.environ["FAULTS"])


def out_of_memory():
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


def cuda_error():
    if torch.cuda.is_initialized():  # a real one, which spoils the process's context
        torch.zeros(1, device="cuda")[torch.tensor([5], device="cuda")].item()
    raise RuntimeError("CUDA error: an illegal memory access was encountered")


def hang():
    threading.Event().wait()


def nonsense():
    return np.zeros((64, 512, 14), np.float32)


def overflow():
    return np.full((1, 512, 512), OVERFLOW, np.uint8)


def bug():
    raise ValueError("these pictures make no sense")


def _with_faults(run):
    def faulty(runner, shape, pictures):
        if (FOLDER / "lasting").exists():
            fault, least, most = (FOLDER / "lasting").read_text().split()
            if int(least) <= shape.height <= int(most):
                return globals()[fault]()
        taken = FOLDER / f"taken-{threading.get_ident()}"
        try:
            (FOLDER / "fault").rename(taken)
        except FileNotFoundError:
            return run(runner, shape, pictures)
        return globals()[taken.read_text()]()

    return faulty


(FOLDER / "pid").write_text(str(os.getpid()))
with (FOLDER / "starts").open("a") as starts:
    starts.write(".")
Runner.run = _with_faults(Runner.run)
if gigabytes := os.environ.get("CARD_GB"):
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(float(gigabytes) * 1024**3 / total)
