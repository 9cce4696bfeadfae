"""The page that the engine must read correctly before it takes any work."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from pagefarm_core.model.blocks import text_of
from pagefarm_core.model.parts import PageResult
from pagefarm_core.pdf.writing.output import Output

_TITLE = "Harvest report"
_PARAGRAPH = (
    "The orchard gave twelve baskets of apples before the first frost,",
    "and the pickers carried them down the valley road to market.",
    "Rain kept everyone indoors for most of the following week.",
)
_TABLE = (("Fruit", "Baskets"), ("Pears", "40"), ("Plums", "75"))
_RESOURCES = "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
_SHARE_TO_READ = 0.8


def write_test_page(target: Path) -> None:
    """It has a text layer, and serves as a scan too, since the OCR route ignores that layer."""
    drawing = [_text(_TITLE, 72, 660, 20)]
    drawing += [_text(line, 72, 620 - 17 * row, 13) for row, line in enumerate(_PARAGRAPH)]
    for row, cells in enumerate(_TABLE):
        for column, cell in enumerate(cells):
            left, bottom = 72 + 150 * column, 510 - 26 * row
            drawing += [f"{left} {bottom} 150 26 re S", _text(cell, left + 8, bottom + 9, 12)]
    with target.open("w+b") as file:
        output = Output(file, [1])
        content = output.add_deflated("\n".join(drawing).encode())
        output.add_page(1, f"/MediaBox[0 0 612 792]/Contents {content} 0 R{_RESOURCES}")
        output.finish()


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
