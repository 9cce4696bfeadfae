"""Code among prose: it stays whole, and where it stands."""

import re

from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet
from tests.support.text_pages import markdown


def test_a_listing_that_outweighs_the_prose_of_its_page_is_still_a_listing(tmp_path):
    rows = [f"harbour open berth {name} with tide and wind" for name in "abcdefghijklmnopqrst"]
    sheet = Sheet().paragraph(72, 120, f"{HARBOUR} {ORCHARD}", 300)
    for n, row in enumerate(rows):
        sheet.text(90, 300 + 12 * n, row, 10, "Courier")
    assert "\n".join(rows) in markdown(tmp_path, sheet)


def test_a_numbered_listing_goes_on_over_its_blank_lines(tmp_path):
    sheet = Sheet().paragraph(72, 120, f"{HARBOUR} {ORCHARD}", 300)
    for n, row in enumerate(["open(gate);", "", "wait(tide);", "", "close(gate);"], 1):
        sheet.text(72, 300 + 12 * n, str(n), 7).text(90, 300 + 12 * n, row, 10, "Courier")
    assert markdown(tmp_path, sheet).count("```") == 2


def test_a_sentence_is_not_joined_over_the_listing_that_it_quotes(tmp_path):
    first = ["The mate and the cook stand on the north quay and"]
    first += ["they signal to the boats far at sea, where the call"]
    sheet = Sheet().lines(72, 200, first).text(90, 245, "flag(red);", 10, "Courier")
    sheet.text(90, 257, "wait(3);", 10, "Courier")
    sheet.paragraph(72, 295, f"means that the harbour is closed. {ORCHARD}", 230)
    assert re.search(r"(?s)the call\s+```.*```\s+means that", markdown(tmp_path, sheet))


def test_the_last_brace_of_a_listing_at_the_foot_of_a_page_stays(tmp_path):
    sheet = Sheet().paragraph(72, 200, HARBOUR).text(72, 760, "}", 10, "Courier")
    assert "}" in markdown(tmp_path, sheet)


def test_a_listing_of_aligned_assignments_with_a_bold_first_line_is_no_table(tmp_path):
    rows = ["TIDES   = /var/tides", "CHARTS  = /var/charts", "BUOYS   = /var/buoys"]
    rows += ["BERTHS  = /var/berths"]
    sheet = Sheet().paragraph(72, 120, f"{HARBOUR} {ORCHARD}")
    for n, row in enumerate(rows):
        sheet.text(75, 300 + 12 * n, row, 10, "Courier" if n else "Courier-Bold")
    assert "\n".join(rows) in markdown(tmp_path, sheet)
