import base64
import io

import pytest
from PIL import Image

from pagefarm_core.content.markdown import html_table
from pagefarm_core.model.blocks import Cell, Heading, Span, Table
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult
from pagefarm_workers.postprocess.page import finish_page
from tests.support.reducing import picture_uri, table_block, text_block


def finish(folder, blocks, layout=None, **options):
    page = PageResult(page=7, route="ocr", blocks=blocks, layout=layout or {})
    return finish_page(page, JobOptions(**options), folder)


def codes(page):
    return [(warning.code, warning.page) for warning in page.warnings]


@pytest.mark.parametrize(
    ("given", "mended"),
    [
        (None, [0, 0, 1, 1]),
        ([0, 0, float("nan"), 1], [0, 0, 1, 1]),
        ([0.9, -0.2, 0.1, 1.3], [0.1, 0, 0.9, 1]),
        ([1, 0.5, 1, 0.5], [0.999, 0.5, 1, 0.501]),
    ],
)
def test_a_missing_or_odd_box_is_mended(tmp_path, given, mended):
    [block] = finish(tmp_path, [{"type": "text", "content": "a", "bbox": given}]).blocks
    assert list(block.bbox) == mended


def test_unknown_fields_and_characters_that_are_not_text_are_dropped(tmp_path):
    [block] = finish(tmp_path, [{**text_block("a\x00b\ud800c"), "colour": "red"}]).blocks
    assert block.spans == [Span("abc")]


@pytest.mark.parametrize(
    "block",
    [
        {"type": "banner", "content": "a"},
        {"type": "text", "content": 5},
        {"type": "text", "content": [{"type": "text", "content": ["a"]}]},
        table_block([["<b>" * 500 + "a"]]),
    ],
)
def test_blocks_beyond_mending_are_refused(tmp_path, block):
    with pytest.raises(ValueError, match=r"MinerU's form|block type|too deeply"):
        finish(tmp_path, [block])


def test_evidence_is_kept_beside_its_block_unless_it_is_not_valid(tmp_path):
    sizes = {"": 9, "a": float("nan"), "b": 14.5}
    blocks = [text_block(t) | {"evidence": {"size": s, "bold": True}} for t, s in sizes.items()]
    page = PageResult.model_validate_json(finish(tmp_path, blocks).model_dump_json())
    assert [(x.evidence.size, x.evidence.bold) for x in page.blocks] == [
        (None, False),
        (14.5, True),
    ]


def test_a_plug_in_may_give_typed_blocks_beside_raw_ones(tmp_path):
    cells = [Cell([Span("a\x00", link="javascript:go()")]), Cell([Span("/etc/a", kind="picture")])]
    page = PageResult(page=7, route="ocr", blocks=[Heading([Span("Tides")], 9), Table([cells])])
    page.blocks.append(text_block("Added later."))
    heading, table, added = finish_page(page, JobOptions(), tmp_path).blocks
    assert (heading.level, heading.page, added.text) == (6, 7, "Added later.")
    assert table.rows == [[Cell([Span("a")]), Cell([])]]


def test_a_list_that_holds_its_own_text_keeps_it(tmp_path):
    [block] = finish(tmp_path, [text_block("one, two", "list")]).blocks
    assert (block.type, block.text) == ("paragraph", "one, two")


def test_table_html_keeps_its_structure_and_nothing_active(tmp_path):
    row = (
        '<td colspan="2" rowspan="x" onclick="go()">a<script>go()</script><sup>1</sup></td>'
        '<td><a href="javascript:go()">b</a><img src="http://example.com/t.png"></td>'
    )
    [block] = finish(tmp_path, [table_block([row])]).blocks
    assert html_table(block.rows) == (
        '<table><tbody><tr><td colspan="2">a<sup>1</sup></td><td>b</td></tr></tbody></table>'
    )


def test_figures_move_to_one_file_for_each_content(tmp_path):
    figure = {"type": "image", "image_base64": picture_uri()}
    table = table_block([[f'<img src="{picture_uri()}">']])
    blocks = finish(tmp_path, [figure, table]).blocks
    [file] = tmp_path.iterdir()
    assert Image.open(io.BytesIO(file.read_bytes())).size == (8, 8)
    assert blocks[0].picture == f"images/{file.name}"
    assert f'<img src="images/{file.name}">' in html_table(blocks[1].rows)
    assert "base64" not in str(blocks)


def test_without_images_nothing_is_linked_and_a_lost_equation_is_marked(tmp_path):
    blocks = [{"type": kind, "image_base64": picture_uri()} for kind in ("image", "equation")]
    page = finish(
        tmp_path, [*blocks, table_block([[f'<img src="{picture_uri()}">']])], images=False
    )
    assert not list(tmp_path.iterdir())
    assert "data:" not in str(page.blocks) and "images/" not in str(page.blocks)
    assert page.blocks[1].text == "[equation not shown]"
    assert codes(page) == [("equation_left_out", 7)]


@pytest.mark.parametrize(
    "picture",
    [
        {"image_base64": "data:image/svg+xml;base64," + base64.b64encode(b"<svg/>").decode()},
        {"image_path": "images/../secret.png"},
    ],
)
def test_a_picture_that_is_no_image_is_dropped_with_a_warning(tmp_path, picture):
    page = finish(tmp_path, [{"type": "image", **picture}])
    assert page.blocks[0].picture is None
    assert codes(page) == [("bad_figure", 7)]


def test_a_page_with_ink_but_no_blocks_gets_a_warning(tmp_path):
    assert codes(finish(tmp_path, [text_block(" ")])) == [("empty_page", 7)]


def test_rotations_follow_their_pictures_when_empty_blocks_are_dropped(tmp_path):
    blocks = [text_block(""), {"type": "image", "image_base64": picture_uri()}]
    page = finish(tmp_path, blocks, layout={"image_rotations": {"1": 90}})
    assert [block.rotation for block in page.blocks] == [90]


def test_a_formula_in_a_cell_survives_with_its_signs(tmp_path):
    [block] = finish(tmp_path, [table_block([["<eq>a<b</eq>", "<math>x^2</math>"]])]).blocks
    assert "<td><eq>a&lt; b</eq></td><td><eq>x^2</eq></td>" in html_table(block.rows)


def test_a_formula_or_table_that_is_only_a_picture_is_doubted_whatever_the_engine(tmp_path):
    picture = {"content": "", "image_base64": picture_uri(), "bbox": [0.1, 0.2, 0.3, 0.4]}
    read = [{"type": "equation", "content": "x^2", "bbox": [0, 0, 1, 0.1]}, table_block([["a"]])]
    page = finish(tmp_path, [*read, {"type": "equation", **picture}, {"type": "table", **picture}])
    assert [(doubt.code, doubt.bbox) for doubt in page.doubts] == [
        ("formula_picture", (0.1, 0.2, 0.3, 0.4)),
        ("unsure_table", (0.1, 0.2, 0.3, 0.4)),
    ]


def test_a_page_from_which_nothing_was_read_is_doubted_whole(tmp_path):
    assert [(x.code, x.bbox) for x in finish(tmp_path, []).doubts] == [("unread_writing", None)]
