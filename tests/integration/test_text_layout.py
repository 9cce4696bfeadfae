"""Small drawn pages through the `text` engine: order, paragraphs, roles and tables."""

from itertools import islice, product

from pagefarm_core.content.markdown import html_table
from tests.support.blocks import kinds
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet
from tests.support.text_pages import blocks, kinds_and_texts, markdown

ROWS = [["Source", "Kind", "Words"], ["Web", "Plain pages", "3,300"], ["Code", "Files", "70"]]


def pipe_table(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def test_aligned_text_without_rules_is_a_table(tmp_path):
    assert markdown(tmp_path, Sheet().table(72, 200, ROWS)) == pipe_table(ROWS)


def test_a_ruled_table_has_heading_cells(tmp_path):
    [table] = blocks(tmp_path, Sheet().table(72, 200, ROWS, ruled=True))
    assert html_table(table.rows).startswith(
        "<table><tbody><tr><th>Source</th><th>Kind</th><th>Words</th></tr>"
    )


def test_columns_of_prose_are_read_in_turn_whichever_is_drawn_first(tmp_path):
    left, right = " ".join([HARBOUR] * 3), " ".join([ORCHARD] * 3)
    sheet = Sheet().paragraph(310, 200, right, 220).paragraph(72, 200, left, 220)
    assert markdown(tmp_path, sheet) == f"{left}\n\n{right}"


def test_each_half_of_a_slide_follows_its_own_subheading(tmp_path):
    halves = {
        "Spring": "Dig the beds and sow the early peas",
        "Autumn": "Lift the roots and spread the manure",
    }
    sheet = Sheet()
    for x, (heading, text) in zip((60, 330), halves.items(), strict=True):
        sheet.text(x, 200, heading, 17, "Helvetica-Bold").text(x, 240, text, 14, "Helvetica")
    lines = [line.lstrip("# ") for line in markdown(tmp_path, sheet).split("\n\n")]
    assert lines == [part for half in halves.items() for part in half]


def test_a_listing_keeps_its_lines_and_indents(tmp_path):
    code = ["DO 10 I=1,N", "   X(I)=0", "   IF(I.GT.3) STOP", "10 CONTINUE"]
    sheet = Sheet().paragraph(72, 200, HARBOUR)
    for row, line in enumerate(code):
        sheet.text(72, 260 + 12 * row, line, 10, "Courier")
    assert kinds_and_texts(tmp_path, sheet) == [("text", HARBOUR), ("code", "\n".join(code))]


def test_a_table_of_contents_keeps_a_line_for_each_entry(tmp_path):
    entries = {"Harbour": 3, "Orchard": 17, "Mill": 40}
    sheet = Sheet().lines(72, 200, [f"{name} {'.' * 60} {page}" for name, page in entries.items()])
    expected = "\n".join(f"{name} … {page}" for name, page in entries.items())
    assert kinds_and_texts(tmp_path, sheet) == [("index", f"- {x}") for x in expected.splitlines()]


def test_the_line_with_the_page_number_is_a_footer(tmp_path):
    sheet = Sheet().paragraph(72, 200, HARBOUR).text(72, 755, "Gazette").text(520, 755, "4")
    assert kinds(blocks(tmp_path, sheet)) == ["text", "footer", "page_number"]


def test_a_sum_at_the_foot_of_a_lone_page_stays(tmp_path):
    sheet = Sheet().paragraph(72, 200, HARBOUR).text(72, 755, "Sum").text(520, 755, "1500")
    assert "1500" in markdown(tmp_path, sheet)


def test_lines_are_joined_up_to_a_gap_and_a_broken_word_is_made_whole(tmp_path):
    lines = [
        "The ferry leaves the north quay at seven, and it re-",
        "turns before dark on every day of the summer season.",
        "Tickets are sold on board by the mate, who also does",
        "the cooking.",
    ]
    winter = "In winter the boat is laid up in the inner harbour."
    sheet = Sheet().lines(72, 200, lines).text(72, 264, winter)
    summer = " ".join(lines).replace("re- ", "re")
    assert markdown(tmp_path, sheet) == f"{summer}\n\n{winter}"


def test_short_lines_and_items_stay_apart(tmp_path):
    lines = ["Harbour Office", "North Quay", "1. Bring a ticket and some warm clothes for the trip"]
    lines.append("2. Leave your bicycle at the rack behind the office.")
    assert [text for _, text in kinds_and_texts(tmp_path, Sheet().lines(72, 200, lines))] == lines


def test_bullets_open_items_only_at_the_start_of_a_line(tmp_path):
    sheet = Sheet().lines(72, 200, ["Bring:", "• a coat", "• a map"]).text(72, 300, "Tea • Coffee")
    assert markdown(tmp_path, sheet) == "Bring:\n\n- a coat\n- a map\n\nTea • Coffee"


def test_an_item_that_stands_further_in_is_nested(tmp_path):
    sheet = Sheet().text(72, 200, "• Clothes").lines(90, 214, ["• a coat", "• a hat"])
    sheet.text(72, 242, "• Papers")
    assert markdown(tmp_path, sheet) == "- Clothes\n    - a coat\n    - a hat\n- Papers"


def test_a_bold_line_is_a_heading_above_prose_but_not_above_a_value(tmp_path):
    sheet = Sheet().text(72, 200, "Timetable", font="Times-Bold").paragraph(72, 220, HARBOUR)
    sheet.text(72, 300, "Name", font="Times-Bold").text(72, 313, "Seagull")
    found = kinds(blocks(tmp_path, sheet))
    assert found == ["paragraph_title", "text", "text", "text"]


def test_small_type_with_a_mark_at_the_foot_is_a_footnote(tmp_path):
    sheet = Sheet().paragraph(72, 560, f"{HARBOUR} {ORCHARD}")
    sheet.text(72, 660, "1 The wall was built by the fishermen themselves.", 8)
    assert kinds(blocks(tmp_path, sheet)) == ["text", "page_footnote"]


def test_a_displayed_formula_is_kept_as_a_picture(tmp_path):
    sheet = Sheet().paragraph(72, 200, HARBOUR).paragraph(72, 290, ORCHARD)
    sheet.text(180, 260, "y = a x + b", font="Times-Italic").text(350, 260, "(3)")
    _, formula, _ = blocks(tmp_path, sheet)
    assert formula.type == "formula" and formula.picture


def test_text_that_flows_around_an_inset_is_read_as_it_was_drawn(tmp_path):
    words = iter(" ".join([HARBOUR.lower().rstrip(".")] * 14).split())
    sheet, drawn = Sheet(), []
    for column in (0, 1):
        for row in range(24):
            is_beside = 4 <= row < 20
            drawn.append(" ".join(islice(words, 3 if is_beside else 8)))
            sheet.text(72 + column * (370 if is_beside else 250), 200 + 14 * row, drawn[-1])
    sheet.canvas.rect(200, 330, 220, 205, fill=1)
    texts = [text for kind, text in kinds_and_texts(tmp_path, sheet) if kind == "text"]
    assert " ".join(texts) == " ".join(drawn)


def test_footnotes_follow_both_columns_and_one_without_a_mark_is_known_by_its_rule(tmp_path):
    left, right = " ".join([HARBOUR] * 3), " ".join([ORCHARD] * 3)
    note = "built by the fishermen themselves in three summers."
    sheet = Sheet().paragraph(72, 450, left, 220).paragraph(310, 450, right, 220)
    sheet.rule(72, 610, 150, 610).text(72, 622, note, 8)
    expected = [("text", left), ("text", right), ("page_footnote", note)]
    assert kinds_and_texts(tmp_path, sheet) == expected


def test_a_line_above_a_sentence_from_the_page_before_is_a_running_head(tmp_path):
    sheet = Sheet().text(250, 100, "Harbours of the North").paragraph(72, 130, HARBOUR.lower())
    assert kinds(blocks(tmp_path, sheet)) == ["header", "text"]


def test_the_last_entries_of_the_contents_are_no_footer(tmp_path):
    sheet = Sheet().text(300, 760, "2")
    for n, y in enumerate((640, 654, 668, 700), 1):
        sheet.text(72, y, f"Harbour {'ABCD'[n - 1]} {'.' * 120}").text(480, y, f"1{n}")
    assert kinds(blocks(tmp_path, sheet))[-2:] == ["index", "page_number"]


def test_the_unshaded_rows_of_a_striped_table_belong_to_it(tmp_path):
    rows = [["Port", "Depth", "Berths"], *([f"Quay {x}", "12", "30"] for x in "ABCD")]
    sheet = Sheet()
    sheet.canvas.setFillGray(0.9)
    for row, column in product((1, 3), range(3)):
        sheet.canvas.rect(72 + 80 * column, 576 - 16 * row, 80, 16, stroke=0, fill=1)
    sheet.canvas.setFillGray(0)
    sheet.canvas.setLineWidth(1.5)
    sheet.table(72, 200, rows).rule(72, 200, 312, 200).rule(72, 281, 312, 281)
    assert markdown(tmp_path, sheet) == pipe_table(rows)


def test_a_form_is_read_as_its_questions_and_not_as_a_table(tmp_path):
    sheet = Sheet().rule(66, 190, 540, 190).rule(66, 300, 540, 300)
    for row, labels in enumerate([("Vessel", "Flag"), ("Master", "Phone"), ("Port", "Berth")]):
        for x, label in zip((72, 300), labels, strict=True):
            sheet.text(x, 214 + 30 * row, label).canvas.rect(x + 50, 572 - 30 * row, 150, 20)
    assert markdown(tmp_path, sheet) == "Vessel Flag\n\nMaster Phone\n\nPort Berth"


def test_two_tables_with_other_columns_stay_apart(tmp_path):
    ports = [[f"Port {name}", "", "All tides and winds"] for name in "ABC"]
    depths = [[f"Quay {name}", "1", "2", "3", "4", "5", "6"] for name in "ABC"]
    sheet = Sheet().table(72, 200, ports).table(72, 262, depths, pitch=44)
    assert kinds(blocks(tmp_path, sheet)) == ["table", "table"]


def test_the_end_of_a_broken_range_opens_no_item(tmp_path):
    lines = ["[7] A. Mate, The ferries of the north quay, Harbour Review, pp. 138-", "141. Leeds."]
    sheet = Sheet().text(72, 200, lines[0]).text(90, 214, lines[1])
    assert kinds_and_texts(tmp_path, sheet) == [("text", "".join(lines))]


def test_a_bullet_with_no_text_opens_no_item(tmp_path):
    sheet = Sheet().paragraph(72, 200, HARBOUR).text(200, 300, "•").paragraph(72, 340, ORCHARD)
    assert markdown(tmp_path, sheet) == f"{HARBOUR}\n\n•\n\n{ORCHARD}"


def test_a_label_that_nearly_fills_its_column_stays_in_the_table(tmp_path):
    rows = [
        ["Harbour master", "Keeps the list of the berths."],
        ["Mate", "Sells tickets on board."],
        ["Pilot", "Brings ships in."],
        ["Cook", "Makes the tea."],
    ]
    sheet = Sheet()
    for x, column in zip((72, 149), zip(*rows, strict=True), strict=True):
        sheet.lines(x, 200, column)
    assert markdown(tmp_path, sheet) == pipe_table(rows)


def test_a_row_whose_parts_stand_far_apart_does_not_run_on(tmp_path):
    sheet = Sheet().paragraph(72, 300, HARBOUR, 460).text(72, 200, "Vessel: Marigold")
    sheet.text(530, 200, "Berth: 14", right=True).text(72, 213, "Owner: Tern Line")
    texts = [text for _, text in kinds_and_texts(tmp_path, sheet)]
    assert "Owner: Tern Line" in texts


def test_a_picture_takes_no_line_of_the_paragraph_beside_it(tmp_path):
    first = "Westhaven Harbour Days"
    sheet = Sheet().text(72, 200, first).paragraph(122, 214, HARBOUR.lower(), 130)
    sheet.canvas.rect(270, 450, 250, 160, fill=1)
    sheet.canvas.rect(72, 250, 300, 200, fill=1)
    texts = [text for kind, text in kinds_and_texts(tmp_path, sheet) if kind != "image"]
    assert texts[0].startswith(first)


def test_a_listing_with_line_numbers_is_code_and_no_table(tmp_path):
    sheet = Sheet().paragraph(72, 200, HARBOUR).paragraph(72, 340, ORCHARD)
    for number, line in enumerate(["total = 0", "for x in fees:", "total += x", "print(total)"]):
        sheet.text(72, 270 + 13 * number, str(101 + number), 7)
        sheet.text(100, 270 + 13 * number, line, 10, "Courier")
    kinds = [block.type for block in blocks(tmp_path, sheet)]
    assert kinds == ["paragraph", "code", "paragraph"]


def test_small_print_under_a_sentence_that_goes_on_in_the_next_column_is_a_footnote(tmp_path):
    note, sheet = "Permission to copy this paper is granted to all.", Sheet()
    lines = ["the tide came in and the boats went out to the far bank"] * 5
    sheet.lines(72, 560, lines).lines(330, 560, lines * 2).text(72, 660, note, 8)
    assert kinds_and_texts(tmp_path, sheet)[-1] == ("page_footnote", note)


def test_a_chart_of_thin_bars_is_a_figure(tmp_path):
    sheet = Sheet().paragraph(72, 200, HARBOUR).paragraph(72, 420, ORCHARD)
    for number in range(14):
        sheet.canvas.rect(130, 520 - 8 * number, 60 + 37 * number % 150, 4.5, stroke=0, fill=1)
        sheet.text(126, 272 + 8 * number, f"quay {number}", 6, right=True)
    assert [x.type for x in blocks(tmp_path, sheet)] == ["paragraph", "figure", "paragraph"]


def test_a_drawing_of_straight_lines_is_known_by_its_caption(tmp_path):
    sheet = Sheet().paragraph(72, 150, HARBOUR).paragraph(72, 420, ORCHARD)
    sheet.rule(150, 240, 150, 350).rule(150, 350, 300, 350).rule(150, 300, 260, 300)
    sheet.text(265, 303, "MSL", 8).text(140, 375, "Figure 3: The gauge")
    figure = blocks(tmp_path, sheet)[1]
    assert (figure.type, figure.text) == ("figure", "MSL")


def test_a_long_caption_in_small_type_does_not_make_the_text_seem_bold(tmp_path):
    sheet = Sheet().lines(72, 150, ["the harbourmaster measured everything afterwards"] * 10)
    sheet.lines(72, 320, ["The depth of the channel is given by", "the following relation"])
    sheet.lines(72, 500, ["and so it is that we go on to the end of it, as we do at sea"] * 7, 8.5)
    assert {block.type for block in blocks(tmp_path, sheet)} == {"paragraph"}
