"""Styles that are not in the font: links, underlines and strokes through the text."""

import ctypes

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from pagefarm_core.pdf.forms.annotations import shown_annotations
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.glyphs.characters import Glyphs
from pagefarm_workers.page.model import Rules


def mark_links(glyphs: Glyphs, page: pypdfium2.PdfPage) -> None:
    """`glyphs` are in the PDF's own coordinates."""
    x, y = glyphs.centres.T
    position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    while pdfium.FPDFLink_Enumerate(page, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        size = pdfium.FPDFAction_GetURIPath(page.pdf, action, None, 0) if action else 0
        if size <= 1:
            continue
        target = ctypes.create_string_buffer(size)
        pdfium.FPDFAction_GetURIPath(page.pdf, action, target, size)
        for xs, ys in _areas(link):
            inside = _are_inside(x, y, xs, ys)
            glyphs.restyle(inside, link=target.value.decode("utf-8", "replace").strip())


def _areas(link: object) -> list[tuple[list[float], list[float]]]:
    areas, quad, rect = [], pdfium.FS_QUADPOINTSF(), pdfium.FS_RECTF()
    for index in range(pdfium.FPDFLink_CountQuadPoints(link)):
        pdfium.FPDFLink_GetQuadPoints(link, index, quad)
        areas.append(_corners(quad))
    pdfium.FPDFLink_GetAnnotRect(link, rect)
    return areas or [([rect.left, rect.right], [rect.top, rect.bottom])]


def mark_annotations(glyphs: Glyphs, page: pypdfium2.PdfPage) -> None:
    """Styles what a reviewer struck out. `glyphs` are in the PDF's own coordinates."""
    quad = pdfium.FS_QUADPOINTSF()
    for annotation in shown_annotations(page):
        if annotation.subtype == pdfium.FPDF_ANNOT_STRIKEOUT and annotation.number("CA") != 0:
            x, y = glyphs.centres.T
            for n in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation.handle)):
                pdfium.FPDFAnnot_GetAttachmentPoints(annotation.handle, n, quad)
                glyphs.restyle(_are_inside(x, y, *_corners(quad)), struck=True)


def _corners(quad: pdfium.FS_QUADPOINTSF) -> tuple[list[float], list[float]]:
    return [quad.x1, quad.x2, quad.x3, quad.x4], [quad.y1, quad.y2, quad.y3, quad.y4]


def _are_inside(x: np.ndarray, y: np.ndarray, xs: list[float], ys: list[float]) -> np.ndarray:
    return np.asarray((min(xs) <= x) & (x <= max(xs)) & (min(ys) <= y) & (y <= max(ys)))


def mark_lines(glyphs: Glyphs, rules: Rules) -> Rules:
    """Styles the text that a rule underlines or strikes out. Returns the other rules."""
    if not rules.horizontal or not len(glyphs):
        return rules
    order = np.argsort(glyphs.origins[:, 1], kind="stable")  # the fastest on rows in order
    baselines, reach = glyphs.origins[order, 1], glyphs.sizes.max()
    centres, others = glyphs.centres[:, 0], []
    for rule in rules.horizontal:
        start, end = np.searchsorted(baselines, [rule.y - 0.3 * reach, rule.y + 0.5 * reach])
        near = order[start:end]
        near = near[(rule.left < centres[near]) & (centres[near] < rule.right)]
        drop = (rule.y - glyphs.origins[near, 1]) / glyphs.sizes[near]
        under, through = near[(drop > -0.05) & (drop < 0.3)], near[(drop > -0.45) & (drop < -0.15)]
        own, style = (through, "struck") if len(through) > len(under) else (under, "underlined")
        boxes, size = glyphs.boxes[own], glyphs.sizes[own].max(initial=0)
        is_its_own = (
            len(own) > 0 and _follows(rule, boxes, size) and not _meets_a_vertical(rule, rules)
        )
        if is_its_own or (len(own) > 0 and style == "struck" and _strikes(rule, boxes, size)):
            glyphs.restyle(own, **{style: True})
        else:
            others.append(rule)
    return Rules(others, rules.vertical)


def _follows(rule: Box, boxes: np.ndarray, size: float) -> bool:
    """Whether the rule is an underline.

    A table's rule goes on past its text, or under the gaps between its cells.
    """
    lefts, rights = np.sort(boxes[:, 0]), np.sort(boxes[:, 2])
    overhang = max(lefts[0] - rule.left, rule.right - rights[-1])
    if len(boxes) == 1 and overhang < -0.05 * size:
        return False  # the crossbar of a letter's own outline
    return bool(overhang < 0.45 * size and (lefts[1:] - rights[:-1]).max(initial=0) < 1.2 * size)


def _strikes(rule: Box, boxes: np.ndarray, size: float) -> bool:
    """Whether it crosses out a phrase or a whole row, unlike a rule behind a label."""
    lefts, rights = np.sort(boxes[:, 0]), np.sort(boxes[:, 2])
    if max(lefts[0] - rule.left, rule.right - rights[-1]) < 1.5 * size:
        return bool(rule.width > (rights - lefts).sum() - size / 4 and len(boxes) > 1)
    has_cells = (lefts[1:] - rights[:-1]).max(initial=0) > 1.2 * size
    return bool(has_cells and (rights - lefts).sum() > 0.2 * rule.width)


def _meets_a_vertical(rule: Box, rules: Rules) -> bool:
    return bool(rules.vertical_at(rule.grown(2, 2)))
