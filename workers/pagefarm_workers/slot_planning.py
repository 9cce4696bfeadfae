"""Divides a machine among a worker's slots."""

import math

from pagefarm_core.engine_specs import REDUCE_QUEUE, TEXT_QUEUE, engine_specs
from pagefarm_core.errors import SettingsError
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.mineru.weights import VLM_TIERS
from pagefarm_workers.gpu.cards import Card, usable_cards
from pagefarm_workers.gpu.sizing import card_ratio, card_slots
from pagefarm_workers.machine import usable_cores, usable_memory_gb
from pagefarm_workers.slot_plan import SlotPlan

_ROUNDS_PER_CHUNK = 2  # of replies: a slot sends nothing between two chunks
_SLOT_GB = 1.5
_MINERU_SLOT_GB = 6
_MINERU_SLOT_CORES = 4


def plan_slots(
    settings: Settings,
    readers: list[str],
    slots: int | None = None,
    queues: list[str] | None = None,
) -> list[SlotPlan]:
    """The slots of a worker that serves `readers`, with those of the readers first.

    `slots` counts the readers' slots: on each card, on a vision server, or on the CPU.
    """
    if slots is not None and slots < 1:
        raise SettingsError("invalid_settings", "--slots must be at least 1.")
    served = _served_queues(readers, queues)
    models = [queue for queue in served if _is_mineru(queue)]
    cards = usable_cards(settings) if models else []
    on_cards = models if cards else []
    on_server = [queue for queue in served if _is_remote(queue)]
    on_cpu = [queue for queue in served if queue not in on_cards + on_server]

    plans: list[SlotPlan] = []
    for number, card in enumerate(cards):
        plans += _card_slots(settings, on_cards, slots, card, number)
    if on_server:
        chunk_pages = min(engine_specs()[queue].chunk_pages for queue in on_server)
        count = slots or math.ceil(settings.vlm_concurrency * _ROUNDS_PER_CHUNK / chunk_pages)
        plans += _sized_slots(settings, on_server, count, settings.vram_gb, shares=count)
    if on_cpu and (cards or (on_server and not _has_reader(on_cpu))):
        plans.append(SlotPlan(queues=on_cpu))
    elif on_cpu:
        plans += _cpu_slots(settings, on_cpu, slots)

    # A slot that waits on a server needs no core of its own.
    working = [plan for plan in plans if plan.queues != on_server]
    for plan in working:
        plan.threads = max(1, usable_cores() // len(working))
    return plans


def _served_queues(readers: list[str], queues: list[str] | None) -> list[str]:
    offered = list(dict.fromkeys([*readers, TEXT_QUEUE, REDUCE_QUEUE]))
    if not queues:
        return offered
    if unknown := [queue for queue in queues if queue not in offered]:
        raise SettingsError(
            "unknown_queue",
            f"This worker has no queue {unknown[0]!r}.",
            f"Choose from: {', '.join(offered)}.",
        )
    return [queue for queue in offered if queue in queues]


def _card_slots(
    settings: Settings, queues: list[str], slots: int | None, card: Card, number: int
) -> list[SlotPlan]:
    vram_gb = settings.vram_gb or card.vram_gb
    count = slots or (1 if _loads_vlm(settings, queues) else card_slots(settings, vram_gb))
    pinned = {"device": f"cuda:{number}", "gpu_name": card.name, "env": card.pin}
    plans = _sized_slots(settings, queues, count, vram_gb, shares=count)
    return [plan.model_copy(update=pinned) for plan in plans]


def _cpu_slots(settings: Settings, queues: list[str], slots: int | None) -> list[SlotPlan]:
    # A stated size plans the machine as one such card, so a fleet can be rehearsed without GPUs.
    as_card = settings.vram_gb is not None and _has_reader(queues)
    if slots:
        count = slots
    elif _loads_vlm(settings, queues):
        count = 1
    elif as_card:
        count = card_slots(settings, settings.vram_gb)
    elif any(map(_is_mineru, queues)):
        count = _how_many_fit(_MINERU_SLOT_CORES, _MINERU_SLOT_GB)
    else:
        count = _how_many_fit(1, _SLOT_GB)
    return _sized_slots(settings, queues, count, settings.vram_gb, shares=count if as_card else 1)


def _sized_slots(
    settings: Settings, queues: list[str], count: int, vram_gb: float | None, shares: int
) -> list[SlotPlan]:
    ratio = card_ratio(settings, vram_gb)
    share = max(1, ratio // shares) if ratio else None
    return [
        SlotPlan(queues=queues, vram_gb=vram_gb, card_ratio=ratio, batch_ratio=share, shares=shares)
        for _ in range(count)
    ]


def _how_many_fit(cores: int, gigabytes: float) -> int:
    return max(1, min(usable_cores() // cores, int(usable_memory_gb() / gigabytes)))


def _is_mineru(queue: str) -> bool:
    return queue.startswith("mineru.")


def _is_remote(queue: str) -> bool:
    return queue in engine_specs() and engine_specs()[queue].remote


def _has_reader(queues: list[str]) -> bool:
    return any(queue not in (TEXT_QUEUE, REDUCE_QUEUE) for queue in queues)


def _loads_vlm(settings: Settings, queues: list[str]) -> bool:
    return not settings.mineru_vlm_url and any(f"mineru.{tier}" in queues for tier in VLM_TIERS)
