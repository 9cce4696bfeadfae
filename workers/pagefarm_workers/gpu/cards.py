"""Finds NVIDIA GPUs through NVML, which needs neither torch nor a CUDA context."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import pynvml
import structlog

from pagefarm_core.errors import EngineBroken
from pagefarm_core.settings import Settings

# Without any one of these, MinerU would choose ONNX on the CPU and not say so.
GPU_PACKAGES = ("torch", "torchvision", "transformers", "accelerate", "safetensors")
OR_THE_CPU = "To run on the CPU instead, set PAGEFARM_DEVICE=cpu or PAGEFARM_CPU_FALLBACK=true."
_NO_DRIVER = (pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, pynvml.NVML_ERROR_DRIVER_NOT_LOADED)
_GIB = 1024**3

log = structlog.get_logger()


@dataclass(frozen=True)
class Card:
    """A GPU, or a MIG slice of one."""

    selector: str
    """Its number in `nvidia-smi`, or a slice's UUID."""
    uuid: str
    name: str
    vram_gb: float | None
    """None where the GPU shares the machine's memory."""

    @property
    def pin(self) -> dict[str, str]:
        """The environment of a process that sees only this card."""
        # By number, since vLLM takes no UUID; CUDA counts like nvidia-smi only in bus order.
        return {"CUDA_VISIBLE_DEVICES": self.selector, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}


def usable_cards(settings: Settings) -> list[Card]:
    """`required_cards`, or none if they fail and the settings allow the CPU instead."""
    try:
        return required_cards(settings)
    except EngineBroken as error:
        if not settings.cpu_fallback:
            raise
        log.warning("gpu_fell_back_to_cpu", cause=error.message)
        return []


def required_cards(settings: Settings) -> list[Card]:
    """The cards that MinerU's models are meant to run on. An empty list means the CPU."""
    cards = [] if settings.device == "cpu" else visible_cards()
    if cards:
        _require_packages(cards[0])
    elif settings.device == "cuda":
        raise EngineBroken(
            "no_gpu",
            "PAGEFARM_DEVICE is cuda, but no NVIDIA GPU is visible.",
            "Check `nvidia-smi`, CUDA_VISIBLE_DEVICES and, in a container, that it was given a "
            f"GPU. {OR_THE_CPU}",
        )
    return cards


def visible_cards() -> list[Card]:
    """The machine's cards that `CUDA_VISIBLE_DEVICES` allows, in its order."""
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is not None and allowed.strip() in ("", "-1"):
        return []
    try:
        with _nvml():
            if allowed is None:
                return [card for index in _indices() for card in _cards_at(index)]
            return _select(allowed)
    except pynvml.NVMLError as error:
        if error.value in _NO_DRIVER:
            return []
        raise EngineBroken(
            "gpu_failed",
            f"The NVIDIA driver can't list its GPUs: {error}.",
            f"See what `nvidia-smi` says; a driver upgrade needs a reboot. {OR_THE_CPU}",
        ) from error


def used_vram_gb(card: Card) -> float | None:
    """What all processes hold on the card now."""
    try:
        with _nvml():
            handle = pynvml.nvmlDeviceGetHandleByUUID(card.uuid)
            return float(pynvml.nvmlDeviceGetMemoryInfo(handle).used / _GIB)
    except pynvml.NVMLError:
        return None


@contextmanager
def _nvml() -> Iterator[None]:
    pynvml.nvmlInit()
    try:
        yield
    finally:
        pynvml.nvmlShutdown()


def _indices() -> range:
    return range(pynvml.nvmlDeviceGetCount())


def _select(allowed: str) -> list[Card]:
    """Like CUDA, stops at the first entry that names no card."""
    cards: list[Card] = []
    for entry in (entry.strip() for entry in allowed.split(",")):
        if entry.isdecimal():
            named = _cards_at(int(entry)) if int(entry) in _indices() else []
        else:
            everything = (card for index in _indices() for card in _cards_at(index))
            named = [card for card in everything if entry and card.uuid.startswith(entry)]
            named = named if len(named) == 1 else []
        if not named:
            break
        cards += [card for card in named if card not in cards]
    return cards


def _cards_at(index: int) -> list[Card]:
    handle = pynvml.nvmlDeviceGetHandleByIndex(index)
    mig = _ask(pynvml.nvmlDeviceGetMigMode, handle)
    if not mig or mig[0] != pynvml.NVML_DEVICE_MIG_ENABLE:
        return [_describe(handle, str(index))]
    slices = (
        _ask(pynvml.nvmlDeviceGetMigDeviceHandleByIndex, handle, place)
        for place in range(pynvml.nvmlDeviceGetMaxMigDeviceCount(handle))
    )
    return [_describe(part) for part in slices if part is not None]


def _describe(handle: Any, selector: str | None = None) -> Card:
    uuid = pynvml.nvmlDeviceGetUUID(handle)
    memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
    vram_gb = round(memory.total / _GIB, 1) if memory else None
    return Card(selector or uuid, uuid, pynvml.nvmlDeviceGetName(handle), vram_gb)


def _ask(question: Any, *arguments: Any) -> Any:
    """None where this card or driver has no such thing."""
    try:
        return question(*arguments)
    except pynvml.NVMLError as error:
        if error.value in (
            pynvml.NVML_ERROR_NOT_SUPPORTED,
            pynvml.NVML_ERROR_NOT_FOUND,
            pynvml.NVML_ERROR_FUNCTION_NOT_FOUND,
        ):
            return None
        raise


def _require_packages(card: Card) -> None:
    if missing := [name for name in GPU_PACKAGES if not find_spec(name)]:
        raise EngineBroken(
            "gpu_packages_missing",
            f"There is a GPU ({card.name}), but MinerU can't use it without {', '.join(missing)}.",
            f'Install Pagefarm\'s `gpu` extra: pip install ".[gpu]" in its checkout. {OR_THE_CPU}',
        )
