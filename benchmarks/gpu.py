"""Measures `lite` on this machine's GPUs, beside its CPU path and stock RapidOCR.

python -m benchmarks.gpu PDF... [--pages 1-4] [--seconds 20] [--skip farm counts engine cpu stock]

Every page is read by OCR. Needs redis-server; the store is SeaweedFS if `weed` is on PATH, else a
folder. With no card, PAGEFARM_LITE_BACKEND=torch runs the model server on the CPU,
and `--skip farm engine cpu stock` gives the counts alone, without torch.
"""

import argparse
import contextlib
import itertools
import math
import os
import re
import shutil
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pynvml
import pypdfium2
from rapidfuzz.distance import Indel

from benchmarks.support.card_counts import CountingNetworks
from benchmarks.support.rig import seconds_of
from pagefarm import Client
from pagefarm.local.tuning.sample import count_pages, repeated, take_sample
from pagefarm.local.tuning.trials import Bench
from pagefarm_core.logs import silence_logs
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.page_ranges import format_pages, select_pages
from pagefarm_core.settings import load_settings
from pagefarm_workers.gpu.cards import used_vram_gb, visible_cards
from pagefarm_workers.inference.model_files import find_models
from pagefarm_workers.machine import usable_cores
from pagefarm_workers.runtime.slot_planning import plan_slots
from tests.support.farm import PAGEFARM
from tests.support.servers import HOST, Process, S3Server, eventually, free_port, succeeds

MARKUP = re.compile(r"!\[[^\]]*\]\([^)]*\)|</?[a-z][^>]*>")
COUNTED_CHUNKS = 16
WORD = re.compile(r"\w(?:[\w.,]*\w)?")


class Farm:
    """`pagefarm up`, from its start until all of its slots are ready."""

    def __init__(self, stack, given, folder, slots, **variables):
        self.given = given
        folder.mkdir()
        env = {**os.environ, **variables, "PAGEFARM_STORE": str(folder / "store")}
        if shutil.which("weed"):
            s3 = S3Server(folder / "s3")
            stack.callback(s3.kill)
            env |= s3.env | {"PAGEFARM_STORE": s3.new_prefix()}
        env.pop("PAGEFARM_REDIS_URL", None)
        port, started = free_port(), time.perf_counter()
        flags = ["--port", port, "--data", folder, "--engine", "lite", "--slots", slots]
        self.up = Process([*PAGEFARM, "up", *flags], folder / "up.log", env)
        stack.callback(self.up.kill)
        self.client = stack.enter_context(Client(f"http://{HOST}:{port}", retry_seconds=0))
        eventually(self._is_ready, 600, "the farm to be ready")
        self.start_seconds = time.perf_counter() - started

    def convert(self, file, most_pages=None):
        """Its pages and its Markdown."""
        pages = self.given.pages
        if most_pages:
            pages = format_pages(self.given.chosen[file][:most_pages])
        job = self.client.submit(file, force=True, ocr="always", pages=pages)
        job = self.client.wait(job)
        assert job.state == "succeeded", job
        return job.pages.total, self.client.file(job, "document.md").decode()

    def convert_all(self, files, most_pages=None):
        """The results, and the pages a second from the first upload to the last result."""
        started = time.perf_counter()
        with ThreadPoolExecutor(min(len(files), 64)) as pool:
            results = list(pool.map(self.convert, files, itertools.repeat(most_pages)))
        return results, sum(pages for pages, _ in results) / (time.perf_counter() - started)

    def rate_under_load(self, expected_rate):
        """Of as many of the files' pages as should take the given seconds."""
        files, wanted = self.given.files, self.given.seconds * expected_rate
        total = sum(map(len, self.given.chosen.values()))
        most_pages = None if wanted >= total else math.ceil(wanted / len(files))
        results, rate = self.convert_all(files * math.ceil(wanted / total), most_pages)
        return sum(pages for pages, _ in results), rate

    def _is_ready(self):
        assert self.up.alive, self.up.output
        workers = self.client.workers() if succeeds(self.client.workers) else []
        states = [slot.state for worker in workers for slot in worker.slots]
        return states and len(states) >= self.given.slots_in_all and set(states) == {"idle"}


