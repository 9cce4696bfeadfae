"""What a server's fault means for the worker, in words that an operator can act on."""

from pagefarm_core.errors import EngineBroken, EngineUnavailable, PagefarmError
from pagefarm_workers.engines.vision.serving.faults import Refused, Silent, Unreachable, WireFault

LOADING = "engine_loading"
BUSY = "vision_server_busy"
SILENT = "vision_server_silent"
DOWN = "vision_server_down"
FAILED = "vision_server_failed"

_SEE_ITS_LOG = "See its log, and restart it."


def verdict(url: str, fault: WireFault) -> PagefarmError:
    server = f"The vision server at {url}"
    if isinstance(fault, Unreachable):
        remedy = "Start it, or correct PAGEFARM_VLM_URL."
        return EngineUnavailable(DOWN, f"{server} can't be reached: {fault}.", remedy)
    if isinstance(fault, Silent):
        return EngineUnavailable(SILENT, f"{server} has hung: {fault}.", _SEE_ITS_LOG)
    if isinstance(fault, Refused) and fault.is_loading:
        return EngineUnavailable(LOADING, f"{server} is loading its model ({fault}).")
    if isinstance(fault, Refused) and fault.is_busy:
        remedy = "Check its health and your quota, or lower PAGEFARM_VLM_CONCURRENCY."
        return EngineUnavailable(BUSY, f"{server} turns every request away: {fault}.", remedy)
    if isinstance(fault, Refused) and fault.status in (401, 403):
        message = f"{server} refused the key: {fault}."
        return EngineBroken("vision_key_refused", message, "Set PAGEFARM_VLM_API_KEY to its key.")
    return EngineUnavailable(FAILED, f"{server} failed: {fault}.", _SEE_ITS_LOG)


def verdict_at_warm_up(url: str, fault: WireFault, context_remedy: str) -> PagefarmError:
    """The sample page is a good one, so a server that rejects it is set up wrongly."""
    if not isinstance(fault, Refused):
        return verdict(url, fault)
    if fault.is_about_context:
        return context_too_small(url, str(fault), context_remedy)
    is_blind = "mmproj" in str(fault)  # llama-server says so with status 500
    if is_blind or (fault.status < 500 and fault.status not in (401, 403, 408, 429)):
        return EngineBroken(
            "vision_request_refused",
            f"The vision server at {url} rejected a sample page: {fault}.",
            "Check that PAGEFARM_VLM_URL ends in /v1, and that the model (PAGEFARM_VLM_MODEL) is "
            "served there and takes images.",
        )
    return verdict(url, fault)


def context_too_small(url: str, why: str, remedy: str) -> EngineBroken:
    message = f"The context of the vision server at {url} is too small for a page: {why}."
    return EngineBroken("context_too_small", message, remedy)
