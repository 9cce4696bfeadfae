import random
import re
from itertools import pairwise

import pytest

from pagefarm_core.content.entries import Entry
from pagefarm_core.content.passages import cut_passages
from pagefarm_core.model.manifest import Manifest, ManifestSource
from tests.support.random_tables import random_pages
from tests.support.reducing import (
    heading_block,
    markdown_of,
    passages_of,
    table_block,
    text_block,
)

SOURCE = ManifestSource(name="a.pdf", sha256="0" * 64)
OPENING = "The field by the river was sown with barley after a late and wet spring, and it came"


def block(kind, text, page=1, top=0.1, **more):
    """As in content.json."""
    return Entry(type=kind, text=text, page=page, bbox=(0.1, top, 0.9, top + 0.1), **more)


def cut(blocks, size=None, source=SOURCE):
    return list(cut_passages(blocks, Manifest(state="succeeded", source=source, options={}), size))


def texts(passages):
    return [passage["text"] for passage in passages]


def test_a_passage_has_the_headings_above_it_and_a_small_one_joins_its_neighbour(tmp_path):
    rye, stock = (
        f"{OPENING} up tall, and was cut in August.",
        f"{OPENING} up as fodder for the few cows.",
    )
    pages = [
        [heading_block("1 Crops"), heading_block("1.1 Rye", top=0.2), text_block(rye, top=0.3)],
        [heading_block("1.2 Oats"), heading_block("2 Stock", top=0.2), text_block(stock, top=0.3)],
        [heading_block("3 Notes"), text_block("None.", top=0.3)],
    ]
    passages = passages_of(tmp_path, pages, metadata={"groups": ["farm"]})
    assert [(p["section"], p["pages"], p["text"]) for p in passages] == [
        (["1 Crops", "1.1 Rye"], [1], f"## 1 Crops\n\n### 1.1 Rye\n\n{rye}"),
        (["2 Stock"], [2, 3], f"### 1.2 Oats\n\n## 2 Stock\n\n{stock}\n\n## 3 Notes\n\nNone."),
    ]
    assert [box["bbox"][1] for box in passages[0]["boxes"]] == [0.1, 0.2, 0.3]
    assert {passage["document"] for passage in passages} == {"a.pdf"}
    assert (passages[1]["types"], passages[1]["metadata"]) == (
        ["heading", "text"],
        {"groups": ["farm"]},
    )


def test_a_passage_has_the_doubts_of_its_own_blocks(tmp_path):
    unsure = text_block(f"{OPENING} up, or so it seems to say.", top=0.5) | {"doubt": "handwriting"}
    page = [text_block(f"{OPENING} up well and early."), heading_block("Notes", top=0.4), unsure]
    assert [x["doubts"] for x in passages_of(tmp_path, [page])] == [[], ["handwriting"]]


def test_a_title_over_the_columns_stands_once_and_the_years_are_in_every_part(tmp_path):
    title = "Consolidated results for the year that ended on 31 December"
    rows = [f'<th></th><th colspan="3">{title}</th>', ["", 2024, 2023, 2022]]
    rows += [[f"Item {n}", n, n + 1, n + 2] for n in range(40)]
    parts = texts(passages_of(tmp_path, [[table_block(rows)]], passage_chars=400))
    assert len(parts) > 2
    assert all(part.startswith(f"{title}\n\n|  | 2024 | 2023 | 2022 |\n") for part in parts)


@pytest.mark.parametrize("size", range(100, 130, 7))
def test_no_passage_ends_inside_a_formula(size):
    formula = r"$a + b, \quad c = d; \ e \le f$"
    parts = texts(cut([block("text", f"It holds that {formula} " * 20)], size))
    assert sum(part.count(formula) for part in parts) == 20


def test_passages_are_cut_by_the_callers_own_length_with_overlap():
    def words(text):
        return len(text.split())

    text = " ".join(f"Sentence {n} tells of the barley." for n in range(40))
    manifest = Manifest(state="succeeded", source=SOURCE, options={})
    parts = texts(cut_passages([block("text", text)], manifest, 42, words, overlap=6))
    assert max(map(words, parts)) == 42
    assert all(b.split()[:6] == a.split()[-6:] for a, b in pairwise(parts))
    assert [*parts[0].split(), *(x for part in parts[1:] for x in part.split()[6:])] == text.split()


def test_a_paragraph_is_whole_over_a_page_with_its_footnote_after_it_and_no_running_head():
    [passage] = cut(
        [
            block("text", OPENING),
            block("footnote", "1 In April.", top=0.8),
            block("page_number", "1"),
            block("header", "Farm report", 2),
            block("text", "up well.", 2, continues=True),
        ]
    )
    assert passage["text"] == f"{OPENING} up well.\n\n1 In April."
    assert [box["page"] for box in passage["boxes"]] == [1, 2, 1]


@pytest.mark.parametrize(
    ("ending", "opening", "word"),
    [("har-", "vest", "harvest"), ("cast-", "iron", "cast-iron"), ("田地", "播种", "田地播种")],
)
def test_a_word_that_a_page_breaks_is_as_in_the_markdown(tmp_path, ending, opening, word):
    pages = [
        [text_block("A harvest and a cast-iron gate."), text_block(f"{OPENING} {ending}", top=0.8)],
        [text_block(f"{opening} at last.")],
    ]
    assert f"came {word} at" in markdown_of(tmp_path / "markdown", pages)
    assert f"came {word} at" in passages_of(tmp_path / "passages", pages)[0]["text"]


