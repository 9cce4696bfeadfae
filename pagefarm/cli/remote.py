"""The commands about a farm's jobs: status, fetch, cancel, retry and delete."""

from pathlib import Path
from typing import Annotated

import typer

Url = Annotated[str | None, typer.Option(help="The farm's API; by default PAGEFARM_URL.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
JobId = Annotated[str | None, typer.Argument(help="A job's id.", metavar="JOB")]
Batch = Annotated[str | None, typer.Option(help="Every job of this batch.", metavar="NAME")]


def _job_or_batch(job: str | None, batch: str | None) -> str:
    if bool(job) == bool(batch):
        raise typer.BadParameter("give either a job's id or --batch NAME")
    return job or batch or ""


def status(
    job: JobId = None, batch: Batch = None, url: Url = None, as_json: AsJson = False
) -> None:
    """Show the state of a job, or the totals of a batch."""
    from pagefarm.cli.display import print_json
    from pagefarm.cli.status_text import print_batch, print_job
    from pagefarm.client import Client

    subject = _job_or_batch(job, batch)
    with Client(url, retry_seconds=5) as client:
        if batch:
            (print_json if as_json else print_batch)(client.batch(subject))
        else:
            (print_json if as_json else print_job)(client.status(subject))


def fetch(
    job: JobId = None,
    batch: Batch = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where results go.")] = Path("out"),
    url: Url = None,
) -> None:
    """Wait for a job or a batch, and download the results."""
    from pagefarm.cli.display import BatchDisplay
    from pagefarm.client import Client
    from pagefarm.inputs import Destinations
    from pagefarm.submitting import follow

    subject = _job_or_batch(job, batch)
    with Client(url) as client, BatchDisplay() as display:
        if batch:
            client.batch(subject)  # says so if there is none
        jobs = [*client.jobs(batch=subject)][::-1] if batch else [client.status(subject)]
        follow(client, jobs, Destinations(output), display)
    raise typer.Exit(display.summarise())


def cancel(job: JobId = None, batch: Batch = None, url: Url = None) -> None:
    """Stop a job or a batch. `retry` takes it up again."""
    from pagefarm.cli.display import counted, say
    from pagefarm.client import Client

    subject = _job_or_batch(job, batch)
    with Client(url) as client:
        what = (
            counted(client.cancel_batch(subject), "job") if batch else client.cancel(subject).name
        )
    say(f"cancelled: {what}")


def retry(job: JobId = None, batch: Batch = None, url: Url = None) -> None:
    """Redo failed and degraded pages, or go on with failed and cancelled jobs."""
    from pagefarm.cli.display import counted, say
    from pagefarm.client import Client

    subject = _job_or_batch(job, batch)
    with Client(url) as client:
        what = counted(client.retry_batch(subject), "job") if batch else client.retry(subject).name
    say(f"queued again: {what}")


def delete(job: Annotated[str, typer.Argument(help="A job's id.")], url: Url = None) -> None:
    """Erase a job, its source and its result from the farm's store."""
    from pagefarm.cli.display import say
    from pagefarm.client import Client

    with Client(url) as client:
        client.delete(job)
    say(f"erased: {job}")
