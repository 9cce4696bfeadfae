import json

import pytest

from tests.support.reducing import markdown_of, reduce_pages, table_block, text_block

WORDS = (
    "the field was sown with barley after a late and wet spring, and it came up well in spite of"
)


def line(text, kind="text", top=0.04):
    return text_block(text, kind, top, lines=1)


def running_text(page):
    return text_block(f"and in year {page} {WORDS} {WORDS}", top=0.3, lines=20)


def letter(page):
    return text_block(f"Dear reader {page}, {WORDS} it all.", top=0.3)


def votes(page):
    return table_block([["Ward", "Votes"], [f"Ward {page}", 7 * page], ["Other", 1]])


def types_of(folder, pages, text):
    blocks = json.loads((reduce_pages(folder, pages) / "content.json").read_bytes())["blocks"]
    return [block["type"] for block in blocks if text in block["text"]]


@pytest.mark.parametrize("mistaken_for", ["text", "paragraph_title", "doc_title"])
def test_a_running_head_that_one_page_missed_does_not_break_a_sentence(tmp_path, mistaken_for):
    kinds = ["header", "header", mistaken_for, "header", "header"]
    pages = [
        [line(f"2\u2013{n} A Report on Barley", kind), running_text(n)]
        for n, kind in enumerate(kinds, 1)
    ]
    markdown = markdown_of(tmp_path, pages)
    assert "Report" not in markdown
    assert "in spite of and in year 3" in markdown


def test_page_numbers_that_no_page_knew_are_found_by_counting_up(tmp_path):
    pages = [[letter(n), line(f"- {n + 210} -", top=0.95)] for n in range(4)]
    assert types_of(tmp_path, pages, "- 21") == ["page_number"] * 4


def test_a_turkish_capital_i_is_no_roman_numeral(tmp_path):
    assert types_of(tmp_path, [[line("Blok İ"), letter(1)]], "Blok İ") == ["text"]


@pytest.mark.parametrize("kinds", [("header", "footer"), ("text", "text")])
@pytest.mark.parametrize("numbers", [(40817, 40952), (1001, 1002, 1003, 1004, 1005)])
def test_lines_that_differ_only_in_their_figures_stay(tmp_path, kinds, numbers):
    pages = [
        [line(f"Invoice {n}", kinds[0]), letter(1), line(f"Due: {n % 97}.50", kinds[1], 0.95)]
        for n in numbers
    ]
    markdown = markdown_of(tmp_path, pages)
    for number in numbers:
        assert f"Invoice {number}\n\nDear" in markdown
        assert f"all.\n\nDue: {number % 97}.50" in markdown


def test_names_at_the_top_of_a_batch_stay_but_its_page_numbers_go(tmp_path):
    names = ["Alder Farm", "Birch Mill", "Cedar Yard", "Dale Works"]
    pages = [
        [letter(1), line(name, "header"), line(f"Page {n} of 4", "header")]
        for n, name in enumerate(names, 1)
    ]
    markdown = markdown_of(tmp_path, pages)
    assert markdown.split("\n\n")[::2] == names
    assert "Page" not in markdown


def test_guide_words_over_running_text_stay_out_of_it(tmp_path):
    pages = [
        [line(f"Kings {n}:{n * n}", "header"), line(str(n), "page_number"), running_text(n)]
        for n in range(1, 7)
    ]
    assert "Kings" not in markdown_of(tmp_path, pages)


def test_a_footer_that_no_other_page_has_is_kept_after_its_paragraph(tmp_path):
    pages = [[running_text(n)] for n in range(5)]
    pages[2].append(line("Measured at the weir.", "footer", 0.95))
    assert markdown_of(tmp_path, pages).endswith("in spite of\n\nMeasured at the weir.\n")


@pytest.mark.parametrize("cells", [["Total 546 39"], ["546", "39", "2"]])
def test_a_last_row_that_was_taken_for_a_footer_stays(tmp_path, cells):
    page = [votes(1), *(line(cell, "footer", 0.802) for cell in cells)]
    assert markdown_of(tmp_path, [page]).endswith("|\n\n" + "\n\n".join(cells) + "\n")


@pytest.mark.parametrize("ruled", [False, True])
def test_a_title_on_every_page_stands_once_and_lets_the_table_be_joined(tmp_path, ruled):
    def banner(page):
        cells = table_block([["Votes Cast", f"Page {page} of 4"]])
        return cells | {"bbox": [0.1, 0.04, 0.9, 0.1]} if ruled else line("Votes Cast")

    markdown = markdown_of(tmp_path, [[banner(n), votes(n)] for n in range(1, 5)])
    assert (markdown.count("Votes Cast"), markdown.count("| Ward |")) == (1, 1)


