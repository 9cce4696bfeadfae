"""Which of a job's doubtful pages go to its second engine.

The choice follows from the stored parts alone, so it is the same after a loss of Redis, and
however the document was cut into chunks.
"""

from typing import NamedTuple

from pagefarm_core.model.doubts import DOUBT_CODES
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult, Part
from pagefarm_core.model.plan import Plan
from pagefarm_core.steps.chunk_work import ChunkWork, chunk_work

# With these alone, a page's words are all there and only their arrangement is in doubt.
_OF_LAYOUT = {"formula_picture", "unsure_table", "unsure_layout"}


class Choice(NamedTuple):
    sent: dict[int, list[str]]
    """The pages for the second engine, with their doubts."""
    over_cap: set[int]


def escalating_doubts(reading: PageResult, options: JobOptions) -> list[str]:
    """Nothing if the second engine is the one that has just read the page's picture."""
    if (reading.engine, reading.route) == (options.escalate, "ocr"):
        return []
    return sorted(
        {doubt.code for doubt in reading.doubts} & {*(options.escalate_doubts or DOUBT_CODES)}
    )


def choose_pages(parts: list[Part], options: JobOptions) -> Choice:
    """Under the cap, pages that may have lost words come first."""
    first_readings = [part for part in parts if not part.second]
    doubts = {page: part.doubts.get(page, []) for part in first_readings for page in part.pages}
    ranked = sorted(filter(doubts.get, doubts), key=lambda page: (_of_layout(doubts[page]), page))
    cap = options.escalate_max_pages or 0
    return Choice({page: doubts[page] for page in ranked[:cap]}, set(ranked[cap:]))


def escalation_work(job: Job, plan: Plan, parts: list[Part]) -> list[ChunkWork]:
    """A task for each chosen page that this round has read. It shares its chunk's PDF."""
    assert job.options.escalate
    sent, found = choose_pages(parts, job.options).sent, []
    for work in chunk_work(job, plan):
        chunk = work.chunk.model_copy(update={"reader": job.options.escalate})
        by_ocr = [page.model_copy(update={"route": "ocr"}) for page in work.planned]
        for page in filter(sent.get, work.wanted):
            planned = work.planned if _of_layout(sent[page]) else by_ocr
            found.append(ChunkWork(chunk=chunk, planned=planned, wanted=[page], escalated=True))
    return found


def _of_layout(doubts: list[str]) -> bool:
    return _OF_LAYOUT.issuperset(doubts)
