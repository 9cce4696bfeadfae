"""The fonts and pictures that a page really uses, and whether they are all there."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pypdf.generic import DictionaryObject, IndirectObject, NameObject, NullObject, StreamObject

from pagefarm_core.pdf.repair.rebuild import LOST_KEY
from pagefarm_core.pdf.repair.streams import is_corrupt
from pagefarm_core.pdf.structure import Structure

Loss = Literal["page", "content", "picture", "font"]

_NAME = re.compile(rb"/[^\s\0/\[\]()<>{}%]*")
_DRAWN = re.compile(rb"(/[^\s/]++)\s++Do\b")
_FONT_SET = re.compile(rb"(/[^\s/]++)\s++[-+.0-9]++\s++Tf\b")
_NAMED_KINDS = ("/XObject", "/Font", "/Pattern", "/Shading", "/ExtGState")
_FONT_PARTS = (
    *("/DescendantFonts", "/FontDescriptor", "/FontFile", "/FontFile2", "/FontFile3"),
    *("/ToUnicode", "/Encoding"),
)
_MASK_KEYS = ("/SMask", "/Mask", "/ImageMask", "/SMaskInData", "/OC")
_SPARE_FONTS = 20


@dataclass
class Scope:
    """A page, or a form drawn on it, with its resources and all content that draws on them."""

    owner: DictionaryObject
    resources: DictionaryObject
    content: bytes
    whole: bool
    """Whether every stream of the content is there, and gives something."""
    streams: list[Any]


def lists_unused_resources(structure: Structure, page: DictionaryObject) -> bool:
    """True where a writer gave each page the resources of the whole document."""
    resources = structure.dictionary(structure.inherited(page, "/Resources"))
    fonts = structure.dictionary(resources.get("/Font"))
    if "/XObject" not in resources and "/Pattern" not in resources and len(fonts) <= _SPARE_FONTS:
        return False
    for scope in _scopes(structure, page):
        used = _names(_NAME, scope.content)
        for kind, spare in (("/XObject", 0), ("/Pattern", 0), ("/Font", _SPARE_FONTS)):
            if len(structure.dictionary(scope.resources.get(kind)).keys() - used) > spare:
                return True
    return False


def has_one_unmasked_picture(structure: Structure, page: DictionaryObject) -> bool:
    """Whether its only XObject is a picture with no holes, which pdfium doesn't tell."""
    resources = structure.dictionary(structure.inherited(page, "/Resources"))
    listed = structure.dictionary(resources.get("/XObject"))
    if len(listed) != 1 or "/Properties" in resources:  # it may lie in a hidden layer
        return False
    picture = structure.dictionary(next(iter(listed.values())))
    return picture.get("/Subtype") == "/Image" and picture.keys().isdisjoint(_MASK_KEYS)


def drop_unused_resources(structure: Structure, page: DictionaryObject) -> None:
    """Gives the page, and each form on it, a resource dictionary of its own. In memory only."""
    for scope in list(_scopes(structure, page)):
        kept = DictionaryObject(scope.resources.items())
        used = sorted(_names(_NAME, scope.content))
        for kind in _NAMED_KINDS:
            if scope.whole and kind in kept:
                listed = structure.dictionary(kept.get(kind))
                entries = {NameObject(name): listed.get(name) for name in used if name in listed}
                kept[NameObject(kind)] = DictionaryObject(entries)
        scope.owner[NameObject("/Resources")] = kept


def find_loss(structure: Structure, page: DictionaryObject) -> Loss | None:
    """The most serious loss among the content and the resources that the page needs."""
    if LOST_KEY in page:
        return "page"
    loss: Loss | None = None
    for scope in _scopes(structure, page):
        if not scope.whole:
            return "content"
        pictures = structure.dictionary(scope.resources.get("/XObject"))
        fonts = structure.dictionary(scope.resources.get("/Font"))
        if any(structure.resolve(pictures.get(n)) is None for n in _names(_DRAWN, scope.content)):
            loss = "picture"
        if any(_font_state(structure, fonts.get(n)) for n in _names(_FONT_SET, scope.content)):
            loss = loss or "font"
    return loss


