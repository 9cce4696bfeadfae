"""Finds NVIDIA GPUs through NVML, which needs neither torch nor a CUDA context."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

import pynvml
import structlog

from pagefarm_core.engine_needs import Needs
from pagefarm_core.errors import EngineBroken
from pagefarm_core.settings import Settings

# If any of these is missing, MinerU silently uses ONNX on the CPU.
GPU_PACKAGES = ("torch", "torchvision", "transformers", "accelerate", "safetensors")
OR_THE_CPU = "To run on the CPU instead, set PAGEFARM_DEVICE=cpu or PAGEFARM_CPU_FALLBACK=true."
INSTALL_THE_EXTRA = 'Install Pagefarm\'s `gpu` extra: pip install ".[gpu]" in its checkout.'
_WHOLE_EXTRA = Needs(card="if_visible")
_NO_DRIVER = (pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, pynvml.NVML_ERROR_DRIVER_NOT_LOADED)
_NO_ANSWER = (
    pynvml.NVML_ERROR_NOT_SUPPORTED,
    pynvml.NVML_ERROR_NOT_FOUND,
    pynvml.NVML_ERROR_FUNCTION_NOT_FOUND,
    pynvml.NVML_ERROR_NO_PERMISSION,
)
_SLICE_BY_INSTANCES = re.compile(r"MIG-(GPU-[^/]+)/(\d+)/(\d+)")
_GIB = 1024**3

OnFallback = Callable[[EngineBroken], None]
log = structlog.get_logger()


@dataclass(frozen=True)
class Card:
    """A GPU, or a MIG slice of one."""

    selector: str
    """Its number in `nvidia-smi`, or its UUID where CUDA may count differently."""
    uuid: str
    name: str
    vram_gb: float | None
    """None where the GPU shares the machine's memory."""

    @property
    def pin(self) -> dict[str, str]:
        """The environment of a process that sees only this card."""
        # By number, since vLLM takes no UUID; CUDA counts like nvidia-smi only in bus order.
        return {"CUDA_VISIBLE_DEVICES": self.selector, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}


@dataclass(frozen=True)
class _Gpu:
    """One entry of the driver's list: a whole card, the MIG slices of one, or an error."""

    uuid: str = ""
    cards: list[Card] = field(default_factory=list)
    slices: dict[tuple[int, int], Card] = field(default_factory=dict)
    """By the ids of their GPU instance and their compute instance."""
    error: Any = None

    @property
    def is_denied(self) -> bool:
        return self.error is not None and self.error.value == pynvml.NVML_ERROR_NO_PERMISSION


def may_fall_back(settings: Settings, needs: Needs) -> bool:
    """Whether an engine carries on on the CPU when it can't use a card."""
    return settings.cpu_fallback or (needs.card == "if_usable" and settings.device == "auto")


def log_fallback(error: EngineBroken) -> None:
    log.warning("gpu_fell_back_to_cpu", cause=error.message, remedy=error.remedy)


def usable_cards(
    settings: Settings, needs: Needs = _WHOLE_EXTRA, on_fallback: OnFallback = log_fallback
) -> list[Card]:
    """`required_cards`, or none if they fail and the CPU may stand in."""
    try:
        return required_cards(settings, needs)
    except EngineBroken as error:
        if not may_fall_back(settings, needs):
            raise
        on_fallback(error)
        return []


def required_cards(settings: Settings, needs: Needs = _WHOLE_EXTRA) -> list[Card]:
    """The cards that an engine is meant to run on. An empty list means the CPU."""
    cards = [] if settings.device == "cpu" else visible_cards()
    if cards:
        _require_packages(cards[0], needs.card_packages or GPU_PACKAGES)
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
            gpus = [_gpu_at(index) for index in range(pynvml.nvmlDeviceGetCount())]
        cards = _all_cards(gpus) if allowed is None else _select(gpus, allowed)
    except pynvml.NVMLError as error:
        if error.value in _NO_DRIVER:
            return []
        raise EngineBroken(
            "gpu_failed",
            f"The NVIDIA driver can't list its GPUs: {error}.",
            f"See what `nvidia-smi` says; a driver upgrade needs a reboot. {OR_THE_CPU}",
        ) from error
    if any(gpu.error for gpu in gpus):
        # CUDA leaves such GPUs out of its count, so the driver's numbers no longer hold.
        return [replace(card, selector=card.uuid) for card in cards]
    return cards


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


