"""The `lite` engine."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property, partial
from importlib.metadata import version
from typing import TYPE_CHECKING

import pypdfium2

from pagefarm_core.errors import EngineUnavailable, Notice
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest
from pagefarm_workers.inference.languages.installed import installed_languages
from pagefarm_workers.inference.model_files import find_models, ocr_version

if TYPE_CHECKING:
    from pagefarm_workers.inference.client import ServedNetworks
    from pagefarm_workers.inference.networks import Networks

PAGES_AT_ONCE = 4
_MOST_LOST_SERVERS = 2  # under the same pages; the first may have been another slot's doing

_PageReader = Callable[["Networks"], PageResult]


class LiteEngine(Engine):
    """It imports its parts late, so that asking for the versions loads no model runtime."""

    _served: "ServedNetworks | None" = None
    _is_loaded = False
    _used_the_server = True
    """Whether it read any page of the last chunk."""
    _earlier_out_of_memory_events = 0

    def warm_up(self) -> None:
        from pagefarm_workers.engines.lite.pipeline import self_test

        self._load()
        self_test(self._served or self._own_networks)

    def read(self, request: ReadRequest) -> list[PageResult]:
        if not self._is_loaded:
            self._load()
        self._used_the_server, results = False, []
        with pypdfium2.PdfDocument(request.pdf) as document:
            pages = [
                partial(self._read_page, document, index, planned.page, request.options)
                for index, planned in enumerate(request.pages)
            ]
            for start in range(0, len(pages), PAGES_AT_ONCE):
                results += self._read_together(pages[start : start + PAGES_AT_ONCE])
        return results

    def status(self) -> EngineStatus:
        served = self._served
        events = self._earlier_out_of_memory_events + (served.out_of_memory_events if served else 0)
        if not (served and self._used_the_server):
            versions = self._versions | {"lite.backend": "onnx"}
            return EngineStatus(
                out_of_memory_events=events, languages=self._languages, versions=versions
            )
        return EngineStatus(
            device=self.slot.device,
            vram_gb=self.slot.vram_gb,
            batch_ratio=served.batch_ratio,
            out_of_memory_events=events,
            languages=self._languages,
            versions=self._versions | {"lite.backend": f"torch {served.precision}"},
        )

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        return {"onnxruntime": version("onnxruntime"), "lite": ocr_version(settings)}

    @cached_property
    def _versions(self) -> dict[str, str]:
        return self.versions(self.name, self.settings)

    @cached_property
    def _languages(self) -> list[str]:
        return installed_languages(find_models(self.settings).scripts)

    @cached_property
    def _own_networks(self) -> "Networks":
        from pagefarm_workers.inference.onnx_backend.networks import OnnxNetworks

        return OnnxNetworks(self.settings, self.slot.threads)

    def _load(self) -> None:
        from pagefarm_workers.engines.lite.pipeline import prepare_process
        from pagefarm_workers.inference.client import connect

        prepare_process(self.slot.threads)
        if self.slot.server:
            served = connect(self.slot.server)
            self._earlier_out_of_memory_events = self.status().out_of_memory_events
            self._served = served
        self._is_loaded = True

    def _read_together(self, pages: Sequence[_PageReader]) -> list[PageResult]:
        """Pages that overflow, or that end one server after another, are read on the CPU."""
        from pagefarm_workers.inference.lockstep import Lockstep

        lost, cause = 0, None
        while self._served and not cause:
            together = Lockstep(self._served)
            try:
                results = together.run([partial(page, together) for page in pages])
            except EngineUnavailable:
                lost += 1
                self._load()
                if self._served and lost == _MOST_LOST_SERVERS:
                    cause = self._served.last_fault or "it was lost"
            except OverflowError as error:
                cause = str(error)
            else:
                self._used_the_server = True
                return results
        results = [page(self._own_networks) for page in pages]
        for result in results if cause else []:
            result.warnings.append(_read_on_the_cpu(result.page, str(cause)))
        return results

    def _read_page(
        self,
        document: pypdfium2.PdfDocument,
        index: int,
        number: int,
        options: JobOptions,
        networks: "Networks",
    ) -> PageResult:
        from pagefarm_workers.engines.lite.pipeline import read_page

        with closing(document[index]) as page:
            result = read_page(
                page, number, networks, self.settings.lite_min_confidence, options.languages
            )
        return result.model_copy(update={"engine": self.name})


def _read_on_the_cpu(page: int, cause: str) -> Notice:
    return Notice(
        code="model_server_failed",
        message=f"Page {page} was read on the CPU, since the model server failed while it had "
        f"the page: {cause.rstrip('.')}.",
        remedy="Nothing is lost. If it happens often, check the card with `pagefarm doctor`, or "
        "set PAGEFARM_LITE_PRECISION=float32.",
        page=page,
    )
