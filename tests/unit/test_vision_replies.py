"""Both reply formats, followed all the way into a result's files."""

import json

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult
from pagefarm_workers.engines.vision.replies.markdown import read_markdown, read_olmocr
from pagefarm_workers.engines.vision.replies.markup import Unparsable
from pagefarm_workers.engines.vision.replies.surya import read_surya
from pagefarm_workers.postprocess.page import finish_page
from tests.support.reducing import reduce_pages
from tests.support.vision_engines import front_matter, surya_block

PAGE = Image.new("RGB", (500, 600), "white")


def markdown_of(folder, parse, *replies):
    result = reduce_pages(folder, [parse(reply, PAGE).blocks for reply in replies])
    return (result / "document.md").read_text().strip()


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            "# Title\n\n### Part\n\nSome **bold** text.",
            "# Title\n\n### Part\n\nSome **bold** text.",
        ),
        (
            r"If \(a_1 < b_2 * c\) then \[ x^2 \] holds.",
            "If $a_1 < b_2 * c$ then\n\n$$\nx^2\n$$\n\nholds.",
        ),
        ("So $x_1$ and\n\n$$\na \\\\ b\n$$", "So $x_1$ and\n\n$$\na \\\\ b\n$$"),
        ("From $5 to $10, or $3/$4.", r"From \$5 to \$10, or \$3/\$4."),
        ("3. three\n7. seven", "3. three\n7. seven"),
        ("- a\n  - b\n- c", "- a\n    - b\n- c"),
        ("| a | b |\n|---|---|\n| $x$ | 2 |", "| a | b |\n| --- | --- |\n| $x$ | 2 |"),
        ("```python\nif a<b: print('$x$')\n```", "```python\nif a<b: print('$x$')\n```"),
        ("```markdown\nWrapped.\n```", "Wrapped."),
        ("<think>Hmm.</think>\nThought out.", "Thought out."),
        ("H<sub>2</sub>O", "H<sub>2</sub>O"),
        ("See [the site](https://example.org/a).", "See the site (https://example.org/a)."),
    ],
)
def test_markdown_keeps_its_structure(tmp_path, reply, expected):
    assert markdown_of(tmp_path, read_markdown, reply) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Write to <jo@example.org> about List<String> types.",
        "When a<b and c>d, use the <script> tag, then stop.",
        "[1]: Smith",
        "AT&T and R&D",
    ],
)
def test_text_that_looks_like_markup_stays_text(text):
    (block,) = read_markdown(text, PAGE).blocks
    assert block.text == text


def test_a_paragraph_is_joined_over_a_page_break_but_not_within_a_page(tmp_path):
    pages = ["No stop here\n\nyet a new paragraph that runs", "on to the next page."]
    assert markdown_of(tmp_path, read_markdown, *pages) == (
        "No stop here\n\nyet a new paragraph that runs on to the next page."
    )


def test_a_list_takes_no_paragraph_beside_it(tmp_path):
    reply = "Before.\n\n- a\n- b\n\nAfter."
    assert markdown_of(tmp_path, read_markdown, reply) == reply


def test_surya_keeps_lists_forms_code_and_stray_text(tmp_path):
    reply = "".join(
        [
            surya_block("Page-Header", "0 0 1000 30", "<p>Running head</p>"),
            surya_block("List-Group", "0 100 900 200", "<ol><li>a) One.</li><li>Two.</li></ol>"),
            surya_block("Form", "0 300 900 400", '<input type="checkbox" checked/> Agreed.'),
            "Stray words.",
            surya_block("Code-Block", "0 500 900 600", "<pre>if a:<br>    b()</pre>"),
            surya_block("A-New-Label", "900 700 0 700", "<p>Kept.</p>"),
        ]
    )
    assert markdown_of(tmp_path, read_surya, reply) == (
        "- a) One.\n2. Two.\n\n[x] Agreed.\n\nStray words.\n\n```txt\nif a:\n    b()\n```\n\nKept."
    )


@pytest.mark.parametrize(
    ("parse", "reply"),
    [
        (read_olmocr, "No front matter."),
        (read_olmocr, "---\nprimary_language: en\n---\nText."),
        (read_olmocr, front_matter(False, 45)),
        (read_surya, "Plain text."),
        (read_surya, '<div data-label="Text">No box.</div>'),
        (read_surya, surya_block("Text", "0 0 9 9", "<div>" * 300 + "Too deep.")),
    ],
)
def test_a_reply_in_another_format_is_unparsable(parse, reply):
    with pytest.raises(Unparsable):
        parse(reply, PAGE)


