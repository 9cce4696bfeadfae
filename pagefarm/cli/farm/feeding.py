"""The three ways in which `pagefarm ingest` runs, and what they print."""

import contextlib
import shlex

from pagefarm.cli.display import counted, say, tell
from pagefarm.feed.consumer import Consumer
from pagefarm.feed.feeder import Feeder
from pagefarm.feed.sqs import Queue
from pagefarm.feed.sweep import Sweep
from pagefarm_core.requests.ingest_request import Ingested, Verdict

_INTERRUPTED = 130


def backfill(feeder: Feeder, start_after: str, dry_run: bool) -> int:
    sweep = Sweep(feeder, start_after)
    try:
        is_whole = sweep.once()
        status = 1 if feeder.counts[Verdict.REFUSED] else 0
    except KeyboardInterrupt:
        is_whole, status = False, _INTERRUPTED
    say(_totals(feeder, "would be queued" if dry_run else "queued"))
    if is_whole and not feeder.counts and not start_after:
        tell("Nothing lies under that prefix. For a single object, use `pagefarm submit`.")
    if not is_whole and not dry_run:
        shortcut = f", faster with --start-after {shlex.quote(sweep.position)}"
        tell(f"Stopped early. The same command resumes{shortcut if sweep.position else ''}.")
    if feeder.batch and feeder.counts[Verdict.QUEUED] and not dry_run:
        say(f"Follow them with: pagefarm status --batch {shlex.quote(feeder.batch)}")
    return status


def watch(feeder: Feeder, start_after: str, interval: float) -> None:
    tell(f"Sweeping every {interval:g} s.")
    with contextlib.suppress(KeyboardInterrupt):
        Sweep(feeder, start_after).watch(interval)
    say(f"{counted(feeder.counts[Verdict.QUEUED], 'job')} queued")


def read_queue(feeder: Feeder, url: str) -> None:
    consumer = Consumer(feeder, Queue(url))
    with contextlib.suppress(KeyboardInterrupt):
        consumer.run()
    say(f"{_totals(feeder)}; {consumer.malformed:,} malformed")


def show(one: Ingested) -> None:
    if one.error:
        tell(f"refused: {one.source}: {one.error}", "red")
    elif one.verdict is Verdict.QUEUED:
        say(f"queued: {one.source} (job {one.job})" if one.job else f"new: {one.source}")
    elif one.verdict in (Verdict.OTHER_TYPE, Verdict.OUTSIDE_SOURCE, Verdict.VANISHED):
        tell(f"skipped: {one.source} ({one.verdict})")


def _totals(feeder: Feeder, queued: str = "queued") -> str:
    rest = feeder.counts.copy()
    new, known, refused = (rest.pop(v, 0) for v in (Verdict.QUEUED, Verdict.KNOWN, Verdict.REFUSED))
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in sorted(rest.items()))
    skipped = f"{rest.total():,} skipped" + (f" ({reasons})" if reasons else "")
    return f"{new:,} {queued}, {known:,} known, {refused:,} refused, {skipped}"
