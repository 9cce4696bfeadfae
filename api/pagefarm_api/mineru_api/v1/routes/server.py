"""What the server offers. As on MinerU's own, only `/v1/usage` needs a key."""

from typing import Annotated

from fastapi import APIRouter, Path

from pagefarm_api.http.openapi import answers
from pagefarm_api.jobs.offer import offered_queues
from pagefarm_api.mineru_api.errors import MinerURoute, errors
from pagefarm_api.mineru_api.v1.responses import Listing, ModelInfo, ServerHealth, TierInfo, Usage
from pagefarm_api.mineru_api.v1.routes.examples import TIME
from pagefarm_api.mineru_api.v1.views import served_tiers, usage_view
from pagefarm_api.routes.dependencies import TheCaller, TheService
from pagefarm_core import __version__
from pagefarm_core.errors import NotFound

router = APIRouter(route_class=MinerURoute, responses=errors(503))
_HEALTH = ServerHealth(version=__version__)
_TIER = {"id": "basic", "description": "MinerU's basic.", "current_model": "mineru.basic"}
_MODEL = ModelInfo(id="mineru.basic").model_dump()
_USAGE = {
    "object": "usage",
    "access_level": "registered",
    "billing_period": {"start": TIME},
    "current": {"pages_processed": 120, "files_processed": 3, "jobs_created": 2},
    "limits": {"max_pages_per_file": 10_000, "max_files_per_job": 100},
}


@router.get("/health", summary="Get the features", responses=answers(_HEALTH.model_dump()))
def get_health(service: TheService) -> ServerHealth:
    """The sources and output formats that the farm takes, if Redis and the store can be used."""
    service.farm.ledger.check()
    service.farm.store.check()
    return _HEALTH


@router.get("/tiers", summary="List tiers", responses=answers({"object": "list", "data": [_TIER]}))
def list_tiers(service: TheService) -> Listing[TierInfo]:
    """The tiers that a parse job may name, each with the engine that it runs on here."""
    return Listing(data=served_tiers(service.farm))


@router.get(
    "/models", summary="List engines", responses=answers({"object": "list", "data": [_MODEL]})
)
def list_models(service: TheService) -> Listing[ModelInfo]:
    """The engines that the farm offers."""
    return Listing(data=[ModelInfo(id=queue) for queue in offered_queues(service.farm)])


@router.get("/models/{model}", summary="Get an engine", responses=answers(_MODEL) | errors(404))
def get_model(
    service: TheService,
    model: Annotated[str, Path(description="The engine's name.", examples=["mineru.basic"])],
) -> ModelInfo:
    """One item of `/v1/models`."""
    if model not in offered_queues(service.farm):
        raise NotFound("model_not_found", "The farm has no such engine.", "See /v1/models.")
    return ModelInfo(id=model)


@router.get("/usage", summary="Get usage and limits", responses=answers(_USAGE) | errors(401, 403))
def get_usage(service: TheService, caller: TheCaller) -> Usage:
    """The caller's parse jobs of the last 24 hours, and the farm's limits."""
    return usage_view(service.farm, caller)
