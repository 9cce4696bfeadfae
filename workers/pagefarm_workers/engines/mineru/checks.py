"""What `doctor` checks for engine `mineru`."""

from pagefarm_core.errors import EngineBroken
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.mineru.llama_card import require_llama_on_card
from pagefarm_workers.engines.mineru.vlm_server import check_server
from pagefarm_workers.engines.mineru.weights import VLM_TIERS, require_weights, weights_for
from pagefarm_workers.gpu.cards import visible_cards


def weights(settings: Settings, engine: str, on_gpu: bool) -> str:
    tier = engine.removeprefix("mineru.")
    needed = weights_for(settings, tier, on_gpu)
    require_weights(settings, tier, needed)
    names = " and ".join(repository.name for repository in needed.repositories)
    return f"{settings.model_dir} has {names}."


def vlm_server(settings: Settings, engine: str, on_gpu: bool) -> str | None:
    if engine.removeprefix("mineru.") not in VLM_TIERS or not settings.mineru_vlm_url:
        return None
    check_server(settings)
    return f"{settings.mineru_vlm_url} answers."


def vlm_device(settings: Settings, engine: str, on_gpu: bool) -> str | None:
    tier = engine.removeprefix("mineru.")
    if not on_gpu or weights_for(settings, tier, on_gpu).vlm_engine != "llama-cpp":
        return None
    try:
        for name in {card.name for card in visible_cards()}:
            require_llama_on_card(tier, name)
    except EngineBroken as error:
        if not settings.cpu_fallback:
            raise
        return f"{error.message} The CPU takes over."
    return "llama.cpp reaches the GPU through Vulkan."
