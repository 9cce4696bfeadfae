"""Check boxes, icons and values over blanks, however they were put on the page."""

import math

import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader

from pagefarm_core.model.blocks import text_of
from tests.support import lite_pages
from tests.support.documents import page_images
from tests.support.odd_documents import drawn
from tests.support.reducing import markdown_of
from tests.support.seen_pages import CLOSING, OPENING, Seen

CHOICES = {"Oars": True, "Outboard motor": False, "Dinghy rack": True, "Cradle": False}
EXPECTED = [f"[{'x' if is_ticked else ' '}] {label}" for label, is_ticked in CHOICES.items()]


def page(paint):
    def whole(canvas):
        canvas.setFont("Helvetica", 11)
        canvas.drawString(72, 700, OPENING)
        canvas.saveState()
        paint(canvas)
        canvas.restoreState()
        canvas.drawString(72, 400, CLOSING)

    return drawn(whole)


# Each of these draws a mark of 10 points, whose bottom left is at (x, y).


def polyline(canvas, x, y, *points):
    path = canvas.beginPath()
    path.moveTo(x + points[0][0], y + points[0][1])
    for across, up in points[1:]:
        path.lineTo(x + across, y + up)
    canvas.drawPath(path)


def tick(canvas, x, y):
    polyline(canvas, x, y, (2, 5), (4, 2.5), (8, 7.5))


def cross(canvas, x, y):
    canvas.line(x + 2, y + 2, x + 8, y + 8)
    canvas.line(x + 2, y + 8, x + 8, y + 2)


def square(sign):
    return lambda canvas, x, y, is_on: (canvas.rect(x, y, 10, 10), is_on and sign(canvas, x, y))


def four_lines(canvas, x, y, is_on):
    for side in (0, 10):
        canvas.line(x, y + side, x + 10, y + side)
        canvas.line(x + side, y, x + side, y + 10)
    if is_on:
        canvas.drawString(x + 1.3, y + 1, "X")


def browser(canvas, x, y, is_on):
    canvas.setStrokeGray(0.46)
    canvas.setFillColorRGB(0, 0.46, 1)
    canvas.roundRect(x, y, 10, 10, 1.5, stroke=not is_on, fill=is_on)
    canvas.setStrokeGray(1)
    canvas.setLineWidth(1.5)
    if is_on:
        tick(canvas, x, y)


def disabled(canvas, x, y, is_on):
    canvas.setStrokeGray(0.82)
    canvas.setFillGray(0.82 if is_on else 0.97)
    canvas.roundRect(x, y, 10, 10, 1.5, fill=1)
    canvas.setStrokeGray(0.93)
    canvas.setLineWidth(1.5)
    if is_on:
        tick(canvas, x, y)


def radio(canvas, x, y, is_on):
    canvas.circle(x + 5, y + 5, 5)
    if is_on:
        canvas.circle(x + 5, y + 5, 2.5, stroke=0, fill=1)


