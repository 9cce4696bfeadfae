"""`pagefarm models`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

models_app = typer.Typer(help="Manage the engines' weights.", no_args_is_help=True)


@models_app.command()
def download(
    engine: Annotated[
        Literal["mineru", "lite"], typer.Option(help="`lite` gets its fast models.")
    ] = "mineru",
    languages: Annotated[
        str,
        typer.Option(help="For `lite`: also the recognisers for their scripts.", metavar="ru,ar"),
    ] = "",
    tier: Annotated[str | None, typer.Option(help="The MinerU tier to fetch weights for.")] = None,
    device: Annotated[
        Literal["cpu", "cuda"] | None,
        typer.Option(help="What they will run on, if that isn't this machine."),
    ] = None,
    vlm_engine: Annotated[
        Literal["vllm", "llama-cpp"] | None,
        typer.Option(help="What will run the VLM of tiers `standard` and `advanced`."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(help="For MinerU: huggingface or modelscope.")
    ] = None,
    model_dir: Annotated[Path | None, typer.Option(help="The folder to fill.")] = None,
) -> None:
    """Fill the model folder: for this machine, an image, or a machine on a closed network."""
    from pagefarm_core.logs import configure_logs
    from pagefarm_core.model.languages import checked_languages
    from pagefarm_core.settings import load_settings
    from pagefarm_workers.engines.mineru.weights import download_weights, weights_for
    from pagefarm_workers.gpu.cards import usable_cards
    from pagefarm_workers.inference.download import download_fast_models, download_script_models

    settings = load_settings(tier=tier, device=device, model_source=source, model_dir=model_dir)
    configure_logs(settings)
    try:
        codes = checked_languages(languages.split(","))
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--languages") from None
    if codes and engine != "lite":
        raise typer.BadParameter("it needs --engine lite", param_hint="--languages")
    if engine == "lite":
        for script, folder in download_script_models(settings, codes).items():
            typer.echo(f"{folder} has the recogniser for {script}.")
        typer.echo(f"{download_fast_models(settings)} has the fast models of engine lite.")
        return
    # An image for GPUs is built on a machine without one.
    on_gpu = settings.device == "cuda" or bool(usable_cards(settings))
    weights = weights_for(settings, settings.tier, on_gpu)
    if device == "cpu":  # the other machine may have no torch
        weights = replace(weights, backend="onnx")
    if vlm_engine and weights.vlm_engine:
        weights = replace(weights, vlm_engine=vlm_engine)
    download_weights(settings, settings.tier, weights)
    names = " and ".join(repository.name for repository in weights.repositories)
    typer.echo(f"{settings.model_dir.expanduser()} has {names}, for tier {settings.tier}.")
