"""Engine `auto`, a farm's own choice, and the download of an engine's weights."""

import pkgutil
from collections.abc import Callable
from itertools import accumulate

from pagefarm.report import DocumentReport
from pagefarm_core.engine_specs import engine_and_tier, engine_specs, queue_name
from pagefarm_core.model.options import JobOptions
from pagefarm_core.outages import wait_out
from pagefarm_core.requests.job_request import JobRequest, resolved_options
from pagefarm_core.settings import Settings
from pagefarm_core.steps.publishing import read_manifest
from pagefarm_core.store import FolderStore
from pagefarm_workers.engines.lite.checks import speed_advice
from pagefarm_workers.engines.mineru.weights import weights_present

_LONG_SECONDS = 60  # that the slots of `lite` have worked, all together


def automatic_engine(settings: Settings, tier: str | None = None) -> str:
    return "mineru" if tier or weights_present(settings, settings.tier) else "lite"


def engine_of_a_new_farm(settings: Settings) -> str:
    return automatic_engine(
        settings, settings.tier if "tier" in settings.model_fields_set else None
    )


def farm_engine(settings: Settings) -> str:
    """The engine for a worker that names none: the farm's. The first worker to start chooses it."""
    from pagefarm_core.connections.farm import Farm  # `convert` has no use for Celery

    farm, if_new = Farm(settings), engine_of_a_new_farm(settings)
    return wait_out(lambda: farm.default_engine.choose(lambda: if_new), lambda: None)


def local_options(
    request: JobRequest, settings: Settings, tell: Callable[[str], None]
) -> JobOptions:
    asked = request.engine if "engine" in request.model_fields_set else None
    engine = choose_engine(asked, request.tier, settings, tell)
    options = resolved_options(request, engine, settings)
    if options.escalate:
        choose_engine(options.escalate, None, settings, tell)
    return options


def choose_engine(
    asked: str | None, tier: str | None, settings: Settings, tell: Callable[[str], None]
) -> str:
    engine = settings.engine if asked is None else asked
    if engine is None or engine == "auto":
        engine = automatic_engine(settings, tier)
        if engine == "lite":
            tell(
                "Using engine lite, which reads no formulas on scans and finds layout by rule, "
                "not by model. For MinerU's models run: pagefarm models download"
            )
    name, named_tier = engine_and_tier(engine)
    spec = engine_specs().get(queue_name(name, tier or named_tier or settings.tier))
    if spec and spec.download:
        pkgutil.resolve_name(spec.download)(settings, spec.name, tell)
    return engine


def advice_on_speed(settings: Settings, reports: list[DocumentReport]) -> str | None:
    """What a download would gain, after a run in which `lite` has read for long."""
    manifests = (read_manifest(FolderStore(x.folder)) for x in reports if x.folder and not x.reused)
    chunks = (chunk for manifest in manifests if manifest for chunk in manifest.chunks)
    seconds = accumulate(chunk.seconds for chunk in chunks if chunk.engine == "lite")
    return speed_advice(settings) if any(total > _LONG_SECONDS for total in seconds) else None
