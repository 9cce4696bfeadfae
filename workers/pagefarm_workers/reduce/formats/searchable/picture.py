"""A picture with invisible words, in place of a page that can't be copied."""

import numpy as np
import pypdfium2

from pagefarm_core.model.parts import PlacedLine, PlacedWord
from pagefarm_core.pdf.drawing.render import render_page
from pagefarm_core.pdf.images.compact import compact_picture
from pagefarm_core.pdf.writing.output import Output
from pagefarm_workers.layout.order.words import placed_lines
from pagefarm_workers.layout.page import lay_out
from pagefarm_workers.page.glyphs.source import read_page
from pagefarm_workers.reduce.formats.searchable.font import InvisibleFont
from pagefarm_workers.reduce.formats.searchable.text_layer import add_text_layer

_DPI = 200
_MOST_PIXELS = 16_000_000


def visible_lines(page: pypdfium2.PdfPage, unit: float) -> list[PlacedLine]:
    """Places the lines of the page's own text. `unit` is the page's, in points."""
    whole = read_page(page)
    parts = [whole, *(inset.page for inset in whole.insets)]
    lines = (line for part in parts for line in placed_lines(part, lay_out(part, False)))
    return [
        PlacedLine(x * unit, y * unit, angle, height * unit, [_scaled(w, unit) for w in words])
        for x, y, angle, height, words in lines
    ]


def _scaled(word: PlacedWord, factor: float) -> PlacedWord:
    return PlacedWord(word.text, word.start * factor, word.end * factor)


def as_picture(
    page: pypdfium2.PdfPage,
    unit: float,
    lines: list[PlacedLine],
    font: InvisibleFont,
    output: Output,
) -> str:
    """Gives the entries of the page in the output."""
    width, height = (side * unit for side in page.get_size())
    layer = add_text_layer(lines, np.array([(1, 0, 0), (0, -1, height)]), font, output)
    content = f"/Words Do {width:.3f} 0 0 {height:.3f} 0 0 cm /Page Do".encode()
    entries, data = compact_picture(render_page(page, _DPI * unit, _MOST_PIXELS), allow_jpeg=True)
    return (
        f"/MediaBox[0 0 {width:.3f} {height:.3f}]/Contents {output.add_deflated(content)} 0 R"
        f"/Resources<</XObject<</Words {layer} 0 R"
        f"/Page {output.writer.add_stream(entries, [data])} 0 R>>>>"
    )
