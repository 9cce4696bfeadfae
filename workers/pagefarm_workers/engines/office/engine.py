"""Reads the wanted pages of a whole Office file."""

from importlib.metadata import version
from pkgutil import resolve_name

from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import Figure, text_of
from pagefarm_core.model.parts import PageResult
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest

_READERS = {".docx": "word.document", ".pptx": "slides.deck", ".xlsx": "sheets.pages"}


class OfficeEngine(Engine):
    def warm_up(self) -> None:
        """Loads nothing: every slot has this engine, and most never get an Office file."""

    def read(self, request: ReadRequest) -> list[PageResult]:
        from pagefarm_core.office.package import Package
        from pagefarm_workers.engines.office.pictures import Pictures
        from pagefarm_workers.engines.office.source import Source

        read_pages = resolve_name(f"{__package__}.{_READERS[request.pdf.suffix]}:read_pages")
        with Package(request.pdf, "The file") as package:
            source, wanted = Source(package), [page.page for page in request.pages]
            results: list[PageResult] = read_pages(source, wanted, self.settings)
            pictures = Pictures(source)
            for result in results:
                source.page = result.page
                result.blocks = list(pictures.loaded_into(result.blocks))
                result.warnings += source.warnings(result.page)
                result.exact_structure = True
                result.details.setdefault("boxes", "none")
        read = [result for result in results if result.route != "failed"]
        if read and not any(map(_has_text, read)):
            read[0].warnings.append(_no_text(any(result.blocks for result in read)))
        return results

    def status(self) -> EngineStatus:
        return EngineStatus(versions=self.versions(self.name, self.settings))

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        return {package: version(package) for package in ("docvortex", "openpyxl")}


def _has_text(result: PageResult) -> bool:
    return any(
        any(map(str.isalnum, text_of(block)))
        for block in result.blocks
        if not isinstance(block, Figure) or block.is_chart
    )


def _no_text(has_pictures: bool) -> Notice:
    remedy = "Pictures in an Office file get no OCR. Save it as a PDF, and convert that."
    return Notice(
        code="no_text",
        message=f"The pages that were read have {'only pictures' if has_pictures else 'nothing'}.",
        remedy=remedy if has_pictures else None,
    )
