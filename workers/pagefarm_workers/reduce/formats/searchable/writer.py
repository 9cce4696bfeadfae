"""Writes `searchable.pdf`, a page at a time, from the source and the pages' readings."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pypdfium2
from pypdf.generic import DictionaryObject, TextStringObject

from pagefarm_core.errors import Notice
from pagefarm_core.model.manifest import SEARCHABLE_FILE
from pagefarm_core.model.parts import PageResult, PlacedLine
from pagefarm_core.model.plan import Plan, PlannedPage
from pagefarm_core.pdf.file_type import detect_type
from pagefarm_core.pdf.forms.entries import list_entries
from pagefarm_core.pdf.images.frames import ImageFile
from pagefarm_core.pdf.images.pages import write_image_pdf
from pagefarm_core.pdf.opening import open_pdf
from pagefarm_core.pdf.repair.object_writer import as_syntax
from pagefarm_core.pdf.slicing import write_filled_chunk
from pagefarm_core.pdf.source import Source
from pagefarm_core.pdf.structure import Structure
from pagefarm_core.pdf.user_unit import user_unit
from pagefarm_core.pdf.writing.copying import Copier, Syntax, detached
from pagefarm_core.pdf.writing.output import Output
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.page.glyphs.view import to_shown
from pagefarm_workers.reduce.formats.base import FormatInput
from pagefarm_workers.reduce.formats.searchable.annotations import shown_annotations
from pagefarm_workers.reduce.formats.searchable.cleaning import UNCOPIED, NeedsPicture, cleaned
from pagefarm_workers.reduce.formats.searchable.destinations import Destinations
from pagefarm_workers.reduce.formats.searchable.font import InvisibleFont
from pagefarm_workers.reduce.formats.searchable.picture import as_picture, visible_lines
from pagefarm_workers.reduce.formats.searchable.spreading import spread_lines
from pagefarm_workers.reduce.formats.searchable.text_layer import add_text_layer
from pagefarm_workers.reduce.structure.bookmarks import without_unshown

_CHUNK_PAGES = 50
_ACCEPTED = Limits(max_pages=2**31, max_pixels=2**62)  # the split has applied the farm's own
_PROPERTIES = ("/Title", "/Author", "/Subject", "/Keywords")


def write_searchable(given: FormatInput) -> list[Notice]:
    name = given.manifest.source.name
    if given.plan.file_type != "pdf":
        message = f"{name} has no fixed pages, so it gets no {SEARCHABLE_FILE}."
        return [Notice(code="pdf_not_made", message=message, remedy="Save it as a PDF instead.")]
    assert given.document
    with (
        tempfile.TemporaryDirectory(dir=given.folder, prefix=".pdf-") as scratch,
        _opened(given.document, name, given.plan, Path(scratch)) as source,
        (given.folder / SEARCHABLE_FILE).open("w+b") as file,
    ):
        writer = _Writer(source, given.plan, file, Path(scratch))
        for count, planned in enumerate(given.plan.pages, 1):
            writer.add(planned, given.parts.page(planned))
            if source.structure and count % _CHUNK_PAGES == 0:
                source.structure.reader.resolved_objects.clear()  # pypdf keeps all that it read
        writer.finish()
    return writer.notices


def _opened(path: Path, name: str, plan: Plan, scratch: Path) -> Source:
    """Opens the source with the pages that the split saw."""
    if detect_type(path, name) == "image":
        wanted = {page.page for page in plan.pages if page.route != "failed"}
        with ImageFile(path, name, _ACCEPTED) as image:
            write_image_pdf(image, wanted, path := scratch / "image.pdf", compact=True)
    source = open_pdf(path, name, _ACCEPTED, scratch, distrust_index=plan.repaired)
    if source.structure is None:  # beyond pypdf as it is, but perhaps not as pdfium writes it
        with source:
            source.document().save(scratch / "saved.pdf")
        source = Source(scratch / "saved.pdf")
        source.read_structure(plan.source_pages)
    return source


def _with_layers_off(structure: Structure, layers: list[Syntax]) -> dict[str, Any]:
    """A filled form's page has copies of the layers, which the catalog must switch off too."""
    properties = dict(structure.dictionary(structure.catalog.get("/OCProperties")).items())
    default = dict(structure.dictionary(properties.get("/D")).items())
    default["/OFF"] = [*structure.array(default.get("/OFF")), *layers]
    return properties | {
        "/OCGs": [*structure.array(properties.get("/OCGs")), *layers],
        "/D": default,
    }


