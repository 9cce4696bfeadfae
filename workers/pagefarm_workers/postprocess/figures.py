"""Moves pictures out of blocks, into files named for their content."""

import base64
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from pagefarm_core.model.blocks import Block, Figure, Formula, Table
from pagefarm_core.model.parts import IMAGES_FOLDER

_SIGNATURES = {"jpg": b"\xff\xd8\xff", "png": b"\x89PNG", "gif": b"GIF8", "webp": b"RIFF"}
FIGURE_PATH = re.compile(rf"{IMAGES_FOLDER}/([0-9a-f]{{24}}\.(?:{'|'.join(_SIGNATURES)}))")


def figure_names(blocks: list[Block]) -> Iterator[str]:
    """Yields the names of the files in `images/` that finished blocks refer to."""
    for block in blocks:
        paths = [x.text for spans in block.span_lists() for x in spans if x.kind == "picture"]
        if isinstance(block, Figure | Formula | Table) and block.picture:
            paths.append(block.picture)
        yield from (figure[1] for figure in map(FIGURE_PATH.fullmatch, paths) if figure)


class FigureFolder:
    def __init__(self, folder: Path, wanted: bool) -> None:
        self._folder = folder
        self._wanted = wanted
        self.unreadable = False

    def keep(self, source: str) -> str | None:
        """The link for a `data:` URI. An address is never followed, nor passed on to a viewer."""
        if not self._wanted:
            return None
        if (kept := FIGURE_PATH.fullmatch(source)) and (self._folder / kept[1]).is_file():
            return source
        try:
            data = base64.b64decode(source.rpartition(",")[2])
        except ValueError:
            data = b""
        # Not SVG, which can hold scripts.
        suffix = next((name for name, start in _SIGNATURES.items() if data.startswith(start)), None)
        if suffix is None:
            self.unreadable = True
            return None
        name = f"{hashlib.sha256(data).hexdigest()[:24]}.{suffix}"
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / name).write_bytes(data)
        return f"{IMAGES_FOLDER}/{name}"
