"""Loads the pictures of a page that is wanted, and adds the writing that is in them."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from metafile_render import render_metafile
from PIL import Image

from pagefarm_core.model.blocks import Block, Figure, Paragraph, Span
from pagefarm_workers.engines.office.source import Picture, Reading
from pagefarm_workers.engines.office.spans import LINE_BREAK, flattened, tidied
from pagefarm_workers.page.pictures import picture_url

_METAFILES = (".emf", ".wmf")
_JPEG_QUALITY = 90  # percent
_LONGEST_JPEG = 65_000  # pixels


class Writing(NamedTuple):
    blocks: list[Block]
    is_unread: bool = False
    """The picture seems to hold writing, which OCR was not allowed to read or is unsure of."""


class _Loaded(NamedTuple):
    url: str | None
    writing: Writing


class Pictures:
    def __init__(
        self, source: Reading, read_writing: Callable[[Image.Image, bool], Writing]
    ) -> None:
        self._source, self._read_writing = source, read_writing
        self.pages_with_unread_writing: set[int] = set()
        self._loaded: dict[str, _Loaded | None] = {}

    def loaded_into(self, blocks: list[Block]) -> Iterator[Block]:
        """Replaces each picture's key with its data."""
        written: list[Block] = []  # what is in a figure follows its caption
        for block in blocks:
            if not (isinstance(block, Paragraph) and block.role == "caption"):
                yield from written
                written = []
            for spans in block.span_lists() if self._source.pictures else ():
                if any(span.kind == "picture" for span in spans):
                    spans[:] = [loaded for span in spans for loaded in self._spans(span)]
            if not (isinstance(block, Figure) and block.picture):
                yield block
            elif picture := self._load(block.picture):
                block.picture = picture.url
                yield from [block] if picture.url else []
                written = [replace(x, bbox=block.bbox) for x in picture.writing.blocks]
        yield from written

    def _spans(self, span: Span) -> list[Span]:
        if span.kind != "picture":
            return [span]
        if not ((picture := self._load(span.text)) and picture.url):
            return []
        return tidied(
            [span._replace(text=picture.url), LINE_BREAK, *flattened(picture.writing.blocks)]
        )

    def _load(self, key: str) -> _Loaded | None:
        picture = self._source.pictures[key]
        if key not in self._loaded:
            image = self._image(picture)
            url = _url(image) if image and not picture.is_decoration else None
            self._loaded[key] = (
                _Loaded(url, self._read_writing(image, picture.is_decoration)) if image else None
            )
        if (loaded := self._loaded[key]) is None:
            self._source.omit(f"the damaged picture {picture.part}")
        elif loaded.writing.is_unread:
            self.pages_with_unread_writing.add(self._source.page)
        return loaded

    def _image(self, picture: Picture) -> Image.Image | None:
        with self._source.surviving(f"the damaged picture {picture.part}"):
            data = self._source.data_of(picture)
            if picture.part.lower().endswith(_METAFILES):
                data = render_metafile(data).data
            image: Image.Image = Image.open(io.BytesIO(data))
            if any(picture.crop):  # what is cut off doesn't show, and may be meant not to
                (left, top, right, bottom), (width, height) = picture.crop, image.size
                image = image.crop(
                    (left * width, top * height, (1 - right) * width, (1 - bottom) * height)
                )
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
            return image if all(image.size) else None
        return None


def _url(image: Image.Image) -> str:
    """Encodes it anew, which also drops a photograph's place and date."""
    if image.mode == "RGBA" or max(image.size) > _LONGEST_JPEG:
        return picture_url(image, "png")
    return picture_url(image, "jpeg", quality=_JPEG_QUALITY)
