"""A PDF's own tags: they survive the split, correct the layout, and are ignored if junk."""

import io
from collections import Counter
from random import Random

import pypdfium2
import pytest
from pypdf import PdfWriter
from pypdf.generic import NameObject

from pagefarm_core.model.options import JobOptions
from pagefarm_core.pdf.slicing import slice_pdf
from pagefarm_core.pdf.split import split_document
from pagefarm_core.pdf.tags import tree
from pagefarm_core.pdf.tags.model import Tag, attached_tags
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.layout.elements import Figure, Paragraph, Table
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.layout.tagged.page import with_tags
from pagefarm_workers.page.glyphs.source import read_page
from tests.support.tagged_pdfs import Drawing, Words, tagged_pdf
from tests.support.tagged_pdfs import Element as E

SENTENCE = "The committee met on Monday and agreed to renew the lease for five more years."


def prose(y, page=0):
    return E("P", Words(72, y, SENTENCE, page=page))


def table(rows, top=200, xs=(72, 300, 400), header="TH"):
    """None leaves a cell's tag out, as Chromium does for an empty cell."""

    def cell(x, y, text):
        words = [Words(x, top + 16 * y, text)] if text else []
        return E("TD" if y else header, *words)

    cells = ([(x, y, z) for x, z in zip(xs, row, strict=True)] for y, row in enumerate(rows))
    return E("Table", *(E("TR", *(cell(*x) for x in row if x[2] is not None)) for row in cells))


def chunks_of(pdf, folder, chunk_pages=16):
    folder.mkdir(exist_ok=True)
    (folder / "a.pdf").write_bytes(pdf)
    options = JobOptions(ocr="never", chunk_pages=chunk_pages)
    plan = split_document(folder / "a.pdf", "a.pdf", options, Limits(), folder)
    return [folder / chunk.file_name for chunk in plan.chunks]


def tags_in(*chunks):
    return [tags for chunk in chunks for tags in attached_tags(pypdfium2.PdfDocument(chunk))]


@pytest.fixture
def read(tmp_path):
    """Gives a page's elements without its tags, and with them."""

    def both(*elements, is_first_page=False, **others):
        [chunk] = chunks_of(tagged_pdf(*elements, **others), tmp_path)
        shown = pypdfium2.PdfDocument(chunk)[0]
        page = read_page(shown)
        plain = lay_out(page, is_first_page)
        return plain, with_tags(plain, page, tags_in(chunk)[0], shown, is_first_page)

    return both


def shape(elements):
    def cell(own):
        return " ".join(line.text for line in own.lines)

    return [
        [[*map(cell, row)] for row in x.rows] if isinstance(x, Table) else (x.kind, x.text)
        for x in elements
        if isinstance(x, Table | Paragraph)
    ]


def tables_in(elements):
    return shape(element for element in elements if isinstance(element, Table))


@pytest.mark.parametrize("has_index", [True, False])
def test_a_page_has_the_same_tags_in_any_chunk_and_slice(tmp_path, monkeypatch, has_index):
    monkeypatch.setattr(tree, "_CACHED_ELEMENTS", 2)
    items = [E("LI", *(prose(100 + 30 * n, page) for n in range(page + 1))) for page in range(4)]
    pdf = tagged_pdf(E("Steps", *items), roles={"Steps": "/L"}, has_index=has_index)
    [whole] = chunks_of(pdf, tmp_path / "whole")
    pages = tags_in(whole)
    item = Tag("LI", [Tag("P", [0]), Tag("P", [1])])
    assert pages[1] == Tag("Document", [Tag("Document", [Tag("L", [item])])])
    assert tags_in(*chunks_of(pdf, tmp_path / "single", 1)) == pages
    slice_pdf(whole, [1, 3], tmp_path / "slice.pdf")
    assert tags_in(tmp_path / "slice.pdf") == pages[1::2]


