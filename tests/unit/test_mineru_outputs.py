"""The API's renderings of a result, against those of MinerU's own renderers."""

import json

import pytest
from docvortex.schema import MiddleJson
from markdown_it import MarkdownIt
from mineru.render import render_content_list, render_structured_content

from pagefarm_api.mineru_api.outputs.blocks import inline
from pagefarm_api.mineru_api.outputs.json_stream import Encoded, Members, Text, json_stream
from pagefarm_api.mineru_api.outputs.result_files import Outputs
from pagefarm_api.results.stored import StoredResult
from pagefarm_core.model.jobs import JobState, Outcome
from pagefarm_core.store import FolderStore
from tests.support.reducing import picture_uri, reduce_pages, table_block, text_block

SPANS = [
    {"type": "text", "content": "Pay $5 for *a*, "},
    {"type": "text", "content": "now ", "styles": ["bold"]},
    {"type": "equation_inline", "content": "x^2"},
    {"type": "text", "content": "3", "styles": ["superscript"]},
    {"type": "text", "content": "rd", "styles": ["bold", "superscript"]},
    {
        "type": "hyperlink",
        "url": "https://a.test/(1)",
        "content": [{"type": "text", "content": "[1]"}],
    },
    {"type": "code_inline", "content": "a_b"},
    {"type": "text", "content": "."},
]
PAGES = [
    [
        text_block("A survey", "doc_title", 0.05, 1) | {"level": 1},
        text_block("1 Method", "paragraph_title", 0.15, 1) | {"level": 2},
        text_block("", top=0.2) | {"content": SPANS},
        {"type": "equation", "bbox": [0.1, 0.3, 0.9, 0.35], "content": "e = mc^2"},
        {
            "type": "image",
            "bbox": [0.1, 0.4, 0.5, 0.6],
            "content": "",
            "image_base64": picture_uri(),
        },
        text_block("Figure 1: A square.", "image_caption", 0.61, 1),
        {"type": "code", "bbox": [0.1, 0.7, 0.9, 0.8], "content": "if a < b:\n    go()"},
        text_block("1 A note.", "page_footnote", 0.85, 1),
    ],
    [],
    [
        text_block("Table 1: Sums.", "table_caption", 0.17, 1),
        table_block(['<td colspan="2">Sum</td>', ["1 &lt; 2", "<eq>y</eq>"]]),
        text_block("[1] A book.", "ref_text", 0.82, 1),
    ],
]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return reduce_pages(tmp_path_factory.mktemp("survey"), PAGES)


def rendered(folder, name):
    outputs = Outputs(StoredResult(FolderStore(folder), ""), Outcome(state=JobState.SUCCEEDED))
    return json.loads(b"".join(outputs.file(name)))


def middle(folder):
    return MiddleJson.from_json((folder / "middle.json").read_bytes())


def test_the_content_list_is_minerus(result):
    items = rendered(result, "content_list.json")

    assert items == render_content_list(middle(result))
    assert {"text", "equation", "image", "code", "table", "list"} <= {i["type"] for i in items}


def test_the_structured_content_is_minerus(result):
    ours = rendered(result, "structured_content.json")

    theirs = render_structured_content(middle(result))
    assert ours["pages"] == theirs["pages"]
    assert ours.keys() == theirs.keys()


@pytest.mark.parametrize("text", ["<script>x</script>", "*a* _b_ `c`", r"\*a\*", "&lt; &#60; a<b"])
def test_markup_printed_on_a_page_stays_text(text):
    [paragraph] = MarkdownIt().parseInline(inline([{"type": "text", "content": text}]))

    assert [(token.type, token.content) for token in paragraph.children] == [("text", text)]


def test_a_table_of_aligned_text_is_escaped(tmp_path):
    table = {"type": "table", "bbox": [0.1, 0.2, 0.9, 0.8], "content": "a < b   1\nc & d   2"}

    [item] = rendered(reduce_pages(tmp_path, [[table]]), "content_list.json")

    assert item["table_body"] == (
        "<table><tbody><tr><td>a &lt; b</td><td>1</td></tr>"
        "<tr><td>c &amp; d</td><td>2</td></tr></tbody></table>"
    )


def test_streamed_json_is_whole_wherever_its_blocks_are_cut():
    text = 'é "站"\n' * 20_000
    blocks = [text.encode()[at : at + 1001] for at in range(0, len(text.encode()), 1001)]
    value = Members([("a", Text(blocks)), ("b", iter([1, Encoded([b"[2", b"]"]), iter([])]))])

    assert json.loads(b"".join(json_stream(value))) == {"a": text, "b": [1, [2], []]}
