"""Small drawn pages, and what the `lite` engine makes of their scans."""

import io
from functools import cache

from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

from pagefarm_core.content.inline import as_html
from pagefarm_core.model.blocks import Table
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.engines.lite.engine import LiteEngine
from pagefarm_workers.slot_plan import SlotPlan
from tests.support.blocks import contents
from tests.support.documents import image_pdf, page_images
from tests.support.reducing import markdown_of

HARBOUR = (
    "The harbour lies behind a long wall of granite that keeps out the winter storms, and the "
    "fishing boats wait there until the wind has turned to the south."
)
ORCHARD = (
    "An orchard covers the slope above the village, where the pickers work from early morning "
    "and carry their baskets down a narrow path to the press."
)


class Sheet:
    """A page to draw on, with y from the top, in points."""

    def __init__(self, width=612, height=792):
        self._buffer = io.BytesIO()
        self._height = height
        self.canvas = Canvas(self._buffer, (width, height), invariant=True)

    def text(self, x, y, text, size=11, font="Times-Roman", right=False, turned=False):
        self.canvas.saveState()
        self.canvas.setFont(font, size)
        self.canvas.translate(x, self._height - y)
        self.canvas.rotate(90 * turned)
        (self.canvas.drawRightString if right else self.canvas.drawString)(0, 0, text)
        self.canvas.restoreState()
        return self

    def lines(self, x, y, lines, size=11):
        for row, line in enumerate(lines):
            self.text(x, y + 1.25 * size * row, line, size)
        return self

    def paragraph(self, x, y, text, width=300):
        return self.lines(x, y, simpleSplit(text, "Times-Roman", 11, width))

    def rule(self, x0, y0, x1, y1):
        self.canvas.line(x0, self._height - y0, x1, self._height - y1)
        return self

    def table(self, x, y, rows, pitch=80, ruled=False):
        """Labels on the left, the other cells flush right; a row is 16 points high."""
        for row, (label, *cells) in enumerate(rows):
            self.text(x + 4, y + 16 * row + 12, label)
            for column, cell in enumerate(cells, 2):
                self.text(x + pitch * column - 3, y + 16 * row + 12, cell, right=True)
        right, bottom = x + pitch * len(rows[0]), y + 16 * len(rows)
        for level in range(y, bottom + 1, 16) if ruled else []:
            self.rule(x, level, right, level)
        for wall in range(x, right + 1, pitch) if ruled else []:
            self.rule(wall, y, wall, bottom)
        return self

    def pdf(self):
        self.canvas.save()
        return self._buffer.getvalue()

    def picture(self, dpi=200):
        return page_images(self.pdf(), dpi)[0]


def new_engine(threads=1, **settings):
    return LiteEngine("lite", Settings(**settings), SlotPlan(queues=["lite"], threads=threads))


shared_engine = cache(new_engine)


def read(folder, *pictures, engine=None, first_page=2, dpi=200):
    """The engine's results. Pages are numbered from 2, since a first page may have a title."""
    path = folder / "scan.pdf"
    path.write_bytes(image_pdf(pictures, dpi))
    pages = [PlannedPage(page=first_page + n, route="ocr") for n in range(len(pictures))]
    return (engine or shared_engine()).read(ReadRequest(path, pages, JobOptions()))


def markdown(folder, *pictures, **options):
    results = read(folder, *pictures, **options)
    return markdown_of(folder / "reduced", [result.blocks for result in results]).strip()


def texts(result, kind="text"):
    return contents(result, kind)


def cells(result):
    """The rows of the page's only table."""
    [table] = [block for block in result.blocks if isinstance(block, Table)]
    return [[as_html(cell.spans) for cell in row] for row in table.rows]