@contextlib.contextmanager
def watching(cards):
    """Yields a dict that gets the peak VRAM, and how busy the cards and the cores were."""
    found, busy, vram, done = {}, [], [0], threading.Event()

    def watch():
        pynvml.nvmlInit()
        handles = [pynvml.nvmlDeviceGetHandleByUUID(card.uuid) for card in cards]
        while not done.wait(0.1):
            vram.extend(used_vram_gb(card) or 0 for card in cards)
            with contextlib.suppress(pynvml.NVMLError):  # a MIG slice doesn't say
                busy.extend(pynvml.nvmlDeviceGetUtilizationRates(x).gpu for x in handles)

    if cards:
        threading.Thread(target=watch, daemon=True).start()
    psutil.cpu_percent()
    yield found
    done.set()
    found |= {"cores": psutil.cpu_percent(), "vram": max(vram)}
    found["card"] = statistics.mean(busy) if busy else None


def word_agreement(texts, others):
    """The longest common sequence of words over the mean length, for all documents together."""
    pairs = [
        [WORD.findall(MARKUP.sub(" ", text)) for text in pair]
        for pair in zip(texts, others, strict=True)
    ]
    words = sum(len(ours) + len(theirs) for ours, theirs in pairs)
    return 1 - sum(Indel.distance(*pair) for pair in pairs) / max(words, 1)


def show(what, figure):
    print(f"{what:<58}{figure}", flush=True)


def measure_farm(given, folder, cards):
    """Returns each file's Markdown, and the pages a second under load."""
    with contextlib.ExitStack() as stack:
        with watching(cards) as starting:
            farm = Farm(stack, given, folder / "served", given.slots)
        # A few pages for each slot record the usual graphs, and say how large the load should be.
        files = list(itertools.islice(itertools.cycle(given.files), given.slots_in_all))
        _, rate = farm.convert_all(files, 4)
        pages, rate = farm.rate_under_load(rate)
        show(f"the whole farm ({pages} pages)", f"{rate:.2f} pages/s")
        print(f"  {given.machine}")
        show("start-up, until every slot is ready", f"{farm.start_seconds:.1f} s")
        with watching(cards) as load:
            pages, rate = farm.rate_under_load(rate)
        show(f"the whole farm again ({pages} pages)", f"{rate:.2f} pages/s")
        card = "-" if load["card"] is None else f"{load['card']:.0f}%"
        show("  busy meanwhile: the card; the cores", f"{card}; {load['cores']:.0f}%")
        peak = max(starting["vram"], load["vram"])
        show("  peak VRAM, start-up included", f"{peak:.1f} GB" if cards else "-")
        results, once = farm.convert_all(given.files)
        sizes = [pages for pages, _ in results]
        show(f"farm, the files once ({sum(sizes)} pages)", f"{once:.2f} pages/s")
        longest = given.files[sizes.index(max(sizes))]
        laps = [seconds_of(lambda: farm.convert(longest)) for _ in range(3 if cards else 1)]
        what = f"{longest.name} ({max(sizes)} pages), upload to result"
        show(what, f"{statistics.median(laps):.1f} s")
        devices = {slot.device for worker in farm.client.workers() for slot in worker.slots}
        assert not cards or "cpu" not in devices, farm.up.output
    return [text for _, text in results], rate


