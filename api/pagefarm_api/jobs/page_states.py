"""How far each page of a job has come, and which worker has it."""

from itertools import groupby
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from pagefarm_api.results.stored import StoredResult
from pagefarm_core.connections.farm import Farm
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.ledger.tasks import Task
from pagefarm_core.model.manifest import Manifest, ManifestPage
from pagefarm_core.model.plan import Plan, Route
from pagefarm_core.steps.chunk_work import ChunkWork, chunk_work, stored_parts

PageState = Literal["waiting", "running", "done", "warned", "degraded", "failed", "blank", "unread"]
_OF_TASK: dict[str, PageState] = {"running": "running", "done": "done"}
_OF_ROUTE: dict[Route, PageState] = {"blank": "blank", "failed": "failed"}


class PageRange(BaseModel):
    first_page: int
    last_page: int
    state: PageState = Field(
        description="`warned` is done with a warning or a doubt, `degraded` was read by a "
        "fallback, and `unread` was left when the job failed or was cancelled. A page that "
        "a worker has dealt with counts as `done` until the job ends."
    )
    route: Route
    worker: str | None = Field(description="Who has the pages, or read them.")


class PageRanges(BaseModel):
    ranges: list[PageRange] = Field(description="In order. Incomplete until the split has ended.")


class _Page(NamedTuple):
    state: PageState
    route: Route
    worker: str | None = None


def page_ranges(farm: Farm, entry: JobEntry) -> PageRanges:
    pages = _pages(farm, entry)
    ranges = []
    runs = groupby(enumerate(sorted(pages)), lambda at: (at[1] - at[0], pages[at[1]]))
    for (_, page), run in runs:
        numbers = [number for _, number in run]
        ranges.append(PageRange(first_page=numbers[0], last_page=numbers[-1], **page._asdict()))
    return PageRanges(ranges=ranges)


def _pages(farm: Farm, entry: JobEntry) -> dict[int, _Page]:
    if entry.state.ended:
        return _of_ended_job(farm, entry)
    tasks = farm.ledger.tasks.of_job(entry.job.id)
    if not tasks:  # it has ended since it was looked up, or the ledger is being rebuilt
        latest = farm.ledger.jobs.get(entry.job.id)
        return _of_ended_job(farm, latest) if latest and latest.state.ended else {}
    is_split = all(task.state == "done" for task in tasks if task.name == "split")
    plan = farm.records.plan(entry.job) if is_split else None
    return _of_plan(plan) | _of_tasks(tasks) if plan else _of_tasks(tasks)


def _of_ended_job(farm: Farm, entry: JobEntry) -> dict[int, _Page]:
    if entry.outcome and entry.outcome.result:
        return _of_manifest(StoredResult.of(entry, farm.store).load_manifest())
    plan = farm.records.plan(entry.job)
    if plan is None:
        return {}
    read = stored_parts(farm.store, entry.job)
    return _of_plan(plan) | {
        number: _Page("unread", work.chunk.route)
        for work in chunk_work(entry.job, plan)
        if work.chunk.id not in read
        for number in work.wanted
    }


def _of_plan(plan: Plan) -> dict[int, _Page]:
    """The states of pages that no task has: blank, unreadable, or read before a retry."""
    return {page.page: _Page(_OF_ROUTE.get(page.route, "done"), page.route) for page in plan.pages}


def _of_tasks(tasks: list[Task]) -> dict[int, _Page]:
    pages: dict[int, _Page] = {}
    for task in tasks:
        if task.spec:
            work = ChunkWork.model_validate_json(task.spec)
            page = _Page(_OF_TASK.get(task.state, "waiting"), work.chunk.route, task.worker)
            pages |= dict.fromkeys(work.wanted, page)
    return pages


def _of_manifest(manifest: Manifest) -> dict[int, _Page]:
    warned = {warning.page for warning in manifest.warnings} | {*manifest.doubtful_pages}
    workers = workers_by_page(manifest)

    def state(page: ManifestPage) -> PageState:
        read: PageState = "warned" if page.page in warned else "done"
        return _OF_ROUTE.get(page.route, "degraded" if page.degraded else read)

    return {
        page.page: _Page(state(page), page.route, workers.get(page.page)) for page in manifest.pages
    }


def workers_by_page(manifest: Manifest) -> dict[int, str]:
    """Chunks of different routes overlap, so match each page's route with a chunk's end pages."""
    routes = {page.page: page.route for page in manifest.pages if page.route != "blank"}
    workers: dict[int, str] = {}
    for chunk in sorted(manifest.chunks, key=lambda chunk: chunk.first_page - chunk.last_page):
        own = (routes.get(chunk.first_page), routes.get(chunk.last_page), "failed")
        for number in range(chunk.first_page, chunk.last_page + 1):
            if number in routes and (routes[number] in own or number not in workers):
                workers[number] = chunk.worker
    return workers
