"""What the planner knows of each engine, without importing it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from typing import get_args

from pagefarm_core.engine_needs import (
    Needs,
    default_needs,
    lite_needs,
    mineru_needs,
    mineru_vlm_needs,
)
from pagefarm_core.errors import BadRequest, SettingsError
from pagefarm_core.model.options import JobOptions, Tier
from pagefarm_core.model.queues import ENTRY_POINT_GROUP
from pagefarm_core.model.queues import OFFICE_QUEUE as OFFICE_QUEUE
from pagefarm_core.model.queues import PLAIN_QUEUES as PLAIN_QUEUES
from pagefarm_core.model.queues import REDUCE_QUEUE as REDUCE_QUEUE
from pagefarm_core.model.queues import SPLIT_QUEUE as SPLIT_QUEUE
from pagefarm_core.model.queues import TEXT_QUEUE as TEXT_QUEUE
from pagefarm_core.settings import Settings


@dataclass(frozen=True)
class EngineSpec:
    """An engine. Plug-ins publish one under the entry point group `pagefarm.engines`."""

    name: str
    """Also the name of its queue."""
    factory: str
    """`module:Class` of a `pagefarm.plugin.Engine`; only workers import it."""
    chunk_pages: int = 16
    reads_text_layer: bool = False
    """Whether it takes pages with a good text layer too, in place of engine `text`."""
    seconds_per_page: float = 60
    """What each page adds to a chunk's deadline: far above a healthy page's time."""
    fallback: str | None = "lite"
    """The engine that gets a page which this one can't read."""
    remote: bool = False
    """Whether it waits on a server, so that `PAGEFARM_VLM_CONCURRENCY` sets its slots."""
    lone_pages: int = 0
    """How many of a document's last pages get a task each, so that its slots end together."""
    takes_prompt: bool = True
    """Whether a job may give it `prompt` and `describe_figures`."""
    needs: Callable[[Settings], Needs] = default_needs
    """What it asks of a worker's machine."""
    checks: tuple[tuple[str, str], ...] = ()
    """For `doctor`: names, each with a `module:function` of the settings, this spec's name and
    whether it would run on a GPU. It returns a finding or None, or raises `PagefarmError`."""
    baseline: tuple[str, str] | None = None
    """For `tune`: the name of a peer, and a `module:function` that gives its pages a second."""
    download: str | None = None
    """For `convert` and `up`: a `module:function` that fetches the weights that are missing. It
    gets the settings, this spec's name and a function that tells the user."""


_ENGINES = "pagefarm_workers.engines"
_LITE = EngineSpec(
    "lite",
    f"{_ENGINES}.lite.engine:LiteEngine",
    chunk_pages=4,
    seconds_per_page=180,
    fallback=None,
    lone_pages=4,
    takes_prompt=False,
    needs=lite_needs,
    checks=tuple(
        (name, f"{_ENGINES}.lite.checks:{name}") for name in ("weights", "backend", "languages")
    ),
    baseline=("stock RapidOCR", f"{_ENGINES}.lite.stock:pages_per_second"),
)
_MINERU = EngineSpec(
    "mineru.basic",
    f"{_ENGINES}.mineru.engine:MinerUEngine",
    reads_text_layer=True,
    seconds_per_page=180,
    takes_prompt=False,
    needs=mineru_needs,
    checks=tuple(
        (name, f"{_ENGINES}.mineru.checks:{name}")
        for name in ("weights", "vlm_server", "vlm_device")
    ),
    baseline=("stock MinerU", f"{_ENGINES}.mineru.stock:pages_per_second"),
    download=f"{_ENGINES}.mineru.weights:download_if_missing",
)
_MINERU_VLM = replace(_MINERU, seconds_per_page=600, needs=mineru_vlm_needs)
_VISION = f"{_ENGINES}.vision.models"
_VLM = EngineSpec("vlm", f"{_VISION}:VlmEngine", seconds_per_page=600, remote=True)
_BUILT_IN = (
    EngineSpec(TEXT_QUEUE, f"{_ENGINES}.text:TextEngine", 32, True, 20),
    EngineSpec(OFFICE_QUEUE, f"{_ENGINES}.office.engine:OfficeEngine", 1, True, 1, None),
    _LITE,
    replace(_MINERU, name="mineru.flash", reads_text_layer=False),
    _MINERU,
    replace(_MINERU_VLM, name="mineru.standard"),
    replace(_MINERU_VLM, name="mineru.advanced"),
    replace(_VLM, name="olmocr", factory=f"{_VISION}:OlmOcrEngine", takes_prompt=False),
    replace(_VLM, name="surya", factory=f"{_VISION}:SuryaEngine", takes_prompt=False),
    _VLM,
)


