"""A source becomes a plan and one PDF for each of its chunks."""

from pathlib import Path

import pypdfium2

from pagefarm_core.child_main import report_progress
from pagefarm_core.options import JobOptions
from pagefarm_core.page_ranges import select_pages
from pagefarm_core.pdf.intake import open_document
from pagefarm_core.pdf.planning import plan_chunks
from pagefarm_core.plan import Plan, PlannedPage
from pagefarm_core.settings.limits import Limits


def split_document(
    source: Path,
    name: str,
    options: JobOptions,
    limits: Limits,
    folder: Path,
    suspect_pages: list[int] = [],  # noqa: B006
) -> Plan:
    folder.mkdir(parents=True, exist_ok=True)
    with open_document(source, name) as document:
        pages = []
        for number in select_pages(options.pages, len(document)):
            report_progress(number)
            page = document[number - 1]
            has_text = page.get_textpage().count_chars() > 20 and options.ocr != "always"
            width, height = page.get_size()
            pages.append(
                PlannedPage(
                    page=number, route="text" if has_text else "ocr", width=width, height=height
                )
            )
            page.close()
        chunks = plan_chunks(pages, options)
        for chunk in chunks:
            with pypdfium2.PdfDocument.new() as part:
                part.import_pages(document, [number - 1 for number in chunk.file_pages])
                part.save(folder / chunk.file_name)
        return Plan(source_pages=len(document), pages=pages, chunks=chunks)
