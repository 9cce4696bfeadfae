"""Appends PDF objects straight to a file; pypdf's writer would hold them all in memory."""

import io
import os
import struct
from collections.abc import Iterable
from typing import BinaryIO

from pypdf.generic import PdfObject

_FREE, _IN_FILE, _IN_STREAM = 0, 1, 2


class ObjectWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._entries: dict[int, tuple[int, int, int]] = {0: (_FREE, 0, 65535)}
        self._last_number = 0

    def new_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def keep_numbers_to(self, number: int) -> None:
        """Reserves the object numbers up to this one, so that new objects get higher ones."""
        self._last_number = max(self._last_number, number)

    def list_in_file(self, number: int, offset: int, generation: int = 0) -> None:
        self._entries[number] = (_IN_FILE, offset, generation)
        self.keep_numbers_to(number)

    def list_in_stream(self, number: int, stream_number: int, index: int) -> None:
        self._entries[number] = (_IN_STREAM, stream_number, index)
        self.keep_numbers_to(number)

    def add(self, body: str, number: int | None = None) -> int:
        number = self._begin(number)
        self._file.write(body.encode("latin-1") + b"\nendobj\n")
        return number

    def add_stream(self, entries: str, pieces: Iterable[bytes], number: int | None = None) -> int:
        number = self._begin(number)
        self._file.write(f"<<{entries}/Length ".encode("latin-1"))
        length_at = self._file.tell()
        self._file.write(b" " * 12 + b">>\nstream\n")
        length = sum(self._file.write(piece) for piece in pieces)
        self._file.write(b"\nendstream\nendobj\n")
        self._file.seek(length_at)
        self._file.write(b"%d" % length)
        return number

    def write_index(self, trailer: str) -> None:
        """Ends the file with a cross-reference stream of every object so far."""
        number, offset = self.new_number(), self._file.seek(0, os.SEEK_END) + 1
        self.list_in_file(number, offset)
        runs: list[list[int]] = []
        for listed in sorted(self._entries):
            if runs and sum(runs[-1]) == listed:
                runs[-1][1] += 1
            else:
                runs.append([listed, 1])
        index = " ".join(f"{first} {count}" for first, count in runs)
        rows = (struct.pack(">BIH", *entry) for _, entry in sorted(self._entries.items()))
        head = f"/Type/XRef/W[1 4 2]/Size {number + 1}/Index[{index}]{trailer}"
        self.add_stream(head, rows, number)
        self._file.seek(0, os.SEEK_END)
        self._file.write(b"startxref\n%d\n%%%%EOF\n" % offset)
        self._file.flush()

    def _begin(self, number: int | None) -> int:
        number = number or self.new_number()
        self.list_in_file(number, self._file.seek(0, os.SEEK_END) + 1)
        self._file.write(b"\n%d 0 obj\n" % number)
        return number


def as_syntax(entries: Iterable[tuple[str, PdfObject]]) -> str:
    """Spells keys and values as they stand between a dictionary's brackets."""
    return "".join(f"{key} {spelled(value)}" for key, value in entries)


def spelled(value: PdfObject) -> str:
    buffer = io.BytesIO()
    value.write_to_stream(buffer)
    return buffer.getvalue().decode("latin-1")
