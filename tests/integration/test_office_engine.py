"""Office files through the real readers and the reducer."""

import copy
import datetime
import json

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from docvortex.schema import MiddleJson
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from markdown_it import MarkdownIt

from tests.support.office_files import (
    add_xml,
    picture,
    run,
    saved,
    slide_deck,
    with_parts,
    with_related_part,
    word_report,
    workbook,
)
from tests.support.office_results import converted

BODY = "word/document.xml"


def outline(result):
    return [(block["page"], block["type"], block["text"]) for block in result.blocks]


def word(tmp_path, *fragments, document=None):
    document = document or docx.Document()
    add_xml(document, *fragments)
    return saved(document, tmp_path / "a.docx")


def test_a_word_document_keeps_its_structure_and_its_pages(tmp_path):
    result = converted(word_report(tmp_path / "a.docx"))

    [figure] = result.folder.glob("images/*")
    assert result.markdown.split("\n\n") == [
        "# Harbour report",
        "## Traffic",
        "Ships came **more often** this year, and",
        "more of them stayed overnight.",
        "### By kind",
        "- Ferries\n    - Night ferries\n- Tankers",
        "To do:",
        "1. Dredge the basin\n2. Mend the quay",
        "## Fees",
        "| Kind | Fee |\n| --- | --- |\n| Ferry | 1,200.50 |\n| Tanker &lt;b> | 0042 |",
        f"![](images/{figure.name})",
        "**Figure 1: The new quay**\n",
    ]
    assert outline(result)[0] == (1, "header", "Port of Tern, internal")
    assert (2, "list", "- Ferries\n    - Night ferries\n- Tankers") in outline(result)
    assert [block["page"] for block in result.blocks] == [1] * 4 + [2] * 5 + [3] * 3
    assert result.blocks[-1]["caption"] == "Figure 1: The new quay"
    assert (result.manifest.state, result.warnings) == ("succeeded", [])


def test_a_slide_is_a_page_with_the_boxes_of_its_shapes(tmp_path):
    result = converted(slide_deck(tmp_path / "a.pptx"))

    assert outline(result) == [
        (1, "heading", "Harbour plan"),
        (1, "text", "For the council"),
        (2, "heading", "Goals"),
        (2, "list", "- Deeper basin\n    - Twelve metres\n- Longer quay"),
        (2, "footnote", "Mention the survey."),
        (3, "heading", "Costs"),
        (3, "table", "Work\tCost\nDredging\t4.5 million"),
        (3, "image", ""),
        (4, "heading", "Costs"),
        (4, "chart", "\tShips\nSpring\t310\nAutumn\t275"),
    ]
    assert result.blocks[6]["bbox"] == pytest.approx([0.1, 2 / 7.5, 0.5, 3 / 7.5], abs=1e-3)
    assert result.warnings == []


def test_a_sheet_is_a_page_and_its_cells_read_as_they_show(tmp_path):
    result = converted(workbook(tmp_path / "a.xlsx"))

    assert result.blocks[1]["text"].splitlines() == [
        "Ship\tDate\tFee\tShare\tBerth\tPaid",
        "Tern\t5 Mar 2024\t$1,234.50\t25.6%\t007\tTRUE",
        "Gull\t30 Nov 2024\t($80.00)\t30.0%\t007\tFALSE",
    ]
    assert [kind for _, kind, _ in outline(result)[2:]] == ["heading", "table", "chart", "image"]
    assert [page.sheet for page in result.manifest.pages] == ["Fees", "Ships"]
    assert "Not for the council" not in result.markdown
    assert "the hidden sheet 'Secret'" in result.manifest.warnings[0].message


@pytest.mark.parametrize("make", [word_report, slide_deck, workbook])
def test_chosen_pages_are_as_in_the_whole_and_middle_json_is_valid(tmp_path, make):
    source = make(tmp_path / "a")
    whole, second = converted(source), converted(source, pages="2", ocr="always")

    assert second.blocks == [block for block in whole.blocks if block["page"] == 2]
    middle = MiddleJson.model_validate(json.loads((whole.folder / "middle.json").read_bytes()))
    assert middle.metadata.file_suffix in ("docx", "pptx", "xlsx")
    assert len(middle.pages) == whole.manifest.source.pages
    assert not list(converted(source, images=False).folder.glob("images/*"))


