"""`pagefarm submit`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from pagefarm.cli.farm.remote import AsJson, Url
from pagefarm.cli.job_options import JobFields, takes_job_options
from pagefarm.cli.local.convert import documents_in


@takes_job_options
def submit(
    fields: JobFields,
    inputs: Annotated[
        list[str],
        typer.Argument(help="Files, folders, URLs, s3:// keys or prefixes.", metavar="INPUT..."),
    ],
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", help="Wait, and put results in this folder or s3:// prefix."
        ),
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Send documents to a farm. Without -o, print their job ids and return."""
    from pagefarm.cli.display import BatchDisplay, exit_status, name_skipped, print_json, tell
    from pagefarm.client import Client
    from pagefarm.client.submitting import Outgoing, follow, local_paths, remote_documents, send
    from pagefarm.inputs import Destinations, distinct_names
    from pagefarm_core.requests.job_request import JobRequest
    from pagefarm_core.store.uri import is_s3_uri

    if output and as_json:
        raise typer.BadParameter("--json lists the jobs without waiting, so it can't go with -o")
    if output and is_s3_uri(output):
        fields["output"] = output
    JobRequest.checked(fields)
    local = documents_in(local_paths(inputs))
    documents = [*map(Outgoing.of, local), *remote_documents(inputs, name_skipped)]
    if "output" in fields:
        names = distinct_names([each.name for each in documents])
        documents = [replace(each, name=next(names)) for each in documents]
    destinations = Destinations(Path(output), local) if output and not is_s3_uri(output) else None
    # A long list waits for room in the key's backlog for as long as that takes.
    with Client(url, backlog_seconds=float("inf")) as client, BatchDisplay() as display:
        jobs = []
        for job in send(client, documents, fields, display):
            jobs.append(job)
            if not output and not as_json:
                print(job.id, flush=True)
                tell(f"{job.state}: {job.name}")
        if as_json:
            print_json({"jobs": jobs})
        if not output:
            raise typer.Exit(exit_status(report.state for report in display.reports))
        try:
            follow(client, jobs, destinations, display)
        except KeyboardInterrupt:
            display.note("The jobs go on without this command; `pagefarm jobs` lists them.")
            raise
    raise typer.Exit(display.summarise(batch=fields.get("batch")))
