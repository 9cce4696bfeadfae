"""The route that Prometheus scrapes."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest

from pagefarm_api.http.problems import problems
from pagefarm_api.metrics import FarmMetrics
from pagefarm_api.routes.dependencies import TheCaller, TheService

router = APIRouter(tags=["operations"])
_EXAMPLE = {"example": 'pagefarm_pages_total{route="ocr"} 4800.0\n'}


class PrometheusText(PlainTextResponse):
    media_type = "text/plain; version=0.0.4"


@router.get(
    "/metrics",
    summary="Get the metrics",
    response_class=PrometheusText,
    responses={200: {"content": {PrometheusText.media_type: _EXAMPLE}}} | problems(401, 403, 503),
)
def get_metrics(service: TheService, _: TheCaller) -> PrometheusText:
    """The whole farm's figures in Prometheus' text format; every replica gives the same."""
    return PrometheusText(generate_latest(FarmMetrics(service.farm)))