def test_the_rules_for_printed_pages_leave_stated_structure_alone(tmp_path):
    document = docx.Document()
    for number in range(1, 7):
        document.add_heading("Minutes", 3)
        document.add_paragraph().add_run(f"{number}.1 SHORT AND BOLD").bold = True
        table = document.add_table(2, 2)
        for at, text in enumerate(["Name", "Vote", "Ann", "yes"]):
            table.cell(*divmod(at, 2)).text = text
        document.add_paragraph(str(number))
        document.add_page_break()

    result = converted(saved(document, tmp_path / "a.docx"))

    kinds = [(block["type"], block["level"]) for block in result.blocks]
    assert kinds == [("heading", 4), ("text", None), ("table", None), ("text", None)] * 6
    assert not any(block.get("continues") for block in result.blocks)
    assert result.markdown.count("| Name | Vote |") == 6


def numbered(text, depth, style="Normal"):
    numbering = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="90"/></w:numPr>'
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{numbering}</w:pPr>{run(text)}</w:p>'


def test_clauses_have_the_labels_that_word_shows_and_do_not_become_headings(tmp_path):
    document = docx.Document()
    forms = [("upperRoman", "Article %1"), ("decimal", "%2."), ("lowerLetter", "(%3)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
        for depth, (form, pattern) in enumerate(forms)
    )
    document.part.numbering_part.element.extend(
        parse_xml(
            f'<w:numbering {nsdecls("w")}><w:abstractNum w:abstractNumId="90">{levels}'
            '</w:abstractNum><w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num>'
            "</w:numbering>"
        )
    )
    source = word(
        tmp_path,
        numbered("Rent", 0, "Heading1"),
        numbered("It is due monthly.", 1),
        numbered("in advance", 2),
        f"<w:p>{run('No reminder is sent.')}</w:p>",
        numbered("It may rise.", 1),
        f"<w:tbl><w:tr><w:tc>{numbered('By a tenth.', 1)}</w:tc></w:tr></w:tbl>",
        numbered("Notice", 0, "Heading1"),
        numbered("It takes a month.", 1),
        document=document,
    )

    assert converted(source).markdown.split("\n\n") == [
        "## Article I Rent",
        "1. It is due monthly.\n    - (a) in advance",
        "No reminder is sent.",
        "2. It may rise.",
        "| 3. By a tenth. |\n| --- |",
        "## Article II Notice",
        "1. It takes a month.\n",
    ]


def test_footnotes_are_numbered_and_stand_on_the_page_of_their_reference(tmp_path):
    source = word(
        tmp_path,
        f'<w:p>{run("It rained.")}<w:r><w:footnoteReference w:id="7"/></w:r></w:p>',
        f'<w:p><w:r><w:br w:type="page"/></w:r>{run("It cleared.")}</w:p>',
    )
    note = f'<w:footnote w:id="7"><w:p><w:r><w:footnoteRef/></w:r>{run(" Says the log.")}</w:p>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnote></w:footnotes>"

    result = converted(with_related_part(source, BODY, "footnotes", "word/footnotes.xml", notes))

    assert outline(result) == [
        (1, "text", "It rained.1"),
        (1, "footnote", "1 Says the log."),
        (2, "text", "It cleared."),
    ]
    assert "It rained.<sup>1</sup>" in result.markdown


def test_tracked_changes_are_accepted_and_hidden_text_is_left_out_with_a_warning(tmp_path):
    deleted = "<w:del><w:r><w:delText>ten</w:delText></w:r></w:del>"
    hidden = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>or less</w:t></w:r>"
    moved = f"<w:moveFrom>{run('Pay ')}</w:moveFrom><w:moveTo>{run(' now')}</w:moveTo>"
    source = word(tmp_path, f"<w:p>{deleted}<w:ins>{run('twelve')}</w:ins>{hidden}{moved}</w:p>")

    result = converted(source)

    assert (result.markdown, result.warnings) == ("twelve now\n", [("hidden_text", 1)])


def test_a_content_control_keeps_its_table_and_a_formula_becomes_latex(tmp_path):
    cell = f'<w:tc><w:p><w:fldSimple w:instr="DATE">{run("5 May")}</w:fldSimple></w:p></w:tc>'
    control = f"<w:sdt><w:sdtContent><w:tbl><w:tr>{cell}</w:tr></w:tbl></w:sdtContent></w:sdt>"
    parts = "<m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>b</m:t></m:r></m:den>"

    result = converted(word(tmp_path, control, f"<w:p><m:oMath><m:f>{parts}</m:f></m:oMath></w:p>"))

    assert outline(result) == [(1, "table", "5 May"), (1, "equation", r"\frac{a}{b}")]


def test_contents_symbols_and_a_footers_table_are_read_with_no_warning(tmp_path):
    document = docx.Document()
    document.sections[0].footer.add_table(1, 1, 100).cell(0, 0).text = "Draft"
    gallery = '<w:docPartObj><w:docPartGallery w:val="Table of Contents"/></w:docPartObj>'
    page = "<w:r><w:rPr><w:webHidden/></w:rPr><w:tab/><w:t>12</w:t></w:r>"
    entry = f'<w:p><w:hyperlink w:anchor="_Toc1">{run("Tides")}{page}</w:hyperlink></w:p>'
    source = word(
        tmp_path,
        f"<w:sdt><w:sdtPr>{gallery}</w:sdtPr><w:sdtContent>{entry}</w:sdtContent></w:sdt>",
        f'<w:p>{run("4 ")}<w:r><w:sym w:font="Symbol" w:char="F0B1"/></w:r>{run(" 1 m")}</w:p>',
        document=document,
    )

    result = converted(source)

    assert outline(result) == [
        (1, "index", "Tides"),
        (1, "text", "4 ± 1 m"),
        (1, "footer", "Draft"),
    ]
    assert result.warnings == []


def test_a_damaged_shape_costs_neither_its_slide_nor_its_text(tmp_path):
    source = slide_deck(tmp_path / "a.pptx")
    with_parts(
        source, {"ppt/slides/slide3.xml": lambda x: x.replace("<a:tc>", '<a:tc rowSpan="?">')}
    )

    result = converted(source, pages="3")

    texts = ["Costs", "Work\tCost\nDredging\t4.5 million", ""]
    assert [block["text"] for block in result.blocks] == texts
    assert result.warnings == []


@pytest.mark.parametrize("make", [word_report, slide_deck, workbook])
def test_a_damaged_picture_is_left_out_with_a_warning(tmp_path, make):
    source = make(tmp_path / "a")
    whole, data = converted(source), bytearray(source.read_bytes())
    data[data.index(b"/media/image1.png") + 60] ^= 0xFF
    source.write_bytes(data)

    result = converted(source)

    texts = [
        [line for line in x.markdown.split("\n\n") if "![" not in line] for x in (whole, result)
    ]
    assert [*map(str.strip, texts[0])] == [*map(str.strip, texts[1])]
    assert "media/image1.png" in result.manifest.warnings[-1].message


def test_smartart_a_picture_placeholder_and_an_empty_last_slide_are_kept(tmp_path):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[8]).placeholders[1].insert_picture(picture())
    deck.slides.add_slide(deck.slide_layouts[6])
    steps = "".join(
        f'<pt modelId="{text}"><t><a:p><a:r><a:t>{text}</a:t></a:r></a:p></t></pt>'
        for text in ("Survey", "Plan", "Build")
    )
    link = '<cxn srcId="Plan" destId="Survey"/>'
    frame = '<p:graphicFrame><relIds r:dm="rId900"/></p:graphicFrame></p:spTree>'
    source = with_related_part(
        saved(deck, tmp_path / "a.pptx"),
        "ppt/slides/slide1.xml",
        "diagramData",
        "ppt/diagrams/data1.xml",
        f"<data {nsdecls('a')}>{steps}{link}</data>",
    )
    with_parts(source, {"ppt/slides/slide1.xml": lambda xml: xml.replace("</p:spTree>", frame)})

    result = converted(source)

    assert outline(result) == [(1, "image", ""), (1, "list", "- Plan\n    - Survey\n- Build")]
    assert (len(result.manifest.pages), result.warnings) == (2, [])


