from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.datetime import to_excel

from pagefarm_workers.engines.office.sheets.number_formats import shown_text

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
EVENING = to_excel(datetime(2024, 3, 5, 19, 7, 9))


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (-3.0, "General", "-3"),
        (123456789012345, "General", "123456789012345"),
        (42, "@", "42"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0.00"),
        (1234567.5, "#,##0", "1,234,568"),
        (0.5, "#.##", ".5"),
        (0.5, "#,##0.0#", "0.5"),
        (12.5, ".00", "12.50"),
        (0.256, "0.0%", "25.6%"),
        (5, '0"%"', "5%"),
        (-5, '"$"#,##0.00', "-$5.00"),
        (-5, "#,##0.00;[Red]\\-#,##0.00", "-5.00"),
        (1234.5, ACCOUNTING, "$1,234.50"),
        (-80, ACCOUNTING, "$(80.00)"),
        (0, ACCOUNTING, "$-"),
        (9.5, "#,##0.00\\ [$€-407]", "9.50 €"),
        (12_400_000, '0.0,," M"', "12.4 M"),
        (501, "00000", "00501"),
        (78051120, "000-00-0000", "078-05-1120"),
        (2025550123, "[<=9999999]###-####;(###) ###-####", "(202) 555-0123"),
        (5550123, "[<=9999999]###-####;(###) ###-####", "555-0123"),
        (7, '"No. 10-"0" days"', "No. 10-7 days"),
        (12345, "0.00E+00", "1.23E+04"),
        (-1.75, "# ?/?", "-1 3/4"),
        (3, ";;;", ""),
        (EVENING, "dd/mm/yyyy", "05/03/2024"),
        (EVENING, "m/d/yy h:mm AM/PM", "3/5/24 7:07 PM"),
        (EVENING, "[$-409]dddd, mmmm d, yyyy;@", "Tuesday, March 5, 2024"),
        (EVENING, "d-mmm-yy hh:mm:ss", "5-Mar-24 19:07:09"),
        (EVENING, 'yyyy"年"m"月"d"日"', "2024年3月5日"),
        (EVENING, "DD.MM.YYYY", "05.03.2024"),
        (to_excel(date(2024, 3, 5)), "mmm yyyy", "Mar 2024"),
        (45356, "yyyy-mm-dd", "2024-03-05"),
        (to_excel(time(0, 5, 9, 260_000)), "mm:ss.0", "05:09.3"),
        (to_excel(time(0, 5)), "h:mm AM/PM", "12:05 AM"),
        (to_excel(timedelta(hours=37, minutes=30)), "[h]:mm", "37:30"),
        (-1.5, "[h]:mm", "-36:00"),
        (-0.25, "[h]:mm;(h:mm)", "(6:00)"),
        (-1, "yyyy-mm-dd", "-1"),
        (1, "yyyy-mm-dd", "1900-01-01"),
        (EVENING, '[$-411]ggge"年"m"月"d"日"(aaa)', "令和6年3月5日(火)"),
        (43585, "[$-ja-JP]gee.mm.dd", "H31.04.30"),
        (43586, '[$-ja-JP-x-gannen]ggge"年"', "令和元年"),
        (EVENING, "[$-404]e/m/d aaaa", "113/3/5 星期二"),
        (EVENING, "e/m/d", "2024/3/5"),
        (EVENING, "d/m/bbbb", "5/3/2567"),
        (EVENING, "[$-107041E]d/m/yyyy", "5/3/2567"),
        (2.5, "0.0 kg", "2.5 kg"),
        (1e30, "yyyy-mm-dd", "1e+30"),
    ],
)
def test_a_value_comes_out_as_its_format_shows_it(value, code, text):
    assert shown_text(value, code) == text


@given(st.floats() | st.integers(), st.text('0#?.,%;"\\[]$<=>/E+-ymdhsgeba@_* 1'))
def test_no_format_costs_a_sheet(value, code):
    assert isinstance(shown_text(value, code), str)
