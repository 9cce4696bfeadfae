"""The page that the engine must read correctly before it takes any work."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from pagefarm_core.model.blocks import text_of
from pagefarm_core.model.parts import PageResult

_TITLE = "Harvest report"
_PARAGRAPH = (
    "The orchard gave twelve baskets of apples before the first frost,",
    "and the pickers carried them down the valley road to market.",
    "Rain kept everyone indoors for most of the following week.",
)
_TABLE = (("Fruit", "Baskets"), ("Pears", "40"), ("Plums", "75"))
_SHARE_TO_READ = 0.8


def write_test_page(target: Path) -> None:
    """It has a text layer, and serves as a scan too, since the OCR route ignores that layer."""
    drawing = [_text(_TITLE, 72, 660, 20)]
    drawing += [_text(line, 72, 620 - 17 * row, 13) for row, line in enumerate(_PARAGRAPH)]
    for row, cells in enumerate(_TABLE):
        for column, cell in enumerate(cells):
            left, bottom = 72 + 150 * column, 510 - 26 * row
            drawing += [f"{left} {bottom} 150 26 re S", _text(cell, left + 8, bottom + 9, 12)]
    content = ContentStream(None, None)
    content.set_data("\n".join(drawing).encode())
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(name) for key, name in names.items()})

    writer = PdfWriter()
    page = writer.add_blank_page(612, 792)
    page[NameObject("/Resources")] = DictionaryObject(
        {NameObject("/Font"): DictionaryObject({NameObject("/F1"): font})}
    )
    page.replace_contents(content)
    writer.write(target)


def check_reading(result: PageResult) -> None:
    expected = _words(" ".join(_PARAGRAPH))
    found = expected & _words(" ".join(map(text_of, result.blocks)))
    if len(found) < _SHARE_TO_READ * len(expected):
        raise RuntimeError(
            f"it read {len(found)} of the {len(expected)} words of its warm-up page "
            f"(route {result.route})"
        )


def formula_image() -> NDArray[np.uint8]:
    image = Image.new("RGB", (220, 72), "white")
    ImageDraw.Draw(image).text((16, 12), "a + b = 2", "black", ImageFont.load_default(40))
    return np.array(image)


def _text(text: str, left: int, baseline: int, size: int) -> str:
    return f"BT /F1 {size} Tf {left} {baseline} Td ({text}) Tj ET"


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z]+", text.lower()))
