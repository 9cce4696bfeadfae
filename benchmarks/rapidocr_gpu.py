"""Stock RapidOCR on a card, in several processes: the peer of `benchmarks.gpu`.

python benchmarks/rapidocr_gpu.py PDF... [--processes 16] [--seconds 20] [--tuned]

It needs a scratch environment with rapidocr, pypdfium2 and onnxruntime-gpu, which is no dependency.
It only renders pages and reads their lines: there is no layout, Markdown, queue or store.
"""

import argparse
import multiprocessing
import random
import time

import numpy as np
import onnxruntime
import pypdfium2
from rapidocr import RapidOCR

DPI = 200
ENGINE = "EngineConfig.onnxruntime"
ON_A_CARD = {f"{ENGINE}.use_cuda": True, f"{ENGINE}.intra_op_num_threads": 1}
TUNED = {
    f"{ENGINE}.cuda_ep_cfg.cudnn_conv_algo_search": "HEURISTIC",
    "Global.use_cls": False,
    "Rec.rec_batch_num": 32,
}


def pages_per_second(pages, options, seconds, barrier):
    """Of one process, from when all have read a page until the page that ends the time."""
    onnxruntime.preload_dlls()
    engine = RapidOCR(params={"Global.log_level": "error", **options})
    documents = {file: pypdfium2.PdfDocument(file) for file in dict(pages)}

    def read(file, index):
        engine(np.array(documents[file][index].render(scale=DPI / 72).to_pil()))

    read(*pages[-1])
    assert "CUDAExecutionProvider" in engine.text_rec.session.session.get_providers()
    barrier.wait(120)
    started, count = time.perf_counter(), 0
    while (taken := time.perf_counter() - started) < seconds:
        read(*pages[count % len(pages)])
        count += 1
    return count / taken


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--processes", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--tuned", action="store_true", help=f"with {TUNED}")
    given = parser.parse_args()
    pages = [(x, index) for x in given.files for index in range(len(pypdfium2.PdfDocument(x)))]
    random.Random(0).shuffle(pages)
    options, count = ON_A_CARD | (TUNED if given.tuned else {}), given.processes
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(count) as pool:
        barrier = manager.Barrier(count)
        starts = (n * len(pages) // count for n in range(count))
        shares = [(pages[n:] + pages[:n], options, given.seconds, barrier) for n in starts]
        rate = sum(pool.starmap(pages_per_second, shares, chunksize=1))
    print(f"RapidOCR{', tuned' * given.tuned}, in {count} processes: {rate:.2f} pages/s")


if __name__ == "__main__":
    main()
