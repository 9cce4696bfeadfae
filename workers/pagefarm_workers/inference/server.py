"""What runs in a model server's process. `supervisor` calls the three public functions.

It listens before it loads anything, so that slots simply wait for its greeting.
"""

import contextlib
import os
import queue
import threading
from concurrent.futures import Future
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener, answer_challenge, deliver_challenge
from typing import TYPE_CHECKING, Any

from pagefarm_core.settings import Settings
from pagefarm_workers.gpu.faults import is_device_fault
from pagefarm_workers.gpu.sizing import STOCK_RATIO
from pagefarm_workers.inference.messages import Greeting, Reply, Request
from pagefarm_workers.inference.model_files import find_models
from pagefarm_workers.slot_plan import Health, ServerAddress, SlotPlan

if TYPE_CHECKING:
    from pagefarm_workers.inference.batcher import Batcher

_BACKLOG = 1024
_CHECK_SECONDS = 1

_ready: Future[tuple[Greeting, "Batcher"] | None] = Future()


def start(
    settings: dict[str, Any], plan: SlotPlan, address: ServerAddress, last_fault: str | None
) -> Health:
    """Returns once each network has given a right answer."""
    _listen(address)
    # cuDNN's newer interface takes seconds to plan for each shape.
    os.environ.setdefault("TORCH_CUDNN_V8_API_DISABLED", "1")

    import torch

    from pagefarm_workers.inference.batcher import Batcher
    from pagefarm_workers.inference.self_check import check_networks
    from pagefarm_workers.inference.torch_backend.networks import TorchNetworks

    chosen, on_card = Settings(**settings), plan.device != "cpu"
    precision = "float16" if on_card and chosen.lite_precision != "float32" else "float32"
    if on_card:
        torch.cuda.init()
    device = torch.device("cuda" if on_card else "cpu")
    networks = TorchNetworks(find_models(chosen), device, getattr(torch, precision))
    batcher = Batcher(networks, plan.batch_ratio or STOCK_RATIO)
    check_networks(networks, batcher, largest=on_card)
    _ready.set_result((Greeting(networks.traits, precision, last_fault), batcher))
    return Health(batch_ratio=batcher.batch_ratio)


def check(hang_seconds: float) -> Health:
    """Returns after a second."""
    ready = _ready.result()
    assert ready
    _, batcher = ready
    fault: str | None
    try:
        fault = _described(batcher.faults.get(timeout=_CHECK_SECONDS))
    except queue.Empty:
        hangs = batcher.busy_seconds > hang_seconds
        fault = f"a batch has not ended in {hang_seconds:.0f} s" if hangs else None
    return Health(batch_ratio=batcher.batch_ratio, fault=fault)


def decline(address: ServerAddress) -> None:
    """In place of `start`: tells each slot to run the networks itself."""
    _listen(address)
    _ready.set_result(None)


def _listen(address: ServerAddress) -> None:
    address.remove_file()  # of a server that was killed
    listener = Listener(address.path, "AF_UNIX", _BACKLOG)

    def accept() -> None:
        while True:
            arguments = [listener.accept(), address.key.encode()]
            threading.Thread(target=_serve_slot, args=arguments, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


def _serve_slot(connection: Connection, key: bytes) -> None:
    # A slot's process may be killed at any moment, which ends only this thread.
    with connection, contextlib.suppress(OSError, EOFError, AuthenticationError):
        # Here and not in `accept`, where a frozen slot would hold up all the others.
        deliver_challenge(connection, key)
        answer_challenge(connection, key)
        greeting, batcher = _ready.result() or (None, None)
        connection.send(greeting)
        while batcher:
            connection.send(_answer(connection.recv(), batcher))


def _answer(request: Request, batcher: "Batcher") -> Reply:
    futures = {shape: batcher.submit(shape, pictures) for shape, pictures in request.items()}
    try:
        answers, cause = {shape: future.result() for shape, future in futures.items()}, None
    except Exception as error:
        if is_device_fault(error):  # the slot learns of it as this process ends, and blames no page
            threading.Event().wait()
        answers, cause = {}, _described(error)
    return Reply(answers, cause, batcher.batch_ratio, batcher.take_out_of_memory_events())


def _described(error: Exception) -> str:
    """CUDA's errors go on with lines of general advice."""
    return f"{type(error).__name__}: {error}".splitlines()[0]
