"""What the audience of a slide sees is in the result, in its order, and what is hidden is not."""

import io

import docx
import pytest
from docx.oxml.ns import nsdecls
from PIL import Image, ImageDraw, ImageFont
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import PROG_ID
from pptx.util import Inches

from tests.support.office_files import saved, slide_deck, with_parts, with_related_part
from tests.support.office_markup import blank_slide, text_box
from tests.support.office_results import converted


def texts(deck, tmp_path, **options):
    return [x["text"] for x in converted(saved(deck, tmp_path / "a.pptx"), **options).blocks]


def test_a_hidden_slide_keeps_its_number_and_gives_nothing(tmp_path):
    hide = {"ppt/slides/slide2.xml": lambda xml: xml.replace("<p:sld ", '<p:sld show="0" ')}
    result = converted(with_parts(slide_deck(tmp_path / "a.pptx"), hide))
    assert {block["page"] for block in result.blocks} == {1, 3, 4}
    assert result.warnings == [("hidden_text", 2)]


@pytest.mark.parametrize("how", ["shape", "group", "off the slide", "transparent"])
def test_a_hidden_shape_is_left_out_with_a_warning(tmp_path, how):
    deck, slide = blank_slide()
    text_box(slide, "Shown", 1, 1)
    shape = text_box(slide, "SECRET", 11 if how == "off the slide" else 1, 3)
    if how == "transparent":
        shape.text_frame.paragraphs[0].runs[0].font.fill.background()
    elif how != "off the slide":
        shape = slide.shapes.add_group_shape([shape]) if how == "group" else shape
        shape.element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    result = converted(saved(deck, tmp_path / "a.pptx"))
    assert (result.markdown, result.warnings) == ("Shown\n", [("hidden_text", 1)])


def test_raised_struck_and_symbol_text_keep_their_meaning(tmp_path):
    deck, slide = blank_slide()
    line = text_box(slide, "10", 1, 1).text_frame.paragraphs[0]
    runs = [("6", {"baseline": "30000"}), (" not ", {"strike": "dblStrike"}), ("5 ", {}), ("m", {})]
    for text, attributes in runs:
        run = line.add_run()
        run.text = text
        run.font._element.attrib.update(attributes)
    run.font.name = "Symbol"
    assert converted(saved(deck, tmp_path / "a")).markdown == "10<sup>6</sup> ~~not~~ 5 μ\n"


