"""Born-digital pages: Pagefarm beside MinerU, pymupdf4llm and LiteParse, for speed and score.

python -m benchmarks.text_pages DIGITAL --peers PYTHON [--sets FOLDER] [--keep FOLDER]

PYTHON is that of a scratch environment with pymupdf4llm and liteparse, which are no dependencies.
Each of the sets columns, margins, tables, statements and formulas that FOLDER has is scored.
A ratio above 1 means Pagefarm is faster.
"""

import argparse
import resource
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.scoring.sets import set_scores
from benchmarks.support import peers
from benchmarks.support.rig import seconds_of

SCORED = ("columns", "margins", "tables", "statements", "formulas")
PEERS = {
    "pymupdf4llm": """
import pymupdf4llm
read = lambda path: pymupdf4llm.to_markdown(path, use_ocr=False, header=False, footer=False)
""",
    "LiteParse": """
import liteparse
parser = liteparse.LiteParse(ocr_enabled=False, output_format="markdown", quiet=True)
read = lambda path: parser.parse(path).text
""",
}
EACH_FILE = """
import pathlib, sys
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.pdf")):
    result = pathlib.Path(sys.argv[2], path.name)
    result.mkdir(parents=True)
    (result / "document.md").write_text(read(str(path)), "utf-8", "replace")
"""


def pagefarm(source, output, ocr="never"):
    peers.convert_seconds(sorted(source.glob("*.pdf")), output, "--ocr", ocr)


def mineru(source, output):
    peers.mineru_seconds(sorted(source.glob("*.pdf")), output)
    for markdown in [*output.glob("*.md")]:
        result = markdown.with_suffix(".pdf")
        result.mkdir()
        markdown.rename(result / "document.md")


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("digital", type=Path)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--only", nargs="+", choices=["Pagefarm", "MinerU", *PEERS])
    parser.add_argument("--sets", type=Path)
    parser.add_argument("--keep", type=Path, help="leave the results in this new folder")
    given = parser.parse_args()
    readers = {"Pagefarm": pagefarm, "MinerU": mineru} | {
        name: partial(peers.run, given.peers, "-c", code + EACH_FILE)
        for name, code in PEERS.items()
    }
    ours = None
    for name in given.only or readers:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(given.keep or temporary, name)
            before = cpu_seconds()
            seconds = seconds_of(partial(readers[name], given.digital, folder / "digital"))
            ours = seconds if name == "Pagefarm" else ours
            ratio = f", ratio {seconds / ours:.2f}" if ours else ""
            print(f"{name}: {seconds:.1f} s, {cpu_seconds() - before:.1f} s of CPU{ratio}")
            if given.sets:
                read = partial(pagefarm, ocr="auto") if name == "Pagefarm" else readers[name]
                for part in SCORED:
                    if (given.sets / part).is_dir():
                        read(given.sets / part, folder / part)
                print(set_scores(given.sets, folder), flush=True)


if __name__ == "__main__":
    main()
