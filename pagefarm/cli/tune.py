"""`pagefarm tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from pagefarm.local.tuning.trials import Trial

_CHUNKS_PER_SLOT = 3
_ROW = "{:<14}{:>6}{:>10}{:>15}{:>34}"


def tune(
    inputs: Annotated[list[Path], typer.Argument(help="Files or folders like those you convert.")],
    tier: Annotated[str | None, typer.Option(help="MinerU's tier.")] = None,
    ocr: Annotated[Literal["auto", "always"], typer.Option(help="As in a job.")] = "auto",
    ratios: Annotated[str | None, typer.Option(help="Batch ratios to try, as 16,32.")] = None,
    slots: Annotated[str | None, typer.Option(help="Slot counts to try, as 1,2.")] = None,
    max_pages: Annotated[int, typer.Option(min=1, help="About how many pages to use.")] = 192,
) -> None:
    """Find the batch ratio and slots that read your pages fastest on this machine's first GPU."""
    from pagefarm.local.tuning.sample import count_pages, repeated, take_sample
    from pagefarm.local.tuning.sweep import best, candidates
    from pagefarm.local.tuning.trials import Bench
    from pagefarm_core.engine_specs import spec_for
    from pagefarm_core.errors import PagefarmError
    from pagefarm_core.logs import configure_logs
    from pagefarm_core.options import JobOptions
    from pagefarm_core.scratch import scratch_folder
    from pagefarm_core.settings import load_settings
    from pagefarm_workers.engines.mineru.weights import require_weights, weights_for
    from pagefarm_workers.gpu.cards import usable_cards

    settings = load_settings(tier=tier)
    configure_logs(settings)
    options = JobOptions(engine="mineru", tier=settings.tier, ocr=ocr)
    settings_to_try = candidates(settings, spec_for(options).name, ratios, slots)
    card = next(iter(usable_cards(settings)), None)
    require_weights(settings, settings.tier, weights_for(settings, settings.tier, bool(card)))

    with scratch_folder() as folder:
        sample = take_sample(inputs, options, settings, max_pages, folder)
        sample = repeated(sample, _CHUNKS_PER_SLOT * max(count for _, count in settings_to_try))
        bench = Bench(settings, options, sample, card)
        place, unit = (card.name, "GPU") if card else ("the CPU (no GPU is in use)", "machine")
        typer.echo(
            f"Each row reads {count_pages(sample)} pages at tier {settings.tier} on {place}."
        )
        cost = f"{unit}-hours per million pages"
        typer.echo(_ROW.format("batch ratio", "slots", "pages/s", "peak VRAM GB", cost))
        stock = _show(bench.try_stock())
        winner = best([_show(bench.try_slots(*setting)) for setting in settings_to_try])

    if winner is None:
        raise PagefarmError(
            "no_setting_worked",
            "No setting read the pages without trouble.",
            "Try lower --ratios and --slots, and run `pagefarm doctor`.",
        )
    typer.echo(f"\nUse: PAGEFARM_BATCH_RATIO={winner.ratio} pagefarm worker --slots {winner.slots}")
    if winner.pages_per_second and stock.pages_per_second:
        speed = winner.pages_per_second / stock.pages_per_second
        typer.echo(f"That ran at {speed:.2f} times the speed of stock MinerU.")


def _show(trial: "Trial") -> "Trial":
    def figure(value: float | None, decimals: int) -> str:
        return "-" if value is None else f"{value:.{decimals}f}"

    typer.echo(
        _ROW.format(
            trial.ratio or "stock MinerU",
            trial.slots,
            figure(trial.pages_per_second, 2),
            figure(trial.peak_vram_gb, 1),
            figure(trial.hours_per_million_pages, 1),
        )
    )
    if trial.trouble:
        typer.echo(f"  {trial.trouble}")
    return trial