def picture(canvas, x, y, is_on):
    image = Image.new("L", (48, 48), "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle((4, 4, 43, 43), outline="black", width=3)
    if is_on:
        pen.line([(12, 24), (20, 34), (36, 13)], "black", 5)
    canvas.drawImage(ImageReader(image), x - 1, y - 1, 12, 12)


def dingbat(canvas, x, y, is_on):
    canvas.setFont("ZapfDingbats", 12)
    canvas.drawString(x, y + 1, "❑")
    if is_on:
        canvas.setFont("ZapfDingbats", 8)
        canvas.drawString(x + 1, y + 3, "✔")


def field(canvas, x, y, is_on):
    canvas.acroForm.checkbox(name=f"{x}-{y}", checked=is_on, x=x, y=y, size=10)


def option(canvas, x, y, is_on):
    canvas.acroForm.radio(name=f"{y}", value="this", selected=is_on, x=x, y=y, size=10)
    canvas.acroForm.radio(name=f"{y}", value="other", x=x, y=-y, size=10)  # a group needs two


BOXES = {
    "tick": square(tick),
    "cross": square(cross),
    "tick that sticks out": square(lambda c, x, y: polyline(c, x, y, (2, 6), (5, 2), (13, 14))),
    "inked in": square(lambda canvas, x, y: canvas.rect(x, y, 10, 10, fill=1)),
    "four lines": four_lines,
    "browser": browser,
    "disabled": disabled,
    "radio button": radio,
    "picture": picture,
    "dingbat": dingbat,
    "field": field,
    "radio field": option,
    "field on a printed box": lambda c, x, y, is_on: (c.rect(x, y, 10, 10), field(c, x, y, is_on)),
}


def mark(canvas, draw, *place):
    canvas.saveState()
    draw(canvas, *place)
    canvas.restoreState()


def listed(draw, box_x=72, label_x=88, top=640):
    def paint(canvas):
        for row, (label, is_ticked) in enumerate(CHOICES.items()):
            mark(canvas, draw, box_x, top - 1 - 19 * row, is_ticked)
            canvas.drawString(label_x, top - 19 * row, label)

    return paint


@pytest.mark.parametrize("kind", BOXES)
def test_a_box_stands_before_its_label_with_its_state(tmp_path, kind):
    seen = Seen(tmp_path, page(listed(BOXES[kind])))
    assert (seen.middle, seen.warnings) == (EXPECTED, [])


@pytest.mark.parametrize("kind", ["cross", "field"])
def test_a_box_after_its_label_goes_before_it(tmp_path, kind):
    assert Seen(tmp_path, page(listed(BOXES[kind], box_x=220, label_x=72))).middle == EXPECTED


@pytest.mark.parametrize("is_before", [True, False])
def test_each_box_of_a_row_keeps_its_own_label(tmp_path, is_before):
    def paint(canvas):
        canvas.drawString(72, 600, "Which sail is set?")
        for x, label in ((170, "Jib"), (212, "Top"), (254, "Aft")):
            mark(canvas, BOXES["cross"], x + 21 * (not is_before), 599, label == "Top")
            canvas.drawString(x + 14 * is_before, 600, label)

    assert (
        " ".join(Seen(tmp_path, page(paint)).middle) == "Which sail is set? [ ] Jib [x] Top [ ] Aft"
    )


def test_boxes_that_are_characters_are_told_from_bullets(tmp_path):
    def paint(canvas):
        canvas.setFont("ZapfDingbats", 11)
        for y in (560, 540):
            canvas.drawString(90, y, "❑")
        canvas.drawString(72, 620, "❑")
        canvas.drawString(122, 620, "❑")
        canvas.setFont("Helvetica", 11)
        for x, y, label in (
            (84, 620, "Yes"),
            (134, 620, "No"),
            (102, 560, "Fog"),
            (102, 540, "Ice"),
        ):
            canvas.drawString(x, y, label)

    text = " ".join(Seen(tmp_path, page(paint)).middle)
    assert text.startswith("[ ] Yes [ ] No")
    assert text.count("[") == 2


def in_cells(draw):
    def paint(canvas):
        canvas.grid([72, 200, 280, 360], range(560, 661, 20))
        for x, head in ((76, "Item"), (204, "Summer"), (284, "Winter")):
            canvas.drawString(x, 646, head)
        for row, (label, is_ticked) in enumerate(CHOICES.items()):
            canvas.drawString(76, 626 - 20 * row, label)
            mark(canvas, draw, 235, 625 - 20 * row, is_ticked)
            mark(canvas, draw, 315, 625 - 20 * row, not is_ticked)

    return page(paint)


def bare(canvas, x, y, is_on):
    canvas.setStrokeColor("green" if is_on else "red")
    canvas.translate(x - 2, y - 2)
    canvas.scale(1.4, 1.4)
    (tick if is_on else cross)(canvas, 0, 0)


def on_a_disc(canvas, x, y, is_on):
    canvas.setFillColor("green" if is_on else "red")
    canvas.circle(x + 5, y + 5, 7, stroke=0, fill=1)
    canvas.setStrokeGray(1)
    canvas.setLineWidth(1.4)
    (tick if is_on else cross)(canvas, x, y)


def icon_picture(canvas, x, y, is_on):
    image = Image.new("RGBA", (48, 48))
    strokes = [[(6, 26), (18, 38), (42, 10)]] if is_on else [[(9, 9), (39, 39)], [(9, 39), (39, 9)]]
    for stroke in strokes:
        ImageDraw.Draw(image).line(stroke, "green" if is_on else "red", 7)
    canvas.drawImage(ImageReader(image), x, y, 12, 12, mask="auto")


@pytest.mark.parametrize(
    ("draw", "yes", "no"),
    [
        (bare, "✓", "✗"),
        (on_a_disc, "✓", "✗"),
        (icon_picture, "✓", "✗"),
        (BOXES["tick"], "[x]", "[ ]"),
        (field, "[x]", "[ ]"),
    ],
)
def test_marks_stay_in_their_cells(tmp_path, draw, yes, no):
    rows = [(x, yes, no) if is_ticked else (x, no, yes) for x, is_ticked in CHOICES.items()]
    assert Seen(tmp_path, in_cells(draw)).middle[2:] == [f"| {' | '.join(x)} |" for x in rows]


@pytest.mark.parametrize("draw", [bare, on_a_disc])
def test_a_scans_ticks_and_crosses_stay_in_their_cells(tmp_path, draw):
    [scan] = page_images(in_cells(draw), 300)
    [result] = lite_pages.read(tmp_path, scan.convert("L"))
    markdown = markdown_of(tmp_path / "reduced", [result.blocks])
    for label, is_ticked in CHOICES.items():
        assert f"| {label} | {'✓ | ✗' if is_ticked else '✗ | ✓'} |" in markdown


def legend(canvas):
    for row, colour in enumerate(["white", "gray", "navy"]):
        canvas.setFillColor(colour)
        canvas.rect(72, 639 - 19 * row, 10, 10, fill=1)
        canvas.setFillGray(0)
        canvas.drawString(88, 640 - 19 * row, f"Zone {row}")


def end_of_proof(canvas):
    for y in (640, 600):
        canvas.drawString(72, y, "So the two sets are equal.")
        canvas.rect(440, y, 7, 7)


def plot(canvas):
    for y in range(460, 661, 40):
        canvas.drawString(72, y, str(y))
    for n in range(40):
        (cross if n % 2 else lambda c, x, y: c.circle(x, y, 4))(
            canvas, 130 + 9 * n, 560 + 90 * math.sin(n)
        )


def numbered_rings(canvas):
    for row in range(3):
        canvas.circle(77, 644 - 19 * row, 7)
        canvas.drawString(74, 640 - 19 * row, f"{row + 1}    Step")


@pytest.mark.parametrize("paint", [legend, end_of_proof, plot, numbered_rings])
def test_other_small_shapes_are_no_boxes_or_icons(tmp_path, paint):
    texts = " ".join(map(text_of, Seen(tmp_path, page(paint)).result.blocks))
    assert not {"[", "✓", "✗"} & set(texts)


def crossed_ring(canvas, x, y, is_on):
    radio(canvas, x, y, False)
    if is_on:
        canvas.line(x, y, x + 10, y + 10)
        canvas.line(x, y + 10, x + 10, y)


@pytest.mark.parametrize("skew", [0, 1.5])
def test_a_scans_boxes_stand_before_their_labels(tmp_path, skew):
    kinds = [BOXES["cross"], BOXES["tick that sticks out"], crossed_ring]

    def paint(canvas):
        for number, kind in enumerate(kinds):
            listed(kind, top=670 - 85 * number)(canvas)

    [scan] = page_images(page(paint), 200)
    scan = scan.convert("L").rotate(skew, Image.Resampling.BICUBIC, fillcolor=255)
    [result] = lite_pages.read(tmp_path, scan)
    lines = markdown_of(tmp_path / "reduced", [result.blocks]).splitlines()
    assert [line.lstrip("- ") for line in lines if line] == [OPENING, *EXPECTED * 3, CLOSING]


@pytest.mark.parametrize("blank", ["_" * 24, "." * 48])
@pytest.mark.parametrize("is_field", [True, False])
def test_a_value_takes_the_place_of_the_blank_under_it(tmp_path, blank, is_field):
    def paint(canvas):
        canvas.drawString(72, 620, f"Vessel:{blank} of the port of {blank}, Norway")
        canvas.drawString(72, 570, f"Signed: {blank}")
        for x, value in ((150, "Morning Star"), (330, "Bergen")):
            if is_field:
                place = {"x": x, "y": 617, "width": 90, "height": 16, "fontSize": 10}
                canvas.acroForm.textfield(value, None, None, borderWidth=0, name=value, **place)
            else:
                canvas.drawString(x, 622, value)

    filled, empty = Seen(tmp_path, page(paint)).middle
    assert filled.replace(" ,", ",") == "Vessel: Morning Star of the port of Bergen, Norway"
    assert empty.startswith("Signed: ")


def test_a_value_whose_letters_are_drawn_among_the_underscores_stays_whole(tmp_path):
    """That is the order in which pdfium lists a browser's glyphs."""

    def paint(canvas):
        canvas.drawString(72, 600, "Port:")
        blank = [(100 + n * canvas.stringWidth("_"), 600, "_") for n in range(16)]
        value = [(104 + canvas.stringWidth("Bergen"[:n]), 602, x) for n, x in enumerate("Bergen")]
        for glyph in sorted(blank + value):
            canvas.drawString(*glyph)

    assert Seen(tmp_path, page(paint)).middle == ["Port: Bergen"]


@pytest.mark.parametrize("rise", [3, 7])
def test_a_value_that_its_field_sets_high_follows_its_label(tmp_path, rise):
    def paint(canvas):
        canvas.drawString(72, 600, "Vessel:")
        canvas.setFont("Courier", 8)
        canvas.drawString(114, 600 + rise, "Morning Star")

    assert Seen(tmp_path, page(paint)).middle[0].replace("`", "") == "Vessel: Morning Star"
