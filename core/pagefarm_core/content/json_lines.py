"""A JSON object whose one long list has an item to a line, so that it is never held in memory."""

from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from pydantic_core import from_json, to_json


class JsonListWriter:
    def __init__(self, file: IO[bytes], fields: Mapping[str, Any], name: str) -> None:
        self._file = file
        self._separator = b"\n"
        file.write(to_json({**fields, name: []}).removesuffix(b"]}"))

    def add(self, item: Any) -> None:
        self._file.write(self._separator + to_json(item))
        self._separator = b",\n"

    def finish(self, **fields: Any) -> None:
        """Ends the list, and adds at least one field that was not known at the start."""
        self._file.write(b"\n]," + to_json(fields).removeprefix(b"{") + b"\n")


class JsonListReader:
    """Reads what `JsonListWriter` wrote. It raises `ValueError` for a file in another layout."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._lines = lines_of(chunks)
        self._without_items = b""

    def __iter__(self) -> Iterator[Any]:
        return map(from_json, self.unparsed())

    def unparsed(self) -> Iterator[bytes]:
        self._without_items = next(self._lines)
        if self._without_items.endswith(b"["):
            for line in self._lines:
                if line.startswith(b"]"):
                    self._without_items += line
                    return
                yield line.removesuffix(b",")
        raise ValueError("the file doesn't have an item to a line")

    def other_fields(self) -> dict[str, Any]:
        """Call it after the last item, since some fields follow the list. The list is empty."""
        return dict(from_json(self._without_items))


def lines_of(chunks: Iterable[bytes]) -> Iterator[bytes]:
    unfinished = b""
    for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        yield from lines
    yield unfinished
