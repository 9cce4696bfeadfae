"""Pagefarm beside its peers, on the same files and cores. The other benchmarks call it."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pypdfium2

from benchmarks.support.rig import seconds_of
from tests.support.farm import PAGEFARM

CORES = len(os.sched_getaffinity(0))
DPI = 200
STOCK_RAPIDOCR = f"""
import sys, numpy, pypdfium2, rapidocr
engine = rapidocr.RapidOCR()
for page in pypdfium2.PdfDocument(sys.argv[1]):
    engine(numpy.array(page.render(scale={DPI} / 72).to_pil()))
"""


def run(*command, **variables):
    env = os.environ | {"ORT_DISABLE_TELEMETRY": "1"} | variables
    done = subprocess.run([*map(str, command)], env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()[-2000:]


def convert_seconds(inputs, output, *options, **variables):
    command = [*PAGEFARM, "convert", *inputs, "-o", output, "--engine", "lite", "--force"]
    return seconds_of(lambda: run(*command, *options, **variables))


def rapidocr_seconds(scan):
    return seconds_of(lambda: run(sys.executable, "-c", STOCK_RAPIDOCR, scan))


def tesseract_seconds(scan, folder):
    """One process for each core. None if it isn't installed."""
    if not shutil.which("tesseract"):
        return None

    def read_all():
        with ThreadPoolExecutor(CORES) as pool:
            reads = []
            for number, page in enumerate(pypdfium2.PdfDocument(scan)):
                picture = folder / f"{number}.pgm"
                page.render(scale=DPI / 72, grayscale=True).to_pil().convert("L").save(picture)
                reads.append(pool.submit(run, "tesseract", picture, "-", OMP_THREAD_LIMIT="1"))
            for read in reads:
                read.result()

    return seconds_of(read_all)


def mineru_seconds(inputs, output):
    program = Path(sys.executable).with_name("mineru-kit")
    options = ["-o", output, "--tier", "flash", "--ocr-mode", "txt"]
    return seconds_of(lambda: run(program, "parse", *inputs, *options, MINERU_MODEL_SOURCE="local"))
