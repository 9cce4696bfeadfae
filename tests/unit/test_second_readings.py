"""A second reading replaces the first only if it is no worse."""

import pytest

from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import Formula
from pagefarm_core.model.parts import PageResult, SecondReading
from pagefarm_workers.reduce.readings.second import better_reading

SURE = "The committee met on Tuesday and approved 1,250.75 dollars for the new harbour wall."
SCRAWL = "Thc qnick brwn fx jmpd ovr thc lzy dg and thcn rn awy"
UPPER, LOWER, FOOT = (0.1, 0.2, 0.9, 0.3), (0.1, 0.5, 0.9, 0.6), (0.1, 0.95, 0.9, 0.97)


def block(text, box=UPPER, kind="text"):
    content = text if kind == "table" else [{"type": "text", "content": text}]
    return {"type": kind, "bbox": box, "content": content}


def page(*blocks, route="ocr", **fields):
    return PageResult(page=1, route=route, blocks=list(blocks), **fields)


def scan():
    """As format 1 stored it."""
    sure, unsure = {"bbox": UPPER, "confidence": 0.99}, {"bbox": LOWER, "confidence": 0.6}
    blocks = block(SURE), block(SCRAWL, LOWER), block("Minutes of the board, page 12", FOOT)
    return page(*blocks, block_confidences=[sure, unsure], doubts=[{"code": "low_confidence"}])


def verdict(first, second, **how):
    chosen = better_reading(first, second, "vlm", SecondReading(**how))
    assert chosen.details.get("escalated", False) == (chosen is second)
    return "used" if chosen is second else chosen.details["escalation"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{SURE} Dear Anna, all is well here.", "used"),
        (SURE.replace("committee", "com- mittee").replace("75", "15").upper(), "used"),
        ("Dear Anna, all is well here, and the roses are out.", "read with confidence"),
        (SURE[:40], "read with confidence"),
        (SURE + " and so on" * 300, "repeats itself"),
        (" ", "empty"),
    ],
)
def test_a_scans_second_reading_must_keep_what_was_sure(text, expected):
    assert expected in verdict(scan(), page(block(text)))


def test_a_reading_that_failed_or_was_cut_off_is_not_used_even_by_force():
    cut = Notice(code="reply_cut", message="The reply was cut off.")
    assert "cut off" in verdict(
        scan(), page(block(SURE), degraded=True, warnings=[cut]), force=True
    )
    assert "failed" in verdict(scan(), page(route="failed"), force=True)
    assert verdict(scan(), page(block("Other words.")), force=True) == "used"


@pytest.mark.parametrize("number", ["1,250.15", "125,075", "", "1,250"])
def test_exact_digits_are_never_replaced(number):
    table = f"<table><tr><td>{SURE}</td><td>40</td></tr></table>"
    first = page(block(table, kind="table"), route="text", doubts=[{"code": "unsure_table"}])

    assert "1,250.75" in verdict(first, page(block(SURE.replace("1,250.75", number) + " 40")))
    assert verdict(first, page(block(f"{SURE} | 40"))) == "used"


def test_the_text_of_a_bad_font_binds_the_second_reading_to_nothing():
    blocks = block(SURE), block("Wr%dl 4815 +1623 xqzt wvpl kkjh 42 mnbv", LOWER)
    first = page(*blocks, route="text", doubts=[{"code": "bad_font", "bbox": LOWER}])

    assert verdict(first, page(block(f"{SURE} Total of all sums"))) == "used"
    assert "confidence" in verdict(first, page(block("Total of all sums, and nothing else")))


def test_a_one_line_answer_does_not_replace_a_page_of_unsure_text():
    first = page(block(SCRAWL * 20), doubts=[{"code": "handwriting"}])
    assert "far shorter" in verdict(first, page(block("This is a letter.")))


def test_anything_is_better_than_a_failed_page():
    assert verdict(page(route="failed"), page(block("A word."))) == "used"


def test_a_second_reading_does_not_turn_a_formula_into_scraps():
    formula = Formula(picture="images/a.jpg", bbox=LOWER)
    first = page(
        block(SURE), formula, route="text", doubts=[{"code": "formula_picture", "bbox": LOWER}]
    )
    scraps = block("dC", (0.2, 0.51, 0.3, 0.54)), block("dt = -B", (0.2, 0.55, 0.6, 0.59))
    chosen = better_reading(first, page(block(SURE), *scraps), "lite", SecondReading())
    assert chosen.details["escalated"] and chosen.blocks[1:] == [formula]
    assert chosen.doubts == first.doubts

    read = page(block(SURE), Formula("x^2", bbox=LOWER))
    assert better_reading(first, read, "vlm", SecondReading()).blocks[1].latex == "x^2"
