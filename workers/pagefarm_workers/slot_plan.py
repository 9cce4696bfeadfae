"""What one slot of a worker takes, and with what."""

from pydantic import BaseModel


class SlotPlan(BaseModel):
    queues: list[str]
    """Readers' names, and `reduce`."""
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
    env: dict[str, str] = {}
    """Added to the reader process's environment, to pin it to its card."""
