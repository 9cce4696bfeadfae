"""The tables, lists, links and objects of Office files, as typed blocks give them."""

import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import nsdecls
from lxml import etree

from tests.support.office_files import run, saved, slide_deck, with_parts, with_related_part
from tests.support.office_markup import (
    blank_slide,
    field,
    paragraph,
    styled,
    table,
    text_box,
    with_styles,
    word_file,
    word_markdown,
)
from tests.support.office_results import converted


def test_a_styles_edge_spaces_do_not_change_the_text(tmp_path):
    struck, underlined = styled(" 75", "<w:strike/>"), styled("must ", '<w:u w:val="single"/>')
    source = paragraph(run("Balance"), struck, run(" pounds "), underlined, run("be paid."))
    assert word_markdown(tmp_path, source) == "Balance ~~75~~ pounds <u>must</u> be paid."


def test_merged_cells_span_and_a_nested_table_gives_lines(tmp_path):
    def cell(text, properties=""):
        return f"<w:tcPr>{properties}</w:tcPr>{paragraph(run(text))}"

    source = table(
        [cell("Berths", '<w:gridSpan w:val="2"/>')],
        [cell("North", '<w:vMerge w:val="restart"/>'), cell("A")],
        [cell("", "<w:vMerge/>"), table([cell("B"), cell("C")], [cell("D"), cell("E")])],
    )
    markdown = word_markdown(tmp_path, source)
    assert 'colspan="2">Berths' in markdown
    assert '<td rowspan="2">North</td><td>A</td>' in markdown
    assert "<tr><td>B | C<br>D | E</td></tr>" in markdown


def test_a_table_that_only_frames_another_gives_way_to_it(tmp_path):
    inner = table(*([paragraph(run(text)) for text in row] for row in ("ab", "cd")))
    markdown = word_markdown(tmp_path, table([paragraph(run("Fees")) + inner]))
    assert markdown == "Fees\n\n| a | b |\n| --- | --- |\n| c | d |"


def test_links_come_from_relationships_and_from_fields(tmp_path):
    document = with_styles()
    link = document.part.relate_to("https://example.com/a", RELATIONSHIP_TYPE.HYPERLINK, True)
    source = paragraph(
        f'<w:hyperlink r:id="{link}">{run("one")}</w:hyperlink>{run(", ")}',
        field('HYPERLINK "https://example.com/b" \\l "c"', run("two")),
        field('HYPERLINK \\l "_Toc1"', run(", three")),
    )
    markdown = word_markdown(tmp_path, source, document=document)
    assert markdown == "[one](https://example.com/a), [two](https://example.com/b#c), three"


def test_a_heading_is_known_by_its_styles_name_or_its_outline_level(tmp_path):
    document = with_styles(
        KOP='<w:name w:val="heading 2"/>',
        OWN='<w:name w:val="Own"/><w:basedOn w:val="KOP"/>',
        PART='<w:name w:val="Part"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr>',
    )
    names = ("KOP", "OWN", "PART", "TOCHeading")
    source = (paragraph(f'<w:pPr><w:pStyle w:val="{x}"/></w:pPr>', run(x)) for x in names)
    markdown = word_markdown(tmp_path, *source, document=document)
    assert markdown == "### KOP\n\n### OWN\n\n## PART\n\n**TOCHeading**"


def test_a_text_box_that_is_stored_twice_is_read_once(tmp_path):
    box = f"<w:txbxContent>{paragraph(run('Keep clear'))}</w:txbxContent>"
    forms = (
        f'<mc:Choice Requires="wps"><w:drawing><wp:anchor>{box}</wp:anchor></w:drawing></mc:Choice>'
        f"<mc:Fallback><w:pict><v:shape>{box}</v:shape></w:pict></mc:Fallback>"
    )
    source = paragraph(
        f"<w:r><mc:AlternateContent>{forms}</mc:AlternateContent></w:r>", run("Quay")
    )
    assert word_markdown(tmp_path, source) == "Quay\n\nKeep clear"


def test_a_footnote_keeps_its_link(tmp_path):
    source = word_file(
        tmp_path, paragraph(run("See"), '<w:r><w:footnoteReference w:id="2"/></w:r>')
    )
    note = paragraph(field("HYPERLINK https://example.com/log", run("the log")))
    notes = f'<w:footnotes {nsdecls("w")}><w:footnote w:id="2">{note}</w:footnote></w:footnotes>'
    with_related_part(source, "word/document.xml", "footnotes", "word/footnotes.xml", notes)
    assert "[the log](https://example.com/log)" in converted(source).markdown


@pytest.mark.parametrize(
    ("scheme", "labels"), [("arabicPeriod", ["3.", "4."]), ("alphaLcParenBoth", ["(c)", "(d)"])]
)
def test_a_slides_numbers_are_those_that_it_shows(tmp_path, scheme, labels):
    deck, slide = blank_slide()
    frame = text_box(slide, "", 1, 1).text_frame
    frame.text = "Dig\nSow"
    for item in frame.paragraphs:
        bullet = f'<a:buAutoNum {nsdecls("a")} type="{scheme}" startAt="3"/>'
        item._p.get_or_add_pPr().append(etree.fromstring(bullet))
    words = converted(saved(deck, tmp_path / "a.pptx")).markdown.replace("-", "").split()
    assert words == [labels[0], "Dig", labels[1], "Sow"]


def test_a_shape_in_a_scaled_group_has_its_box_on_the_slide(tmp_path):
    deck, slide = blank_slide()
    group = slide.shapes.add_group_shape([text_box(slide, "Inside", 1, 1.5, 2, 1.5)])
    group.width *= 2
    [block] = converted(saved(deck, tmp_path / "a.pptx")).blocks
    assert block["bbox"] == pytest.approx([0.1, 0.2, 0.5, 0.4])


def test_a_damaged_chart_costs_neither_its_slide_nor_the_others(tmp_path):
    source = slide_deck(tmp_path / "a.pptx")
    with_parts(source, {"ppt/slides/slide4.xml": lambda xml: xml.replace('r:id="', 'r:id="x')})
    result = converted(source, pages="3-4")
    assert [block["type"] for block in result.blocks] == ["heading", "table", "image", "heading"]
    assert result.warnings == [("office_content_left_out", 4)]


def test_a_caption_between_two_tables_stands_on_the_side_that_the_first_has_its_own(tmp_path):
    cells = table([paragraph(run("a")), paragraph(run("b"))])
    source = word_file(tmp_path, *(paragraph(run(f"Table {n}: Fees")) + cells for n in (1, 2)))
    assert [x["caption"] for x in converted(source).blocks] == ["Table 1: Fees", "Table 2: Fees"]
