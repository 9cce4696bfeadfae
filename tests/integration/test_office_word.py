"""What a reader of a Word document sees is in the result, and what is hidden is not."""

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.support.office_files import run, saved, with_related_part
from tests.support.office_markup import (
    field,
    paragraph,
    styled,
    table,
    with_styles,
    word_file,
    word_markdown,
)
from tests.support.office_results import converted

BODY = "word/document.xml"
SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'
ENTRIES = '<w:listEntry w:val="cash"/><w:listEntry w:val="cheque"/>'
STYLES = {
    "raised": '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr>',
    "power": '<w:basedOn w:val="raised"/>',
    "greek": f"<w:rPr>{SYMBOL}</w:rPr>",
    "void": "<w:rPr><w:dstrike/></w:rPr>",
    "secret": "<w:rPr><w:vanish/></w:rPr>",
    "DRAFT": "<w:rPr><w:vanish/></w:rPr>",
}


def in_style(text, name):
    return styled(text, f'<w:rStyle w:val="{name}"/>')


def control(is_ticked, shown):
    box = f'<w14:checkbox><w14:checked w14:val="{is_ticked}"/></w14:checkbox>'
    return f"<w:sdt><w:sdtPr>{box}</w:sdtPr><w:sdtContent>{shown}</w:sdtContent></w:sdt>"


def old_box(state):
    return field("FORMCHECKBOX", settings=f"<w:checkBox>{state}</w:checkBox>")


def wingding(code):
    return f'<w:r><w:sym w:font="Wingdings" w:char="{code}"/></w:r>'


RUBY = f"<w:ruby><w:rt>{run('みなと')}</w:rt><w:rubyBase>{run('港')}</w:rubyBase></w:ruby>"
LINES = {
    "[x] Tea [ ] Milk": control(1, wingding("F0FC"))
    + run("Tea")
    + control(0, run("-"))
    + run(" Milk"),
    "[x] Rope [ ] Chain": old_box("<w:checked/>") + run(" Rope ") + old_box("") + run("Chain"),
    "[x] By default": old_box('<w:default w:val="1"/>') + run("By default"),
    "[ ] Cleared": old_box('<w:default w:val="1"/><w:checked w:val="0"/>') + run("Cleared"),
    "[x] Power [ ] Water": wingding("F0FE") + run(" Power ") + wingding("F0A8") + run(" Water"),
    "Insured? [x] Yes [ ] No": run("Insured? Yes ☒  No ☐"),
    "Pay by cheque.": run("Pay by ")
    + field("FORMDROPDOWN", settings=f'<w:ddList><w:result w:val="1"/>{ENTRIES}</w:ddList>')
    + run("."),
    "cash": field("FORMDROPDOWN", run("cash"), f"<w:ddList>{ENTRIES}</w:ddList>"),
    "5 μg": run("5 ") + styled("m", SYMBOL) + run("g"),
    "x ≥ 3 Ω": run("x ") + styled("\uf0b3", SYMBOL) + run(" 3 ") + in_style("W", "greek"),
    "2 μm": run("2 ") + field('SYMBOL 109 \\f "Symbol" \\s 12') + run("m"),
    "10<sup>6</sup>": run("10") + in_style("6", "power"),
    "10<sup>9</sup>": run("10") + styled("9", '<w:position w:val="8"/>'),
    "~~forty~~ ~~ten~~": styled("forty", "<w:dstrike/>") + run(" ") + in_style("ten", "void"),
    "港\uff08みなと\uff09へ": f"<w:r>{RUBY}</w:r>{run('へ')}",
    "東京\uff08とうきょう\uff09へ": field("EQ \\* jc2 \\o\\ad(\\s\\up 9(とうきょう),東京)")
    + run("へ"),
    "Done ✅": run("Done ")
    + '<w:r><mc:AlternateContent><mc:Choice Requires="w16se"/><mc:Fallback><w:t>✅</w:t>'
    "</mc:Fallback></mc:AlternateContent></w:r>",
}


@pytest.fixture(scope="module")
def markdown(tmp_path_factory):
    """Each line stands once in the body, and once in a cell."""
    lines = [paragraph(xml) for xml in LINES.values()]
    fragments = *lines, table(*([line] for line in lines))
    return word_markdown(
        tmp_path_factory.mktemp("word"), *fragments, document=with_styles(**STYLES)
    )