class _Writer:
    def __init__(self, source: Source, plan: Plan, file: BinaryIO, scratch: Path) -> None:
        self._source, self._bookmarks, self._scratch = source, plan.bookmarks, scratch
        self._output = Output(file, (page.page for page in plan.pages))
        self._font = InvisibleFont(self._output)
        self._copier = source.structure and Copier(source.structure, self._output)
        self._destinations = source.structure and Destinations(source.structure, self._output.pages)
        self._with_hidden_text: set[int] = set()
        self._form_layers_off: list[Syntax] = []
        self.notices: list[Notice] = []

    def add(self, planned: PlannedPage, result: PageResult) -> None:
        if planned.route == "failed":  # drawing it may crash
            self._output.add_page(planned.page, f"/MediaBox[0 0 {planned.width} {planned.height}]")
            self._warn(planned, "pdf_page_empty", "is empty, since it could not be read")
            return
        with self._page(planned.page) as (source, index), closing(source.document()[index]) as page:
            is_ocr = result.route == "ocr"
            unit = user_unit(self._source, planned.page - 1)
            width, height = (side * unit for side in page.get_size())
            lines = result.words or (spread_lines(result, width, height) if is_ocr else [])
            try:
                entries = self._copy(source, index, page, result, lines)
            except NeedsPicture as cause:
                lines = lines if is_ocr else visible_lines(page, unit) + lines
                entries = as_picture(page, unit, lines, self._font, self._output)
                self._note_hidden_text(result)
                self._warn(
                    planned, "pdf_page_as_picture", f"is a picture with words over it: {cause}"
                )
        self._output.add_page(planned.page, entries)

    def finish(self) -> None:
        catalog, info = self._output.add_outline(self._bookmarks), ""
        if self._copier and self._destinations and (structure := self._source.structure):
            # Without these settings, layers that are switched off would show.
            kept = {k: v for k, v in structure.catalog.items() if k in ("/OCProperties", "/Lang")}
            if self._form_layers_off:
                kept["/OCProperties"] = _with_layers_off(structure, self._form_layers_off)
            if "/PageLabels" in structure.catalog:
                kept["/PageLabels"] = {"/Nums": [*self._page_labels()]}
            if names := self._destinations.name_tree(without=self._with_hidden_text):
                kept["/Names"] = {"/Dests": {"/Names": names}}
            catalog += self._copier.entries(kept)
            properties = structure.dictionary(structure.reader.trailer.get("/Info"))
            values = ((key, structure.resolve(properties.get(key))) for key in _PROPERTIES)
            info = as_syntax((k, v) for k, v in values if isinstance(v, TextStringObject))
        self._font.write()
        self._output.finish(catalog, f"/Producer(Pagefarm){info}")

    def _page_labels(self) -> Iterator[Any]:
        """Spells each label out, since a selection of pages would shift numbered ranges."""
        for index, number in enumerate(self._output.pages):
            label = self._source.document(0).get_page_label(number - 1)
            yield from (Syntax(index), {"/P": TextStringObject(label)})

    @contextmanager
    def _page(self, number: int) -> Iterator[tuple[Source, int]]:
        """Gives the file to take the page from, and its index there. A form is filled in first."""
        with closing(self._source.document()[number - 1]) as page:
            is_filled = bool(list_entries(page))
        if not is_filled:
            yield self._source, number - 1
            return
        write_filled_chunk(self._source, [number - 1], self._scratch / "filled.pdf")
        with Source(self._scratch / "filled.pdf") as filled:
            filled.read_structure(1)
            yield filled, 0

    def _copy(
        self,
        source: Source,
        index: int,
        shown: pypdfium2.PdfPage,
        result: PageResult,
        lines: list[PlacedLine],
    ) -> str:
        """Gives the entries of the page in the output."""
        if not (structure := source.structure):
            raise NeedsPicture(UNCOPIED)
        is_own = source is self._source
        copier = (is_own and self._copier) or Copier(structure, self._output)
        destinations = (is_own and self._destinations) or Destinations(structure, {})
        try:
            page = detached(structure, source.page_objects[index])
            own = shown_annotations(structure, source.page_objects[index], destinations)
            page.update({"/Annots": own})  # one may be what hides some text
            page, had_hidden_text = cleaned(structure, page, shown, result)
            entries = dict(page.items())
            if had_hidden_text:
                entries["/Annots"] = [each for each in own if "/URI" not in each.get("/A", ())]
                self._note_hidden_text(result)
            if lines:
                unit = user_unit(self._source, result.page - 1)
                to_points = np.diag([unit, unit, 1]) @ to_shown(shown)
                entries |= self._with_layer(structure, page, lines, np.linalg.inv(to_points))
            if not is_own:
                entries["/Annots"] = [*entries["/Annots"], *self._inner_links(result.page)]
            copied = copier.entries(entries)
            self._form_layers_off += [] if is_own else copier.layers_off
            return copied
        except (OSError, MemoryError, NeedsPicture):
            raise
        except Exception as error:  # pypdf meets damage with errors of many types
            raise NeedsPicture(UNCOPIED) from error
        finally:
            structure.release_streams()

    def _inner_links(self, number: int) -> Iterator[Syntax]:
        """A filled form's page is a file of its own, in which links to other pages lead nowhere."""
        if self._copier and self._destinations and (structure := self._source.structure):
            page = self._source.page_objects[number - 1]
            for each in shown_annotations(structure, page, self._destinations):
                if "/Dest" in each and each.get("/Subtype") == "/Link":
                    yield Syntax(f"<<{self._copier.entries(each)}>>")

    def _with_layer(
        self,
        structure: Structure,
        page: DictionaryObject,
        lines: list[PlacedLine],
        to_pdf: np.ndarray,
    ) -> dict[str, Any]:
        """The layer comes first, where the page's content has changed no setting yet."""
        resources = dict(structure.dictionary(page.get("/Resources")).items())
        forms = dict(structure.dictionary(resources.get("/XObject")).items())
        name = "/Words"
        while name in forms:
            name += "_"
        forms[name] = Syntax(f"{add_text_layer(lines, to_pdf, self._font, self._output)} 0 R")
        drawing = self._output.writer.add_stream("", [f"{name} Do\n".encode()])
        return {
            "/Resources": resources | {"/XObject": forms},
            "/Contents": [Syntax(f"{drawing} 0 R"), *structure.array(page.get("/Contents"))],
        }

    def _note_hidden_text(self, result: PageResult) -> None:
        """A bookmark or a destination's name may spell out what the page hides."""
        self._with_hidden_text.add(result.page)
        self._bookmarks = without_unshown(self._bookmarks, result)

    def _warn(self, planned: PlannedPage, code: str, what: str) -> None:
        message = f"In {SEARCHABLE_FILE}, page {planned.page} {what}."
        self.notices.append(Notice(code=code, message=message, page=planned.page))