def show_counts(settings, sample):
    """Of chunks spread evenly over the files."""
    counts = CountingNetworks(settings)
    for chunk in sample[:: math.ceil(len(sample) / COUNTED_CHUNKS)]:
        counts.read(chunk.pdf)
    pages = counts.pages
    show(f"for each of {pages} pages: round trips", f"{len(counts.round_trips) / pages:.1f}")
    replays = (f"{counts.replays(ratio) / pages:.1f}" for ratio in (16, 32, 64))
    show("  replays at ratios 16, 32 and 64", ", ".join(replays))
    for (task, pace), pixels in sorted(counts.padded.items()):
        what = f"pixels of {pace} tiles" if task == "detect" else f"width of {pace} strips"
        show(f"  {what}", f"{pixels / pages:,.0f}")
    padding = (f"{counts.padding(task):.0%}" for task in ("recognise", "detect"))
    show("  padding of strips; of tiles", "; ".join(padding))
    outside = (counts.seconds - counts.seconds_inside) / pages
    show("  CPU time outside the networks", f"{outside:.2f} s")


def measure_cpu_path(given, folder, texts):
    given.slots_in_all = usable_cores()
    with contextlib.ExitStack() as stack:
        farm = Farm(stack, given, folder / "cpu", usable_cores(), PAGEFARM_LITE_BACKEND="onnx")
        results, rate = farm.convert_all(given.files)
    show("farm on the CPU path, the files once", f"{rate:.2f} pages/s")
    theirs = [text for _, text in results]
    show("word agreement with the CPU path", f"{word_agreement(texts, theirs):.2%}")
    for file, *pair in zip(given.files, texts, theirs, strict=True):
        show(f"  {file.name}", f"{word_agreement(pair[:1], pair[1:]):.2%}")
        for path, text in zip(("served", "cpu"), pair, strict=True) if given.keep else ():
            (given.keep / f"{file.stem}.{path}.md").write_text(text, "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--pages", help="of each file, as in a job; by default all")
    parser.add_argument("--seconds", type=float, default=20, help="of load for each rate")
    parser.add_argument("--slots", type=int, help="on each card; by default what a worker takes")
    parts = ["farm", "counts", "engine", "cpu", "stock"]
    parser.add_argument("--skip", choices=parts, nargs="+", default=[])
    parser.add_argument("--keep", type=Path, help="a folder for the Markdown of both paths")
    given = parser.parse_args()
    silence_logs()
    settings = load_settings()
    plans = plan_slots(settings, ["lite"], given.slots)
    if not plans[0].served and not {"farm", "engine"}.issubset(given.skip):
        parser.error("no GPU is usable: run `pagefarm doctor`, or set PAGEFARM_LITE_BACKEND=torch")
    cards = [] if plans[0].device == "cpu" else visible_cards()
    given.slots, given.slots_in_all = len(plans) // max(len(cards), 1), len(plans)
    given.chosen = {
        x: select_pages(given.pages, len(pypdfium2.PdfDocument(x))) for x in given.files
    }
    names = ", ".join(card.name for card in cards) or "no card: torch on the CPU"
    store = "SeaweedFS" if shutil.which("weed") else "a folder"
    models = "without" if find_models(settings).lacks_fast_models else "with"
    given.machine = (
        f"{names}; {usable_cores()} cores; {len(plans)} slots; the store is {store}; "
        f"{models} the fast models"
    )

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        texts, rate = (None, 1) if "farm" in given.skip else measure_farm(given, folder, cards)
        options = JobOptions(engine="lite", ocr="always", pages=given.pages)
        sample = take_sample(given.files, options, settings, math.inf, folder / "sample")
        if "counts" not in given.skip:
            show_counts(settings, sample)
        chunks = math.ceil(given.seconds * rate / count_pages(sample)) * len(sample)
        bench = Bench(settings, options, repeated(sample, chunks), next(iter(cards), None))
        if "engine" not in given.skip:
            trial = bench.try_slots(plans[0].batch_ratio or 2, given.slots)
            what = f"engine alone on one device ({count_pages(bench.sample)} pages)"
            show(what, trial.trouble or f"{trial.pages_per_second:.2f} pages/s")
        if texts and "cpu" not in given.skip:
            measure_cpu_path(given, folder, texts)
        if "stock" not in given.skip:
            trial = bench.try_stock()
            show(
                "stock RapidOCR, on the CPU",
                trial.trouble or f"{trial.pages_per_second:.2f} pages/s",
            )


if __name__ == "__main__":
    main()
