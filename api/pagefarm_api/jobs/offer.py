"""Which engines this farm offers."""

from functools import partial

from pagefarm_core.connections.farm import Farm
from pagefarm_core.engine_specs import (
    PLAIN_QUEUES,
    checked_queues,
    engine_and_tier,
    engine_specs,
    queues_of,
)
from pagefarm_core.errors import BadRequest, SettingsError
from pagefarm_core.model.options import JobOptions
from pagefarm_core.requests.job_request import JobRequest, resolved_options
from pagefarm_core.settings import Settings


def check_engines(settings: Settings) -> None:
    if settings.engine == "auto":
        raise SettingsError(
            "invalid_settings",
            "PAGEFARM_ENGINE=auto is for `convert` and `up`: the API can't see workers' models.",
            "Name an engine, such as mineru or lite, or unset it.",
        )
    checked_queues([*filter(None, [settings.engine]), *settings.further_engines], settings.tier)


def default_engine(farm: Farm) -> str:
    return farm.settings.engine or farm.default_engine.peek(partial(_engine_of_a_new_farm, farm))


def _engine_of_a_new_farm(farm: Farm) -> str:
    serves_mineru = any(engine_and_tier(x)[0] == "mineru" for x in _served_queues(farm))
    return "mineru" if serves_mineru or "tier" in farm.settings.model_fields_set else "lite"


def _served_queues(farm: Farm) -> list[str]:
    live = {queue for slot in farm.ledger.fleet.slots() for queue in slot.queues}
    return sorted(live & set(engine_specs()) - {*PLAIN_QUEUES})


def configured_queues(farm: Farm) -> list[str]:
    engines = [default_engine(farm), *farm.settings.further_engines]
    return checked_queues(engines, farm.settings.tier)


def offered_queues(farm: Farm) -> list[str]:
    """Those in the settings, even with no worker yet, and any that a live worker serves."""
    return list(dict.fromkeys([*configured_queues(farm), *_served_queues(farm)]))


def options_for(request: JobRequest, farm: Farm) -> JobOptions:
    if not farm.settings.engine:
        farm.default_engine.choose(partial(_engine_of_a_new_farm, farm))
    options = resolved_options(request, default_engine(farm), farm.settings)
    check_offered(options, farm)
    return options


def check_offered(options: JobOptions, farm: Farm) -> None:
    for queue in queues_of(options):
        if queue not in configured_queues(farm) and queue not in offered_queues(farm):
            raise BadRequest(
                "engine_not_offered",
                f"This farm doesn't offer {queue}; it offers {', '.join(offered_queues(farm))}.",
                "Choose one of those, or ask the operator to add it to PAGEFARM_OTHER_ENGINES.",
            )
