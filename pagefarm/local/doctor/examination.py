"""Checks the machine as a worker would find it, without starting one."""

import contextlib
import pkgutil

from pagefarm.local.doctor.report import Check, Report, WorkerPlan
from pagefarm.local.doctor.services import check_redis, check_store, is_farm
from pagefarm.local.doctor.setting_names import check_setting_names
from pagefarm.local.doctor.store_versions import check_store_versions
from pagefarm.local.engine_choice import automatic_engine, engine_of_a_new_farm
from pagefarm_core.connections.default_engine import stored_engine
from pagefarm_core.engine_needs import Needs
from pagefarm_core.engine_specs import EngineSpec, engine_names, engine_specs, queue_name
from pagefarm_core.errors import EngineBroken, PagefarmError, SettingsError
from pagefarm_core.process.child import Child, ChildFault
from pagefarm_core.settings import Settings
from pagefarm_core.store import open_farm_store
from pagefarm_workers.gpu import cuda
from pagefarm_workers.gpu.cards import Card, may_fall_back, required_cards
from pagefarm_workers.inference.shapes import line_batch_pixels
from pagefarm_workers.runtime.slot_planning import plan_slots
from pagefarm_workers.slot_plan import SlotPlan

_CARD_CHECK_SECONDS = 300


def examine(settings: Settings) -> Report:
    spec = engine_specs()[queue_name(_engine(settings), settings.tier)]
    checks = [*check_setting_names(), check_redis(settings), check_store(settings)]
    checks += [*check_store_versions(settings), *_check_engine(settings, spec)]
    try:
        slots = plan_slots(settings, [spec.name], on_fallback=lambda _: None)
    except EngineBroken:  # the GPU's check says why, as it does of a fallback
        slots = []
    devices = _by_device([slot for slot in slots if spec.name in slot.queues])
    return Report(
        engine=spec.name,
        checks=checks,
        worker=devices[0] if devices else None,
        cards=[plan for plan in devices if plan.device != "cpu"],
    )


def _engine(settings: Settings) -> str:
    """What `worker` would run where a farm is set up, and elsewhere what `convert` would."""
    if settings.engine is None and is_farm(settings):
        with contextlib.suppress(OSError, PagefarmError):  # the store's check says why
            if engine := stored_engine(open_farm_store(settings.store)):
                return engine
        return engine_of_a_new_farm(settings)
    if settings.engine is None or settings.engine == "auto":
        return automatic_engine(settings)
    if settings.engine not in engine_names():
        raise SettingsError(
            "unknown_engine",
            f"There is no engine {settings.engine!r}.",
            f"Set PAGEFARM_ENGINE to one of: auto, {', '.join(engine_names())}.",
        )
    return settings.engine


def _check_engine(settings: Settings, spec: EngineSpec) -> list[Check]:
    cards, gpus = _check_cards(settings, spec)
    checks = []
    for name, function in spec.checks:
        try:
            if message := pkgutil.resolve_name(function)(settings, spec.name, bool(cards)):
                checks.append(Check(name=name, message=message))
        except PagefarmError as error:
            checks.append(Check.failed(name, error))
    if not checks:
        checks.append(Check(name="weights", message=f"Engine {spec.name} needs no download."))
    return [checks[0], *gpus, *checks[1:]]


def _check_cards(settings: Settings, spec: EngineSpec) -> tuple[list[Card], list[Check]]:
    needs = spec.needs(settings)
    if needs.card == "no":
        return [], [Check(name="gpu", message=f"Engine {spec.name} uses no GPU of this machine.")]
    needed = not may_fall_back(settings, needs)
    try:
        cards = required_cards(settings, needs)
    except EngineBroken as error:
        return [], [Check.failed("gpu", error, needed)]
    if cards:
        return cards, [_check_card(card, needs, needed) for card in cards]
    why = "PAGEFARM_DEVICE is cpu" if settings.device == "cpu" else "No NVIDIA GPU is visible"
    return [], [Check(name="gpu", message=f"{why}, so {spec.name} runs on the CPU.")]


def _check_card(card: Card, needs: Needs, needed: bool) -> Check:
    child = Child(card.pin)
    try:
        given = {"packages": needs.card_packages}
        child.call(f"{cuda.__name__}:check_card", given, _CARD_CHECK_SECONDS)
    except ChildFault as fault:
        message = f"Torch can't use GPU {card.selector} ({card.name}): {str(fault).rstrip('.')}."
        return Check.failed("gpu", EngineBroken("gpu_failed", message, cuda.REMEDY), needed)
    finally:
        child.stop()
    memory = f", {card.vram_gb:g} GB" if card.vram_gb else ""
    return Check(
        name="gpu", message=f"Torch computes on GPU {card.selector} ({card.name}{memory})."
    )


def _by_device(slots: list[SlotPlan]) -> list[WorkerPlan]:
    devices = [slot.device for slot in slots]
    return [
        WorkerPlan(
            device=device,
            vram_gb=slot.vram_gb,
            batch_ratio=slot.card_ratio,
            line_batch_pixels=slot.card_ratio and line_batch_pixels(slot.card_ratio),
            slots=devices.count(device),
        )
        for device, slot in dict(zip(devices, slots, strict=True)).items()
    ]
