"""What runs inside a reader process. It sees local files only."""

import atexit
import gc
import importlib
import pkgutil
from collections.abc import Generator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pagefarm_core.engine_specs import TEXT_QUEUE, engine_specs
from pagefarm_core.errors import Notice
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import IMAGES_FOLDER, PAGES_FOLDER, Attempt, PageResult
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest
from pagefarm_workers.slot_plan import SlotPlan

_engines: dict[str, Engine] = {}
_open_reads: dict[str, Generator[None, None, "ReadReply"]] = {}


class ReadReply(BaseModel):
    unread: list[PageResult]
    status: EngineStatus


def engine_class(name: str) -> type[Engine]:
    found: type[Engine] = pkgutil.resolve_name(engine_specs()[name].factory)
    return found


def warm_up(name: str, settings: dict[str, Any], slot: SlotPlan) -> EngineStatus:
    if is_new := name not in _engines:
        _prepare_process()
        _engines[name] = engine_class(name)(name, Settings(**settings), slot)
        atexit.register(_engines[name].close)
    _engines[name].warm_up()
    if is_new:
        gc.freeze()  # or each full collection walks all the imported modules
    return _engines[name].status()


def read(
    attempt: Attempt, pdf: Path, planned: list[PlannedPage], options: JobOptions, folder: Path
) -> ReadReply:
    """Write the attempt's pages and figures into `folder`, laid out as a part."""
    request = _request(attempt, pdf, planned, options)
    return _save_results(attempt, request, _engines[attempt.engine].read(request), folder)


def start_read(
    read_id: str,
    attempt: Attempt,
    pdf: Path,
    planned: list[PlannedPage],
    options: JobOptions,
    folder: Path,
) -> ReadReply | None:
    """`read` in steps, between which other calls may come. None: call `continue_read` later."""

    def steps() -> Generator[None, None, ReadReply]:
        request = _request(attempt, pdf, planned, options)
        results = yield from _engines[attempt.engine].read_in_steps(request)
        return _save_results(attempt, request, results, folder)

    _open_reads[read_id] = steps()
    return continue_read(read_id)


def continue_read(read_id: str) -> ReadReply | None:
    steps = _open_reads.pop(read_id)
    try:
        next(steps)
    except StopIteration as end:
        reply: ReadReply = end.value
        return reply
    _open_reads[read_id] = steps
    return None


def cancel_read(read_id: str) -> None:
    if steps := _open_reads.pop(read_id, None):
        steps.close()


def _save_results(
    attempt: Attempt, request: ReadRequest, results: list[PageResult], folder: Path
) -> ReadReply:
    from pagefarm_workers.engines.accounting import check_against_ink
    from pagefarm_workers.engines.comments import add_comments_of
    from pagefarm_workers.postprocess.page import finish_page

    engine = _engines[attempt.engine]
    if [result.page for result in results] != [page.page for page in request.pages]:
        raise ValueError(f"it returned other pages than the {len(request.pages)} it was given")
    if engine.checks_boxes_against_ink:
        check_against_ink(request.pdf, results)
    if request.pdf.suffix == ".pdf" and attempt.engine != TEXT_QUEUE:  # it has added its own
        add_comments_of(request.pdf, results)
    unread = []
    for result in results:
        if result.route == "failed":
            unread.append(result)
            continue
        result.engine = result.engine or attempt.engine
        if attempt.after:
            _mark_degraded(result, attempt.after)
        save_page(finish_page(result, request.options, folder / IMAGES_FOLDER), folder)
    return ReadReply(unread=unread, status=engine.status())


def save_page(result: PageResult, folder: Path) -> None:
    (folder / PAGES_FOLDER / f"{result.page}.json").write_text(result.model_dump_json(), "utf-8")


def _prepare_process() -> None:
    from docvortex.document.pdf import initialize_pdfium_runtime

    # MinerU changes pdfium's fonts for the whole process. Doing that before any engine loads
    # makes a page look the same whichever engines a slot has, and in whichever order.
    initialize_pdfium_runtime()
    importlib.import_module("pagefarm_workers.postprocess.page")  # so that the first chunk needn't


def _request(
    attempt: Attempt, pdf: Path, planned: list[PlannedPage], options: JobOptions
) -> ReadRequest:
    chosen = [(index, page) for index, page in enumerate(planned) if page.page in attempt.pages]
    if len(chosen) < len(planned) and pdf.suffix == ".pdf":
        from pagefarm_core.pdf.slicing import slice_pdf

        sliced = pdf.with_suffix(".slice.pdf")
        slice_pdf(pdf, [index for index, _ in chosen], sliced)
        pdf = sliced
    pages = [page for _, page in chosen]
    if not engine_specs()[attempt.engine].reads_text_layer:
        pages = [page.model_copy(update={"route": "ocr"}) for page in pages]
    return ReadRequest(pdf, pages, options)


def _mark_degraded(result: PageResult, failure: PageResult) -> None:
    notice = Notice(
        code="page_degraded",
        message=f"Page {result.page} was read by the fallback engine {result.engine}.",
        page=result.page,
    )
    result.degraded = True
    result.warnings = [*failure.warnings, notice, *result.warnings]
    result.details = failure.details | result.details
