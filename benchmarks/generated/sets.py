"""Writes a seed's documents and their facts into a folder."""

import io
import json
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from random import Random

import pypdfium2
from PIL import ImageFilter

from benchmarks.generated.kinds import KINDS, document_of
from benchmarks.generated.model import Document
from benchmarks.generated.scores import FACTS_FILE
from benchmarks.generated.truth import facts_of

FORMS = ("untagged", "tagged", "scanned")
_SCAN_DPI = 200
_MOST_SKEW = 0.8  # degrees

Producers = dict[str, Callable[[Document], bytes]]


def write_set(folder: Path, seed: int, count: int, form: str, producers: Producers) -> None:
    """A seed gives the same pages in each of the forms."""
    folder.mkdir(parents=True, exist_ok=True)
    facts = {}
    plan = cycle((producer, kind) for producer in producers for kind in KINDS)
    for number, (producer, kind) in enumerate(islice(plan, count)):
        name = f"{kind}-{producer}-{seed}-{number}.pdf"
        document = document_of(kind, name)
        data = producers[producer](document)
        with pypdfium2.PdfDocument(data) as pdf:
            facts[name] = facts_of(document, [x.get_textpage().get_text_range() for x in pdf])
            if form != "tagged":
                data = _without_tags(pdf) if form == "untagged" else _scanned(pdf, Random(name))
        (folder / name).write_bytes(data)
    (folder / FACTS_FILE).write_text(json.dumps(facts), "utf-8")


def _without_tags(pdf: pypdfium2.PdfDocument) -> bytes:
    """pdfium copies pages without the structure tree."""
    with pypdfium2.PdfDocument.new() as copy:
        copy.import_pages(pdf)
        copy.save(file := io.BytesIO())
    return file.getvalue()


def _scanned(pdf: pypdfium2.PdfDocument, random: Random) -> bytes:
    first, *others = (
        page.render(scale=_SCAN_DPI / 72, grayscale=True)
        .to_pil()
        .rotate(random.uniform(-_MOST_SKEW, _MOST_SKEW), resample=2, fillcolor="white")
        .filter(ImageFilter.GaussianBlur(0.5))
        for page in pdf
    )
    file = io.BytesIO()
    first.save(file, "PDF", save_all=True, append_images=others, resolution=_SCAN_DPI, quality=60)
    return file.getvalue()