def find_corruption(
    structure: Structure, page: DictionaryObject, most_picture_bytes: int
) -> Loss | None:
    """The most serious loss to streams that are there, but overwritten or cut off.

    Only proof counts, since sound files often name resources that they never had. For a scan, give
    `most_picture_bytes`, counted for one colour: its pictures are checked in place of its fonts.
    """
    loss: Loss | None = None
    for scope in _scopes(structure, page):
        if any(_is_corrupt(structure, stream, is_content=True) for stream in scope.streams):
            return "content"
        listed = structure.dictionary(scope.resources.get("/XObject"))
        for name in _names(_DRAWN, scope.content) if most_picture_bytes else ():
            picture = structure.dictionary(listed.get(name))
            is_cheap = 0 < _sample_bytes(structure, picture) <= most_picture_bytes
            loss = "picture" if is_cheap and _is_corrupt(structure, picture) else loss
        fonts = structure.dictionary(scope.resources.get("/Font"))
        for name in _names(_FONT_SET, scope.content) if not most_picture_bytes else ():
            loss = "font" if _font_state(structure, fonts.get(name)) == "corrupt" else loss
    return loss


def _sample_bytes(structure: Structure, picture: DictionaryObject) -> int:
    keys = ("/Width", "/Height", "/BitsPerComponent")
    numbers = [structure.resolve(picture.get(key, 1)) for key in keys]
    return math.prod(numbers) // 8 if all(isinstance(each, int) for each in numbers) else 0


def _scopes(structure: Structure, page: DictionaryObject) -> Iterator[Scope]:
    owners, seen = [page], {id(page)}
    for owner in owners:
        resources = structure.dictionary(structure.inherited(owner, "/Resources"))
        listed = structure.dictionary(resources.get("/XObject"))
        streams, pieces = _contents(structure, owner), []
        for stream in streams:
            pieces.append(piece := _decode(structure, stream))
            for name in sorted(_names(_DRAWN, piece or b"")) if listed else []:
                form = structure.dictionary(listed.get(name))
                if form.get("/Subtype") == "/Form" and id(form) not in seen:
                    seen.add(id(form))
                    if "/Resources" in form:
                        owners.append(form)
                    else:
                        streams += _contents(structure, form)
        content = b"\n".join(filter(None, pieces))
        yield Scope(owner, resources, content, None not in pieces, streams)


def _contents(structure: Structure, owner: DictionaryObject) -> list[Any]:
    """The content streams; None for one that is lost."""
    if isinstance(owner, StreamObject):
        return [owner]
    contents = structure.resolve(owner.get("/Contents", NullObject()))
    streams = map(structure.resolve, contents) if isinstance(contents, list) else [contents]
    return [stream for stream in streams if not isinstance(stream, NullObject)]


def _decode(structure: Structure, stream: Any) -> bytes | None:
    if not isinstance(stream, StreamObject):
        return None
    try:
        data = stream.get_data()
    except Exception:  # each filter fails in its own way
        return None
    if not data and _is_corrupt(structure, stream):
        return None  # pypdf reads garbage as empty
    if hasattr(stream, "decoded_self"):
        stream.decoded_self = None  # or pypdf keeps the decoded bytes of every page
    return data


def _names(pattern: re.Pattern[bytes], content: bytes) -> set[str]:
    """Spelled as pypdf spells a dictionary's keys."""
    names = set()
    for raw in set(pattern.findall(content)):
        for charset in NameObject.CHARSETS:
            try:
                names.add(NameObject.unnumber(raw).decode(charset))
                break
            except UnicodeDecodeError:
                continue
    return names


def _font_state(structure: Structure, font: Any) -> str:
    """`corrupt`, `missing`, or empty for a font that is whole."""
    if not isinstance(font, IndirectObject):
        return _part_state(structure, font)
    if font.idnum not in structure.font_states:
        structure.font_states[font.idnum] = _part_state(structure, font)
    return structure.font_states[font.idnum]


def _part_state(structure: Structure, reference: Any, depth: int = 0) -> str:
    part = structure.resolve(reference)
    if isinstance(part, StreamObject):
        return "corrupt" if _is_corrupt(structure, part) else ""
    if isinstance(part, DictionaryObject):
        part = [part.get(key) for key in _FONT_PARTS if key in part]
    if depth < 4 and isinstance(part, list):
        states = {_part_state(structure, item, depth + 1) for item in part}
        return "corrupt" if "corrupt" in states else max(states, default="")
    return "missing" if part is None else ""


def _is_corrupt(structure: Structure, stream: Any, is_content: bool = False) -> bool:
    if not isinstance(stream, StreamObject):
        return False
    stated = structure.resolve(stream.get("/Filter", []))
    filters = stated if isinstance(stated, list) else [stated]
    return is_corrupt(stream, [str(structure.resolve(name)) for name in filters], is_content)
