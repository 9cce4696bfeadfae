"""Whatever blocks an engine gives, the reducer keeps their words and chunks change nothing."""

import json
import random
import re

import pytest
from mineru.types import MiddleJson

from pagefarm_core.model.plan import Bookmark
from tests.support.reducing import plan_of, reduce_pages, table_block, text_block

PAGES = 15
KINDS = ["text"] * 4 + ["paragraph_title", "doc_title", "caption", "page_footnote", "ref_text"]
MARGINS = ["header", "footer", "page_number", "text", "paragraph_title"]
TEXTS = [
    *("Crops", "Chapter {n}", "{n}.1 Barley", "第{n}章 总则", "{n}", "- {n} -", "Page {n} of 15"),
    *("Invoice 4081{n}", "Table {n}: Yields", "iv", "* * *", "• Oats", "Sown Late", "A. Rye"),
    "the field by the river was sown with barley after a late and wet spring, and came up in",
    "The bridge at the foot of the long meadow stands on old brackets that are made of cast-",
]
LIKE_NUMBERS = """
    Book Part Section Page Value Index I IIII XL v. (i) A.1 0 1. 1..1 § İ Ⅳ ² ① ٣ ١٢. ½ 十百 第 章
"""


def random_block(chance, page, kinds, top):
    text = chance.choice(TEXTS).format(n=page)
    block = text_block(text, chance.choice(kinds), top, chance.choice([1, 1, 2]))
    if chance.random() < 0.2:
        block["content"].insert(0, {"type": "text", "content": "Note ", "styles": ["bold"]})
    if chance.random() < 0.8:
        size, font = chance.choice([8, 10, 10, 14]), chance.choice(["Serif", None])
        block["evidence"] = {"size": size, "bold": chance.random() < 0.3, "font": font}
    return block


def random_page(chance, page):
    if chance.random() < 0.3:
        rows = [["Ward", "Votes"]] * chance.randrange(2) + [[f"Ward {page}", 7], ["Other", "-"]]
        middle = [table_block(rows)]
    else:
        middle = [random_block(chance, page, KINDS, 0.1 + 0.15 * n) for n in range(5)]
    edges = [random_block(chance, page, MARGINS, top) for top in (0.03, 0.94)]
    return [edges[0], *middle, edges[1]][chance.randrange(2) :]


def files_of(result):
    return {path.name: path.read_bytes() for path in result.iterdir()}


def words_of(text):
    return set(re.findall(r"\w+", text))


@pytest.mark.parametrize("seed", range(12))
def test_chunks_of_any_size_give_the_same_valid_files_with_every_word(tmp_path, seed):
    chance = random.Random(seed)
    pages = [random_page(chance, page) for page in range(1, PAGES + 1)]
    plan = plan_of(range(1, PAGES + 1))
    plan.bookmarks = [
        Bookmark(title=chance.choice([*TEXTS, "Note"]).format(n=n), depth=n % 3, page=n)
        for n in range(1, PAGES + 1)
        if seed % 2
    ]

    files, *others = (
        files_of(reduce_pages(tmp_path / str(size), pages, size, plan)) for size in (1, 7, 1000)
    )

    assert others == [files, files]
    MiddleJson.from_json(files["middle.json"])
    blocks = json.loads(files["content.json"])["blocks"]
    for number, page in enumerate(pages, 1):
        given = [span["content"] for x in page if x["type"] != "table" for span in x["content"]]
        kept = [f"{x['text']} {x.get('caption', '')}" for x in blocks if x["page"] == number]
        assert words_of(" ".join(given)) <= words_of(" ".join(kept))


@pytest.mark.parametrize("seed", range(4))
def test_words_that_only_look_like_numbers_are_kept(tmp_path, seed):
    chance, words = random.Random(seed), LIKE_NUMBERS.split()
    places = {"text": 0.03, "paragraph_title": 0.3, "caption": 0.6, "footer": 0.94}
    texts = [[" ".join(chance.choices(words, k=2)) for _ in places] for _ in range(200)]
    pages = [[*map(text_block, own, places, places.values(), [1] * 4)] for own in texts]

    blocks = json.loads((reduce_pages(tmp_path, pages, 200) / "content.json").read_bytes())[
        "blocks"
    ]

    for number, own in enumerate(texts, 1):
        kept = " ".join(block["text"] for block in blocks if block["page"] == number)
        assert words_of(" ".join(own)) <= words_of(kept)