@pytest.mark.parametrize("shown", LINES)
def test_a_line_reads_as_word_shows_it(markdown, shown):
    assert shown in markdown.splitlines()
    assert f"| {shown} |" in markdown.splitlines()


DRAFT = '<w:pPr><w:pStyle w:val="DRAFT"/></w:pPr>'
BOX = f"<w:txbxContent>{paragraph(run('SECRET'))}</w:txbxContent>"
WHITE = '<w:color w:val="FFFFFF"/>'
SHADED = '<w:shd w:val="clear" w:fill="003366"/>'
WHITE_RUN = styled("SECRET", WHITE)
IN_WHITE = '<w:pPr><w:pStyle w:val="PALE"/></w:pPr>'
WHITE_STYLES = {"white": f"<w:rPr>{WHITE}</w:rPr>", "PALE": f"<w:rPr>{WHITE}</w:rPr>"}
HIDDEN = {
    "white by a run's style": paragraph(in_style("SECRET", "white")),
    "white by a paragraph's style": paragraph(IN_WHITE, run("SECRET")),
    "white in a cell": table([paragraph(WHITE_RUN)]),
    "white on white": paragraph(WHITE_RUN),
    "by a run's style": paragraph(in_style("SECRET", "secret")),
    "by a paragraph's style": paragraph(DRAFT, run("SECRET")),
    "a table": table([paragraph(DRAFT, run("SECRET"))]),
    "a formula": paragraph(DRAFT, "<m:oMath><m:r><m:t>SECRET</m:t></m:r></m:oMath>"),
    "a shape": paragraph(
        f'<w:r><w:drawing><wp:anchor><wp:docPr hidden="1"/>{BOX}</wp:anchor></w:drawing></w:r>'
    ),
    "an older shape": paragraph(
        f'<w:r><w:pict><v:shape style="visibility:hidden">{BOX}</v:shape></w:pict></w:r>'
    ),
}


@pytest.mark.parametrize("kind", HIDDEN)
def test_what_is_hidden_is_left_out_with_a_warning(tmp_path, kind):
    shown = paragraph(DRAFT, styled("Shown", '<w:vanish w:val="0"/>'))
    document = with_styles(**STYLES, **WHITE_STYLES)
    result = converted(word_file(tmp_path, shown, HIDDEN[kind], document=document))
    assert [block["text"] for block in result.blocks] == ["Shown"]
    assert result.warnings == [("hidden_text", 1)]


BEHIND = '<w:r><w:drawing><wp:anchor behindDoc="1"/></w:drawing></w:r>'
SEEN = paragraph(styled("Seen", WHITE))
SEEN_IN_A_TABLE = table([SEEN, paragraph(run("Other"))])


def with_table_properties(properties, xml=SEEN_IN_A_TABLE):
    return xml.replace("<w:tbl>", f"<w:tbl><w:tblPr>{properties}</w:tblPr>", 1)


ON_COLOUR = {
    "its own shading": paragraph(styled("Seen", WHITE + SHADED)),
    "a highlight": paragraph(styled("Seen", f'{WHITE}<w:highlight w:val="red"/>')),
    "its paragraph's": paragraph(f"<w:pPr>{SHADED}</w:pPr>", styled("Seen", WHITE)),
    "its style's": paragraph('<w:pPr><w:pStyle w:val="BAND"/></w:pPr>', styled("Seen", WHITE)),
    "a cell": table([f"<w:tcPr>{SHADED}</w:tcPr>{SEEN}", paragraph(run("Other"))]),
    "an outer cell": table([f"<w:tcPr>{SHADED}</w:tcPr>{SEEN_IN_A_TABLE}"]),
    "a table's": with_table_properties(SHADED),
    "a table's style": with_table_properties('<w:tblStyle w:val="banded"/>'),
    "a floating table": with_table_properties("<w:tblpPr/>"),
    "a text box": paragraph(
        f"<w:r><w:drawing><wp:anchor><w:txbxContent>{SEEN}</w:txbxContent></wp:anchor>"
        "</w:drawing></w:r>"
    ),
    "behind a white style": paragraph(f"<w:pPr>{SHADED}</w:pPr>", in_style("Seen", "white")),
    "a shape": paragraph(BEHIND, styled("Seen", WHITE)),
}


