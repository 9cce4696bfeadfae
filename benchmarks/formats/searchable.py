"""What readers find in a `searchable.pdf`, and what making a long one costs.

python -m benchmarks.formats.searchable [--image SCAN TRUTH] [--pages 100 1000]

The long documents are generated scans of 100 kB a page, each with an earlier OCR layer to remove.
The time and the memory are those of the whole reducer, in a process of its own.
"""

import argparse
import multiprocessing
import random
import resource
import tempfile
import time
from itertools import groupby
from pathlib import Path

import numpy as np
import pypdfium2
from pypdf import PdfReader

from benchmarks.reducer import CHUNK_PAGES, prose
from benchmarks.scoring.text import word_accuracy
from pagefarm_core.model.manifest import SEARCHABLE_FILE, ManifestSource
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult
from pagefarm_core.model.plan import Plan, PlannedPage
from pagefarm_core.pdf.images.compact import picture_entries
from pagefarm_core.pdf.writing.output import Output
from pagefarm_workers.reduce.result import build_result
from tests.support.converting import Converted
from tests.support.reducing import write_part

CONTENT = b"q 612 0 0 792 0 0 cm /Scan Do Q BT 3 Tr /F 9 Tf 12 TL 72 720 Td %s ET"
FONT = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"


def share_on_ink(page):
    """Of the words' boxes, as pdfium gives them."""
    ink = np.asarray(page.render(scale=2, grayscale=True).to_pil()) < 160
    text = page.get_textpage()

    def is_inked(index):
        left, bottom, right, top = (round(2 * side) for side in text.get_charbox(index))
        return ink[len(ink) - top : len(ink) - bottom, left:right].any()

    runs = groupby(range(text.count_chars()), lambda n: text.get_text_range(n, 1).isspace())
    return np.mean([any(map(is_inked, word)) for is_space, word in runs if not is_space])


def judge(image, truth, folder):
    path = Converted(folder, image.read_bytes(), formats="pdf").folder / SEARCHABLE_FILE
    [page], wanted = pypdfium2.PdfDocument(path), truth.read_text("utf-8", "replace")
    found = page.get_textpage().get_text_range(), PdfReader(path).pages[0].extract_text()
    by_pdfium, by_pypdf = (word_accuracy(wanted, text) for text in found)
    print(f"word accuracy: pdfium {by_pdfium:.3f}, pypdf {by_pypdf:.3f}")
    print(f"words on ink: {share_on_ink(page):.3f}")
    print(f"size: {path.stat().st_size / image.stat().st_size:.3f} times the image file's")


def write_scans(path, pages):
    with path.open("w+b") as file:
        output = Output(file, pages)
        for page in pages:
            pixels = random.Random(page).randbytes(280 * 360)
            entries = picture_entries((280, 360), "L", "[]")
            scan = output.writer.add_stream(entries, [pixels])
            content = output.add_deflated(CONTENT % (b"(an earlier reading of this line)' " * 50))
            resources = f"/Resources<</XObject<</Scan {scan} 0 R>>{FONT}>>"
            output.add_page(page, f"/MediaBox[0 0 612 792]/Contents {content} 0 R{resources}")
        output.finish()


def measure(count):
    pages = range(1, count + 1)
    planned = [PlannedPage(page=page, route="ocr") for page in pages]
    plan, named = Plan(source_pages=count, pages=planned, chunks=[]), ManifestSource(name="a.pdf")
    with tempfile.TemporaryDirectory() as name:
        source, parts = Path(name, "a.pdf"), []
        write_scans(source, pages)
        for first in range(0, count, CHUNK_PAGES):
            own = pages[first : first + CHUNK_PAGES]
            results = [PageResult(page=page, route="ocr", blocks=prose(page)) for page in own]
            parts.append(write_part(Path(name, f"{first}.zip"), results))
        start, out = time.process_time(), Path(name, "out")
        manifest = build_result(plan, parts, JobOptions(formats="pdf"), named, out, source)
        assert not manifest.warnings
        return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, nargs=2)
    parser.add_argument("--pages", type=int, nargs="*", default=[100, 1000])
    arguments = parser.parse_args()
    for count in arguments.pages:
        with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
            seconds, kilobytes = fresh_process.apply(measure, (count,))
        print(
            f"{count} pages: {seconds:.1f} s of CPU, at most {kilobytes / 1024:.0f} MB", flush=True
        )
    if arguments.image:
        with tempfile.TemporaryDirectory() as name:
            judge(*arguments.image, Path(name))


if __name__ == "__main__":
    main()
