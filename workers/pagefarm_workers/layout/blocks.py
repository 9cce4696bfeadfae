"""A page's elements as MinerU's raw blocks."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, repeat

from PIL import Image

from pagefarm_core.model.parts import Block
from pagefarm_workers.layout.elements import Element, Figure, Listing, Paragraph, Table
from pagefarm_workers.layout.inline import Run, as_html, as_spans, runs_of
from pagefarm_workers.layout.prose import is_wordy
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.lines import Line, merged, rows_of, share, typical_size
from pagefarm_workers.page.model import Page
from pagefarm_workers.page.pictures import picture_url
from pagefarm_workers.page.wording import BULLET, ends_sentence, opens_item, starts_mid_sentence

MAX_FIGURE_SIDE = 3000
SURE_LABEL = 0.9
_BOLD_STROKE = 1.25  # times the usual one, for type of the same size
_LEAST_INDENT = 20  # pixels
Picture = Callable[[Box], Image.Image]


def blocks_of(elements: list[Element], page: Page, picture: Picture | None) -> list[Block]:
    """`picture` draws a part of the upright page. Without it, a formula is given as its text."""
    blocks: list[Block] = []
    strokes = sorted(line.stroke / line.size for line in page.lines for _ in line.words)
    weight = strokes[len(strokes) // 2] if strokes else 0
    for is_list, group in groupby(elements, _is_bulleted):
        run = list(group)
        if is_list:
            box = union(element.box for element in run).grown(2, 2)
            blocks.append({"type": "list", "bbox": page.frame.shown(box), "content": []})
        for element, depth in zip(run, _depths(run) if is_list else repeat(0), strict=False):
            fields = _fields(element, page, picture, weight)
            if depth:
                fields["content"][0]["content"] = "  " * depth + fields["content"][0]["content"]
            if isinstance(element, Figure) and element.is_formula and not element.latex:
                fields["doubt"] = "formula_picture"
            elif isinstance(element, Table) and element.is_unsure:
                fields["doubt"] = "unsure_table"
            blocks.append({"bbox": page.frame.shown(element.box), **fields})
    _mark_continuations([block for block in blocks if block["type"] != "list"], elements)
    return blocks


def _is_bulleted(element: Element) -> bool:
    """Whether it starts with a bullet and has text after it. A lone bullet is an ornament."""
    if not isinstance(element, Paragraph) or element.kind != "text":
        return False
    return bool(BULLET.match(element.text) and BULLET.sub("", element.text))


def _depths(items: list[Element]) -> Iterator[int]:
    """Each item's nesting depth. A bullet indented more than the one above is nested in it."""
    indents: list[Box] = []
    for box in (item.box for item in items):
        if indents and (box.top < indents[-1].top or box.shared_width(indents[-1]) <= 0):
            indents.clear()  # another column
        while indents and box.left < indents[-1].left + _LEAST_INDENT:
            indents.pop()
        yield len(indents)
        indents.append(box)


def _fields(element: Element, page: Page, picture: Picture | None, weight: float) -> Block:
    if isinstance(element, Table):
        return {"type": "table", "content": _html(element)}
    if isinstance(element, Figure) and element.latex:
        return {"type": "equation", "content": element.latex}
    if isinstance(element, Listing):
        spans = as_spans([Run(element.text)])
        return {"type": element.kind, "content": element.text if element.kind == "code" else spans}
    if isinstance(element, Figure):
        if not element.is_formula or picture:
            return _figure(element, page, picture)
        element = Paragraph([merged(row) for row in rows_of(element.labels)])
    runs = runs_of(
        element.lines, ("bold", "underline") if element.kind in ("title", "heading") else ()
    )
    fields: Block = {
        "type": _RAW_TYPES.get(element.kind, element.kind),
        "content": as_spans(_with_dash(runs) if _is_bulleted(element) else runs),
        "lines": [{"bbox": page.frame.shown(line.box)} for line in element.lines],
        "evidence": _evidence(element.lines, page, weight),
    }
    return fields | ({"level": element.level} if element.level else {})


