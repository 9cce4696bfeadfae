"""Runs vision engines as a reader process does, but in the test's own."""

import importlib.util
import tempfile

import pytest

from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.engines.vision.models import OlmOcrEngine, SuryaEngine, VlmEngine
from pagefarm_workers.slot_plan import SlotPlan
from tests.support.documents import text_pdf

ENGINES = {"olmocr": OlmOcrEngine, "surya": SuryaEngine, "vlm": VlmEngine}
INKED = [
    f"The harvest of the {side} field was weighed and stored." for side in ("east", "west")
] * 6

needs_olmocr = pytest.mark.skipif(
    not importlib.util.find_spec("olmocr"), reason="pip install --no-deps olmocr"
)


def keep_temp_files_in(folder, monkeypatch):
    """Engines leave word for each other there, which must not reach another test."""
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))


def engine_for(server, name="vlm", shares=1, **settings):
    settings = {"vlm_url": server and server.url, "vlm_image_side": 400} | settings
    return ENGINES[name](name, Settings(**settings), SlotPlan(queues=[name], shares=shares))


def warm_engine(server, name="vlm", **settings):
    engine = engine_for(server, name, **settings)
    engine.warm_up()
    return engine


def request_for(folder, pages=1, **options):
    """`pages` is a count of pages with ink, or a PDF's bytes and its count."""
    pdf, count = (text_pdf([INKED] * pages), pages) if isinstance(pages, int) else pages
    (folder / "chunk.pdf").write_bytes(pdf)
    planned = [PlannedPage(page=number, route="ocr") for number in range(1, count + 1)]
    return ReadRequest(folder / "chunk.pdf", planned, JobOptions(engine="vlm", **options))


def front_matter(upright=True, turn=0):
    return (
        f"---\nprimary_language: en\nis_rotation_valid: {upright}\nrotation_correction: {turn}\n"
        "is_table: False\nis_diagram: False\n---\n"
    )


def surya_block(label, box, inside):
    return f'<div data-bbox="{box}" data-label="{label}">{inside}</div>'