ATTACKS = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "<img src=https://example.org/t.png\nonerror=alert(1) <b>",
    "&lt;img src=x onerror=alert(1)&gt;",
    "&amp;lt;img src=x onerror=alert(1)&amp;gt;",
    "&lt;img src=x<br>onerror=alert(1)&gt;",
    "&lt;<span>img src=x onerror=alert(1)</span>&gt;",
    '<a href="javascript:alert(1)" onclick="alert(1)">x</a>',
    "[x](javascript:alert(1)) ![x](https://example.org/t.png)",
    '<iframe src="https://example.org"><svg/onload=alert(1)>',
    '<p style="position:fixed" onmouseover="alert(1)">x</p><!--',
    "``` </details></table> $ <style>*{}",
]
MARKDOWN_PLACES = [
    *("{}", "# {}", "- {}", "**{}**", "`{}`", "```\n{}\n```", r"\({}\)", r"\[{}\]", "$${}$$"),
    *("![{}](page_1_1_90_90.png)", "| a |\n|---|\n| {} |", "<table><tr><td>{}</td></tr></table>"),
    r'<table onclick="x"><caption>{0}</caption><tr><td colspan=2>\({0}\) {0}</td></tr></table>',
]
SURYA_PLACES = [
    *((label, "{}") for label in ("Text", "Caption", "Footnote", "Section-Header", "Bibliography")),
    *((label, "{}") for label in ("Figure", "Code-Block", "Page-Footer", "Table", "Form")),
    ("Equation-Block", "<math>{}</math>"),
    ("Text", "a <math>{}</math>"),
    ("List-Group", "<ul><li>{}</li></ul>"),
    ("Table", '<table><tr><td rowspan="2" onclick="x"><math>{0}</math>{0}</td></tr></table>'),
]
HARMLESS_TAGS = {
    *("div", "p", "br", "h1", "h2", "ul", "ol", "li", "pre", "code", "img", "hr", "details"),
    *("table", "thead", "tbody", "tr", "th", "td", "strong", "b", "em", "i", "eq", "summary"),
    *("small", "span"),
}


def assert_inert(markup):
    for element in lxml.html.fragment_fromstring(markup, create_parent="div").iter():
        assert element.tag in HARMLESS_TAGS
        assert set(element.attrib) <= {"src", "alt", "colspan", "rowspan", "class"}
        assert element.get("src", "images/").startswith("images/")


def strings_in(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
    elif isinstance(value, str):
        yield value


@pytest.mark.parametrize("attack", ATTACKS)
def test_no_html_from_a_model_comes_alive_in_any_kind_of_block(tmp_path, attack):
    pages = [read_markdown(place.format(attack), PAGE).blocks for place in MARKDOWN_PLACES]
    pages += [
        read_surya(surya_block(label, "10 10 900 900", place.format(attack)), PAGE).blocks
        for label, place in SURYA_PLACES
    ]
    result = reduce_pages(tmp_path, pages)
    viewer = MarkdownIt("commonmark", {"html": True}).enable("table")
    viewer.validateLink = lambda _: True
    assert_inert(viewer.render((result / "document.md").read_text()))
    for name in ("content.json", "middle.json"):
        for text in strings_in(json.loads((result / name).read_text())):
            if text.startswith("<table"):
                assert_inert(text)


FRAGMENTS = [
    *("<table>", "</table>", "<tr>", "<td>", "<td colspan=99999>", "<ul>", "<ol start=x>", "<li>"),
    *("<math>", '<math display="block">', "</math>", "<sup>", "<sub>", "<code>", "<pre>", "<h1>"),
    *("<br>", "<img>", "<input>", "</div>", "<a href=x>", "&#0;", "&#1;", "&#xe000;7&#xe000;"),
    *("\\(", "\\)", "$", "$$", "`", "```", "\n", "\n\n", "- ", "1. ", "|", "> ", "a", " ", "\xa0"),
    *("![a](page_0_0_0_0.png)", "![](page_9999_1_5_5.png)", "![", "](x)", "&nbsp;", "<caption>"),
]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_any_jumble_of_markup_gives_blocks_that_can_be_committed(tmp_path_factory, jumble):
    images = tmp_path_factory.getbasetemp() / "jumbles"
    for parse, reply in [
        (read_markdown, jumble),
        (read_surya, surya_block("Text", "1 1 9 9", jumble)),
    ]:
        page = PageResult(page=1, route="ocr", blocks=parse(reply, PAGE).blocks)
        assert finish_page(page, JobOptions(), images).model_dump_json()
