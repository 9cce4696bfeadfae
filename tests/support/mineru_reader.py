"""MinerU's reader in the test's own process, on stand-in networks."""

import io
import os
from contextlib import contextmanager
from unittest.mock import patch

import pypdfium2
import pytest
from reportlab.pdfgen.canvas import Canvas

from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.engines.mineru.engine import MinerUEngine
from pagefarm_workers.runtime.slot_planning import plan_slots
from pagefarm_workers.vendor import mineru_internals as internals
from tests.support import mineru_stand_ins

WORDS = ["apple", "bread", "cloud", "delta", "eagle", "frost", "grape", "house", "ivory", "jelly"]


class Bench:
    """Makes engines, and records or breaks their networks' forward calls."""

    def __init__(self, folder, backend):
        self.folder = folder
        self.model_dir = mineru_stand_ins.fill_model_dir(folder / "models", backend)
        self.calls = []
        self.fault = lambda network, shape: None

    def engine(self, tier="basic", slot=None, **settings):
        settings = Settings(model_dir=self.model_dir, device="cpu", **settings)
        name = f"mineru.{tier}"
        return MinerUEngine(name, settings, slot or plan_slots(settings, [name], slots=1)[0])

    def read(self, engine, pdf, route="ocr"):
        self.calls.clear()
        path = self.folder / "chunk.pdf"
        path.write_bytes(pdf)
        numbers = range(1, len(pypdfium2.PdfDocument(pdf)) + 1)
        pages = [PlannedPage(page=number, route=route) for number in numbers]
        return engine.read(ReadRequest(path, pages, JobOptions(engine="mineru")))

    def shapes(self, network):
        return [shape for name, shape in self.calls if name == network]

    def largest_batch(self, network):
        return max(shape[0] for shape in self.shapes(network))

    def on_forward(self, network, shape):
        self.calls.append((network, shape))
        if error := self.fault(network, shape):
            raise error


@contextmanager
def stand_in_bench(folder, backend):
    from mineru.config import config

    bench = Bench(folder, backend)
    with pytest.MonkeyPatch.context() as patcher, patch.dict(os.environ):
        patcher.setattr(config, "model", config.model.model_copy())
        mineru_stand_ins.install(patcher.setattr, bench.on_forward)
        try:
            yield bench
        finally:
            internals.unload()


def cards_pdf(words, formulas=0, table=()):
    """A small page for each word, with that many red formulas and a ruled row of cells."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, (288, 288), invariant=True)
    for word in words:
        canvas.drawString(30, 250, word)
        for column, cell in enumerate(table):
            canvas.rect(30 + 55 * column, 190, 55, 30)
            canvas.drawString(38 + 55 * column, 201, cell)
        canvas.setFillColorRGB(1, 0, 0)
        for row in range(formulas):
            canvas.drawString(120, 160 - 20 * row, "x = 1")
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()
