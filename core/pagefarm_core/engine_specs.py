"""What the planner knows of each engine, without importing it."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points

from pagefarm_core.errors import BadRequest, SettingsError
from pagefarm_core.options import JobOptions

ENTRY_POINT_GROUP = "pagefarm.engines"
TEXT_QUEUE = "text"
REDUCE_QUEUE = "reduce"
SPLIT_QUEUE = "split"


@dataclass(frozen=True)
class EngineSpec:
    """A reader of pages. Plug-ins publish one under the entry point group `pagefarm.engines`."""

    name: str
    """Also the name of its queue."""
    factory: str
    """`module:Class` of a `pagefarm_workers.engines.base.Engine`; only workers import it."""
    chunk_pages: int = 16
    reads_text_layer: bool = False
    """Whether it takes pages with a good text layer too, in place of the text analyser."""
    seconds_per_page: float = 60
    """What each page adds to a chunk's deadline: far above a healthy page's time."""
    fallback: str | None = "lite"
    """The reader that gets a page which this one can't read."""
    remote: bool = False
    """Whether it waits on a server, so that `PAGEFARM_VLM_CONCURRENCY` sets its slots."""
    lone_pages: int = 0
    """How many of a document's last pages get a task each, so that its slots end together."""


_FIXED_PROMPT = ("lite", "mineru", "olmocr", "surya")
_ENGINES = "pagefarm_workers.engines"
_MINERU = EngineSpec("mineru", f"{_ENGINES}.mineru.engine:MinerUEngine", 16, True, 180)
_BUILT_IN = (
    EngineSpec(TEXT_QUEUE, f"{_ENGINES}.text:TextEngine", 64, True, 20),
    EngineSpec("lite", f"{_ENGINES}.lite.engine:LiteEngine", 4, False, 180, None, lone_pages=4),
    replace(_MINERU, name="mineru.flash", reads_text_layer=False),
    replace(_MINERU, name="mineru.basic"),
    replace(_MINERU, name="mineru.standard", seconds_per_page=600),
    replace(_MINERU, name="mineru.advanced", seconds_per_page=600),
    EngineSpec("olmocr", f"{_ENGINES}.vision.engine:OlmOcrEngine", 16, False, 600, remote=True),
    EngineSpec("surya", f"{_ENGINES}.vision.engine:SuryaEngine", 16, False, 600, remote=True),
    EngineSpec("vlm", f"{_ENGINES}.vision.engine:VlmEngine", 16, False, 600, remote=True),
)
MINERU_READERS = tuple(spec.name for spec in _BUILT_IN if spec.name.startswith("mineru."))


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


def reader_name(engine: str, tier: str | None = None) -> str:
    """`mineru` and a tier make one reader, such as `mineru.basic`."""
    return f"mineru.{tier or 'basic'}" if engine == "mineru" else engine


def checked_readers(engines: list[str], tier: str) -> list[str]:
    """The readers of engines named in settings or flags."""
    readers = list(dict.fromkeys(reader_name(engine, tier) for engine in engines))
    for reader in readers:
        if reader not in engine_specs() or reader == TEXT_QUEUE:
            raise SettingsError(
                "unknown_engine",
                f"There is no engine {reader!r}.",
                f"Choose one of: {', '.join(engine_names())}.",
            )
    return readers


def engine_names() -> list[str]:
    """What users may pass as `engine`."""
    return sorted({name.partition(".")[0] for name in engine_specs()} - {TEXT_QUEUE})


def spec_for(options: JobOptions) -> EngineSpec:
    """The reader of a job's OCR pages."""
    if options.engine not in engine_names():
        raise BadRequest(
            "unknown_engine",
            f"There is no engine {options.engine!r}.",
            f"Choose one of: {', '.join(engine_names())}.",
        )
    if options.tier and options.engine != "mineru":
        raise BadRequest(
            "invalid_options",
            f"Engine {options.engine!r} has no tiers.",
            "Leave the tier out, or choose engine 'mineru'.",
        )
    if (options.prompt or options.describe_figures) and options.engine in _FIXED_PROMPT:
        raise BadRequest(
            "invalid_options",
            f"Engine {options.engine!r} takes no prompt and describes no figures.",
            "Leave those options out, or choose engine 'vlm'.",
        )
    return engine_specs()[reader_name(options.engine, options.tier)]
