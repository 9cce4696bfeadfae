"""`pagefarm jobs` and `pagefarm fleet`."""

import warnings
from itertools import islice
from typing import Annotated

import typer

from pagefarm.cli.farm.remote import AsJson, Batch, Url


def jobs(
    state: Annotated[str | None, typer.Option(help="Only jobs in this state.")] = None,
    batch: Batch = None,
    doubtful: Annotated[
        bool, typer.Option("--doubtful", help="Only jobs with pages that need a look.")
    ] = False,
    limit: Annotated[int, typer.Option(min=0, help="At most this many; 0 for all.")] = 50,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """List jobs, newest first."""
    from pagefarm.cli.display import print_json, print_table, say, tell
    from pagefarm.client import Client, UnlistedJobsWarning
    from pagefarm_core.model.page_ranges import format_pages

    with Client(url, retry_seconds=5) as client, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UnlistedJobsWarning)
        listing = client.jobs(state, batch, doubtful=doubtful)
        found, has_more = [*islice(listing, limit or None)], next(listing, None)
    if as_json:
        print_json({"jobs": found})
    elif not found:
        filtered = state or batch or doubtful
        say("No such jobs." if filtered else "No jobs yet. Send one: pagefarm submit FILE")
    else:
        if_asked = ["DOUBTFUL"] if doubtful else []
        rows = (
            (
                job.id,
                job.state,
                f"{job.pages.done}/{job.pages.total}",
                *([format_pages(job.doubtful_pages)] if doubtful else []),
                f"{job.created_at.astimezone():%m-%d %H:%M}",
                job.batch,
                job.name,
            )
            for job in found
        )
        print_table(("JOB", "STATE", "PAGES", *if_asked, "CREATED", "BATCH", "NAME"), rows)
    if has_more:
        tell(f"These are the newest {limit}; --limit 0 lists all.")
    for warning in caught:
        tell(f"warning: {warning.message}")


def fleet(url: Url = None, as_json: AsJson = False) -> None:
    """Show the workers and the backlog."""
    from pagefarm.cli.display import print_json
    from pagefarm.cli.status_text import print_fleet
    from pagefarm.client import Client

    with Client(url, retry_seconds=5) as client:
        found, queues = client.fleet(), client.queues()
    if as_json:
        print_json({"workers": found.workers, "queues": queues, "faults": found.faults})
    else:
        print_fleet(found.workers, queues, found.faults)
