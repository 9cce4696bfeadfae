"""Engine `auto`, and the download that asking for `mineru` brings."""

from collections.abc import Callable

from pagefarm_core.engine_specs import MINERU_READERS
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.mineru.weights import download_weights, weights_present


def choose_engine(
    asked: str | None, tier: str | None, settings: Settings, tell: Callable[[str], None]
) -> str:
    engine = asked if asked not in (None, "auto") else settings.engine
    if asked == "auto" or engine in (None, "auto"):
        engine = "mineru" if tier or weights_present(settings, settings.tier) else None
    if engine is None:
        tell(
            "Using engine lite, which reads no formulas and finds layout by rule, not by model. "
            "For MinerU's models run: pagefarm models download"
        )
        return "lite"
    named_tier = engine.partition(".")[2] if engine in MINERU_READERS else None
    tier = tier or named_tier or settings.tier
    if (engine == "mineru" or named_tier) and not weights_present(settings, tier):
        tell(f"Downloading MinerU's weights for tier {tier} to {settings.model_dir} ...")
        download_weights(settings, tier)
    return engine