@pytest.mark.parametrize("kind", ON_COLOUR)
def test_white_text_stays_where_it_may_have_a_colour_behind_it(tmp_path, kind):
    first_row = f'<w:tblStylePr w:type="firstRow"><w:tcPr>{SHADED}</w:tcPr></w:tblStylePr>'
    document = with_styles(BAND=f"<w:pPr>{SHADED}</w:pPr>", banded=first_row, **WHITE_STYLES)
    assert "Seen" in word_markdown(tmp_path, ON_COLOUR[kind], document=document)


def test_a_run_with_a_colour_of_its_own_shows_in_a_white_style(tmp_path):
    black = paragraph(IN_WHITE, styled("Seen", '<w:color w:val="auto"/>'))
    assert word_markdown(tmp_path, black, document=with_styles(**WHITE_STYLES)) == "Seen"


def test_white_text_between_two_words_leaves_a_space(tmp_path):
    words = paragraph(run("Name"), styled("xxxx", WHITE), run("Date"))
    assert word_markdown(tmp_path, words) == "Name Date"


def test_a_deleted_paragraph_mark_joins_two_paragraphs(tmp_path):
    first = paragraph("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>", run("The tenant must "))
    assert word_markdown(tmp_path, first, paragraph(run("paint."))) == "The tenant must paint."


def test_a_level_that_never_restarts_counts_on_and_a_hidden_item_takes_no_number(tmp_path):
    document = with_styles(**STYLES)
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/>{more}<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, more, text in [(0, "", "Part %1"), (1, '<w:lvlRestart w:val="0"/>', "Clause %2")]
    )
    lists = f'<w:abstractNum w:abstractNumId="90">{levels}</w:abstractNum>'
    lists += '<w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num>'
    document.part.numbering_part.element.extend(parse_xml(f"<w:x {nsdecls('w')}>{lists}</w:x>"))

    def item(depth, style="Normal"):
        number = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="90"/></w:numPr>'
        return paragraph(f'<w:pPr><w:pStyle w:val="{style}"/>{number}</w:pPr>', run("x"))

    items = item(0), item(1), item(1, "DRAFT"), item(1), item(0), item(1)
    words = word_markdown(tmp_path, *items, document=document).replace("-", "").split()
    assert " ".join(words) == "Part 1 x Clause 1 x Clause 2 x Part 2 x Clause 3 x"


def test_a_headers_text_box_is_read(tmp_path):
    document = docx.Document()
    shape = f"<w:r><w:pict><v:shape>{BOX.replace('SECRET', 'Ref 41')}</v:shape></w:pict></w:r>"
    document.sections[0].header._element.append(parse_xml(paragraph(shape)))
    result = converted(word_file(tmp_path, paragraph(run("Body")), document=document))
    assert [(x["type"], x["text"]) for x in result.blocks] == [
        ("header", "Ref 41"),
        ("text", "Body"),
    ]


def test_a_comment_is_in_content_json_alone(tmp_path):
    document = docx.Document()
    document.add_comment(document.add_paragraph().add_run("Rent is 40."), "Too low.", "Ann")
    result = converted(saved(document, tmp_path / "a.docx"))
    assert (result.markdown, result.warnings) == ("Rent is 40.\n", [("comments", 1)])
    assert (result.blocks[1]["type"], result.blocks[1]["text"]) == ("comment", "Ann: Too low.")


def test_a_warning_names_an_embedded_file(tmp_path):
    embedded = (
        '<w:r><w:object><o:OLEObject ProgID="Excel.Sheet.12" r:id="rId900"/></w:object></w:r>'
    )
    source = word_file(tmp_path, paragraph(run("See"), embedded))
    with_related_part(source, BODY, "package", "word/embeddings/Fees.xlsx", b"PK")
    [warning] = converted(source).manifest.warnings
    assert (warning.code, warning.page) == ("office_content_left_out", 1)
    assert "'Fees.xlsx' (Excel.Sheet.12)" in warning.message
