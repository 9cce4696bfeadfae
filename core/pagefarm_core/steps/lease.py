"""A claimed task's lease: its heartbeat, and the waits and writes that end when it is lost."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import Outage
from pagefarm_core.ledger.tasks import Claim
from pagefarm_core.outages import Checkpoint, wait_out
from pagefarm_core.steps.stalls import Stall
from pagefarm_core.store import Store, StoreRefused
from pagefarm_core.store.retrying import RetryingStore

T = TypeVar("T")


class LeaseLost(Exception):
    """The task now belongs to another attempt, or the job is over."""


class Stopping(Exception):
    """The process is shutting down, and its time to finish is up."""


class Lease:
    def __init__(self, farm: Farm, claim: Claim, on_checkpoint: Checkpoint) -> None:
        self.farm = farm
        self.claim = claim
        self.job = claim.job
        self.download_watch = farm.download_watch(self.checkpoint)
        patience = farm.settings.lease_seconds / 3
        self.store = RetryingStore(
            farm.store,
            self.checkpoint,
            watch=self.download_watch,
            new_listener=lambda: self._stall(own_store=True, patience=patience),
        )
        self.stop_if_stopping = on_checkpoint
        """A checkpoint for work that outlasts the lease."""
        self._lost = threading.Event()

    @contextlib.contextmanager
    def kept_alive(self) -> Iterator[None]:
        over = threading.Event()
        threading.Thread(target=self._heartbeat, args=[over], daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def checkpoint(self) -> None:
        if self._lost.is_set():
            raise LeaseLost
        self.stop_if_stopping()

    def retrying(self, operation: Callable[[], T]) -> T:
        return wait_out(operation, self.checkpoint, on_outage=self._stall(own_store=False))

    def other_store(self, store: Store, checkpoint: Checkpoint) -> RetryingStore:
        """For a place that isn't the farm's own, whose refusals are final."""
        return RetryingStore(
            store,
            checkpoint,
            (StoreRefused,),
            watch=self.download_watch,
            new_listener=lambda: self._stall(own_store=False),
        )

    def commit(self, operation: Callable[[], bool]) -> None:
        if not self.retrying(operation):
            raise LeaseLost

    def _stall(self, own_store: bool, patience: float | None = None) -> Stall:
        return Stall(self.farm.ledger.faults, self.job.id, own_store, patience)

    def _heartbeat(self, over: threading.Event) -> None:
        while not over.wait(self.farm.settings.lease_seconds / 6):
            with contextlib.suppress(Outage):  # leases get a period of grace after one
                if not self.farm.ledger.tasks.renew(self.claim):
                    self._lost.set()
                    return
