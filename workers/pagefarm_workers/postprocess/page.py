"""Prepares an engine's page for its part: valid, free of active markup, its figures in files."""

from pathlib import Path

from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import (
    Block,
    Code,
    Figure,
    Float,
    Formula,
    Heading,
    ListItem,
    Paragraph,
    Span,
    Table,
    TextBlock,
    valid_box,
)
from pagefarm_core.model.doubts import Doubt
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult
from pagefarm_workers.postprocess.figures import FigureFolder
from pagefarm_workers.postprocess.languages import guess_language
from pagefarm_workers.postprocess.spans import clean_text, safe_latex, safe_spans


def finish_page(result: PageResult, options: JobOptions, images: Path) -> PageResult:
    """Raises `ValueError` for blocks that the reducer couldn't use and that can't be repaired."""
    figures = FigureFolder(images, options.images)
    blocks: list[Block] = []
    warnings, doubts = list(result.warnings), list(result.doubts)
    try:
        # A plug-in may have added raw blocks after it made the result.
        for block in PageResult(page=result.page, route=result.route, blocks=result.blocks).blocks:
            _finish_block(block, figures)
            doubts += (Doubt(code=code, bbox=block.bbox) for code in block.doubts)
            if kind := _lost_kind(block):
                warnings.append(_left_out(kind, result.page, options))
                block = Paragraph([Span(f"[{kind} not shown]")], bbox=block.bbox)
            if not _is_empty(block):
                block.page = result.page
                blocks.append(block)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"The blocks of page {result.page} are not valid: {error}") from error

    if figures.unreadable:
        message = f"A picture on page {result.page} could not be kept: it is not image data."
        warnings.append(Notice(code="bad_figure", message=message, page=result.page))
    if not blocks and result.route in ("text", "ocr") and not result.exact_structure:
        warnings.append(_empty_page(result))
        doubts.append(Doubt(code="unread_writing"))
    warnings = list(dict.fromkeys(warnings))
    return result.model_copy(
        update={"blocks": blocks, "warnings": warnings, "doubts": _distinct(doubts)}
    )


def _finish_block(block: Block, figures: FigureFolder) -> None:
    block.bbox, block.continues = valid_box(block.bbox), False
    for spans in block.span_lists():
        if spans:
            spans[:] = safe_spans(spans, figures.keep)
    if block.evidence and block.evidence.font:
        block.evidence.font = clean_text(block.evidence.font)

    if isinstance(block, Float):
        for side in (block.above, block.below):
            side[:] = [paragraph for paragraph in side if paragraph.text.strip()]
            for paragraph in side:
                paragraph.bbox = valid_box(paragraph.bbox)
    if isinstance(block, Heading):
        block.level = min(max(block.level, 1), 6)
    elif isinstance(block, ListItem):
        block.marker = " ".join(clean_text(block.marker).split())
    elif isinstance(block, Code):
        block.text = clean_text(block.text)
        block.language = clean_text(block.language or "").strip() or guess_language(block.text)
    elif isinstance(block, Figure):
        block.text = clean_text(block.text).strip()
        block.description = " ".join(clean_text(block.description).split())
        block.picture = block.picture and figures.keep(block.picture)
    elif isinstance(block, Formula):
        block.latex = safe_latex(block.latex)
        _keep_picture_in_place_of(block.latex, block, "formula_picture", figures)
    elif isinstance(block, Table):
        _keep_picture_in_place_of(block.rows, block, "unsure_table", figures)


def _keep_picture_in_place_of(
    content: object, block: Formula | Table, doubt: str, figures: FigureFolder
) -> None:
    block.picture = None if content or not block.picture else figures.keep(block.picture)
    if not content:
        block.doubts = block.doubts or (doubt,)


def _is_empty(block: Block) -> bool:
    if isinstance(block, TextBlock):
        return not block.text.strip() and all(span.kind != "picture" for span in block.spans)
    return isinstance(block, Code) and not block.text.strip()


def _lost_kind(block: Block) -> str | None:
    if isinstance(block, Formula) and not (block.latex or block.picture):
        return "equation"
    return "table" if isinstance(block, Table) and not (block.rows or block.picture) else None


def _distinct(doubts: list[Doubt]) -> list[Doubt]:
    """A doubt about the whole page takes in the others of its code."""
    whole = {doubt.code for doubt in doubts if doubt.bbox is None}
    own = (doubt for doubt in doubts if doubt.bbox is None or doubt.code not in whole)
    return list({(doubt.code, doubt.bbox): doubt for doubt in own}.values())


def _left_out(kind: str, page: int, options: JobOptions) -> Notice:
    return Notice(
        code=f"{kind}_left_out",
        message=f"Page {page} has {kind}s that could not be read as text; their places are marked.",
        remedy=None if options.images else "Convert with images to keep them as pictures.",
        page=page,
    )


def _empty_page(result: PageResult) -> Notice:
    return Notice(
        code="empty_page",
        message=f"Page {result.page} is not blank, but nothing was read from it.",
        remedy="Try `--ocr always`." if result.route == "text" else "Try another engine.",
        page=result.page,
    )
