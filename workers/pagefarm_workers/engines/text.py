"""The text analyser: MinerU's flash tier on a page's text layer. It needs no model."""

import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from pagefarm_core.errors import EngineBroken
from pagefarm_core.options import JobOptions
from pagefarm_core.parts import PageResult
from pagefarm_core.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest
from pagefarm_workers.engines.mineru_call import analyze

_PROBE_TEXT = "The analyser reads this line"
_PROBE_PDF = f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <<>> stream
BT /F 12 Tf 72 400 Td ({_PROBE_TEXT}) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
""".encode()


class TextEngine(Engine):
    def warm_up(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            pdf = Path(folder, "probe.pdf")
            pdf.write_bytes(_PROBE_PDF)
            try:
                [page] = self.read(
                    ReadRequest(pdf, [PlannedPage(page=1, route="text")], JobOptions())
                )
                if _PROBE_TEXT not in str(page.blocks):
                    raise ValueError("it misread a test page")
            except Exception as error:
                raise EngineBroken(
                    "engine_broken",
                    f"The text analyser doesn't work here: {error}.",
                    "Reinstall it: pip install --force-reinstall mineru docvortex",
                ) from error

    def read(self, request: ReadRequest) -> list[PageResult]:
        with _rare_collections():
            return analyze(request, self.name, "flash")

    def status(self) -> EngineStatus:
        return EngineStatus(versions=self.versions(self.name, self.settings))

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        return {package: version(package) for package in ("mineru", "docvortex")}


@contextmanager
def _rare_collections() -> Iterator[None]:
    """The analyser keeps objects for each character, which the collector would scan in vain."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 50, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
