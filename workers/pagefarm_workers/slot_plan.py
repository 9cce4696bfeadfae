"""What one slot of a worker takes, and with what."""

import secrets
import sys
import tempfile
from pathlib import Path

from pydantic import BaseModel, Field


class ServerAddress(BaseModel):
    """A model server's Unix socket, and the key that only its worker's processes know."""

    path: str
    key: str = Field(repr=False)

    @classmethod
    def new(cls) -> "ServerAddress":
        # Linux's abstract sockets have no file, which a killed worker would leave behind.
        place = "\0" if sys.platform == "linux" else f"{tempfile.gettempdir()}/"
        return cls(path=f"{place}pagefarm-{secrets.token_hex(8)}", key=secrets.token_hex(16))

    def remove_file(self) -> None:
        if not self.path.startswith("\0"):
            Path(self.path).unlink(missing_ok=True)


class Health(BaseModel):
    """What a model server says to its supervisor."""

    batch_ratio: int
    fault: str | None = None
    """Why it can't go on."""


class SlotPlan(BaseModel):
    queues: list[str]
    """Engines' names, and `reduce`."""
    threads: int = 1
    device: str = "cpu"
    """`cpu`, or `cuda:N` as the worker sees the card."""
    gpu_name: str | None = None
    vram_gb: float | None = None
    batch_ratio: int | None = None
    """This slot's share of its card's ratio."""
    card_ratio: int | None = None
    """The whole card's ratio, from the table or the setting."""
    shares: int = 1
    """How many slots share the card, or the vision server."""
    concurrency: int | None = None
    """This slot's share of `PAGEFARM_VLM_CONCURRENCY`."""
    env: dict[str, str] = {}
    """Added to the reader process's environment, to pin it to its card."""
    served: str | None = None
    """The engine whose networks run in the device's model server."""
    server: ServerAddress | None = None
    """Set by whoever runs that server."""