def test_the_title_of_a_table_stands_again_when_it_changes(tmp_path):
    races = ["Mayor"] * 3 + ["Sheriff"] * 3 + ["Mayor"]
    pages = [[line(race, top=0.15), votes(n)] for n, race in enumerate(races)]
    pieces = markdown_of(tmp_path, pages).split("\n\n")
    assert pieces[::2] == ["Mayor", "Sheriff", "Mayor"]


def test_slides_with_one_title_each_keep_it(tmp_path):
    titles = ["Aims", "Examples", "Examples", "Examples", "Costs", "Thanks"]
    pages = [[line(title, "paragraph_title"), letter(n)] for n, title in enumerate(titles)]
    assert types_of(tmp_path, pages, "Examples") == ["heading"] * 3


def test_a_short_page_that_is_printed_again_keeps_its_text(tmp_path):
    assert types_of(tmp_path, [[line("Admit one.")]] * 4, "Admit") == ["text"] * 4


@pytest.mark.parametrize(
    "form", ["A\u2013{} A Report on Barley", "Printed 16:21 Frame 0000{} Job 4702 of the press"]
)
def test_a_number_that_counts_the_pages_of_running_text_may_stand_anywhere(tmp_path, form):
    pages = [[running_text(n), line(form.format(n), "footer", 0.95)] for n in range(1, 7)]
    assert markdown_of(tmp_path, pages).count("\n") == 1


def test_an_accounts_number_stays_though_its_letter_runs_over_pages(tmp_path):
    numbers = [40817] * 3 + [40952] * 3
    pages = [
        [line(f"Account no. {number}", "header"), running_text(n)]
        for n, number in enumerate(numbers)
    ]
    markdown = markdown_of(tmp_path, pages)
    assert markdown.count("40817") == markdown.count("40952") == 1


def test_a_date_beside_the_first_title_does_not_part_a_table(tmp_path):
    pages = [[line(f"Page {n} of 3", "header"), votes(n)] for n in range(1, 4)]
    pages[0] = [votes(1), line("Printed in May, page 1 of 3")]
    markdown = markdown_of(tmp_path, pages)
    assert markdown.startswith("Printed in May") and markdown.count("| Ward |") == 1


def test_a_footnote_that_ends_in_its_pages_number_stays(tmp_path):
    pages = [[letter(n), line(str(n), "page_number", 0.95)] for n in range(1, 7)]
    pages[2][1] = line("1 From the miller's own books 3", "footer", 0.95)
    assert "From the miller's own books" in markdown_of(tmp_path, pages)


def test_a_running_head_that_ocr_misread_goes_with_the_others(tmp_path):
    pages = [[line("Report of Klamath County", "header"), votes(n)] for n in range(5)]
    pages[3][0] = line("Report of K1amath County")
    markdown = markdown_of(tmp_path, pages, route="ocr")
    assert "County" not in markdown and markdown.count("| Ward |") == 1


@pytest.mark.parametrize(
    "heads",
    [
        ["Statement 517", "Statement 518", "Statement 519"],
        ["Order 1", "Order 2", "Order 3", "Order 4"],
        ["Alder Farm, invoice 40817", "Birch Mill, invoice 40952"],
        ["Invoice 17"] * 4 + ["Invoice 18"] * 4,
        ["Total 1,265.00", "Total 9.50"],
    ],
)
def test_the_serial_numbers_of_a_batch_are_not_taken_for_page_numbers(tmp_path, heads):
    markdown = markdown_of(tmp_path, [[line(head, "header"), letter(1)] for head in heads])
    assert markdown.split("\n\n")[::2] == heads


def test_a_shorter_date_on_the_cover_does_not_bring_the_running_one_back(tmp_path):
    pages = [[line("November 4, 2008", "header"), votes(n)] for n in range(4)]
    markdown = markdown_of(tmp_path, [[line("November 2008", top=0.1), letter(1)], *pages])
    assert markdown.count("November") == markdown.count("| Ward |") == 1


def test_a_sentence_that_refers_to_a_page_keeps_its_place(tmp_path):
    page = [line("Sums first.", top=0.1), line("The rest is on page 12.", top=0.15), letter(1)]
    assert markdown_of(tmp_path, [page]).startswith("Sums first.\n\nThe rest")


@pytest.mark.parametrize(("step", "kind"), [(1, "page_number"), (7, "text")])
def test_a_number_where_the_text_ends_is_the_pages_only_if_it_counts_up(tmp_path, step, kind):
    pages = [[letter(n), line(str(50 + step * n), top=0.4 + 0.05 * n)] for n in range(1, 6)]
    assert types_of(tmp_path, pages, str(50 + 3 * step)) == [kind]


@pytest.mark.parametrize(("left", "kind"), [(0.49, "page_number"), (0.1, "text")])
def test_a_centred_number_that_ends_a_single_page_is_its_number(tmp_path, left, kind):
    number = line("83", top=0.7)
    number["bbox"] = [left, 0.7, left + 0.02, 0.71]
    assert types_of(tmp_path, [[letter(1), number]], "83") == [kind]
