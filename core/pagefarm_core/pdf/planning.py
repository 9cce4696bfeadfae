"""From the routes of pages to the ranges that become tasks."""

from typing import Literal

from pagefarm_core.engine_specs import TEXT_QUEUE, engine_specs, spec_for
from pagefarm_core.options import JobOptions
from pagefarm_core.pdf.text_ranges import text_ranges
from pagefarm_core.plan import Chunk, PlannedPage


def plan_chunks(pages: list[PlannedPage], options: JobOptions) -> list[Chunk]:
    """In order of first page. A range skips the pages of other routes."""
    spec = spec_for(options)
    model_size = options.chunk_pages or spec.chunk_pages
    text = [page.page for page in pages if page.route == "text"]
    ocr = [page.page for page in pages if page.route == "ocr"]
    grouped = len(ocr) if options.chunk_pages else max(len(ocr) - spec.lone_pages, 0)
    chunks = _model_chunks(spec.name, "ocr", ocr[:grouped], model_size)
    chunks += _model_chunks(spec.name, "ocr", ocr[grouped:], 1)
    if spec.reads_text_layer:
        chunks += _model_chunks(spec.name, "text", text, model_size)
    else:
        text_size = options.chunk_pages or engine_specs()[TEXT_QUEUE].chunk_pages
        chunks += [
            Chunk(reader=TEXT_QUEUE, route="text", pages=own, context=context)
            for own, context in text_ranges(text, text_size)
        ]
    return sorted(chunks, key=lambda chunk: chunk.pages[0])


def _model_chunks(
    reader: str, route: Literal["text", "ocr"], pages: list[int], size: int
) -> list[Chunk]:
    return [
        Chunk(reader=reader, route=route, pages=pages[start : start + size])
        for start in range(0, len(pages), size)
    ]
