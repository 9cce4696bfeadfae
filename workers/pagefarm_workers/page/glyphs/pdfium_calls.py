"""pdfium's functions with plain addresses for arguments, to be called for each glyph or shape.

pypdfium2's own bindings build an object for each pointer, which takes longer than the call.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium

_TYPES = {"p": ctypes.c_void_p, "i": ctypes.c_int, "f": ctypes.c_float, "d": ctypes.c_double}
_TYPES["a"] = ctypes.c_ssize_t  # an address that is 0, not None, where there is none
_BATCH = 1024  # calls
_prototype = cache(ctypes.PYFUNCTYPE)


def bind(name: str, signature: str) -> Callable[..., Any]:
    """`signature` has a letter for the result, then one for each argument."""
    prototype = _prototype(*(_TYPES[letter] for letter in signature))
    return prototype(address(getattr(pdfium, name)))


def address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def results(call: Callable[..., Any], handle: int, indices: Sequence[int]) -> np.ndarray:
    """The whole number or the address that the call returns for each index."""
    return np.fromiter(_repeated(call, handle, indices), np.int64, len(indices))


def gather(
    call: Callable[..., Any], handle: int, indices: Sequence[int], kind: type, width: int
) -> np.ndarray:
    """One row of `width` numbers for each index, from a call that writes them through pointers.

    Each column is contiguous, which makes numpy several times faster on so few columns.
    """
    rows: np.ndarray = np.empty((len(indices), width), kind, order="F")
    buffer, pointers = _buffer(kind, width, len(call.argtypes) - 2)  # type: ignore[attr-defined]
    for start in range(0, len(indices), _BATCH):
        batch = indices[start : start + _BATCH]
        buffer.fill(0)
        sum(_repeated(call, handle, batch, *pointers))
        rows[start : start + _BATCH] = buffer[: len(batch)]
    return rows


def _repeated(call: Any, handle: int, *arguments: Sequence[Any]) -> Iterator[int]:
    """To convert its arguments takes most of a call's time, so these calls have no prototype."""
    unchecked = _prototype(call.restype)(address(call))
    return map(unchecked, repeat(ctypes.c_void_p.from_param(handle)), *arguments)


@cache
def _buffer(kind: type, width: int, count: int) -> tuple[np.ndarray, list[list[object]]]:
    """Rows for one batch, and pointers to the first `count` numbers of each row."""
    rows: np.ndarray = np.zeros((_BATCH, width), kind)
    starts = (rows.ctypes.data + n * rows.itemsize for n in range(count))
    addresses = (range(start, start + rows.nbytes, rows.strides[0]) for start in starts)
    return rows, [[*map(ctypes.c_void_p.from_param, column)] for column in addresses]