@pytest.mark.parametrize(
    ("make", "plain", "variant"),
    [
        (word_report, "wordprocessingml.document", "ms-word.document.macroEnabled"),
        (slide_deck, "presentationml.presentation", "ms-powerpoint.slideshow.macroEnabled"),
        (workbook, "spreadsheetml.sheet", "ms-excel.sheet.macroEnabled"),
    ],
)
def test_a_file_with_macros_reads_like_one_without(tmp_path, make, plain, variant):
    source = make(tmp_path / "a")
    expected = converted(source).markdown
    plain = f"openxmlformats-officedocument.{plain}.main"
    with_parts(source, {"[Content_Types].xml": lambda x: x.replace(plain, f"{variant}.main")})

    assert converted(source).markdown == expected


def test_a_document_of_pictures_alone_says_so(tmp_path):
    document = docx.Document()
    document.add_picture(picture())

    [warning] = converted(saved(document, tmp_path / "a.docx")).manifest.warnings

    assert (warning.code, "as a PDF" in warning.remedy) == ("no_text", True)


def test_a_formula_gives_its_stored_value_or_else_itself_with_a_warning(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "stored.xlsx") as stored:
        sheet = stored.add_worksheet()
        sheet.write_row(0, 0, [2, 3])
        sheet.write_formula("C1", "=A1/B1", stored.add_format({"num_format": "0.00"}), 2 / 3)
        sheet.write("D1", 45356, stored.add_format({"num_format": 14}))
        sheet.write("E1", 45356, stored.add_format({"num_format": 31}))
        sheet.insert_textbox("A9", "Checked by Ann")
    book = openpyxl.Workbook()
    book.active.append([2, datetime.time(9, 30), "=SUM(A1,4)"])

    with_values, without = (
        converted(tmp_path / "stored.xlsx"),
        converted(saved(book, tmp_path / "b")),
    )

    assert [block["text"] for block in with_values.blocks[1:]] == [
        "2\t3\t0.67\t2024-03-05\t2024-03-05",
        "Checked by Ann",
    ]
    assert with_values.warnings == []
    assert without.blocks[1]["text"] == "2\t9:30:00\t=SUM(A1,4)"
    assert without.warnings == [("formula_not_calculated", 1)]


