"""Reads the wanted pages of a whole Office file."""

from importlib.metadata import version
from pkgutil import resolve_name

from pagefarm_core.errors import Notice
from pagefarm_core.model.parts import PageResult
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest

_READERS = {".docx": "word", ".pptx": "slides", ".xlsx": "sheets"}


class OfficeEngine(Engine):
    def warm_up(self) -> None:
        """Loads nothing: every slot has this engine, and most never get an Office file."""

    def read(self, request: ReadRequest) -> list[PageResult]:
        from pagefarm_core.office.package import Package
        from pagefarm_workers.engines.office.blocks import has_text
        from pagefarm_workers.engines.office.repacking import damaged_pictures

        read_pages = resolve_name(f"{__package__}.{_READERS[request.pdf.suffix]}:read_pages")
        with Package(request.pdf, "The file") as package:
            wanted = [page.page for page in request.pages]
            results: list[PageResult] = read_pages(package, wanted, self.settings)
            if damaged := damaged_pictures(package):
                results[0].warnings.append(_bad_pictures(damaged))
        for result in results:
            result.exact_structure = True
            result.details.setdefault("boxes", "none")
        read = [result for result in results if result.route != "failed"]
        if read and not any(has_text(result.blocks) for result in read):
            read[0].warnings.append(_no_text(any(result.blocks for result in read)))
        return results

    def status(self) -> EngineStatus:
        return EngineStatus(versions=self.versions(self.name, self.settings))

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        return {package: version(package) for package in ("docvortex", "openpyxl")}


def _bad_pictures(parts: list[str]) -> Notice:
    return Notice(
        code="office_content_left_out",
        message=f"Damaged pictures were left out: {len(parts)} in the file, first {parts[0]}.",
        remedy="Get a whole copy of the file.",
    )


def _no_text(has_pictures: bool) -> Notice:
    remedy = "Pictures in an Office file get no OCR. Save it as a PDF, and convert that."
    return Notice(
        code="no_text",
        message=f"The pages that were read have {'only pictures' if has_pictures else 'nothing'}.",
        remedy=remedy if has_pictures else None,
    )
