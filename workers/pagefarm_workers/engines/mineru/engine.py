"""Reads pages with MinerU's models, at the largest batches that the device holds."""

import tempfile
from importlib.metadata import version
from pathlib import Path

import structlog

from pagefarm_core.errors import EngineBroken, Notice, PagefarmError
from pagefarm_core.model.blocks import Table
from pagefarm_core.model.names import digest
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest
from pagefarm_workers.engines.mineru import analysis, self_test
from pagefarm_workers.engines.mineru.llama_card import require_llama_on_card
from pagefarm_workers.engines.mineru.shapes import warm_detector
from pagefarm_workers.engines.mineru.vlm_server import check_server
from pagefarm_workers.engines.mineru.weights import VLM_TIERS, require_weights, weights_for
from pagefarm_workers.gpu import cuda
from pagefarm_workers.gpu.faults import is_device_fault, is_out_of_memory, surfacing_faults
from pagefarm_workers.gpu.sizing import STOCK_RATIO
from pagefarm_workers.slot_plan import SlotPlan
from pagefarm_workers.vendor import mineru_internals as internals

log = structlog.get_logger()


class MinerUEngine(Engine):
    checks_boxes_against_ink = True

    def __init__(self, name: str, settings: Settings, slot: SlotPlan) -> None:
        super().__init__(name, settings, slot)
        self._tier = name.removeprefix("mineru.")
        self._uses_server = self._tier in VLM_TIERS and bool(settings.mineru_vlm_url)
        self._on_gpu = slot.device != "cpu"
        self._weights = weights_for(settings, self._tier, self._on_gpu)
        self._ratio = slot.batch_ratio or STOCK_RATIO
        self._out_of_memory_events = 0
        self._models: internals.Models | None = None
        self._shapes_are_warm = False

    def warm_up(self) -> None:
        if self._uses_server:
            check_server(self.settings)
        try:
            self._warm_models()
            return
        except PagefarmError as error:
            if not (error.code == "gpu_packages_missing" and self.settings.cpu_fallback):
                raise
            broken = error
        except Exception as error:
            broken = self._warm_up_error(error)
            if not (self._on_gpu and self.settings.cpu_fallback):
                raise broken from error
        log.warning("gpu_fell_back_to_cpu", cause=broken.message)
        self._move_to_cpu()
        try:
            self.warm_up()
        except EngineBroken as error:
            both = f"{broken.message} The CPU can't take over. {error.message}"
            raise EngineBroken(broken.code, both, error.remedy) from error

    def read(self, request: ReadRequest) -> list[PageResult]:
        models = self._load()
        while True:
            self._configure()  # another tier in this process may have changed it
            models.set_batches(self._ratio, self.settings.detector_batch)
            try:
                with surfacing_faults():
                    results = analysis.analyze_visible(request, self.name, self._tier)
                return [_warn_of_unread_tables(result) for result in results]
            except Exception as error:
                if self._uses_server and not is_device_fault(error):
                    check_server(self.settings, error)
                if not is_out_of_memory(error):
                    raise
                if self._ratio == 1:
                    raise MemoryError(f"{error}, even at batch ratio 1") from error
            # Free the cache after the `except` block: inside it, the traceback holds the tensors.
            cuda.free_cache()
            self._ratio //= 2
            self._out_of_memory_events += 1
            log.warning("batch_ratio_halved", reader=self.name, batch_ratio=self._ratio)

    def status(self) -> EngineStatus:
        fell_back = self.slot.device != "cpu" and not self._on_gpu
        return EngineStatus(
            device="cpu" if fell_back else self.slot.device,
            vram_gb=None if fell_back else self.slot.vram_gb,
            batch_ratio=self._ratio,
            out_of_memory_events=self._out_of_memory_events,
            versions=self.versions(self.name, self.settings)
            | {"mineru.backend": self._weights.backend},
        )

    def close(self) -> None:
        if self._models and self._tier in VLM_TIERS:
            internals.stop_vlm()

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        known = {package: version(package) for package in ("mineru", "docvortex")}
        if name.removeprefix("mineru.") in VLM_TIERS:
            url, model = settings.mineru_vlm_url, settings.mineru_vlm_model or ""
            known["mineru.vlm"] = f"server {digest(url)[:8]} {model}".strip() if url else "local"
        return known

    def _warm_models(self) -> None:
        models = self._load()
        models.set_batches(self._ratio, self.settings.detector_batch)
        if self._on_gpu and not self._shapes_are_warm:
            warm_detector(
                models, internals.detector_batch(self._ratio, self.settings.detector_batch)
            )
            self._shapes_are_warm = True
        models.exercise(self_test.formula_image())
        self._run_self_test()

    def _run_self_test(self) -> None:
        with tempfile.TemporaryDirectory(prefix="pagefarm-") as folder:
            pdf = Path(folder, "self-test.pdf")
            self_test.write_test_page(pdf)
            pages = [PlannedPage(page=1, route="ocr")]
            if self._tier != "flash":  # at that tier, engine `text` reads the text pages
                pages.append(PlannedPage(page=1, route="text"))
            for page in pages:
                [result] = self.read(ReadRequest(pdf, [page], JobOptions(engine="mineru")))
                self_test.check_reading(result)

    def _load(self) -> internals.Models:
        if self._models:
            return self._models
        if self._weights.vlm_engine == "llama-cpp":
            self._place_llama()
        require_weights(self.settings, self._tier, self._weights)
        internals.limit_threads(self.slot.threads)
        internals.check()
        self._configure()
        if self._on_gpu:
            cuda.check_card()
        models = internals.Models(self._tier)
        if self._weights.backend == "torch":
            cuda.turn_off_auto_tuning()
            cuda.check_placement(models.torch_networks(), self._device_type)
        self._models = models
        return models

    def _place_llama(self) -> None:
        if self._on_gpu:
            require_llama_on_card(self._tier, self.slot.gpu_name or "NVIDIA")
            internals.choose_llama_backend("vulkan")
        elif self.slot.device != "cpu" or self.settings.device == "cpu":
            internals.choose_llama_backend("cpu")

    def _configure(self) -> None:
        weights = self._weights
        internals.configure(self.settings, weights.backend, weights.vlm_engine, self._device_type)

    @property
    def _device_type(self) -> str:
        return "cuda" if self._on_gpu else "cpu"

    def _move_to_cpu(self) -> None:
        self.close()  # a VLM that has loaded on the card would stay there
        self._on_gpu = False
        self._weights = weights_for(self.settings, self._tier, on_gpu=False)
        self._ratio = min(self._ratio, STOCK_RATIO)
        self._models = None
        internals.unload()

    def _warm_up_error(self, error: Exception) -> EngineBroken:
        cause = f"{type(error).__name__}: {error}".strip().rstrip(".")
        if self._on_gpu:
            return EngineBroken(
                "gpu_failed",
                f"MinerU failed its checks on {self.slot.device} ({self.slot.gpu_name}): {cause}.",
                cuda.REMEDY,
            )
        return EngineBroken(
            "warm_up_failed",
            f"MinerU failed its warm-up: {cause}.",
            f"If a file in {self.settings.model_dir} is damaged, delete it and run "
            f"`pagefarm models download --tier {self._tier}`. Engine `lite` needs no weights.",
        )


def _warn_of_unread_tables(result: PageResult) -> PageResult:
    """When a table model fails, MinerU only logs it."""
    if any(isinstance(block, Table) and not block.rows for block in result.blocks):
        message = f"MinerU found a table on page {result.page} but read no text in it."
        result.warnings.append(Notice(code="table_unread", message=message, page=result.page))
    return result
