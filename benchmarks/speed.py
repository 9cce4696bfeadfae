"""Runs Pagefarm and its peers in turn on the same files and cores, and prints ratios.

python -m benchmarks.speed --scans A.pdf B.pdf --long 120-PAGES.pdf [--only NAME]

Needs Linux, redis-server and weed, and a quiet machine. A ratio above 1 means Pagefarm is faster.
"""

import argparse
import os
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import pypdfium2

from benchmarks.support import costs, peers, scaling
from benchmarks.support.rig import running_farm, seconds_of
from pagefarm import Converter
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.engines.text import TextEngine
from pagefarm_workers.slot_plan import SlotPlan
from tests.support.documents import text_pdf
from tests.support.farm import PAGEFARM


def show(work, ours, peer, theirs):
    ratio = f"{theirs:.1f} s, ratio {theirs / ours:.2f}" if theirs else "not installed"
    print(f"{work}: {ours:.1f} s; {peer}: {ratio}", flush=True)


def scanned_document(given, folder):
    """An equal share of pages from the start of each scan, or pages spread over all of them."""
    document = pypdfium2.PdfDocument.new()
    sources = [pypdfium2.PdfDocument(path) for path in given.scans]
    pages = [(s, n) for n in range(given.pages) for s in sources if n < len(s)]
    if given.spread:
        every = [(source, n) for source in sources for n in range(len(source))]
        count = min(given.pages, len(every))
        pages = [every[int((n + 0.5) * len(every) / count)] for n in range(count)]
    for source, number in pages[: given.pages]:
        document.import_pages(source, [number])
    document.save(folder / "scan.pdf")
    return folder / "scan.pdf"


def farm_seconds(farm, document, **options):
    return seconds_of(
        lambda: farm.client.result(farm.client.submit(document, force=True, **options))
    )


def in_turn(rounds, *contenders):
    """Each one's median seconds. Taking turns spreads a machine's slow minutes over all of them."""
    laps = [[contender() for contender in contenders] for _ in range(rounds)]
    print("seconds in each round:", *([round(each or 0, 1) for each in lap] for lap in laps))
    return [statistics.median(times) if all(times) else None for times in zip(*laps, strict=True)]


def start_on_core(farm, core):
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    worker = farm.start_worker(wait=False)
    os.sched_setaffinity(0, everywhere)
    farm.await_worker(worker)
    return worker


def scans(given, folder):
    scan = scanned_document(given, folder)
    convert = partial(peers.convert_seconds, [scan], folder / "out", "--ocr", "always")
    fast, bundled, rapidocr, tesseract = in_turn(
        given.rounds,
        lambda: given.models and convert(PAGEFARM_LITE_MODEL_DIR=str(given.models)),
        lambda: convert(PAGEFARM_MODEL_DIR=str(folder)),
        lambda: peers.rapidocr_seconds(scan),
        lambda: peers.tesseract_seconds(scan, folder),
    )
    for models, ours in (("with", fast), ("without", bundled)):
        for peer, theirs in (("RapidOCR's defaults", rapidocr), ("Tesseract", tesseract)):
            if ours:
                show(f"{given.pages} scanned pages, {models} the fast models", ours, peer, theirs)


def workers(given, folder):
    scan, cores = scanned_document(given, folder), sorted(os.sched_getaffinity(0))
    with running_farm(engine="lite") as farm:

        def with_two():
            second = start_on_core(farm, cores[1])
            seconds = farm_seconds(farm, scan, ocr="always")
            second.stop()
            return seconds

        start_on_core(farm, cores[0])
        one, two, local = in_turn(
            given.rounds,
            lambda: farm_seconds(farm, scan, ocr="always"),
            with_two,
            lambda: peers.convert_seconds([scan], folder / "out", "--ocr", "always", "--slots", 2),
        )
    show(f"{given.pages} scanned pages, 2 workers", two, "1 worker", one)
    show(f"{given.pages} scanned pages, 2 workers", two, "convert", local)


def text(given, folder):
    with running_farm(engine="lite") as farm:
        farm.start_worker(slots=2)
        ours, theirs = in_turn(
            given.rounds,
            lambda: farm_seconds(farm, given.long),
            lambda: peers.mineru_seconds([given.long], tempfile.mkdtemp(dir=folder)),
        )
    show(f"{given.long.name}, warm farm", ours, "mineru-kit", theirs)


def latency(given, folder):
    page = folder / "page.pdf"
    page.write_bytes(text_pdf([[f"Line {number} of a short letter." for number in range(20)]]))
    engine = TextEngine("text", Settings(), SlotPlan(queues=["text"]))
    engine.warm_up()
    request = ReadRequest(page, [PlannedPage(page=1, route="text")], JobOptions())
    parsing = statistics.median(seconds_of(lambda: engine.read(request)) for _ in range(9))
    with running_farm(engine="lite") as farm:
        farm.start_worker()
        whole = []
        for _ in range(9):
            time.sleep(1)
            whole.append(farm_seconds(farm, page))
    print(f"1 page, upload to result: {statistics.median(whole):.2f} s; parsing: {parsing:.2f} s")
    with Converter(engine="lite") as converter:
        calls = [seconds_of(lambda: converter.convert(page)) for _ in range(10)]
    print(f"1 page, through a warm Converter: {statistics.median(calls[1:]):.2f} s")
    starts = [seconds_of(lambda: peers.run(*PAGEFARM, "--help")) for _ in range(5)]
    print(f"pagefarm --help: {statistics.median(starts):.2f} s", flush=True)


def slots(given, folder):
    few, many = scaling.measure()
    print(
        f"{scaling.SLOTS} slots: {few:.1%} of the ideal rate with {scaling.REAL_JOBS} jobs waiting"
    )
    print(f"with 10,000 jobs waiting: {many / few:.1%} of that", flush=True)


def overhead(given, folder):
    for name, amount in costs.measure().items():
        print(f"for each chunk, {name}: {amount:.1f}", flush=True)


def main():
    parts = {part.__name__: part for part in (scans, workers, text, latency, slots, overhead)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=Path, nargs="+", help="for `scans` and `workers`")
    parser.add_argument("--pages", type=int, default=20, help="how many to take from the scans")
    parser.add_argument("--spread", action="store_true", help="take them evenly from all pages")
    parser.add_argument("--models", type=Path, help="a folder with the fast models in its fast/")
    parser.add_argument("--long", type=Path, help="for `text`")
    parser.add_argument("--only", choices=parts, nargs="+", default=[*parts])
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    for name, needed in (("scans", "scans"), ("workers", "scans"), ("text", "long")):
        if name in given.only and not getattr(given, needed):
            parser.error(f"`{name}` needs --{needed}")
    for name in given.only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](given, Path(folder))


if __name__ == "__main__":
    main()
