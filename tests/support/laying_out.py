"""The layout's own elements for a drawn page, without an engine or a reducer."""

import pypdfium2

from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.glyphs.source import read_page


def page_of(sheet):
    with pypdfium2.PdfDocument(sheet.pdf()) as document:
        return read_page(document[0])


def elements_of(sheet):
    return lay_out(page_of(sheet), is_first_page=False)


def grid_of(table):
    """The text at each place. A cell that spans has its text in all of its places."""
    places = {}
    for y, row in enumerate(table.rows):
        x = 0
        for cell in row:
            while (y, x) in places:
                x += 1
            text = " ".join(line.text for line in cell.lines)
            places |= {(y + n, x + m): text for n in range(cell.rows) for m in range(cell.columns)}
    width = 1 + max(x for _, x in places)
    return [[places[y, x] for x in range(width)] for y in range(len(table.rows))]
