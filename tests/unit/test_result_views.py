"""Search, the outline and each block's Markdown, on results that the reducer wrote."""

import json
import tracemalloc

import pytest
from markdown_it import MarkdownIt

from pagefarm_api.results.mathml import mathml
from pagefarm_api.results.stored import StoredResult
from pagefarm_api.results.views import block_list, hit_list, outline
from pagefarm_core.errors import Conflict
from pagefarm_core.store.folder import FolderStore
from tests.support.reducing import picture_uri, reduce_pages, table_block, text_block

rendered = MarkdownIt().enable(["table", "strikethrough"]).render


def stored(folder, pages):
    return StoredResult(FolderStore(reduce_pages(folder, pages)), "")


def styled(*spans):
    return text_block("") | {"content": list(spans)}


def words(text, *styles):
    return {"type": "text", "content": text, "styles": list(styles)}


@pytest.mark.parametrize(
    ("phrase", "match"),
    [
        ("STRASSE  cafe", None),
        ("straße CAFE", "Straße Café"),
        ("cafe\u0301", "Café"),
        ("owner's", "owner\u2019s"),
        ("8-12", "8\u201312"),
        ("(a+b)*", "(a+b)*"),
        ("οδοσ", "ΟΔΟΣ"),
        ("報告", "報告"),
        ("\ufb06raße", "Straße"),
        (".*", None),
        (" ", None),
    ],
)
def test_a_phrase_is_found_as_a_reader_would_type_it(tmp_path, phrase, match):
    text = "İn the Straße Café, the owner\u2019s 8\u201312 notes: (a+b)* ΟΔΟΣ 年度報告."

    hits = hit_list(stored(tmp_path, [[text_block(text)]]), phrase, 0, 10).hits

    assert [hit.match for hit in hits] == ([match] if match else [])


def test_a_phrase_that_runs_over_a_page_break_is_found_and_marked_on_both_pages(tmp_path):
    ends = text_block("A password that a user sets must have at least", top=0.8)
    result = stored(tmp_path, [[ends], [text_block("eight characters in all.")]])

    [hit] = hit_list(result, "at least eight", 0, 10).hits

    assert (hit.page, hit.match) == (1, "at least eight")
    marks = [block_list(result, n, n, "at least eight").blocks[0].matches for n in (1, 2)]
    assert marks == [["at least"], ["eight"]]


def test_the_outline_has_each_heading_with_its_page(tmp_path):
    headings = ["1 Seasons", "1.1 Spring"]
    pages = [
        [text_block(name, "paragraph_title", 0.3, 1), text_block(f"About {name}.", top=0.4)]
        for name in headings
    ]

    first, second = outline(stored(tmp_path, pages)).headings

    assert [(each.text, each.page) for each in (first, second)] == [
        *zip(headings, (1, 2), strict=True)
    ]
    assert second.level == first.level + 1


BLOCKS = {
    "heading": text_block("2 The season", "paragraph_title", lines=1),
    "styles": styled(
        words("Plain, "), words("bold ", "bold"), words("and"), words("2", "subscript")
    ),
    "link": styled(
        words("See!"), {"type": "hyperlink", "url": "https://a.test/x", "content": [words("this")]}
    ),
    "markup": text_block("<script>a</script> *b* _c_ [d](javascript:e) `f` <!-- g"),
    "false heading": text_block("# of items"),
    "table": table_block(
        [["Name", "Sum"], ["a | b, '__Host' or '__Secure'", "<b>3</b> &lt;i&gt;"]]
    ),
    "equation": {"type": "equation", "bbox": [0.1, 0.2, 0.9, 0.3], "content": "x^2"},
    "picture": {"type": "image", "bbox": [0.1, 0.2, 0.9, 0.3], "image_base64": picture_uri()},
}


@pytest.mark.parametrize("block", BLOCKS.values(), ids=BLOCKS)
def test_a_blocks_markdown_renders_as_it_does_in_the_document(tmp_path, block):
    result = stored(tmp_path, [[block]])

    [shown] = block_list(result, 1, 1, "").blocks

    assert shown.markdown
    assert rendered(shown.markdown) == rendered(result.store.get("document.md").decode())


def test_a_table_with_merged_cells_stays_html_and_its_formulas_are_typeset(tmp_path):
    table = table_block(['<td colspan="2">Both</td>', ["<eq>a&lt;2</eq>", "=1+1"]])

    [shown] = block_list(stored(tmp_path, [[table]]), 1, 1, "").blocks

    assert 'colspan="2"' in shown.markdown
    assert shown.csv == "Both,Both\r\n$a<2$,'=1+1\r\n"
    assert "<mo>&lt;</mo>" in shown.formulas["a<2"]
    [both], [formula, _] = shown.styled.rows
    assert (both.columns, formula.spans[0].kind, formula.spans[0].text) == (2, "formula", "a<2")


def test_a_shown_block_has_the_fields_of_its_entry_and_no_empty_ones(tmp_path):
    result = stored(tmp_path, [[text_block("Plain."), table_block([["Ward", "Votes"], ["N", 1]])]])
    added = {"index", "markdown", "csv", "styled", "is_continued", "formulas", "matches"}

    shown = block_list(result, 1, 1, "").model_dump(
        mode="json", exclude={"blocks": {"__all__": added}}
    )

    assert shown["blocks"] == json.loads(result.store.get("content.json"))["blocks"]


def test_a_table_that_was_edited_gives_only_its_cells(tmp_path):
    result = stored(tmp_path, [[table_block([["Ward", "Votes"], ["North", 1]])]])
    edit = b"<i onclick='f()'>North</i><script>f()</script><iframe></iframe>"
    result.store.put("middle.json", result.store.get("middle.json").replace(b"North", edit))

    [span] = block_list(result, 1, 1, "").blocks[0].styled.rows[1][0].spans

    assert dict(span) == {"text": "North", "styles": ["italic"], "link": None, "kind": "text"}


@pytest.mark.parametrize(
    "latex",
    [
        r"\frac{",
        "x^1^2",
        r"\def\a{\a\a}\a",
        "{" * 4000,
        " ",
        r"\nosuch{x}",
        r"\mathnosuch{x}",
        r"\begin{nosuch}x\end{nosuch}",
    ],
)
def test_latex_that_cant_be_typeset_has_no_mathml(latex):
    assert mathml(latex) is None


@pytest.mark.parametrize("environment", ["aligned", "gathered", "cases"])
def test_a_formula_of_several_lines_keeps_them(environment):
    typeset = mathml(rf"\begin{{{environment}}} a &= b \\ c &= d \end{{{environment}}}")

    assert typeset.count("<mtr") == 2 and "&amp;" not in typeset


def test_a_search_never_holds_the_whole_result(tmp_path):
    result = stored(tmp_path, [[text_block("A needle. " + "Some hay. " * 400)]])
    head, line, tail = result.store.get("content.json").splitlines(keepends=True)
    result.store.put("content.json", head + line.replace(b"\n", b",\n") * 5000 + line + tail)

    tracemalloc.start()
    total = hit_list(result, "needle", 0, 10).total
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert total == 5001
    assert peak < result.store.head("content.json").size / 3


@pytest.mark.parametrize("indent", [None, 1])
def test_a_file_that_was_rewritten_is_refused_and_not_searched_in_vain(tmp_path, indent):
    result = stored(tmp_path, [[text_block("A needle.")]])
    content = json.loads(result.store.get("content.json"))
    result.store.put("content.json", json.dumps(content, indent=indent).encode())

    with pytest.raises(Conflict, match="no longer as the farm wrote it"):
        hit_list(result, "needle", 0, 10)
