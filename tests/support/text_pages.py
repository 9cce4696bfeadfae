"""What the `text` engine makes of pages with a text layer."""

from pagefarm_core.model.blocks import text_of
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.engines.text import TextEngine
from pagefarm_workers.slot_plan import SlotPlan
from tests.support.blocks import kind_of
from tests.support.reducing import markdown_of


def engine():
    return TextEngine("text", Settings(), SlotPlan(queues=["text"]))


def read(pdf, count, first_page=1, **options):
    """The blocks of each page."""
    pages = [PlannedPage(page=first_page + index, route="text") for index in range(count)]
    return [page.blocks for page in engine().read(ReadRequest(pdf, pages, JobOptions(**options)))]


def blocks(folder, sheet, **options):
    """The sheet is taken for page 2, since a first page may have a title."""
    (folder / "sheet.pdf").write_bytes(sheet.pdf())
    return read(folder / "sheet.pdf", 1, first_page=2, **options)[0]


def kinds_and_texts(folder, sheet):
    return [(kind_of(block), text_of(block)) for block in blocks(folder, sheet)]


def markdown(folder, sheet):
    return markdown_of(folder / "reduced", [blocks(folder, sheet)]).strip()
