"""Rewrites a page's content with some of its text taken out, or kept out of searches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pypdf.generic import (
    ArrayObject,
    ContentStream,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    StreamObject,
    TextStringObject,
)

from pagefarm_core.pdf.structure import Structure
from pagefarm_workers.reduce.formats.searchable.font import to_unicode

Operation = tuple[Any, bytes]
_SHOWING = (b"Tj", b"TJ", b"'", b'"')
MARK = "Piece"
_INVISIBLE = 3
_MOST_DEPTH = 20


class Piece(NamedTuple):
    """The text that one operator shows."""

    number: int
    is_invisible: bool
    """It is drawn in no colour, as OCR programs draw theirs."""
    is_early: bool
    """A picture or a form is drawn after it, and may cover it."""


@dataclass
class Rewriter:
    """Rewrites one page, and is used once."""

    structure: Structure
    drops: Callable[[Piece], bool]
    mutes: bool = False
    """The rest is drawn as before, in fonts whose characters all stand for a space."""
    marks: bool = False
    """Each piece is marked with `MARK` and its number, by which pdfium's objects can be named."""
    _pieces: int = 0

    def page(self, page: DictionaryObject) -> DictionaryObject:
        """Gives a changed copy of a detached page."""
        content, resources = self._rewritten(page["/Contents"], page.get("/Resources"), 0, False, 0)
        changes = {"/Contents": ArrayObject([content]), "/Resources": resources}
        return _changed(page, changes)

    def _rewritten(
        self, content: Any, resources: Any, mode: int, is_covered: bool, depth: int
    ) -> tuple[StreamObject, DictionaryObject]:
        if depth > _MOST_DEPTH:
            raise ValueError("its forms draw each other")
        stream = ContentStream(content, self.structure.reader)
        resources = self.structure.dictionary(resources)
        listed = self.structure.dictionary(resources.get("/XObject"))
        last_picture = max((n for n, x in enumerate(stream.operations) if x[1] == b"Do"), default=0)
        kept: list[Operation] = []
        forms, modes = {}, []
        for index, (operands, operator) in enumerate(stream.operations):
            is_under = is_covered or index < last_picture
            if operator == b"q":
                modes.append(mode)
            elif operator == b"Q" and modes:
                mode = modes.pop()
            elif operator == b"Tr":
                mode = int(operands[0])
            elif operator == b"BDC" and operands[0] != "/OC":  # it may hold /ActualText
                operands, operator = operands[:1], b"BMC"
            elif operator == b"Do" and operands[0] not in forms:
                form = self.structure.dictionary(listed.get(operands[0]))
                if form.get("/Subtype") == "/Form":
                    forms[operands[0]] = self._form(form, resources, mode, is_under, depth)
            elif operator in _SHOWING:
                self._pieces += 1
                piece = Piece(self._pieces, mode == _INVISIBLE, is_under)
                kept += self._shown(piece, operands, operator)
                continue
            kept.append((operands, operator))
        fonts: dict[str, Any] = self.structure.dictionary(resources.get("/Font"))
        stream.operations = kept
        if not forms and not any(operator in _SHOWING for _, operator in kept):
            fonts, stream.operations = {}, [x for x in kept if x[1] != b"Tf"]
        pictures = {x[0][0]: listed.get(x[0][0]) for x in kept if x[1] == b"Do"}
        layers = {x[0][1] for x in kept if x[1] == b"BDC" and isinstance(x[0][1], str)}
        properties = self.structure.dictionary(resources.get("/Properties"))
        changes = {
            "/Font": self._muted(fonts, kept) if self.mutes else fonts,
            "/XObject": pictures | forms,
            "/Properties": {name: properties.get(name) for name in sorted(layers)},
        }
        changed = {kind: _changed(entries, {}) for kind, entries in changes.items()}
        return _stream(stream.get_data()), _changed(resources, changed)

    def _shown(self, piece: Piece, operands: Any, operator: bytes) -> list[Operation]:
        if self.drops(piece):
            return [([], b"T*")] if operator in (b"'", b'"') else []  # these start a line too
        if self.marks:
            mark = NameObject(f"/{MARK}{piece.number}")
            return [([mark], b"BMC"), (operands, operator), ([], b"EMC")]
        return [(operands, operator)]

    def _form(
        self, form: DictionaryObject, outer: Any, mode: int, is_covered: bool, depth: int
    ) -> StreamObject:
        given = form.get("/Resources", outer)
        stream, resources = self._rewritten(form, given, mode, is_covered, depth + 1)
        stream.update({k: v for k, v in form.items() if k not in ("/Filter", "/DecodeParms")})
        stream.update(_changed({}, {"/Resources": resources}))
        return stream

    def _muted(self, fonts: dict[str, Any], operations: list[Operation]) -> dict[str, Any]:
        operands = [x for given, operator in operations if operator in _SHOWING for x in given]
        items = [item for x in operands for item in (x if isinstance(x, list) else [x])]
        strings = [x.original_bytes if isinstance(x, TextStringObject) else x for x in items]
        strings = [x for x in strings if isinstance(x, bytes)]
        pairs = {int.from_bytes(x[n : n + 2]) for x in strings for n in range(0, len(x), 2)}
        wide = _stream(to_unicode(dict.fromkeys(sorted(pairs), " "), 2))
        narrow = _stream(to_unicode(dict.fromkeys(range(256), " "), 1))
        muted = {}
        for name, reference in fonts.items():
            font = self.structure.dictionary(reference)
            is_wide = font.get("/Subtype") == "/Type0"
            muted[name] = _changed(font, {"/ToUnicode": wide if is_wide else narrow})
        return muted


def _changed(dictionary: dict[Any, Any], changes: dict[str, Any]) -> DictionaryObject:
    """References stay references, so that what they name is copied once."""
    return DictionaryObject(dict(dictionary.items()) | changes)


def _stream(data: bytes) -> StreamObject:
    stream = DecodedStreamObject()
    stream.set_data(data)
    return stream.flate_encode()