@cache
def engine_specs() -> dict[str, EngineSpec]:
    specs = {spec.name: spec for spec in _BUILT_IN}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            spec = entry.load()
            if not isinstance(spec, EngineSpec):
                raise TypeError(f"{entry.value} is not an EngineSpec")
            if spec.name in (*specs, REDUCE_QUEUE, SPLIT_QUEUE, "auto", "mineru"):
                raise ValueError(f"the name {spec.name!r} is taken")
        except Exception as error:
            raise SettingsError(
                "bad_plugin",
                f"The engine plug-in {entry.name!r} can't be loaded: {error}.",
                "Fix or uninstall the package that provides it.",
            ) from error
        specs[spec.name] = spec
    return specs


def has_tiers(engine: str) -> bool:
    """Such an engine has a spec and a queue for each tier."""
    return all(f"{engine}.{tier}" in engine_specs() for tier in get_args(Tier))


def queue_name(engine: str, tier: str | None = None) -> str:
    """An engine's name, with the tier if it has tiers: `lite`, `mineru.basic`."""
    return f"{engine}.{tier or 'basic'}" if has_tiers(engine) else engine


def engine_and_tier(name: str) -> tuple[str, str | None]:
    """The reverse of `queue_name`."""
    engine, _, tier = name.partition(".")
    return (engine, tier) if name in engine_specs() and has_tiers(engine) else (name, None)


def checked_queues(engines: list[str], tier: str) -> list[str]:
    """The queues of engines named in settings or flags."""
    queues = list(dict.fromkeys(queue_name(engine, tier) for engine in engines))
    for queue in queues:
        if queue not in engine_specs() or queue in PLAIN_QUEUES:
            raise SettingsError(
                "unknown_engine",
                f"There is no engine {queue!r}.",
                f"Choose one of: {', '.join(engine_names())}.",
            )
    return queues


def engine_names() -> list[str]:
    """What users may pass as `engine`."""
    return sorted({name.partition(".")[0] for name in engine_specs()} - {*PLAIN_QUEUES})


def ocr_queues() -> list[str]:
    return sorted(engine_specs().keys() - {TEXT_QUEUE})


def queues_of(options: JobOptions) -> list[str]:
    """Of a job's engine, and of its second engine."""
    return [*dict.fromkeys(filter(None, [spec_for(options).name, options.escalate]))]


def options_for_queue(options: JobOptions, queue: str) -> JobOptions:
    """A job's options as one of its two engines is given them."""
    changes: dict[str, object] = {}
    if queue == options.escalate:
        engine, tier = engine_and_tier(queue)
        changes |= {"engine": engine, "tier": tier}
    if not engine_specs()[queue].takes_prompt:
        changes |= {"prompt": None, "describe_figures": False}
    return options.model_copy(update=changes)


def spec_for(options: JobOptions) -> EngineSpec:
    """The engine of a job's OCR pages."""
    if options.engine not in engine_names():
        raise BadRequest(
            "unknown_engine",
            f"There is no engine {options.engine!r}.",
            f"Choose one of: {', '.join(engine_names())}.",
        )
    if options.tier and not has_tiers(options.engine):
        raise BadRequest(
            "invalid_options",
            f"Engine {options.engine!r} has no tiers.",
            "Leave the tier out, or choose engine 'mineru'.",
        )
    spec = engine_specs()[queue_name(options.engine, options.tier)]
    if options.escalate and options.escalate not in ocr_queues():
        raise BadRequest(
            "unknown_engine",
            f"There is no engine {options.escalate!r} to escalate to.",
            f"Choose one of: {', '.join(ocr_queues())}.",
        )
    takes_prompt = spec.takes_prompt or engine_specs()[options.escalate or spec.name].takes_prompt
    if (options.prompt or options.describe_figures) and not takes_prompt:
        raise BadRequest(
            "invalid_options",
            f"Engine {options.engine!r} takes no prompt and describes no figures.",
            "Leave those options out, or choose engine 'vlm'.",
        )
    return spec
