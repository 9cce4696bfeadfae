import itertools
import random

import pytest

from pagefarm_workers.engines.vision.loops import MOST_COLUMNS, MOST_ROWS, LoopDetector
from tests.support.vision_engines import surya_block
from tests.support.vision_server import tokens_of

WORDS = [
    "barley",
    "field",
    "was",
    "the",
    "weighed",
    "after",
    "rain",
    "north",
    "stored",
    "of",
    "dry",
]


def prose(words, seed=0):
    return " ".join(random.Random(seed).choices(WORDS, k=words)) + ".\n\n"


def tokens_until_cut(start, units, batch=1, limit=20_000):
    """How far past `start` the reply ran, or None if it was never cut."""
    detector = LoopDetector()
    assert not any(detector.feed(token) for token in tokens_of(start))
    tokens = itertools.chain.from_iterable(map(tokens_of, units))
    for sent in range(batch, limit, batch):
        piece = "".join(itertools.islice(tokens, batch))
        if not piece:
            return None
        if detector.feed(piece):
            return sent
    return None


LOOPS = {
    "a word": lambda _: " the",
    "a letter": lambda _: "a",
    "a digit": lambda _: "0",
    "blank lines": lambda _: "\n",
    "dots without end": lambda _: ". ",
    "a sentence": lambda _: "The same is true of the north field. ",
    "a paragraph": lambda _: prose(140, seed=1),
    "Chinese": lambda _: "本公司董事会保证报告内容真实。",
    "a formula": lambda _: r"\frac{1}{2} + ",
    "a line of contents": lambda _: "Introduction ........ 5\n",
    "bare numbers": lambda n: f"{n}, ",
    "numbered lines": lambda n: f"{n}. See the note above.\n",
    "two counters": lambda n: f"In {1900 + n} it rose to {5 * n}. ",
    "section numbers": lambda n: f"2.{n} Scope\n",
    "decimals": lambda n: f"{n / 10:.1f} ",
    "indices": lambda n: f"x_{{{n}}} + ",
    "drifting boxes": lambda n: surya_block("Text", f"9 {n * n % 997} 80 {n}", "<p>Total due</p>"),
}


@pytest.mark.parametrize("kind", LOOPS)
def test_a_loop_is_cut_within_500_tokens_of_its_start(kind):
    assert tokens_until_cut(prose(400), map(LOOPS[kind], itertools.count(1))) <= 500


@pytest.mark.parametrize("kind", ["a word", "a digit", "a paragraph", "Chinese", "numbered lines"])
def test_so_is_a_loop_that_the_server_sends_several_tokens_at_a_time(kind):
    assert tokens_until_cut(prose(400), map(LOOPS[kind], itertools.count(1)), batch=7) <= 500


def test_a_loop_over_a_long_passage_is_cut_in_its_third_copy():
    passage = prose(600, seed=2)
    assert tokens_until_cut("", itertools.repeat(passage)) <= 3 * len(tokens_of(passage)) + 32


PAGES = {
    "prose": [prose(3000)],
    "two copies of a receipt": [prose(500)] * 2,
    "dot leaders": [f"Chapter {n} {'. ' * 70}{n * 3}\n" for n in range(1, 60)],
    "tight dot leaders": [f"Section {n}{'.' * 120}{n}\n" for n in range(1, 60)],
    "lines to write on": ["_" * 70 + "\n"] * 40,
    "equal HTML cells": ["<table>", *["<tr>" + "<td>0</td>" * 20 + "</tr>\n"] * 60, "</table>"],
    "empty HTML cells": ["<table>", *["<tr>" + "<td></td>" * 40 + "</tr>"] * 30, "</table>"],
    "equal Markdown cells": ["| n/a " * 12 + "|\n"] * 70,
    "a matrix": [f"{n} -1" + " 1" * 14 + " \n" for n in range(45)],
    "numbered rows": [f"<tr><td>{n}</td><td>Yes</td><td>0</td></tr>" for n in range(100)],
    "columns of figures": [f"{random.Random(n).random():.3f}\n" for n in range(600)],
    "sparse figures": [f"{int(random.Random(n).random() < 0.08)} " for n in range(600)],
    "line numbers of a pleading": [f"{n}\n" for n in range(1, 29)],
    "a sheet of photographs": [surya_block("Image", f"9 {n} 80 99", "<img/>") for n in range(40)],
}


@pytest.mark.parametrize("batch", [1, 7])
@pytest.mark.parametrize("kind", PAGES)
def test_a_page_that_repeats_by_nature_is_not_cut(kind, batch):
    assert tokens_until_cut(prose(50), PAGES[kind], batch) is None


@pytest.mark.parametrize(
    ("unit", "most"),
    [("<tr><td>0</td><td>0</td></tr>", MOST_ROWS), ("<td></td>", MOST_COLUMNS), ("| - ", 170)],
)
def test_a_table_is_cut_once_no_page_could_hold_it(unit, most):
    ran = tokens_until_cut("<table>", itertools.repeat(unit))
    assert ran <= most * len(tokens_of(unit)) + 64
