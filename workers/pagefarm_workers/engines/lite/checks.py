"""What `doctor` checks for engine `lite`."""

from importlib.util import find_spec

from pagefarm_core.errors import EngineBroken
from pagefarm_core.settings import Settings
from pagefarm_workers.gpu.cards import INSTALL_THE_EXTRA
from pagefarm_workers.inference.languages.installed import (
    COMMON_LANGUAGES,
    install_command,
    installed_languages,
)
from pagefarm_workers.inference.model_files import find_models


def weights(settings: Settings, engine: str, on_gpu: bool) -> str:
    names = ", ".join(path.name for path in find_models(settings).paths if path.suffix == ".onnx")
    return " ".join(filter(None, [f"Engine lite reads with {names}.", speed_advice(settings)]))


def languages(settings: Settings, engine: str, on_gpu: bool) -> str:
    codes = installed_languages(find_models(settings).scripts)
    said = "Engine lite reads scans in Latin letters, Chinese and Japanese"
    if codes:
        return f"{said}, and in {', '.join(codes)}. To add one, see docs/how-to/languages.md."
    return f"{said}. For other scripts run `{install_command(COMMON_LANGUAGES)}`."


def speed_advice(settings: Settings) -> str | None:
    if not find_models(settings).lacks_fast_models:
        return None
    return (
        "`pagefarm models download --engine lite` fetches 6 MB of fast models, with which a CPU "
        "reads scans about 1.5 times as fast."
    )


def backend(settings: Settings, engine: str, on_gpu: bool) -> str | None:
    if settings.lite_backend != "torch":
        return None
    if not find_spec("torch"):
        message = "PAGEFARM_LITE_BACKEND is torch, which is not installed."
        raise EngineBroken("gpu_packages_missing", message, INSTALL_THE_EXTRA)
    return "Engine lite runs its networks on torch, in a model server."