def test_a_long_paragraph_is_cut_between_sentences_and_each_part_cites_only_its_own_page():
    sentences = [f"Sentence number {n} tells of the barley." for n in range(12)]
    blocks = [
        block("heading", "Barley", level=2),
        block("text", " ".join(sentences[:6]), top=0.3),
        block("text", " ".join(sentences[6:]), 2, continues=True),
    ]
    passages = cut(blocks, 130)
    assert " ".join(texts(passages)) == "## Barley\n\n" + " ".join(sentences)
    assert all(text.endswith("barley.") for text in texts(passages))
    assert [passage["pages"] for passage in passages] == [[1], [1], [2], [2]]


def test_a_long_table_is_cut_between_rows_under_its_caption_and_header(tmp_path):
    def page(first):
        rows = [[f"Ward {n}", 100 + n] for n in range(first, first + 20)]
        return [table_block([["Ward", "Votes"], *rows])]

    pages = [page(0), page(20)]
    pages[0].insert(0, text_block("Table 1: Votes", "table_caption", top=0.17, lines=1))
    passages = passages_of(tmp_path, pages, passage_chars=200)
    head = "Table 1: Votes\n\n| Ward | Votes |\n| --- | --- |\n"
    assert all(text.startswith(head) for text in texts(passages))
    rows = [row for text in texts(passages) for row in text.removeprefix(head).splitlines()]
    assert rows == [f"| Ward {n} | {100 + n} |" for n in range(40)]
    assert [passage["pages"] for passage in passages] == [[1], [1], [1, 2], [2], [2]]


def test_a_row_longer_than_a_passage_becomes_a_line_for_each_cell(tmp_path):
    rows = [["Rule", "Text"], ["1", "Short."], ["2", f"{OPENING} up. " * 2]]
    first, *rest = texts(passages_of(tmp_path, [[table_block(rows)]], passage_chars=120))
    assert first == "| Rule | Text |\n| --- | --- |\n| 1 | Short. |"
    assert " ".join(rest) == f"- Rule: 2\n- Text: {OPENING} up. {OPENING} up."


def test_a_charts_data_is_a_table_under_its_picture():
    html = table_block([["Season", "Ships"], ["Spring", 310]])["content"]
    [passage] = cut([block("chart", "Season\tShips", html=html, image="images/a.jpg")])
    assert passage["text"] == (
        "![](images/a.jpg)\n\n| Season | Ships |\n| --- | --- |\n| Spring | 310 |"
    )


def test_each_part_of_a_long_listing_is_fenced_and_keeps_its_indentation():
    lines = [f"    total += price[{n}] * 2" for n in range(12)]
    passages = cut([block("code", "\n".join(lines), language="python")], 130)
    parts = [re.fullmatch(r"```python\n(.*)\n```", text, re.DOTALL)[1] for text in texts(passages)]
    assert len(parts) > 1
    assert "\n".join(parts).splitlines() == lines


def test_links_and_struck_words_keep_their_meaning(tmp_path):
    label = [{"type": "text", "content": "the rules"}]
    spans = [
        {"type": "text", "content": "It is "},
        {"type": "text", "content": "not ", "styles": ["strikethrough"]},
        {"type": "text", "content": "due: 2*3*4, see!", "styles": ["bold"]},
        {"type": "hyperlink", "url": "https://example.org/a_(b)", "content": label},
    ]
    [passage] = passages_of(tmp_path, [[{"type": "text", "content": spans}]])
    assert passage["text"] == (
        r"It is ~~not~~ due: 2\*3\*4, see&#33;[the rules](https://example.org/a_%28b%29)"
    )


def test_ids_are_distinct_and_stay_when_other_pages_are_left_out():
    def section(page):
        return [block("heading", "Notes", page, level=2), block("text", OPENING * 2, page)]

    def ids(blocks, source=SOURCE):
        return [passage["id"] for passage in cut(blocks, source=source)]

    whole = ids([*section(1), *section(2), *section(2)])
    assert len(set(whole)) == 3
    assert ids([*section(2), *section(2)]) == whole[1:]
    assert not set(whole) & set(ids(section(1), ManifestSource(name="a.pdf", sha256="1" * 64)))


@pytest.mark.parametrize("seed", range(40))
def test_no_word_is_lost_and_no_passage_is_too_long(seed):
    chance, words = random.Random(seed), []

    def some(most):
        words.extend(made := [f"w{len(words) + n}x" for n in range(chance.randint(1, most))])
        return "".join(word + chance.choice([" "] * 9 + [". ", ", ", "\n"]) for word in made)

    def table(page):
        width, tags = chance.randint(1, 12), ["th"] * chance.randrange(3) + ["td"] * 3
        rows = ("".join(f"<{tag}>{some(5)}</{tag}>" for _ in range(width)) for tag in tags)
        html = f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"
        return block("table", "cells", page, html=html, caption=some(30), footnote=some(30))

    def any_block(page):
        kind = chance.choice(["text", "list", "heading", "code", "equation", "footnote", "aside"])
        if chance.random() < 0.2:
            return table(page)
        return block(kind, some(90), page, level=chance.randint(1, 4), continues=page % 2)

    size = chance.choice([100, 300, 2000])
    passages = cut([any_block(1 + number // 3) for number in range(30)], size)
    assert max(map(len, texts(passages))) <= size
    assert set(re.findall(r"w\d+x", " ".join(texts(passages)))) == set(words)
    assert all(passage["boxes"] and passage["text"].strip() for passage in passages)


@pytest.mark.parametrize("seed", range(6))
def test_the_size_of_chunks_changes_no_passage(tmp_path, seed):
    one, other = (
        passages_of(tmp_path / str(size), random_pages(seed), chunk_pages=size) for size in (1, 5)
    )
    assert one == other != []
