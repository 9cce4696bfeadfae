"""`pagefarm convert`."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pagefarm.cli.job_options import JobFields, takes_job_options
from pagefarm_core.process.imports import loading_for_good

if TYPE_CHECKING:
    from pagefarm.inputs import Input
    from pagefarm.report import Watcher
    from pagefarm_core.settings import Settings


def documents_in(paths: list[Path]) -> list["Input"]:
    from pagefarm.cli.display import name_skipped
    from pagefarm.inputs import find_inputs
    from pagefarm_core.errors import SettingsError
    from pagefarm_core.model.names import ACCEPTED_TYPES

    found = find_inputs(paths)
    name_skipped([str(path) for path in found.others])
    if paths and not found.documents:
        raise SettingsError(
            "no_documents", "There is no document there.", f"Give {ACCEPTED_TYPES}."
        )
    return found.documents


@contextmanager
def running_locally(settings: "Settings", watcher: "Watcher") -> Iterator[None]:
    """Quiet, and stopped by a signal in such a way that it can be resumed."""
    from pagefarm_core.logs import configure_logs, silence_logs

    if settings.log_level == "debug":
        configure_logs(settings)
    silence_logs()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        watcher.note("Stopped. Run the same command again to resume.")
        raise


@takes_job_options
def convert(
    fields: JobFields,
    inputs: Annotated[
        list[str], typer.Argument(help="Files, folders or URLs.", metavar="INPUT...")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where results go.")] = Path("out"),
    slots: Annotated[
        int | None, typer.Option(min=1, help="Chunks at once; by default, what the machine fits.")
    ] = None,
) -> None:
    """Convert documents on this machine, with no server. Run it again to resume."""
    with loading_for_good():
        from pagefarm.cli.display import BatchDisplay, tell
        from pagefarm.local.batch import Batch
        from pagefarm.local.engine_choice import advice_on_speed, local_options
        from pagefarm.local.runner import Runner
        from pagefarm.report import DocumentReport
        from pagefarm.urls import as_files
        from pagefarm_core.engine_specs import queues_of
        from pagefarm_core.model.urls import shown_url
        from pagefarm_core.process.scratch import scratch_folder
        from pagefarm_core.requests.job_request import JobRequest
        from pagefarm_core.settings import load_settings

    settings, request = load_settings(), JobRequest.checked(fields)
    with ExitStack() as stack:
        files, lost = as_files(inputs, stack.enter_context(scratch_folder()), settings)
        documents = documents_in(files)
        options = local_options(request, settings, tell)
        display = stack.enter_context(BatchDisplay())
        stack.enter_context(running_locally(settings, display))
        for url, error in lost:
            display.finished(DocumentReport.failed(shown_url(url), error))
        runner = stack.enter_context(closing(Runner(settings, queues_of(options), slots, display)))
        reports = Batch(settings, request, options, output, runner).run(documents)
    status = display.summarise(str(output))
    if advice := advice_on_speed(settings, reports):
        tell(advice)
    raise typer.Exit(status)