_RAW_TYPES = {
    "title": "doc_title",
    "heading": "paragraph_title",
    "footnote": "page_footnote",
    "legend": "footnote",
    "aside": "aside_text",
}


def _html(table: Table) -> str:
    markup = ""
    for row in table.rows:
        markup += "<tr>"
        for cell in row:
            sizes = {"colspan": cell.columns, "rowspan": cell.rows}
            attributes = "".join(f' {name}="{n}"' for name, n in sizes.items() if n > 1)
            tag = "th" if cell.is_header else "td"
            text = as_html(runs_of(cell.lines, ("bold",) * cell.is_header))
            markup += f"<{tag}{attributes}>{text}</{tag}>"
        markup += "</tr>"
    return f"<table>{markup}</table>"


def _with_dash(runs: list[Run]) -> list[Run]:
    """Replaces the page's bullet with Markdown's dash."""
    rest = [runs[0]._replace(text=runs[0].text[1:]), *runs[1:]]
    while rest and not rest[0].text.strip():
        del rest[0]
    if rest and not rest[0].styles and not rest[0].link:
        return [Run(f"- {rest[0].text.lstrip()}"), *rest[1:]]
    return [Run("- "), *(run._replace(text=run.text.lstrip()) for run in rest[:1]), *rest[1:]]


def _evidence(lines: list[Line], page: Page, weight: float) -> Block:
    """`weight` is the page's usual thickness of strokes, in type sizes."""
    fonts = Counter(word.style.font for line in lines for word in line.words)
    is_heavy = all(line.stroke / line.size > _BOLD_STROKE * weight for line in lines)
    return {
        "size": max(round(typical_size(lines) * page.points_per_pixel, 1), 0.1),
        "bold": share(lines, lambda style: style.bold) > 0.8 if page.is_exact else is_heavy,
        "italic": share(lines, lambda style: style.italic) > 0.8,
        "font": fonts.most_common(1)[0][0] or None,
    }


def _figure(figure: Figure, page: Page, picture: Picture | None) -> Block:
    fields = {"image_base64": _jpeg(picture(figure.box.grown(6, 6)))} if picture else {}
    if figure.is_formula and page.is_exact:
        return {"type": "equation", "content": "", **fields}
    sure = [x for x in figure.labels if x.is_exact or (x.confidence >= SURE_LABEL and x.text[1:])]
    labels = "\n".join(merged(row).text for row in rows_of(sure))
    return {"type": "image", "content": labels, **fields}


def _jpeg(picture: Image.Image) -> str:
    shorter = min(picture.size) / max(picture.size)
    side = min(round(MAX_FIGURE_SIDE / shorter), 60_000)  # JPEG holds nothing longer
    picture.thumbnail((side, side))
    return picture_url(picture, "jpeg", quality=85)


def _mark_continuations(blocks: list[Block], elements: list[Element]) -> None:
    """Says which paragraphs go on from another column, or may go on from another page.

    docvortex's own test needs justified, upright text. It skips the test for two blocks that
    both have `_reference_start`, and joins them if the second has it false.
    """
    previous: Paragraph | None = None
    for block, paragraph in zip(blocks, elements, strict=True):
        if not isinstance(paragraph, Paragraph) or paragraph.kind != "text":
            continue
        goes_on = starts_mid_sentence(paragraph.text)
        if previous:
            moved_up = paragraph.box.top < previous.box.top
            goes_on = _breaks_off(previous) and (goes_on or (moved_up and _is_flush(paragraph)))
            block["_paragraph_boundary"] = not goes_on
        if goes_on or (_breaks_off(paragraph) and (previous or paragraph.text[0].isupper())):
            block["_reference_start"] = not goes_on
        previous = paragraph


def _breaks_off(paragraph: Paragraph) -> bool:
    last = paragraph.lines[-1]
    is_full = is_wordy(last) and last.box.width > 0.75 * paragraph.box.width
    return not ends_sentence(last.text) and (is_full or last.text.endswith("-"))


def _is_flush(paragraph: Paragraph) -> bool:
    first = paragraph.lines[0]
    is_indented = first.box.left - paragraph.box.left > first.size / 2
    return len(paragraph.lines) > 1 and not is_indented and not opens_item(first.text)