def test_an_empty_row_ends_a_table_only_before_a_new_heading(tmp_path):
    book = openpyxl.Workbook()
    statement = [("", "Spring"), ("Sales", 10), (), ("Costs",), ("Rent", 4), (), ("Profit", 6)]
    for row in [("Accounts",), (), (), *statement, (), ("Name", "Post"), ("Ann", "DISPIMG\nclerk")]:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active["A12"] = "Full\nname"

    result = converted(saved(book, tmp_path / "a.xlsx"))

    assert outline(result)[1:] == [
        (1, "text", "Accounts"),
        (1, "table", "\tSpring\nSales\t10\nCosts\t\nRent\t4\nProfit\t6"),
        (1, "table", "Full name\tPost\nAnn\tDISPIMG clerk"),
    ]
    assert "| Full<br>name | Post |" in result.markdown


def test_markup_in_any_text_stays_text(tmp_path):
    text = "<script>alert(1)</script> [x](javascript:y) <!-- page: 9 -->"
    document, book, deck = docx.Document(), openpyxl.Workbook(), pptx.Presentation()
    for style in ("Heading 1", "Normal", "List Bullet", "List Bullet 2"):
        document.add_paragraph(text, style)
    document.add_table(1, 1).cell(0, 0).text = text
    book.active.title = "<img src=x>"
    book.active.append([text, "a | b"])
    book.active["A9"] = text
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.placeholders[1].text = text
    slide.shapes.add_picture(picture(), 0, 0).element.xpath(".//p:cNvPr")[0].set("descr", text)

    for made, times in ((document, 5), (book, 2), (deck, 2)):
        result = converted(saved(made, tmp_path / "a"))
        page = MarkdownIt("commonmark").enable("table").render(result.markdown)
        assert not any(mark in page for mark in ("<script", "<a ", "<!--", "<img src=x"))
        texts = (block.get("description", block["text"]) for block in result.blocks)
        assert sum(each.count(text) for each in texts) == times


@pytest.mark.slow
def test_long_files_lose_no_row_and_no_page(tmp_path):
    book, document = openpyxl.Workbook(), docx.Document()
    for number in range(5000):
        book.active.append([f"Item {number}", number, number / 4])
    document.add_paragraph("An item", "List Number")
    document.add_page_break()
    page = list(document.element.body)[:-1]
    for element in page * 299:
        document.element.body.sectPr.addprevious(copy.deepcopy(element))

    rows = converted(saved(book, tmp_path / "a.xlsx")).markdown.splitlines()
    pages = outline(converted(saved(document, tmp_path / "a.docx")))

    assert rows[4:] == [f"| Item {n} | {n} | {n / 4:g} |" for n in range(1, 5000)]
    assert pages == [(n, "list", f"{n}. An item") for n in range(1, 301)]