def test_an_element_with_many_kids_keeps_their_order(tmp_path, monkeypatch):
    pdf = tagged_pdf(*(prose(100 + 30 * n, n // 3) for n in range(9)))
    scanned = tags_in(*chunks_of(pdf, tmp_path))
    monkeypatch.setattr(tree, "_MANY_KIDS", 2)
    assert all(scanned) and tags_in(*chunks_of(pdf, tmp_path)) == scanned


def test_a_tree_that_runs_in_a_circle_gives_no_tags(tmp_path):
    writer = PdfWriter(clone_from=io.BytesIO(tagged_pdf(prose(100))))
    document = writer.root_object["/StructTreeRoot"]["/K"]
    document[NameObject("/P")] = document["/K"][0]
    writer.write(file := io.BytesIO())
    assert tags_in(*chunks_of(file.getvalue(), tmp_path)) == [None]


def test_headings_take_their_levels_and_items_their_depths(read):
    inner = E("L", E("LI", E("LBody", E("P", Words(72, 176, "(a) Check the seal.")))))
    item = E("LI", E("Lbl", Words(72, 160, "1.")), E("LBody", Words(86, 160, "Open it."), inner))
    run_in = E("H4", Words(72, 100, "Term.", is_bold=True)), E("P", Words(104, 100, SENTENCE))
    _, tagged = read(*run_in, prose(130), E("L", item))
    assert [(x.text, x.level, x.is_tagged) for x in tagged[:2]] == [
        ("Term.", 4, True),
        (SENTENCE, None, False),
    ]
    assert [(x.text, x.depth) for x in tagged[3:]] == [
        ("1. Open it.", 0),
        ("(a) Check the seal.", 1),
    ]


def test_a_clause_in_a_headings_style_is_text_and_a_bold_paragraph_stays_a_heading(read):
    title = E("P", Words(72, 170, "Payment terms", 14, is_bold=True))
    _, tagged = read(prose(110), E("H2", Words(72, 140, SENTENCE)), title, prose(195))
    assert [kind for kind, _ in shape(tagged)] == ["text", "text", "heading", "text"]


def test_cells_that_have_no_tags_are_found_by_their_places(read):
    rows = [["Entry", "Paid out", "Paid in"], ["Rent", "900", None], ["Salary", None, "2,400"]]
    _, tagged = read(prose(150), table(rows))
    assert tables_in(tagged) == [[[text or "" for text in row] for row in rows]]
    assert [row[0].is_header for row in tagged[1].rows] == [True, False, False]


def test_a_table_that_has_no_tags_for_its_spacer_cells_keeps_its_columns(read):
    head = E("TR", E("TH"), E("TH", Words(310, 184, "2025"), A={"ColSpan": 3}))
    body = table(
        [["Sales", None, "$", "1,200"], ["Costs", None, None, "(300)"]],
        200,
        (72, 0, 280, 350),
        "TD",
    )
    plain, tagged = read(prose(150), E("Table", head, *body.kids))
    assert tagged[1] not in plain
    assert tables_in(tagged) == [[["", "2025"], ["Sales", "$ 1,200"], ["Costs", "(300)"]]]


def test_signs_join_their_amounts_and_spacer_columns_go(read):
    rows = [["Item", "", "", "2025"], ["Sales", "", "$", "1,200"], ["Costs", "", "", "(300)"]]
    _, tagged = read(prose(150), table(rows, xs=(72, 200, 300, 350)))
    assert tables_in(tagged) == [[["Item", "2025"], ["Sales", "$ 1,200"], ["Costs", "(300)"]]]


def test_a_table_whose_rows_do_not_line_up_is_left_to_the_layout(read):
    rows = [["Item", "2024", "2025"], *([x, "110", "220"] for x in ("Sales", "Costs", "Taxes"))]
    grid = table(rows)
    stacked = [E("TD", *(row.kids[x].kids[0] for row in grid.kids[1:])) for x in range(3)]
    shifted = E("TR", *grid.kids[2].kids[::-1])
    for body in ([E("TR", *stacked)], [grid.kids[1], shifted, grid.kids[3]]):
        _, tagged = read(prose(150), E("Table", grid.kids[0], *body))
        assert tables_in(tagged) == [rows]


def test_a_table_made_of_the_words_of_a_paragraph_is_ignored(read):
    def row(y):
        parts = (72, "members met on"), (147.5, "members met on"), (223, "members met on")
        return E("TR", *(E("TD", Words(x, y, text)) for x, text in parts))

    _, tagged = read(prose(150), E("Table", *map(row, (200, 212, 224))))
    assert not tables_in(tagged)


def test_a_table_with_untagged_entries_keeps_them(read):
    rows = [["Item", "2024", "2025"], ["Sales", "110", ""], ["Costs", "330", "440"]]
    _, tagged = read(prose(150), table(rows), untagged=[Words(400, 216, "220")])
    assert tables_in(tagged)[0][1] == ["Sales", "110", "220"]


def test_a_table_that_only_arranges_the_page_is_read_as_its_paragraphs(read):
    blocks = [["Alder Ltd", "Mill Road", "Leeds"], ["Birch Inc", "Quay Street", "Hull"]]
    cells = (
        E("TD", E("P", *(Words(72 + 250 * x, 200 + 12 * y, z) for y, z in enumerate(lines))))
        for x, lines in enumerate(blocks)
    )
    _, tagged = read(prose(150), E("Table", E("TR", *cells)))
    assert not tables_in(tagged)
    assert " ".join(x.text for x in tagged[1:]) == " ".join(map(" ".join, blocks))


def test_one_tag_for_the_whole_page_or_for_little_of_it_is_ignored(read):
    lines = [Words(72, 100 + 40 * n, SENTENCE) for n in range(6)]
    assert read(E("P", *lines))[1] is None
    assert read(E("H1", lines[0]), E("P", lines[1]), untagged=lines[2:])[1] is None


def test_an_order_that_goes_up_the_page_is_ignored(read):
    texts = [f"Step {n} comes at this point." for n in range(4)]
    _, tagged = read(*[E("P", Words(72, 150 + 40 * n, x)) for n, x in enumerate(texts)][::-1])
    assert [element.text for element in tagged] == texts


def test_a_tag_for_each_line_across_two_columns_breaks_no_paragraph(read):
    lines = (
        Words(x, 200 + 12 * n, f"the {side} column goes on with more of its words")
        for n in range(6)
        for x, side in ((72, "left"), (330, "right"))
    )
    plain, tagged = read(*(E("P", line) for line in lines))
    assert len(plain) == 2 and shape(tagged) == shape(plain)


@pytest.mark.parametrize(
    ("text", "is_first_page", "is_header"),
    [
        ("Minutes of the Board", False, True),
        ("Minutes of the Board", True, False),
        (SENTENCE, False, False),
    ],
)
def test_an_artifact_above_the_text_is_a_running_head(read, text, is_first_page, is_header):
    body = (prose(y) for y in (150, 180, 210))
    head = Words(72, 110, text, 11, is_bold=True)
    _, tagged = read(*body, artifacts=[head], is_first_page=is_first_page)
    assert (tagged[0].text, tagged[0].kind == "header") == (text, is_header)


@pytest.mark.parametrize(
    ("alt", "description"),
    [
        ("A roof with\nsolar panels", "A roof with solar panels"),
        ("IMG_0042.JPG", ""),
        ("Picture 3", ""),
    ],
)
def test_a_figure_takes_its_alternative_text(read, alt, description):
    picture = Drawing("q 250 0 0 180 100 400 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 2080> EI Q")
    _, tagged = read(prose(150), E("Figure", picture, Alt=alt), prose(450))
    assert [x.description for x in tagged if isinstance(x, Figure)] == [description]


def test_no_tags_lose_a_word_or_give_it_twice():
    rows = [["Item", "2024", "2025"], *([x, "$ 110", "220"] for x in ("Sales", "Costs", "Taxes"))]
    pdf = tagged_pdf(prose(120), prose(150), table(rows), prose(300), table(rows, 350), prose(450))
    shown = pypdfium2.PdfDocument(pdf)[0]
    page = read_page(shown)
    wanted = Counter("".join(line.text for line in page.lines).replace(" ", ""))
    roles = ["P", "H1", "H", "L", "LI", "Note", "Figure", "Caption", "Span", "Div", "Title"]

    def random_tag(random, marks, role):
        if role == "TR":
            cells = (Tag("TD", [x], *random.choices([1] * 9 + [2], k=2)) for x in marks)
            return Tag(role, [*cells])
        if len(marks) < 2:
            return Tag(role, marks)
        step = 3 if role == "Table" else random.randint(1, len(marks) - 1)
        kinds = ["TR"] if role == "Table" else [*roles, *["Table"] * 8]
        parts = (marks[n : n + step] for n in range(0, len(marks), step))
        return Tag(role, [random_tag(random, part, random.choice(kinds)) for part in parts])

    for seed in range(300):
        random, marks = Random(seed), [*range(28)]
        marks = random.choice([marks, marks[2:], random.sample(marks, 25)])
        plain = lay_out(page, False)
        tagged = with_tags(plain, page, random_tag(random, marks, "Document"), shown, False)
        cells = (
            x
            for item in shape(tagged or plain)
            for x in (item[1:] if type(item) is tuple else map("".join, item))
        )
        assert Counter("".join(cells).replace(" ", "")) == wanted, seed


def test_a_tagged_line_in_the_margin_is_text_if_the_page_marks_its_artifacts(read):
    body = [prose(y) for y in range(150, 600, 30)]
    note = E("P", Words(72, 765, "All figures in thousands", 7))
    plain, tagged = read(*body, note, artifacts=[Words(72, 30, "Annual report", 7)])
    assert (plain[-1].kind, tagged[-1].kind) == ("footer", "text")
    assert read(*body, note)[1][-1].kind == "footer"
