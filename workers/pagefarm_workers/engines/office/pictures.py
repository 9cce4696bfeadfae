"""Loads the pictures of a page that is wanted."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from metafile_render import render_metafile
from PIL import Image

from pagefarm_core.model.blocks import Block, Figure, Span
from pagefarm_workers.engines.office.source import Picture, Source
from pagefarm_workers.page.pictures import picture_url

_METAFILES = (".emf", ".wmf")
_JPEG_QUALITY = 90  # percent
_LONGEST_JPEG = 65_000  # pixels


class _Loaded(NamedTuple):
    url: str | None


class Pictures:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._loaded: dict[str, _Loaded | None] = {}

    def loaded_into(self, blocks: list[Block]) -> Iterator[Block]:
        """Replaces each picture's key with its data."""
        for block in blocks:
            for spans in block.span_lists() if self._source.pictures else ():
                if any(span.kind == "picture" for span in spans):
                    spans[:] = [loaded for span in spans for loaded in self._spans(span)]
            if not (isinstance(block, Figure) and block.picture):
                yield block
            elif picture := self._load(block.picture):
                block.picture = picture.url
                yield block

    def _spans(self, span: Span) -> list[Span]:
        if span.kind != "picture":
            return [span]
        if not ((picture := self._load(span.text)) and picture.url):
            return []
        return [span._replace(text=picture.url)]

    def _load(self, key: str) -> _Loaded | None:
        picture = self._source.pictures[key]
        if key not in self._loaded:
            image = self._image(picture)
            self._loaded[key] = _Loaded(_url(image)) if image else None
        if (loaded := self._loaded[key]) is None:
            self._source.omit(f"the damaged picture {picture.part}")
        return loaded

    def _image(self, picture: Picture) -> Image.Image | None:
        with self._source.surviving(f"the damaged picture {picture.part}"):
            data = self._source.part(picture.part).data()
            if picture.part.lower().endswith(_METAFILES):
                data = render_metafile(data).data
            image: Image.Image = Image.open(io.BytesIO(data))
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
            return image if all(image.size) else None
        return None


def _url(image: Image.Image) -> str:
    """Encodes it anew, which also drops a photograph's place and date."""
    if image.mode == "RGBA" or max(image.size) > _LONGEST_JPEG:
        return picture_url(image, "png")
    return picture_url(image, "jpeg", quality=_JPEG_QUALITY)
