"""Prints the CPU time and the memory that Office files of two sizes take, from split to result.

python -m benchmarks.formats.office                  Office's XML formats, in one process
python -m benchmarks.formats.office convert [TYPE]   the other types, through a warm `Converter`
python -m benchmarks.formats.office farm [TYPE]      the same through a farm: its API and its worker
"""

import copy
import io
import multiprocessing
import resource
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import docx
import numpy as np
import pptx
import psutil
import xlsxwriter
from PIL import Image

import pagefarm
from benchmarks.formats.other_types import PROSE, makers
from benchmarks.support.rig import cpu_seconds, peak_memory, running_farm
from pagefarm_core.office.memory import memory_needed
from pagefarm_core.office.package import Package, zipped_type
from tests.support.office_results import converted
from tests.support.other_files import every_type

SMALL = {name.rpartition(".")[2]: data for name, data in every_type().items()}


def word_pages(path: Path, count: int) -> None:
    document = docx.Document()
    document.add_heading("Chapter", 1)
    for text, style in [(PROSE, "Normal")] * 6 + [("An item", "List Number")] * 3:
        document.add_paragraph(text, style)
    for row in document.add_table(5, 4).rows:
        for cell in row.cells:
            cell.text = "12.5"
    document.add_page_break()
    *page, end = document.element.body
    for element in page * (count - 1):
        end.addprevious(copy.deepcopy(element))
    document.save(str(path))


def slides(path: Path, count: int) -> None:
    deck = pptx.Presentation()
    for number in range(count):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = f"Slide {number}"
        slide.placeholders[1].text = "One point\nAnother\nA third\nA fourth"
    deck.save(str(path))


def cells(path: Path, count: int) -> None:
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        date, money = (book.add_format({"num_format": x}) for x in ("dd/mm/yyyy", "#,##0.00"))
        for row in range(count // 10):
            sheet.write_row(row, 0, [f"Item {row}", row, "north", "open", 3 * row])
            sheet.write(row, 5, 40_000 + row % 3000, date)
            sheet.write_row(row, 6, [row * step / 7 for step in range(1, 5)], money)


def photographs(path: Path, count: int) -> None:
    deck, random = pptx.Presentation(), np.random.default_rng(0)
    for _ in range(count):
        file = io.BytesIO()
        Image.fromarray(random.integers(0, 256, (1000, 1500, 3), np.uint8)).save(file, "JPEG")
        deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(
            file, 0, 0, deck.slide_width
        )
    deck.save(str(path))


def measure(warm_up: Path, path: Path) -> tuple[float, int]:
    converted(warm_up)
    started = time.process_time()
    converted(path)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure_xml_formats() -> None:
    fresh = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, fresh.Pool(1, maxtasksperchild=1) as pool:
        small, path = Path(folder, "small"), Path(folder, "file")
        for make, least in ((word_pages, 50), (slides, 50), (photographs, 10), (cells, 20_000)):
            pool.apply(make, (small, 10))
            for count in (least, 10 * least):
                pool.apply(make, (path, count))
                seconds, kilobytes = pool.apply(measure, (small, path))
                with Package(path, path.name) as package:
                    planned = memory_needed(package, zipped_type(path, path.name))
                    xml_bytes = package.markup_bytes
                print(
                    f"{count:>7,} {make.__name__:<11} {xml_bytes / 1024**2:4.1f} MiB of XML "
                    f"{seconds:5.1f} CPU s {kilobytes // 1024:4} MiB at most; "
                    f"{planned // 1024**2} MiB planned on top of the process's own"
                )


def measure_other_types(way: str, *kinds: str) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if way == "farm":
            farm = stack.enter_context(running_farm(engine="lite"))
            processes = [farm.api, farm.start_worker(queues="office")]

            def convert(data: bytes, name: str) -> pagefarm.Result:
                return farm.client.result(farm.client.submit(data, name=name, force=True))
        else:
            converter, own = pagefarm.Converter(slots=1, engine="lite"), psutil.Process()
            processes = [SimpleNamespace(tree=lambda: [own, *own.children(recursive=True)])]
            stack.enter_context(converter)

            def convert(data: bytes, name: str) -> pagefarm.Result:
                return converter.convert(data, name=name)

        for kind, (make, usual, unit) in makers(folder).items():
            if kinds and kind not in kinds:
                continue
            convert(SMALL[kind], f"warm-up.{kind}")
            for count in (usual, 10 * usual):
                data = make(count)
                before, started = cpu_seconds(processes), time.perf_counter()
                with peak_memory(processes) as peak:
                    result = convert(data, f"a.{kind}")
                assert all(x.state == "succeeded" for x in (result, *result.members))
                print(
                    f"{kind:<4} {count:>7,} {unit:<11} {len(data) // 1024:5} KiB "
                    f"{cpu_seconds(processes) - before:5.2f} CPU s "
                    f"{time.perf_counter() - started:5.1f} s {peak['megabytes']:4} MB at most",
                    flush=True,
                )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure_other_types(*sys.argv[1:])
    else:
        measure_xml_formats()
