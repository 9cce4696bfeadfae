"""Replies in Markdown with HTML tables and LaTeX: olmOCR's, and any other model's."""

import html
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from PIL import Image

from pagefarm_core.model.adapter.elements import blocks_of
from pagefarm_core.model.adapter.html import children
from pagefarm_core.model.blocks import WHOLE_PAGE, Bbox
from pagefarm_workers.engines.vision.replies.chatter import without_reasoning
from pagefarm_workers.engines.vision.replies.markup import (
    ACTIVE_ELEMENT,
    TAG,
    Unparsable,
    parse_html,
)
from pagefarm_workers.engines.vision.replies.placing import Reading, place

_IN_PARAGRAPH = r"(?:(?!\n\n)[\s\S])+?"
_MATHS = (
    rf"(?<!\\)(?:\\\[(?P<display>{_IN_PARAGRAPH})\\\]|\$\$(?P<dollars>{_IN_PARAGRAPH})\$\$"
    rf"|\\\((?P<inline>{_IN_PARAGRAPH})\\\)"
    # Unlike prices, single dollars around a formula have no space on their inner side.
    r"|(?<!\w)\$(?P<dollar>[^\s$](?:[^$\n]*[^\s$\\])?)\$(?!\d))"
)
_NOT_MARKDOWN = re.compile(
    r"(?P<code>(?ms:^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n.*?^[ \t]*(?P=fence))|`[^`\n]+`)"
    rf"|{ACTIVE_ELEMENT}|(?P<table>(?is:<table\b.*?</table>))|{_MATHS}|{TAG}"
)
_MARK = "\ue000"
_WRAPPER = re.compile(r"(```+)(?:markdown|md|html)\n(.*?)\n?\1", re.DOTALL)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIGURE_NAME = re.compile(r"_(\d{1,5})_(\d{1,5})_(\d{1,5})_(\d{1,5})\.png$")


def read_olmocr(reply: str, image: Image.Image) -> Reading:
    reply = _unwrapped(reply)
    front = _FRONT_MATTER.match(reply)
    if not front:
        raise Unparsable("it has no front matter")
    fields = dict(re.findall(r"^(\w+):[ \t]*['\"]?(\w*)", front[1].lower(), re.MULTILINE))
    upright, turn = fields.get("is_rotation_valid"), fields.get("rotation_correction")
    if upright not in ("true", "false") or turn not in ("0", "90", "180", "270"):
        raise Unparsable("its front matter doesn't say whether the page is upright")
    if upright == "false" and turn != "0":
        return Reading([], turn=int(turn))
    return _read(reply[front.end() :], image)


def read_markdown(reply: str, image: Image.Image) -> Reading:
    return _read(_unwrapped(reply), image)


def _unwrapped(reply: str) -> str:
    reply = without_reasoning(reply).replace("\r\n", "\n").strip()
    wrapper = _WRAPPER.fullmatch(reply)
    return wrapper[2] if wrapper else reply


def _read(markdown: str, image: Image.Image) -> Reading:
    markup, removed_html = _as_html(markdown)
    blocks = blocks_of(children(parse_html(markup)))
    blocks = place(blocks, WHOLE_PAGE, image, lambda name: _named_box(name, image))
    return Reading(blocks, estimated_boxes=True, removed_html=removed_html)


def _as_html(markdown: str) -> tuple[str, bool]:
    """Tables, formulas and tags are kept from the Markdown parser, which would mangle them."""
    kept: list[str] = []
    removed = False

    def set_aside(match: re.Match[str]) -> str:
        nonlocal removed
        if match["code"]:
            return match[0]
        if match["active"]:
            removed = True
            return ""
        markup = match[0]
        if match["table"]:
            markup, count = re.subn(ACTIVE_ELEMENT, "", markup)
            removed |= count > 0
            pieces = re.split(f"({TAG})", markup)
            pieces[::2] = [re.sub(_MATHS, _formula, text) for text in pieces[::2]]
            markup = "".join(pieces)
        elif not markup.startswith("<"):
            markup = _formula(match)
        kept.append(markup)
        return f"{_MARK}{len(kept) - 1}{_MARK}"

    def bring_back(match: re.Match[str]) -> str:
        return kept[int(match[1])] if int(match[1]) < len(kept) else ""

    def in_attribute(match: re.Match[str]) -> str:
        return html.escape(html.unescape(re.sub(TAG, "", re.sub(marks, bring_back, match[0]))))

    marks = rf"{_MARK}(\d{{1,6}}){_MARK}"
    markup = _PARSER.render(_NOT_MARKDOWN.sub(set_aside, markdown.replace(_MARK, "")))
    markup = re.sub(r'(?<= alt=")[^"]+', in_attribute, markup)
    return re.sub(marks, bring_back, markup), removed


def _formula(match: re.Match[str]) -> str:
    display = match["display"] or match["dollars"]
    latex = html.escape(html.unescape(display or match["inline"] or match["dollar"]))
    return f'<math display="{"block" if display else "inline"}">{latex}</math>'


def _named_box(source: str, image: Image.Image) -> Bbox | None:
    """olmOCR names a figure after its corner and size in the picture's pixels."""
    name = _FIGURE_NAME.search(source)
    if not name:
        return None
    x, y, width, height = map(int, name.groups())
    right, bottom = min(1, (x + width) / image.width), min(1, (y + height) / image.height)
    left, top = x / image.width, y / image.height
    return (left, top, right, bottom) if left < right and top < bottom else None


def _numbered_item(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Keeps the printed number, where Markdown would count from the first."""
    return f'<li value="{tokens[index].info}">'


# Indented lines and `[1]: ...` are a page's text, not code or link definitions.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True, "maxNesting": 100})
_PARSER.enable(["table", "strikethrough"]).disable(["code", "reference", "autolink"])
_PARSER.add_render_rule("list_item_open", _numbered_item)
