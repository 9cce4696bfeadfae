"""Raw blocks, parts and results, made without a farm."""

import base64
import io
import json
import zipfile

from PIL import Image

from pagefarm_core.model.manifest import ManifestSource
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import ChunkRecord, PageResult, Part
from pagefarm_core.model.plan import Plan, PlannedPage
from pagefarm_workers.postprocess.page import finish_page
from pagefarm_workers.reduce.result import build_result


def text_block(text, kind="text", top=0.1, lines=2):
    """A block of full lines, so that it is joined to the next if its sentence is unfinished."""
    boxes = [[0.1, top + 0.02 * row, 0.9, top + 0.02 * row + 0.018] for row in range(lines)]
    return {
        "type": kind,
        "bbox": [0.1, top, 0.9, boxes[-1][3]],
        "lines": [{"bbox": box} for box in boxes],
        "content": [{"type": "text", "content": text}],
    }


def table_block(rows):
    """A row is a list of cells' HTML, or the HTML inside its `tr`."""
    rows = [row if isinstance(row, str) else "".join(f"<td>{c}</td>" for c in row) for row in rows]
    html = "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
    return {"type": "table", "bbox": [0.1, 0.2, 0.9, 0.8], "content": html}


def write_part(path, results, options=None):
    images = path.with_suffix(".images")
    numbers = [result.page for result in results]
    chunk = ChunkRecord(first_page=numbers[0], last_page=numbers[-1], engine="text", worker="test")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("part.json", Part(chunk=chunk, pages=numbers).model_dump_json())
        for result in results:
            finished = finish_page(result.model_copy(deep=True), options or JobOptions(), images)
            archive.writestr(f"pages/{result.page}.json", finished.model_dump_json())
        for image in images.glob("*"):
            archive.write(image, f"images/{image.name}")
    return path


def plan_of(numbers, **routes):
    """`failed=[2]` gives page 2 that route; the rest are text."""
    chosen = {number: route for route, listed in routes.items() for number in listed}
    pages = [PlannedPage(page=number, route=chosen.get(number, "text")) for number in numbers]
    return Plan(source_pages=max(numbers), pages=pages, chunks=[])


def reduce_pages(folder, pages, chunk_pages=1, plan=None, route="text", **options):
    """Reduces a list of pages' blocks, or a dict of them by number. Returns the result's folder."""
    pages = pages if isinstance(pages, dict) else dict(enumerate(pages, 1))
    options = JobOptions(**options)
    results = [PageResult(page=n, route=route, blocks=blocks) for n, blocks in pages.items()]
    folder.mkdir(parents=True, exist_ok=True)
    parts = [
        write_part(folder / f"{start}.zip", results[start : start + chunk_pages], options)
        for start in range(0, len(results), chunk_pages)
    ]
    source = ManifestSource(name="a.pdf")
    build_result(plan or plan_of(list(pages)), parts, options, source, folder / "result")
    return folder / "result"


def picture_uri(colour="red"):
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8), colour).save(buffer, "PNG")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def markdown_of(folder, pages, **options):
    return (reduce_pages(folder, pages, **options) / "document.md").read_text(encoding="utf-8")


def passages_of(folder, pages, **options):
    path = reduce_pages(folder, pages, formats="passages", **options) / "passages.jsonl"
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def heading_block(text, level=2, top=0.1):
    return text_block(text, "paragraph_title", top, lines=1) | {"level": level}
