"""Reads the wanted pages of a whole file that is neither a PDF nor an image."""

from functools import cached_property
from importlib.metadata import version
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pagefarm_core.errors import EngineBroken, Notice
from pagefarm_core.model.blocks import Block, Figure, Margin, text_of
from pagefarm_core.model.parts import PageResult
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest
from pagefarm_workers.inference.model_files import ocr_version

if TYPE_CHECKING:
    from PIL.Image import Image

    from pagefarm_workers.engines.office.source import Reading
    from pagefarm_workers.engines.spot_ocr import SpotOcr

_XML_READERS = {"docx": "word.document", "pptx": "slides.deck", "xlsx": "sheets.pages"}
# Each of these takes a `Reading`, and gives the blocks of every page.
_OTHER_READERS = {
    "doc": "legacy.binary:read_word",
    "ppt": "legacy.binary:read_slides",
    "xls": "legacy.binary:read_sheets",
    "rtf": "legacy.binary:read_rich_text",
    "odt": "legacy.open_document:read_text",
    "odp": "legacy.open_document:read_slides",
    "ods": "legacy.open_sheets:read_sheets",
    "html": "text.pages:read_web_page",
    "epub": "text.pages:read_book",
    "md": "text.markdown:read_markdown",
    "txt": "text.plain:read_text",
    "csv": "text.plain:read_values",
    "eml": "text.containers:read_message",
    "msg": "text.containers:read_message",
    "zip": "text.containers:read_zip",
}


class OfficeEngine(Engine):
    def warm_up(self) -> None:
        """Loads nothing: every slot has this engine, and most never get an Office file."""

    def read(self, request: ReadRequest) -> list[PageResult]:
        from pagefarm_core.office.package import Package
        from pagefarm_workers.engines.office.source import Reading, Source

        kind, wanted = request.pdf.suffix[1:], [page.page for page in request.pages]
        if kind in _XML_READERS:
            read_pages = resolve_name(f"{__package__}.{_XML_READERS[kind]}:read_pages")
            with Package(request.pdf, "The file") as package:
                source = Source(package, self.settings)
                results: list[PageResult] = read_pages(source, wanted)
                self._finish(results, source, request)
        else:
            reading = Reading(request.pdf, self.settings)
            pages = list(resolve_name(f"{__package__}.{_OTHER_READERS[kind]}")(reading))
            results = [PageResult(page=number, route="text") for number in wanted]
            for result in results:
                result.blocks = pages[result.page - 1]
                result.details = reading.details.get(result.page, {})
            self._finish(results, reading, request)
        read = [result for result in results if result.route != "failed"]
        if read and not any(map(_has_text, read)):
            read[0].warnings.append(_no_text(any(result.blocks for result in read)))
        return results

    def _finish(self, results: list[PageResult], source: "Reading", request: ReadRequest) -> None:
        from pagefarm_workers.engines.comments import comments_notice
        from pagefarm_workers.engines.office.pictures import Pictures, Writing

        def read_writing(image: "Image", is_decoration: bool) -> Writing:
            from pagefarm_workers.engines.office.pictured_writing import writing_in

            return writing_in(image, is_decoration, self._ocr, request.options)

        pictures = Pictures(source, read_writing)
        for result in results:
            source.page = result.page
            result.blocks = list(pictures.loaded_into(result.blocks))
            result.warnings += source.warnings(result.page)
            if result.page in pictures.pages_with_unread_writing:
                result.warnings.append(_unread_writing(result.page, request.options.ocr != "never"))
            if count := sum(map(_is_comment, result.blocks)):
                result.warnings.append(comments_notice(result.page, count))
            result.exact_structure = True
            result.details.setdefault("boxes", "none")

    def status(self) -> EngineStatus:
        return EngineStatus(versions=self._versions)

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        try:
            ocr = ocr_version(settings)
        except EngineBroken:  # only the pictures with writing need the models
            ocr = "unusable"
        return {name: version(name) for name in ("docvortex", "openpyxl")} | {"office.ocr": ocr}

    @cached_property
    def _versions(self) -> dict[str, str]:
        return self.versions(self.name, self.settings)

    @cached_property
    def _ocr(self) -> "SpotOcr":
        from pagefarm_workers.engines.spot_ocr import SpotOcr

        return SpotOcr(self.settings, self.slot.threads)


def _is_comment(block: Block) -> bool:
    return isinstance(block, Margin) and block.role == "comment"


def _has_text(result: PageResult) -> bool:
    return any(
        any(map(str.isalnum, text_of(block)))
        for block in result.blocks
        if not isinstance(block, Figure) or block.is_chart
    )


def _unread_writing(page: int, may_ocr: bool) -> Notice:
    return Notice(
        code="unread_writing",
        message=f"Page {page} has a picture with writing that was not read.",
        remedy="Save the file as a PDF, and convert that with another engine."
        if may_ocr
        else "Convert it with `ocr` set to `auto`.",
        page=page,
    )


def _no_text(has_pictures: bool) -> Notice:
    remedy = "If they hold text, save the file as a PDF, and convert that with a vision engine."
    return Notice(
        code="no_text",
        message=f"The pages that were read have {'only pictures' if has_pictures else 'nothing'}.",
        remedy=remedy if has_pictures else None,
    )
