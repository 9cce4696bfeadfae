"""Prints how well `pagefarm convert --engine lite` reads a corpus of real documents.

python -m benchmarks.accuracy CORPUS [--only FIGURE ...] [--keep FOLDER]

CORPUS is what benchmarks.documents fetches. The exit status is 1 if a target is missed.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import pypdfium2

from benchmarks.scoring.facts import fact_score
from benchmarks.scoring.tables import grids_in
from benchmarks.scoring.text import word_accuracy
from benchmarks.scoring.text_layers import column_texts, language_of, number_grid, numbers_in_place
from pagefarm_core.pdf.slicing import slice_pdf

Result = tuple[str, float, float | None]
"""What was measured, its value and its target."""
SUFFIXES = {".pdf", ".png", ".jpg", ".tif"}


@dataclass
class Bench:
    corpus: Path
    folder: Path
    slots: int | None

    def convert(self, inputs: list[Path], name: str, *options: str) -> Path:
        output = self.folder / name
        program = shutil.which("pagefarm", path=Path(sys.executable).parent) or "pagefarm"
        command = [program, "convert", *map(str, inputs), "-o", str(output), "--force", *options]
        command += ["--engine", "lite", *(["--slots", str(self.slots)] if self.slots else [])]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            print(done.stderr, file=sys.stderr)
        return output

    def markdown(self, inputs: list[Path], name: str, *options: str) -> list[str]:
        output = self.convert(inputs, name, *options)
        return [(output / path.name / "document.md").read_text("utf-8") for path in inputs]

    def page(self, source: Path, index: int) -> Path:
        """One page as a PDF of its own."""
        target = self.folder / f"{source.stem}-{index + 1}.pdf"
        slice_pdf(source, [index], target)
        return target

    def picture(self, page: Path) -> Path:
        target = page.with_suffix(".png")
        pypdfium2.PdfDocument(page)[0].render(scale=200 / 72).to_pil().save(target, dpi=(200, 200))
        return target


def words(bench: Bench) -> Iterator[Result]:
    targets = {"unlv-8087-054.tif": 0.95, "phototest-rotated-left.png": 0.98}
    paths = [bench.corpus / "images" / name for name in targets]
    for path, text in zip(paths, bench.markdown(paths, "words"), strict=True):
        truth = path.with_suffix(".truth.txt").read_text("utf-8", "replace")
        yield f"word accuracy, {path.name}", word_accuracy(truth, text), targets[path.name]


def rotations(bench: Bench) -> Iterator[Result]:
    pages = [bench.page(bench.corpus / "scans/linn-cardinal.pdf", index) for index in range(4)]
    pages.append(bench.corpus / "scans/linn-rotated-skew.pdf")
    upright, *others = bench.markdown(pages, "rotations")
    for page, text in zip(pages[1:], others, strict=True):
        yield f"agreement with the upright page, {page.name}", word_accuracy(upright, text), 0.97


def columns(bench: Bench) -> Iterator[Result]:
    """Against the scan's own hidden text, left column first."""
    source = bench.corpus / "scans/us-patent-4441207.pdf"
    truths = column_texts(source)
    texts = bench.markdown([bench.page(source, index) for index in truths], "columns")
    scores = [word_accuracy(*pair) for pair in zip(truths.values(), texts, strict=True)]
    yield f"column order, worst of {len(scores)} pages of {source.name}", min(scores), 0.8


def languages(bench: Bench) -> Iterator[Result]:
    sources = {path: language_of(path) for path in sorted(bench.corpus.glob("digital/*.pdf"))}
    for language in ("English", "Chinese"):
        every_page = [
            (path, index)
            for path in sources
            if sources[path] == language
            for index in range(len(pypdfium2.PdfDocument(path)))
        ]
        pages = [bench.page(*drawn) for drawn in random.Random(0).sample(every_page, 10)]
        scores = _against_text_layer(bench, pages)
        for page, score in scores.items():
            yield f"  {page.stem}", score, None
        yield f"agreement with the text layer, 10 {language} pages", mean(scores.values()), 0.9


def persian(bench: Bench) -> Iterator[Result]:
    """It needs Tesseract's pack for Persian."""
    source = bench.corpus / "digital/owasp-asvs-4.0-fa.pdf"
    drawn = random.Random(0).sample(range(len(pypdfium2.PdfDocument(source))), 10)
    pages = [bench.page(source, index) for index in drawn]
    truths = bench.markdown(pages, "persian-layers", "--ocr", "never")
    texts = bench.markdown(pages, "persian", "--ocr", "always")
    score = mean(map(word_accuracy, truths, texts))
    yield "agreement with the text layer, 10 Persian pages", score, None


def _against_text_layer(bench: Bench, pages: list[Path]) -> dict[Path, float]:
    truths = bench.markdown(pages, "text-layers", "--ocr", "never")
    texts = bench.markdown([bench.picture(page) for page in pages], "languages")
    return dict(zip(pages, map(word_accuracy, truths, texts), strict=True))


def numbers(bench: Bench) -> Iterator[Result]:
    source = bench.corpus / "long/uintah-2014-votes.pdf"
    drawn = random.Random(0).sample(range(len(pypdfium2.PdfDocument(source))), 5)
    pages = [bench.page(source, index) for index in drawn]
    texts = bench.markdown([bench.picture(page) for page in pages], "numbers")
    truths = [number_grid(page) for page in pages]
    right = sum(
        max((numbers_in_place(truth, table) for table in grids_in(text)), default=0)
        for truth, text in zip(truths, texts, strict=True)
    )
    total = sum(len(truth) for truth in truths)
    yield f"numbers in their row and column, of {total} on 5 pages", right / total, 0.9


def facts(bench: Bench) -> Iterator[Result]:
    folder = bench.corpus / "facts"
    for name, options, target in (("facts", (), 0.55), ("facts-ocr", ("--ocr", "always"), None)):
        output = bench.convert([folder], name, *options)
        share = fact_score(folder / "dataset.jsonl", output)
        yield " ".join(["facts that hold", *options]), share, target


def corpus(bench: Bench) -> Iterator[Result]:
    """The first pages of every document. One that fails is named, with the cause."""
    total = sum(path.suffix in SUFFIXES for path in bench.corpus.rglob("*"))
    output = bench.convert([bench.corpus], "corpus", "--pages", "1-4")
    manifests = [json.loads(path.read_bytes()) for path in output.rglob("manifest.json")]
    codes = Counter(notice["code"] for manifest in manifests for notice in manifest["warnings"])
    print("warnings:", re.sub("[{}']", "", str(dict(codes))) or "none")
    succeeded = sum(manifest["state"] == "succeeded" for manifest in manifests)
    yield f"documents that succeed, of {total}", succeeded / total, None


FIGURES = {
    f.__name__: f for f in (words, rotations, columns, languages, persian, numbers, facts, corpus)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=FIGURES, default=list(FIGURES))
    parser.add_argument("--keep", type=Path, help="leave the results in this folder")
    parser.add_argument("--slots", type=int)
    given = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as temporary:
        folder = given.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(given.corpus, folder, given.slots)
        for name in given.only:
            for what, value, target in FIGURES[name](bench):
                is_missed = target is not None and value < target
                verdict = f"{'MISSES' if is_missed else 'meets'} {target}" if target else ""
                print(f"{what:<64} {value:.3f}  {verdict}", flush=True)
                missed |= is_missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
