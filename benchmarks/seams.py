"""How much the default ranges change the text analyser's Markdown, against an unsplit run.

python benchmarks/seams.py SCORER DOCUMENT...
"""

import argparse
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from pagefarm_core.manifest import MARKDOWN_FILE, ManifestSource
from pagefarm_core.options import JobOptions
from pagefarm_core.parts import IMAGES_FOLDER, PAGES_FOLDER, PART_FILE, ChunkRecord, Part
from pagefarm_core.pdf.split import split_document
from pagefarm_core.plan import Chunk, Plan
from pagefarm_core.settings import Settings
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.engines.text import TextEngine
from pagefarm_workers.finishing.page import finish_page
from pagefarm_workers.reduce.result import build_result
from pagefarm_workers.slot_plan import SlotPlan


def read_chunk(plan: Plan, chunk: Chunk, options: JobOptions, folder: Path) -> Path:
    engine = TextEngine("text", Settings(), SlotPlan(queues=["text"]))
    pages = [page for page in plan.pages if page.page in chunk.file_pages]
    record = ChunkRecord(
        first_page=chunk.pages[0], last_page=chunk.pages[-1], engine="text", worker="local"
    )
    images, part = folder / chunk.id, folder / f"{chunk.id}.zip"
    with zipfile.ZipFile(part, "w") as archive:
        archive.writestr(PART_FILE, Part(chunk=record, pages=chunk.pages).model_dump_json())
        for page in engine.read(ReadRequest(folder / chunk.file_name, pages, options)):
            if page.page in chunk.pages:
                finished = finish_page(page, options, images)
                archive.writestr(f"{PAGES_FOLDER}/{page.page}.json", finished.model_dump_json())
        for image in images.glob("*"):
            archive.write(image, f"{IMAGES_FOLDER}/{image.name}")
    return part


def convert(document: Path, chunk_pages: int | None, folder: Path) -> Path:
    options = JobOptions(ocr="never", chunk_pages=chunk_pages)
    folder.mkdir()
    plan = split_document(document, document.name, options, Limits(), folder)
    parts = [read_chunk(plan, chunk, options, folder) for chunk in plan.chunks]
    build_result(plan, parts, options, ManifestSource(name=document.name), folder)
    return folder / MARKDOWN_FILE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("documents", type=Path, nargs="+")
    arguments = parser.parse_args()
    for document in arguments.documents:
        with tempfile.TemporaryDirectory() as name:
            unsplit = convert(document, 100_000, Path(name, "unsplit"))
            split = convert(document, None, Path(name, "split"))
            command = [sys.executable, arguments.scorer, "drift", unsplit, split]
            drift = float(subprocess.check_output(command))
        print(f"{document.name}: {drift:.1%} of lines changed", flush=True)


if __name__ == "__main__":
    main()
