"""Checks the machine as a worker would find it, without starting one."""

from pagefarm.local.doctor.report import Check, Report, WorkerPlan
from pagefarm.local.doctor.services import check_redis, check_store, is_farm
from pagefarm_core.child import Child, ChildFault
from pagefarm_core.engine_specs import engine_names, reader_name
from pagefarm_core.errors import EngineBroken, PagefarmError, SettingsError
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.mineru.vlm_server import check_server
from pagefarm_workers.engines.mineru.weights import VLM_TIERS, require_weights, weights_for
from pagefarm_workers.gpu import cuda
from pagefarm_workers.gpu.cards import Card, required_cards
from pagefarm_workers.slot_plan import SlotPlan
from pagefarm_workers.slot_planning import plan_slots

_CARD_CHECK_SECONDS = 300


def examine(settings: Settings) -> Report:
    engine = "mineru" if settings.engine in (None, "auto") else str(settings.engine)
    if engine not in engine_names():
        raise SettingsError(
            "unknown_engine",
            f"There is no engine {engine!r}.",
            f"Set PAGEFARM_ENGINE to one of: auto, {', '.join(engine_names())}.",
        )
    # `convert` and `up` do without MinerU unless they are asked for it.
    needs_mineru = settings.engine == "mineru" or (settings.engine is None and is_farm(settings))
    reader = reader_name(engine, settings.tier)
    checks = [check_redis(settings), check_store(settings)]
    if engine == "mineru":
        checks += _check_mineru(settings, needs_mineru)
    else:
        checks += [
            Check(name=name, message=f"Engine {engine} uses {what}.")
            for name, what in (("weights", "none of MinerU's"), ("gpu", "no GPU of this machine"))
        ]
    try:
        devices = _by_device(
            [slot for slot in plan_slots(settings, [reader]) if reader in slot.queues]
        )
    except EngineBroken:  # the GPU's check says why
        devices = []
    return Report(
        engine=reader,
        checks=checks,
        worker=devices[0] if devices else None,
        cards=[plan for plan in devices if plan.device != "cpu"],
    )


def _check_mineru(settings: Settings, needed: bool) -> list[Check]:
    gpu_is_needed = (needed or settings.device == "cuda") and not settings.cpu_fallback
    try:
        cards = required_cards(settings)
        gpus = [_check_card(card, gpu_is_needed) for card in cards] or [_no_gpu(settings)]
    except EngineBroken as error:
        cards, gpus = [], [Check.failed("gpu", error, gpu_is_needed)]
    checks = [_check_weights(settings, bool(cards), needed), *gpus]
    if settings.tier in VLM_TIERS and settings.mineru_vlm_url:
        checks.append(_check_vlm_server(settings))
    return checks


def _check_weights(settings: Settings, on_gpu: bool, needed: bool) -> Check:
    weights = weights_for(settings, settings.tier, on_gpu)
    try:
        require_weights(settings, settings.tier, weights)
    except EngineBroken as error:
        return Check.failed("weights", error, needed)
    names = " and ".join(repository.name for repository in weights.repositories)
    return Check(name="weights", message=f"{settings.model_dir} has {names}.")


def _check_card(card: Card, needed: bool) -> Check:
    child = Child(card.pin)
    try:
        child.call(f"{cuda.__name__}:check_card", {}, _CARD_CHECK_SECONDS)
    except ChildFault as fault:
        message = f"Torch can't use GPU {card.selector} ({card.name}): {str(fault).rstrip('.')}."
        return Check.failed("gpu", EngineBroken("gpu_failed", message, cuda.REMEDY), needed)
    finally:
        child.stop()
    memory = f", {card.vram_gb:g} GB" if card.vram_gb else ""
    return Check(
        name="gpu", message=f"Torch computes on GPU {card.selector} ({card.name}{memory})."
    )


def _no_gpu(settings: Settings) -> Check:
    why = "PAGEFARM_DEVICE is cpu" if settings.device == "cpu" else "No NVIDIA GPU is visible"
    return Check(name="gpu", message=f"{why}, so MinerU's models run on the CPU.")


def _check_vlm_server(settings: Settings) -> Check:
    try:
        check_server(settings)
    except PagefarmError as error:
        return Check.failed("vlm_server", error)
    return Check(name="vlm_server", message=f"{settings.mineru_vlm_url} answers.")


def _by_device(slots: list[SlotPlan]) -> list[WorkerPlan]:
    devices = [slot.device for slot in slots]
    return [
        WorkerPlan(
            device=device,
            vram_gb=slot.vram_gb,
            batch_ratio=slot.card_ratio,
            slots=devices.count(device),
        )
        for device, slot in dict(zip(devices, slots, strict=True)).items()
    ]