def _all_cards(gpus: list[_Gpu]) -> list[Card]:
    """A GPU that fails is left out, unless it leaves none."""
    cards = [card for gpu in gpus for card in gpu.cards]
    if not cards:
        _raise_any_error(gpus)
    for index, gpu in enumerate(gpus):
        if gpu.error and not gpu.is_denied:
            log.warning("gpu_left_out", gpu=index, cause=str(gpu.error))
    return cards


def _select(gpus: list[_Gpu], allowed: str) -> list[Card]:
    """Like CUDA, stops at the first entry that names no card."""
    # The driver lists the GPUs that a cgroup denies to this process, but CUDA doesn't count them.
    counted = [gpu for gpu in gpus if not gpu.is_denied]
    cards: list[Card] = []
    for entry in (entry.strip() for entry in allowed.split(",")):
        if entry.isdecimal():
            meant = counted[int(entry) : int(entry) + 1]
            _raise_any_error(meant if counted else gpus)
            named = meant[0].cards if meant else []
        elif entry.startswith(("GPU-", "MIG-")):
            if not (named := _with_uuid(gpus, entry)):
                _raise_any_error(gpus)  # the GPU that failed may be the one asked for
        else:
            named = []
        if not named:
            break
        cards += [card for card in named if card not in cards]
    return cards


def _with_uuid(gpus: list[_Gpu], entry: str) -> list[Card]:
    """A UUID may be cut short, as long as it fits only one. A GPU's stands for all its slices."""
    if match := _SLICE_BY_INSTANCES.fullmatch(entry):
        ids = int(match[2]), int(match[3])
        parents = [gpu for gpu in gpus if gpu.uuid.startswith(match[1])]
        found = [[gpu.slices[ids]] for gpu in parents if ids in gpu.slices]
    elif entry.startswith("MIG-"):
        found = [[card] for gpu in gpus for card in gpu.cards if card.uuid.startswith(entry)]
    else:
        found = [gpu.cards for gpu in gpus if gpu.uuid.startswith(entry)]
    return found[0] if len(found) == 1 else []


def _raise_any_error(gpus: list[_Gpu]) -> None:
    for gpu in gpus:
        if gpu.error:
            raise gpu.error


def _gpu_at(index: int) -> _Gpu:
    try:
        handle = pynvml.nvmlDeviceGetHandleByIndex(index)
        uuid = pynvml.nvmlDeviceGetUUID(handle)
        mig = _ask(pynvml.nvmlDeviceGetMigMode, handle)
        if not mig or mig[0] != pynvml.NVML_DEVICE_MIG_ENABLE:
            return _Gpu(uuid, [_describe(handle, str(index))])
        slices = {}
        for place in range(pynvml.nvmlDeviceGetMaxMigDeviceCount(handle)):
            part = _ask(pynvml.nvmlDeviceGetMigDeviceHandleByIndex, handle, place)
            if part is not None:
                gpu_instance = pynvml.nvmlDeviceGetGpuInstanceId(part)
                slices[gpu_instance, pynvml.nvmlDeviceGetComputeInstanceId(part)] = _describe(part)
        return _Gpu(uuid, list(slices.values()), slices)
    except pynvml.NVMLError as error:
        return _Gpu(error=error)


def _describe(handle: Any, selector: str | None = None) -> Card:
    uuid = pynvml.nvmlDeviceGetUUID(handle)
    memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
    vram_gb = round(memory.total / _GIB, 1) if memory else None
    name = _ask(pynvml.nvmlDeviceGetName, handle) or "NVIDIA GPU"
    return Card(selector or uuid, uuid, name, vram_gb)


def _ask(question: Any, *arguments: Any) -> Any:
    """Calls NVML. Returns None if this card or driver has no answer for this process."""
    try:
        return question(*arguments)
    except UnicodeDecodeError:  # under WSL, driver 555 gives bytes that are no text
        return None
    except pynvml.NVMLError as error:
        if error.value in _NO_ANSWER:
            return None
        raise


def _require_packages(card: Card, packages: tuple[str, ...]) -> None:
    if missing := [name for name in packages if not find_spec(name)]:
        raise EngineBroken(
            "gpu_packages_missing",
            f"There is a GPU ({card.name}), but it can't be used without {', '.join(missing)}.",
            f"{INSTALL_THE_EXTRA} {OR_THE_CPU}",
        )
