"""Makes scans in nine languages, each with two columns and a table, and scores their results.

python -m benchmarks.languages make FOLDER
pagefarm convert FOLDER -o RESULTS --engine lite
python -m benchmarks.languages score FOLDER RESULTS

`make` needs Chromium on PATH, and the fonts of pages.toml. Debian has them in fonts-noto-core,
fonts-freefont-ttf, fonts-dejavu-core, fonts-nanum, fonts-unfonts-core and fonts-tlwg-garuda-ttf.
"""

import argparse
import io
import os
import shutil
import tomllib
import unicodedata
from itertools import groupby
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from PIL import Image, ImageFilter
from rapidfuzz.distance import Indel

from benchmarks.scoring.text import markdown_of, shown_text

DPI = 200
_RIGHT_TO_LEFT = ("ar", "he")
_WITHOUT_SPACES = ("th",)


def make(given: argparse.Namespace) -> None:
    from playwright.sync_api import ViewportSize, sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        parser.error("chromium is not on PATH")
    pages = tomllib.loads(Path(__file__).with_name("pages.toml").read_text("utf-8"))
    random = np.random.default_rng(given.seed)
    given.folder.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        # Chromium's sandbox doesn't start for root.
        browser = playwright.chromium.launch(
            executable_path=path, chromium_sandbox=os.geteuid() != 0
        )
        size = ViewportSize(width=794, height=640)
        tab = browser.new_page(viewport=size, device_scale_factor=DPI / 96)
        for language, page in pages.items():
            truth = "\n\n".join([page["title"], *page["paragraphs"], *page["table"]])
            for number, font in enumerate(page["fonts"], 1):
                tab.set_content(_html(language, page, font, random))
                stem = given.folder / f"{language}-{number}"
                picture = _scanned(Image.open(io.BytesIO(tab.screenshot())), random)
                picture.save(stem.with_suffix(".pdf"), resolution=DPI, quality=60)
                stem.with_suffix(".md").write_text(truth, "utf-8")


def _html(language: str, page: dict[str, Any], font: str, random: np.random.Generator) -> str:
    paragraphs = "".join(f"<p>{text}</p>" for text in page["paragraphs"])
    rows = "".join(f"<tr><td>{row.replace('|', '<td>')}" for row in page["table"])
    direction = "rtl" if language in _RIGHT_TO_LEFT else "ltr"
    return f"""<!doctype html><html lang="{language}" dir="{direction}"><style>
        body {{ font: {random.uniform(10, 12):.1f}pt/1.55 "{font}", "Noto Sans"; margin: 3em 5em }}
        h1 {{ font-size: 1.6em }} p {{ margin: 0 0 .8em }}
        p {{ break-inside: avoid; word-break: keep-all }}
        div {{ columns: 2; column-gap: 2.5em; text-align: {random.choice(["start", "justify"])} }}
        table {{ border-collapse: collapse; width: 100%; margin-top: 1.5em }}
        td {{ padding: .2em .6em; border: {random.choice(["none", "1px solid"])} }}
        tr:first-child {{ font-weight: bold }}
        </style><h1>{page["title"]}</h1><div>{paragraphs}</div><table>{rows}</table>"""


def _scanned(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    """A little askew, blurred and grainy."""
    turned = picture.convert("L").rotate(
        random.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor=255
    )
    shades = np.asarray(turned.filter(ImageFilter.GaussianBlur(0.5))) * 0.9 + 15
    return Image.fromarray(random.normal(shades, 5).clip(0, 255).astype(np.uint8))


def score(given: argparse.Namespace) -> None:
    """Thai goes by its characters, and the others by their words."""
    scores: dict[str, list[float]] = {}
    for truth in sorted(given.folder.glob("*.md")):
        language = truth.stem.partition("-")[0]
        texts = truth.read_text("utf-8"), markdown_of(given.results / f"{truth.stem}.pdf")
        wanted, found = (
            "".join(x) if language in _WITHOUT_SPACES else x for x in map(_words, texts)
        )
        scores.setdefault(language, []).append(Indel.normalized_similarity(wanted, found))
    print(*(f"{language} {mean(own):.3f}" for language, own in scores.items()), sep=", ")
    print(f"mean {mean(map(mean, scores.values())):.3f}")


def _words(markdown: str) -> list[str]:
    """Vowel signs and tone marks are part of a word, so a wrong one counts."""
    runs = groupby(shown_text(markdown).lower(), lambda x: unicodedata.category(x)[0] in "LMN")
    return ["".join(run) for is_word, run in runs if is_word]


parser = argparse.ArgumentParser(
    "python -m benchmarks.languages",
    description=__doc__,
    formatter_class=argparse.RawTextHelpFormatter,
)
commands = parser.add_subparsers(required=True)
maker, scorer = commands.add_parser("make"), commands.add_parser("score")
for command, run in ((maker, make), (scorer, score)):
    command.add_argument("folder", type=Path)
    command.set_defaults(run=run)
maker.add_argument("--seed", type=int, default=1)
scorer.add_argument("results", type=Path)
arguments = parser.parse_args()
arguments.run(arguments)