LONG = "is when the beds are dug and sown"
LAYOUTS = {
    "bold subheadings": [
        ("Spring", 0.5, 1, True),
        ("Dig", 0.5, 2, False),
        ("Sow", 0.5, 3, False),
        ("Autumn", 5, 1, True),
        ("Lift", 5, 2, False),
    ],
    "plain subheadings": [
        ("Spring", 0.5, 1, False),
        (f"One {LONG}", 0.5, 1.55, False),
        ("Autumn", 5, 1, False),
        (f"Two {LONG}", 5, 1.55, False),
    ],
    "four cards": [
        (f"{name} {card}", left, top + below, not below)
        for card, (left, top) in enumerate([(0.5, 1), (5, 1), (0.5, 4), (5, 4)])
        for name, below in (("Head", 0), ("Text", 1))
    ],
    "labels and values": [
        ("Date", 0.5, 1, True),
        ("5 May", 5, 1, False),
        ("Place", 0.5, 2, True),
        ("Hall", 5, 2, False),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_text_follows_its_own_subheading(tmp_path, layout):
    deck, slide = blank_slide()
    text_box(slide, "Across the foot", 0.5, 6.5, width=9)
    for text, left, top, bold in sorted(LAYOUTS[layout], key=lambda box: (-box[2], -box[1])):
        text_box(slide, text, left, top, bold=bold)
    assert texts(deck, tmp_path) == [*(box[0] for box in LAYOUTS[layout]), "Across the foot"]


@pytest.mark.parametrize("formatted", ["cells", "axis"])
def test_a_chart_has_its_titles_and_its_number_format(tmp_path, formatted):
    deck, slide = blank_slide()
    data = CategoryChartData(number_format="0%" if formatted == "cells" else "General")
    data.categories = ["North", "South"]
    data.add_series("Share", (0.25, 0.75))
    chart = slide.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, 0, 0, 9**7, 9**7, data).chart
    chart.value_axis.tick_labels.number_format = "0%" if formatted == "axis" else "General"
    chart.chart_title.text_frame.text = "Losses"
    chart.category_axis.axis_title.text_frame.text = "Route"
    chart.value_axis.axis_title.text_frame.text = "Per voyage"

    assert converted(saved(deck, tmp_path / "a.pptx")).markdown.strip().split("\n\n") == [
        "Losses",
        "|  | Share |\n| --- | --- |\n| North | 25% |\n| South | 75% |",
        "Category axis: Route",
        "Value axis: Per voyage",
    ]


def test_a_table_in_the_speakers_notes_is_read(tmp_path):
    deck, slide = blank_slide()
    frame = slide.shapes.add_table(1, 2, 0, 0, Inches(4), Inches(1))
    frame.table.cell(0, 0).text, frame.table.cell(0, 1).text = "Cue", "Lights"
    slide.notes_slide.shapes._spTree.append(frame.element)
    assert texts(deck, tmp_path) == ["Cue\tLights"]


THREAD = "<txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></txBody>"
REPLY = f'<replyLst><reply authorId="1">{THREAD.format("No.")}</reply></replyLst>'


@pytest.mark.parametrize(
    ("authors", "content", "expected"),
    [
        ("commentAuthors", "<text>Cut this?</text>", ["Ann: Cut this?"]),
        ("authors", REPLY + THREAD.format("Cut this?"), ["Ann: Cut this?", "Ann: No."]),
    ],
)
def test_comments_are_in_content_json_alone(tmp_path, authors, content, expected):
    source = slide_deck(tmp_path / "a.pptx")
    comments = f'<cmLst {nsdecls("a")}><cm authorId="1">{content}</cm></cmLst>'
    with_related_part(source, "ppt/slides/slide1.xml", "comments", "ppt/comments.xml", comments)
    people = '<list><author id="1" name="Ann"/></list>'
    with_related_part(source, "ppt/presentation.xml", authors, "ppt/authors.xml", people)
    result = converted(source)
    assert [x["text"] for x in result.blocks if x["type"] == "comment"] == expected
    assert ("Cut this" in result.markdown, result.warnings) == (False, [("comments", 1)])


def notice(paper="white", ink="black"):
    image, file = Image.new("RGB", (700, 240), paper), io.BytesIO()
    for top, text in ((30, "The quay closes on Monday"), (160, "The code of the gate is 4471")):
        ImageDraw.Draw(image).text((30, top), text, ink, ImageFont.load_default(36))
    image.save(file, "PNG")
    return file


@pytest.mark.slow
def test_writing_in_a_picture_is_read_but_not_what_is_cropped_away(tmp_path):
    deck, slide = blank_slide()
    slide.shapes.add_picture(notice("black", "white"), 0, 0, Inches(7)).crop_bottom = 0.5
    result = converted(saved(deck, tmp_path / "a.pptx"))
    assert [x["text"] for x in result.blocks] == ["", "The quay closes on Monday"]
    assert result.warnings == []


def test_without_ocr_writing_in_a_picture_gets_a_warning(tmp_path):
    document = docx.Document()
    document.add_paragraph("The notice:")
    document.add_picture(notice())
    result = converted(saved(document, tmp_path / "a.docx"), ocr="never")
    assert [block["type"] for block in result.blocks] == ["text", "image"]
    assert result.warnings == [("unread_writing", 1)]


def test_an_embedded_file_is_named_and_its_metafile_is_drawn(tmp_path):
    deck, slide = blank_slide()
    slide.shapes.add_ole_object(io.BytesIO(b"PK"), PROG_ID.XLSX, 0, 0, Inches(3), Inches(3))
    result = converted(saved(deck, tmp_path / "a.pptx"), ocr="never")
    assert "Microsoft_Excel_Sheet1.xlsx" in result.manifest.warnings[0].message
    assert len(list(result.folder.glob("images/*"))) == 1
