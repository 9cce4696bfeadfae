"""The `text` engine: a page's own glyphs through the layout. Few pages need any OCR."""

import tempfile
from contextlib import closing
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import pypdfium2
from PIL import Image

from pagefarm_core.errors import EngineBroken
from pagefarm_core.model.blocks import Block, Figure, text_of
from pagefarm_core.model.doubts import Doubt
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.pdf.tags.model import Tag, attached_tags
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest
from pagefarm_workers.inference.model_files import ocr_version

if TYPE_CHECKING:
    from pagefarm_workers.engines.spot_ocr import SpotOcr
    from pagefarm_workers.page.frame import Frame
    from pagefarm_workers.page.geometry import Box
    from pagefarm_workers.page.model import Page

_LONGEST_SIDE = 3500  # pixels
_TRY_OCR = "Convert it with `ocr` set to `auto`."
_CHECK = (
    "Check it against the page, or read the page with `--ocr always` or another engine. Some "
    "scripts need a language pack: see docs/how-to/languages.md."
)
_PROBE_TEXT = "The engine reads this line"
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
    """It imports its parts late, so that asking for the versions loads none of them."""

    def warm_up(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            pdf = Path(folder, "probe.pdf")
            pdf.write_bytes(_PROBE_PDF)
            try:
                [page] = self.read(
                    ReadRequest(pdf, [PlannedPage(page=1, route="text")], JobOptions())
                )
                if _PROBE_TEXT not in " ".join(map(text_of, page.blocks)):
                    raise ValueError("it misread a test page")
            except Exception as error:
                raise EngineBroken(
                    "engine_broken",
                    f"The text engine doesn't work here: {error}.",
                    "Reinstall its libraries: pip install --force-reinstall pypdfium2 docvortex",
                ) from error

    def read(self, request: ReadRequest) -> list[PageResult]:
        results = []
        with pypdfium2.PdfDocument(request.pdf) as document:
            tags = attached_tags(document)
            for index, planned in enumerate(request.pages):
                with closing(document[index]) as page:
                    results.append(self._read_page(page, planned, request.options, tags[index]))
        return results

    def status(self) -> EngineStatus:
        return EngineStatus(versions=self._versions)

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        try:
            ocr = ocr_version(settings)
        except EngineBroken:  # only the pages that need OCR fail, and they name the cause
            ocr = "unusable"
        return {name: version(name) for name in ("pypdfium2", "docvortex")} | {"text.ocr": ocr}

    @cached_property
    def _versions(self) -> dict[str, str]:
        return self.versions(self.name, self.settings)

    def _read_page(
        self, shown: pypdfium2.PdfPage, planned: PlannedPage, options: JobOptions, tags: Tag | None
    ) -> PageResult:
        from pagefarm_workers.engines import accounting
        from pagefarm_workers.engines.comments import add_comments
        from pagefarm_workers.engines.spots import completed
        from pagefarm_workers.layout.check.page import layout_doubts
        from pagefarm_workers.layout.order.insets import blocks_with_insets
        from pagefarm_workers.layout.page import lay_out
        from pagefarm_workers.layout.stamps import with_stamps
        from pagefarm_workers.layout.tagged.page import with_tags
        from pagefarm_workers.page.glyphs.source import read_page

        used: set[str] = set()
        ocr = (
            None if options.ocr == "never" else lambda: self._ocr.for_page(options.languages, used)
        )
        page, pictured, words = completed(read_page(shown), shown, ocr)
        draw = partial(_picture, shown) if options.images else None
        elements = lay_out(page, planned.page == 1)
        tagged = with_tags(elements, page, tags, shown, planned.page == 1) if tags else None
        blocks = blocks_with_insets(page, with_stamps(tagged or elements, page.stamps), draw)
        exact = [page, *(inset.page for inset in page.insets if inset.page.is_exact)]
        lost = [place for part in exact for place in accounting.unread_lines(part, blocks)]
        lost += accounting.as_shown(pictured, page)
        garbled = [x for part in exact for x in accounting.garbled_lines(part)]
        remedy = _TRY_OCR if options.ocr == "never" else _CHECK
        warnings = [
            *accounting.hidden_text(planned.page, accounting.as_shown(page.hidden, page)),
            *accounting.garbled_text(planned.page, garbled, remedy),
            *accounting.unread_writing(planned.page, lost, remedy),
        ]
        doubts = _doubts_without_ocr(planned, page, shown, blocks)
        doubts += layout_doubts(page, tagged or elements)
        if garbled and accounting.is_badly_garbled(exact):
            doubts += accounting.doubts_at("bad_font", garbled)
        # No engine can read a line that the page's edge cuts in half.
        doubts += accounting.doubts_at("unread_writing", [x for x in lost if 0.01 < x.y < 0.99])
        width, height = shown.get_size()
        result = PageResult(
            page=planned.page,
            route=planned.route,
            engine=self.name,
            blocks=blocks,
            layout={"width_pt": width, "height_pt": height},
            warnings=warnings,
            doubts=doubts,
            words=words,
            details={"rotation": page.frame.rotation} if page.frame.rotation else {},
        )
        if used:
            result.details["recognisers"] = [*sorted(used)]
        if tagged:
            result.details["tags"] = True
        for scan in (inset.page for inset in page.insets if not inset.page.is_exact):
            self._ocr.add_findings(scan, result)
        add_comments(shown, result)
        return result

    @cached_property
    def _ocr(self) -> "SpotOcr":
        from pagefarm_workers.engines.spot_ocr import SpotOcr

        return SpotOcr(self.settings, self.slot.threads)


def _doubts_without_ocr(
    planned: PlannedPage, page: "Page", shown: pypdfium2.PdfPage, blocks: list[Block]
) -> list[Doubt]:
    """Of a page that triage would have sent to OCR."""
    from pagefarm_workers.engines import accounting, earlier_ocr

    if planned.reason in ("no_text_layer", "text_as_curves", "scan_under_text"):
        return [Doubt(code="unread_writing")]
    if planned.reason == "garbled_text_layer":
        return [Doubt(code="bad_font")]
    if planned.reason != "hidden_text_layer":
        return []
    written: list[Block] = [block for block in blocks if not isinstance(block, Figure)]
    missed = accounting.doubts_at("unread_writing", accounting.unread_ink(shown, written))
    return [Doubt(code="low_confidence"), *missed] if earlier_ocr.is_poor(page) else missed


def _picture(page: pypdfium2.PdfPage, frame: "Frame", box: "Box") -> Image.Image:
    """Draws only that part of the page, upright."""
    width, height = page.get_size()
    left, top, right, bottom = frame.shown(box)
    size = (right - left) * width, (bottom - top) * height
    scale = max(min(frame.width / width, _LONGEST_SIDE / max(size)), 4 / min(size))
    margins = left * width, (1 - bottom) * height, (1 - right) * width, top * height
    picture: Image.Image = page.render(scale=scale, crop=margins).to_pil().convert("RGB")
    return picture.rotate(frame.rotation, expand=True) if frame.rotation else picture
