"""The `lite` engine."""

from importlib.metadata import version
from typing import Any

import pypdfium2

from pagefarm_core.parts import PageResult
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest
from pagefarm_workers.engines.lite.model_files import find_models


class LiteEngine(Engine):
    def warm_up(self) -> None:
        from rapidocr import RapidOCR

        files = find_models(self.settings.lite_model_dir)
        self._ocr = RapidOCR(
            params={
                "Global.log_level": "error",
                "Global.use_cls": False,
                "Global.max_side_len": 1600,
                "Det.model_path": str(files.detector),
                "Rec.model_path": str(files.recogniser),
                "Rec.rec_batch_num": 1,
                "EngineConfig.onnxruntime.intra_op_num_threads": self.slot.threads,
            }
        )

    def read(self, request: ReadRequest) -> list[PageResult]:
        with pypdfium2.PdfDocument(request.pdf) as document:
            return [
                self._read_page(page, planned.page)
                for page, planned in zip(document, request.pages, strict=True)
            ]

    def _read_page(self, page: pypdfium2.PdfPage, number: int) -> PageResult:
        image = page.render(scale=min(200 / 72, 4000 / max(page.get_size()))).to_pil()
        found = self._ocr(image.convert("RGB"))
        blocks: list[dict[str, Any]] = []
        for quad, text in zip(found.boxes if found.txts else [], found.txts or [], strict=True):
            corners = (quad / image.size).clip(0, 1)
            box = [*corners.min(0).tolist(), *corners.max(0).tolist()]
            if blocks and abs(box[1] - blocks[-1]["bbox"][3]) < (box[3] - box[1]) / 2:
                last = blocks[-1]
                last["content"][0]["content"] += f" {text}"
                last["lines"].append({"bbox": box})
                last["bbox"] = [
                    *map(min, last["bbox"][:2], box[:2]),
                    *map(max, last["bbox"][2:], box[2:]),
                ]
            else:
                content = [{"type": "text", "content": text}]
                blocks.append(
                    {"type": "text", "bbox": box, "content": content, "lines": [{"bbox": box}]}
                )
        confidence = sum(found.scores) / len(found.scores) if found.txts else None
        return PageResult(
            page=number, route="ocr", engine=self.name, blocks=blocks, confidence=confidence
        )

    def status(self) -> EngineStatus:
        return EngineStatus(versions=self.versions(self.name, self.settings))

    @classmethod
    def versions(cls, name: str, settings: Settings) -> dict[str, str]:
        return {
            "onnxruntime": version("onnxruntime"),
            "lite_models": find_models(settings.lite_model_dir).fingerprint(),
        }
