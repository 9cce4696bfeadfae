"""Prints how fast each document in a folder is triaged and split, in pages per CPU second.

python -m benchmarks.split [FOLDER]

Without a folder, it makes scans with hidden text: 300 dpi, and 500 words a page.
"""

import argparse
import tempfile
import time
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.options import JobOptions
from pagefarm_core.pdf.file_type import detect_type
from pagefarm_core.pdf.opening import open_pdf
from pagefarm_core.pdf.split import split_document
from pagefarm_core.pdf.triage.routing import Router
from pagefarm_core.settings.limits import Limits

SUFFIXES = {".pdf", ".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff"}


def time_triage(path: Path, scratch: Path) -> float:
    with open_pdf(path, path.name, Limits(), scratch) as source:
        router = Router(source, path.name, "auto")
        started = time.process_time()
        for number in range(1, source.page_count + 1):
            router.route(number)
        return time.process_time() - started


def write_scans(folder: Path) -> None:
    from tests.support.hidden_text import searchable_scan
    from tests.support.odd_documents import PROSE, scan_of

    clean = np.asarray(scan_of(PROSE, dpi=300).convert("L"))
    grain = np.random.default_rng(0).normal(0, 3, clean.shape)
    scan = Image.fromarray((30 + 0.8 * clean + grain).clip(0, 255).astype(np.uint8))
    for codec, invisible in product(("jpeg", "bitmap"), (True, False)):
        name = f"{codec}-{'invisible-text' if invisible else 'text-under-picture'}.pdf"
        (folder / name).write_bytes(searchable_scan(scan, codec, invisible, pages=40))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    with tempfile.TemporaryDirectory() as made:
        if not (folder := parser.parse_args().folder):
            write_scans(folder := Path(made))
        measure(folder)


def measure(folder: Path) -> None:
    pages: Counter[str] = Counter()
    seconds = {"triage": 0.0, "split": 0.0}
    print(f"{'document':<44} {'pages':>5} {'triage/s':>8} {'split/s':>8} {'size':>5}  routes")
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES):
        name = str(path.relative_to(folder))[-44:]
        with tempfile.TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            started = time.process_time()
            try:
                plan = split_document(path, path.name, JobOptions(), Limits(), scratch)
            except DocumentError as error:
                print(f"{name:<44} {error.code}")
                continue
            took = {"split": time.process_time() - started}
            size = sum(chunk.stat().st_size for chunk in scratch.iterdir()) / path.stat().st_size
            if detect_type(path, path.name) == "pdf":
                took["triage"] = time_triage(path, scratch)
        count = len(plan.pages)
        for step, spent in took.items():
            pages[step] += count
            seconds[step] += spent
        triage, split = (f"{count / took[step]:.0f}" if step in took else "-" for step in seconds)
        routes = Counter(page.route for page in plan.pages)
        summary = ", ".join(f"{total} {route}" for route, total in routes.most_common())
        print(f"{name:<44} {count:>5} {triage:>8} {split:>8} {size:>4.1f}x  {summary}")
    for step, total in pages.items():
        print(
            f"{step}: {total} pages in {seconds[step]:.1f} s, {total / seconds[step]:.0f} pages/s"
        )
    print("The split includes triage. Size is that of all chunk files over that of the source.")


if __name__ == "__main__":
    main()
