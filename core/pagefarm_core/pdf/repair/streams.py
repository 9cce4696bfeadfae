"""Whether a stream's bytes were overwritten or cut off. pdfium reads on in silence if they were."""

import re
import zlib
from typing import Any

from pypdf.filters import ASCII85Decode, ASCIIHexDecode
from pypdf.generic import StreamObject

_DEFLATE = {"/FlateDecode", "/Fl"}
_LZW = {"/LZWDecode", "/LZW"}
_RUN_LENGTH = {"/RunLengthDecode", "/RL"}
_AS_TEXT: dict[str, Any] = {
    **dict.fromkeys(("/ASCII85Decode", "/A85"), ASCII85Decode),
    **dict.fromkeys(("/ASCIIHexDecode", "/AHx"), ASCIIHexDecode),
}
_WHITE_SPACE = b"\0\t\n\f\r "
_ZEROS = bytes(8)
_LONE_ZERO = re.compile(rb"[^\0]\0{1,7}[^\0]")
_INLINE_PICTURE = re.compile(rb"\bID\s")
_ZLIB_HEADERS = (b"x\x01", b"x^", b"x\x9c", b"x\xda")
_FLUSH_MARK = b"\0\0\xff\xff"
_CHECKSUM_BYTES = 4
_BLOCK_BYTES = 16 * 1024  # it inflates to 16 MiB at most


def is_corrupt(stream: StreamObject, filters: list[str], is_content: bool = False) -> bool:
    """True only on proof. Drawing operators need no checksum for that, unlike fonts and pixels."""
    data: bytes = stream._data
    for name in filters:
        if not data.strip(_WHITE_SPACE[1:]):
            return False
        if name in _DEFLATE:
            return not _inflates_whole(data)
        if name in _LZW or name in _AS_TEXT:
            if _ZEROS in data.rstrip(_WHITE_SPACE):  # neither encoder can write that
                return True
        elif name not in _RUN_LENGTH:
            return False
        if name not in _AS_TEXT:
            return is_content and name in _RUN_LENGTH and _has_hole(data)
        try:
            data = _AS_TEXT[name].decode(data)
        except Exception:  # pdfium is the more lenient reader of these
            return False
    lost_its_filter = data.startswith(_ZLIB_HEADERS)  # no operator begins so
    return is_content and (lost_its_filter or _has_hole(data))


def _has_hole(content: bytes) -> bool:
    """A run of zeros in content that has no binary strings or pixels, which may hold such runs."""
    content = content.strip(_WHITE_SPACE)
    return _ZEROS in content and not (_LONE_ZERO.search(content) or _INLINE_PICTURE.search(content))


def _inflates_whole(data: bytes) -> bool:
    """Some writers flush and never finish, or leave the checksum out. That loses nothing."""
    inflater, checksum, rest = zlib.decompressobj(-zlib.MAX_WBITS), 1, b""
    if int.from_bytes(data[:2]) % 31 or data[0] & 0x0F != zlib.DEFLATED:
        return False
    try:
        for start in range(2, len(data), _BLOCK_BYTES):
            end = start + _BLOCK_BYTES
            checksum = zlib.adler32(inflater.decompress(data[start:end]), checksum)
            if inflater.eof:
                rest = inflater.unused_data + data[end:]
                break
    except zlib.error:
        return False
    if not inflater.eof:
        return data.rstrip(b"\r\n").endswith(_FLUSH_MARK)
    if rest[:_CHECKSUM_BYTES] in (checksum.to_bytes(4), checksum.to_bytes(4, "little")):
        return True
    rest = rest.rstrip(b"\r\n")
    return len(rest) < _CHECKSUM_BYTES or rest == bytes(_CHECKSUM_BYTES)
