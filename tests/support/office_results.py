"""An Office file through the split, the engine and the reducer, all in this process."""

import json
import tempfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

from pagefarm_core.model.manifest import ManifestSource
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import ChunkRecord, Part
from pagefarm_core.pdf.split import split_document
from pagefarm_core.settings import Settings
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.engines.office.engine import OfficeEngine
from pagefarm_workers.postprocess.page import finish_page
from pagefarm_workers.reduce.result import build_result
from pagefarm_workers.slot_plan import SlotPlan


def converted(source, **given):
    options = JobOptions(**given)
    work = Path(tempfile.mkdtemp(dir=source.parent))
    plan = split_document(source, source.name, options, Limits(), work)
    [chunk] = plan.chunks
    engine = OfficeEngine("office", Settings(), SlotPlan(queues=["office"]))
    pages = engine.read(ReadRequest(work / chunk.file_name, plan.pages, options))
    record = ChunkRecord(first_page=1, last_page=chunk.pages[-1], engine="office", worker="test")
    with zipfile.ZipFile(work / "part.zip", "w") as part:
        part.writestr("part.json", Part(chunk=record, pages=chunk.pages).model_dump_json())
        while pages:
            page = finish_page(pages.pop(0), options, work / "images")
            part.writestr(f"pages/{page.page}.json", page.model_dump_json())
        del page  # a farm's reducer doesn't hold it either
        for image in work.glob("images/*"):
            part.write(image, f"images/{image.name}")
    folder, named = work / "result", ManifestSource(name=source.name)
    manifest = build_result(plan, [work / "part.zip"], options, named, folder)
    return SimpleNamespace(
        folder=folder,
        manifest=manifest,
        warnings=[(warning.code, warning.page) for warning in manifest.warnings],
        markdown=(folder / "document.md").read_text("utf-8"),
        blocks=json.loads((folder / "content.json").read_bytes())["blocks"],
    )
