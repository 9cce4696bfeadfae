"""`pagefarm ingest`."""

import signal
from typing import Annotated

import typer

from pagefarm.cli.job_options import JobFields, takes_job_options


@takes_job_options
def ingest(
    fields: JobFields,
    source: Annotated[
        str | None, typer.Argument(help="s3://bucket/prefix; else PAGEFARM_INGEST_SOURCE.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="s3://bucket/prefix; else PAGEFARM_INGEST_OUTPUT."),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Sweep again and again.")] = False,
    interval: Annotated[float, typer.Option(min=0.1, help="Seconds between sweeps.")] = 10,
    sqs: Annotated[
        str | None, typer.Option(metavar="URL", help="Read this queue's notifications instead.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many new jobs.")] = None,
    start_after: Annotated[
        str, typer.Option(metavar="PATH", help="Resume after this path below the source.")
    ] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what is new.")] = False,
) -> None:
    """Have the farm convert what is new under an S3 prefix."""
    if sqs and (watch or start_after):
        raise typer.BadParameter("--sqs goes with neither --watch nor --start-after")
    if dry_run and (watch or sqs):
        raise typer.BadParameter("--dry-run goes with neither --watch nor --sqs")
    from pagefarm.cli.display import tell
    from pagefarm.cli.farm import feeding
    from pagefarm.client import Client
    from pagefarm.feed.feeder import Feeder
    from pagefarm_core.requests.ingest_request import IngestRequest
    from pagefarm_core.settings import load_settings

    settings = load_settings(ingest_source=source, ingest_output=output)
    prefixes = {"source": settings.ingest_source, "output": settings.ingest_output}
    fields = {"webhook": settings.ingest_webhook} | fields | prefixes | {"dry_run": dry_run}
    IngestRequest.checked(fields | {"start_after": start_after})
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Client(retry_seconds=0) as client:  # the feeder waits, and says why
        feeder = Feeder(client.transport, fields, limit, feeding.show, tell)
        if sqs:
            feeding.read_queue(feeder, sqs)
        elif watch:
            feeding.watch(feeder, start_after, interval)
        else:
            client.transport.request("GET", "/healthz")  # a wrong address is not waited for
            raise typer.Exit(feeding.backfill(feeder, start_after, dry_run))
