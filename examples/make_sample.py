"""Writes sample.pdf: text pages, a paragraph and a table that cross pages, and a scanned page."""

import io
from pathlib import Path
from typing import Any

import pypdfium2
from PIL import Image
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.pagesizes import LETTER
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

SCAN_DPI = 200
TITLE = ParagraphStyle("title", fontName="Helvetica-Bold", fontSize=26, leading=32, spaceAfter=24)
HEADING = ParagraphStyle(
    "heading", fontName="Helvetica-Bold", fontSize=17, leading=21, spaceBefore=20, spaceAfter=10
)
BODY = ParagraphStyle(
    "body", fontName="Times-Roman", fontSize=13, leading=19, spaceAfter=14, alignment=TA_JUSTIFY
)
CROPS = ("Barley", "Beans", "Clover", "Flax", "Oats", "Rye", "Wheat")

# A line that starts with "# " is a heading.
REPORT = """\
# 1 About this sample
This report describes a farm that does not exist. It was made to show what happens to a document \
on its way to Markdown. Its first pages have a text layer, so they are read without any model. \
Its last page is only a picture of a sheet of paper, so that one page goes to OCR.
Each text page carries a running header and a page number. Neither should appear in the result, \
because neither is part of what the report says. The headings should appear, as headings.
# 2 The season
Spring came late, and the lower fields stayed too wet to carry a tractor until the middle of \
April. The upper fields drained sooner and were sown first. By June the difference had all but \
closed, and a visitor could not have told which side of the lane had been given the head start.
July was dry. The pond fell to the third step of its ladder, lower than in any of the five years \
before, and the beans were watered on alternate nights to spare what was left.
Rain returned in the last week of the month, too late for the flax but in good time for the \
clover. It filled the pond in two days and laid part of the barley flat, which slowed the work \
in those fields but cost little in the end.
# 3 A paragraph that crosses a page
The harvest began on the first clear morning of August and went on, field after field, for as \
long as the weather held, with one trailer filling beside the combine while another was tipped \
at the barn and a third stood waiting in the lane, so that the machine never had to stop for \
want of somewhere to put the grain, and this sentence goes on in much the same way, because it \
has to reach the foot of the first page and carry on at the head of the second, where a reader \
of the printed report would turn the leaf without a thought, and where a converter has to notice \
that nothing has ended and join both halves into the single paragraph that they always were, \
leaving out the page number and the running header that stand between them.
# 4 A table that crosses a page
The table gives each field's crop, area and yield. Its header row is printed again on the next \
page. In the result it should be one table, with one header and all forty rows in order."""
SCANNED = """\
# 5 A scanned page
This page has no text layer. It was printed, laid a little crooked on the glass and scanned in \
black and white, so every word here has been read from the picture.
The barn roof was mended in October, and 240 metres of hedge were planted along the lane. The \
seed for next year is dry, weighed and stored."""


def paragraphs(text: str) -> list[Any]:
    return [
        Paragraph(line[2:], HEADING) if line.startswith("# ") else Paragraph(line, BODY)
        for line in text.splitlines()
    ]


def harvest_table() -> Table:
    rows = [["Field", "Crop", "Hectares", "Tonnes"]]
    for field in range(1, 41):
        hectares = 2 + field * 7 % 11 + field % 10 / 10
        tonnes = hectares * (3 + field % 5)
        rows.append([f"F{field:02}", CROPS[field % len(CROPS)], f"{hectares:.1f}", f"{tonnes:.1f}"])
    style = [("GRID", (0, 0), (-1, -1), 0.6, "black"), ("FONTSIZE", (0, 0), (-1, -1), 11)]
    return Table(rows, colWidths=110, rowHeights=22, repeatRows=1, style=style)


def decorate(canvas: Any, document: Any) -> None:
    canvas.setFont("Helvetica", 9)
    canvas.drawString(78, 756, "Sample Farm, yearly report")
    canvas.drawCentredString(306, 36, str(document.page))


def scan(text: str) -> Image.Image:
    printed = io.BytesIO()
    SimpleDocTemplate(printed, pagesize=LETTER).build(paragraphs(text))
    page = pypdfium2.PdfDocument(printed.getvalue())[0]
    picture: Image.Image = page.render(scale=SCAN_DPI / 72, grayscale=True).to_pil()
    crooked = picture.rotate(0.6, Image.Resampling.BICUBIC, fillcolor=255)
    return crooked.point(lambda shade: 255 * (shade > 150))


def make_sample(target: Path) -> None:
    document = SimpleDocTemplate(
        str(target), pagesize=LETTER, title="A Year on Sample Farm", author="", invariant=True
    )
    scanned = scan(SCANNED)

    def draw_page(canvas: Any, document: Any) -> None:
        if document.page < 4:
            decorate(canvas, document)
        else:
            canvas.drawImage(ImageReader(scanned), 0, 0, *LETTER)

    story = [Paragraph(document.title, TITLE), *paragraphs(REPORT), harvest_table()]
    document.build([*story, PageBreak(), Spacer(1, 1)], draw_page, draw_page)


if __name__ == "__main__":
    make_sample(Path(__file__).with_name("sample.pdf"))
