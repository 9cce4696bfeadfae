"""Turns MinerU's analysis of a chunk into its pages' results."""

import pypdfium2

from pagefarm_core.model.adapter.mineru import adapt_page
from pagefarm_core.model.parts import PageResult
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.vendor import mineru_internals as internals


def analyze_visible(request: ReadRequest, engine_name: str, tier: str) -> list[PageResult]:
    """MinerU also takes invisible text, so a page with hidden text is read from its picture."""
    from pagefarm_core.pdf.slicing import slice_pdf
    from pagefarm_workers.engines.accounting import hidden_text
    from pagefarm_workers.page.glyphs.source import hidden_places

    results = analyze(request, engine_name, tier)
    if request.pages[0].route != "text":
        return results
    with pypdfium2.PdfDocument(request.pdf) as document:
        hidden = {n: places for n, page in enumerate(document) if (places := hidden_places(page))}
    if hidden:
        pdf = request.pdf.with_suffix(".hidden.pdf")
        slice_pdf(request.pdf, list(hidden), pdf)
        pages = [request.pages[n].model_copy(update={"route": "ocr"}) for n in hidden]
        again = analyze(ReadRequest(pdf, pages, request.options), engine_name, tier)
        for (index, places), result in zip(hidden.items(), again, strict=True):
            results[index], result.warnings = result, hidden_text(result.page, places)
    return results


def analyze(request: ReadRequest, engine_name: str, tier: str) -> list[PageResult]:
    pages, layouts = internals.analyze(request.pdf.read_bytes(), tier, request.pages[0].route)
    results = []
    for index, (planned, blocks) in enumerate(zip(request.pages, pages, strict=True)):
        raw = adapt_page({"blocks": blocks, "layout": layouts.get(index, {})})
        results.append(
            PageResult(page=planned.page, route=planned.route, engine=engine_name, **raw)
        )
    return results
