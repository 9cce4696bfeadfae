"""Where the mends and shortcuts enter MinerU's text analyser, for the length of one call."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from docvortex.analyzers.native.pdf import graphics, pipeline, table_detection, table_filled_grid
from mineru.backend.analysis.pdf import window

from pagefarm_workers.engines.geometry import Box
from pagefarm_workers.engines.text_layer.figures import attach_figures
from pagefarm_workers.engines.text_layer.ink import PageInk
from pagefarm_workers.engines.text_layer.margins import restore_body_text
from pagefarm_workers.engines.text_layer.mends import mend_page

_CHINESE = re.compile("[\u4e00-\u9fff]")


@contextmanager
def mended_text_analyser(keeps_pictures: bool) -> Iterator[None]:
    inks: list[PageInk] = []
    collect_sources = pipeline._collect_document_sources

    def collect(document: Any) -> Any:
        sources = collect_sources(document)
        inks.extend(map(_ink, sources.page_sources))
        return sources

    def finish(document: Any, pages: list[list[dict[str, Any]]], **_: Any) -> None:
        for blocks in pages:
            mend_page(blocks, inks.pop(0), keeps_pictures)
        restore_body_text(pages)
        if keeps_pictures:
            attach_figures(document.bytes, pages)

    with (
        patch.object(pipeline, "_collect_document_sources", collect),
        patch.object(window, "attach_visual_block_images_from_pdf", finish),
        _shortcuts(),
    ):
        yield


def _ink(source: Any) -> PageInk:
    return PageInk(
        width=source.page_size[0],
        height=source.page_size[1],
        lines=[(Box(*line.bbox), list(line.chars)) for line in source.lines if not line.angle],
        turned_lines=[Box(*line.bbox) for line in source.lines if line.angle],
        rules=[Box(*rule.bbox) for rule in source.drawing_lines],
    )


@contextmanager
def _shortcuts() -> Iterator[None]:
    """Skips work whose outcome is known. None of this changes a block."""
    graphic_em = graphics._native_graphic_em
    inflated_metrics = table_filled_grid._compute_inflated_native_cjk_metrics
    has_chinese = _once_a_page(lambda chars: _CHINESE.search("".join([c["char"] for c in chars])))
    find_numeric_tables = table_detection._detect_aligned_numeric_tables
    barren: list[Any] = [None, None]

    def numeric_tables(source: Any, excluded: list[Any]) -> Any:
        """Runs twice for each page, mostly on the same glyphs and rules."""
        question = [source.chars, (source.lines, source.drawing_lines, excluded)]
        if barren[0] is question[0] and barren[1] == question[1]:
            return []
        tables = find_numeric_tables(source, excluded)
        if not tables:
            barren[:] = question
        return tables

    with (
        patch.object(
            graphics,
            "_native_graphic_em",
            lambda source, em: graphic_em(source, em) if has_chinese(source.chars) else em,
        ),
        patch.object(
            table_filled_grid,
            "_compute_inflated_native_cjk_metrics",
            lambda chars: bool(has_chinese(chars)) and inflated_metrics(chars),
        ),
        patch.object(table_detection, "_detect_aligned_numeric_tables", numeric_tables),
    ):
        yield


def _once_a_page(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    last: list[Any] = [None, None]

    def remembered(chars: Any) -> Any:
        if last[0] is not chars:
            last[:] = chars, function(chars)
        return last[1]

    return remembered
