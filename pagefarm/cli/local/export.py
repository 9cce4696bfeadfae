"""`pagefarm export`."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from pagefarm.cli.farm.remote import Batch, Url, misses_jobs


def export(
    folder: Annotated[
        str | None, typer.Argument(metavar="DIR", help="A folder or an s3:// prefix with results.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default, standard output."),
    ] = None,
    passage_chars: Annotated[
        int | None, typer.Option(help="Cut the passages again, to at most so many characters.")
    ] = None,
    batch: Batch = None,
    url: Url = None,
) -> None:
    """Join the passages of a folder's, a prefix's or a batch's results, as JSON Lines.

    A result made without `--formats passages` is cut now. Exits 1 if one had to be left out.
    """
    from pagefarm import export
    from pagefarm.cli.display import counted, tell
    from pagefarm_core.requests.job_request import JobRequest
    from pagefarm_core.store.uri import is_s3_uri

    JobRequest.checked({"formats": "passages", "passage_chars": passage_chars})
    if bool(folder) == bool(batch):
        raise typer.BadParameter("give either a folder, an s3:// prefix or --batch NAME")
    with ExitStack() as stack:
        is_incomplete = False
        if batch:
            from pagefarm.client import Client

            client = stack.enter_context(Client(url))
            is_incomplete = misses_jobs(client, batch)
            with warnings.catch_warnings(action="ignore"):
                found = export.results_of_jobs(client, [*client.jobs(batch=batch)][::-1])
        elif is_s3_uri(place := str(folder)):
            found = export.results_in_bucket(place)
        else:
            found = export.results_in_folder(Path(place).expanduser())
        totals = export.export_passages(
            found, stack.enter_context(_opened(output)), passage_chars, tell
        )
    left_out = f"; {totals.left_out:,} left out" if totals.left_out else ""
    tell(f"{counted(totals.passages, 'passage')} of {counted(totals.results, 'result')}{left_out}")
    raise typer.Exit(1 if totals.left_out or is_incomplete else 0)


@contextmanager
def _opened(output: Path | None) -> Iterator[IO[bytes]]:
    """A file gets its name when it is whole, so an interrupted export leaves the last one."""
    from pagefarm_core.errors import SettingsError
    from pagefarm_core.model.manifest import MANIFEST_FILE
    from pagefarm_core.steps.publishing import is_result_file

    if output is None or str(output) == "-":
        yield sys.stdout.buffer
        return
    output = output.expanduser()
    if output.is_dir() or (
        is_result_file(output.name) and output.with_name(MANIFEST_FILE).exists()
    ):
        what = "a folder" if output.is_dir() else "part of a result"
        raise SettingsError("bad_output", f"{output} is {what}.", "Give -o another file's name.")
    if output.exists() and not output.is_file():  # a pipe or a device can't be renamed over
        with output.open("wb") as file:
            yield file
        return
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f".{output.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)
