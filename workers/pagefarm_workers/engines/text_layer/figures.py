"""Pictures for the text analyser's blocks: only those that a result links, and only their area."""

from contextlib import closing
from typing import Any

import pypdfium2

from pagefarm_workers.engines.pictures import picture_url

_SCALE = 200 / 72
_LONGEST_SIDE = 3500
_JPEG_QUALITY = 90


def attach_figures(pdf_bytes: bytes, pages: list[list[dict[str, Any]]]) -> None:
    """Gives `image_base64` to each block that the Markdown shows as a picture."""
    with closing(pypdfium2.PdfDocument(pdf_bytes)) as pdf:
        for index, blocks in enumerate(pages):
            if pictured := [block for block in blocks if _is_shown_as_picture(block)]:
                with closing(pdf[index]) as page:
                    for block in pictured:
                        block["image_base64"] = _picture(page, block)


def _is_shown_as_picture(block: dict[str, Any]) -> bool:
    if block["type"] in ("table", "equation"):
        return not (block.get("content") or "").strip()
    return block["type"] in ("image", "chart")


def _picture(page: pypdfium2.PdfPage, block: dict[str, Any]) -> str | None:
    width, height = page.get_size()
    left, top, right, bottom = block["bbox"]
    size = (right - left) * width, (bottom - top) * height
    scale = min(_SCALE, _LONGEST_SIDE / max(*size, 1))
    if min(size) * scale < 3:
        return None
    margins = left * width, (1 - bottom) * height, (1 - right) * width, top * height
    picture = page.render(scale=scale, crop=margins).to_pil().convert("RGB")
    if angle := block.get("angle"):
        picture = picture.rotate(angle, expand=True)
    return picture_url(picture, "jpeg", quality=_JPEG_QUALITY)
