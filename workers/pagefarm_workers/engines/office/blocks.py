"""What the three readers share: tidy blocks, and the check that no text was passed over."""

import html
import re
from collections.abc import Iterable, Iterator

from lxml import etree

from pagefarm_core.errors import Notice
from pagefarm_core.model import blocks as typed
from pagefarm_core.model.blocks import RawBlock as Block
from pagefarm_core.model.parts import PageResult
from pagefarm_core.office.package import Package

DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
FORMULA = "{http://schemas.openxmlformats.org/officeDocument/2006/math}oMath"

_PARAGRAPH_TAG = r"(?:p|h[1-6])"
_TABLE_REWRITES = (
    (re.compile(r'<a id="[^"]*"></a>|(?<=>)\n *(?=<)'), ""),
    (re.compile(r'<a href="#[^>]*>(.*?)</a>', re.DOTALL), r"\1"),
    # A Markdown table can hold line breaks, but not paragraphs.
    (re.compile(rf"</{_PARAGRAPH_TAG}>\s*<{_PARAGRAPH_TAG}>"), "<br>"),
    (re.compile(rf"</?{_PARAGRAPH_TAG}>"), ""),
    (re.compile(r"(?<!>)\n"), "<br>"),
)
_FILE_NAME = re.compile(r"(?i).*\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp)")
_WORD = re.compile(r"[^\W_]+")
_TAG = re.compile(r"<[^<>]*>")
_QUOTED_CHARACTERS = 40


def page_of(number: int, blocks: list[Block], source_text: Iterable[str] = ()) -> PageResult:
    """`source_text` is the page's paragraphs, straight from the XML."""
    blocks = [_tidied(block) for block in blocks]
    lost = _passed_over(source_text, blocks)
    result = PageResult(page=number, route="text", blocks=[*blocks, *map(text_block, lost)])
    for block in result.blocks:
        if isinstance(block, typed.Heading):
            block.spans = typed.without_style(block.spans, "bold")
    if lost:
        result.warnings.append(
            Notice(
                code="unplaced_text",
                message=f"Page {number} has text whose place is not known, so it stands last, "
                f"from {lost[0][:_QUOTED_CHARACTERS]!r} on.",
                remedy="Check it against the source, or convert a PDF of the document.",
                page=number,
            )
        )
    return result


def text_block(text: str, kind: str = "text") -> Block:
    return {"type": kind, "content": [{"type": "text", "content": text}]}


def has_text(blocks: list[typed.Block]) -> bool:
    return any(_WORD.search(typed.text_of(x)) for x in blocks if not isinstance(x, typed.Figure))


def xml_of(package: Package, part: str) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, huge_tree=True)
    with package.archive.open(part) as file:
        return etree.parse(file, parser).getroot()


def drawn_paragraphs(package: Package, part: str) -> list[str]:
    """The text of a slide, of a SmartArt diagram or of a sheet's shapes."""
    root = xml_of(package, part)
    etree.strip_elements(root, FALLBACK)  # a second form of what stands beside it
    texts = (
        "".join(node.text or " " for node in paragraph.iter(f"{DRAWING}t", f"{DRAWING}br", FORMULA))
        for paragraph in root.iter(f"{DRAWING}p")
    )
    return [text.strip() for text in texts if text.strip()]


def _tidied(block: Block) -> Block:
    content = block.get("content")
    block["type"] = getattr(block["type"], "value", block["type"])
    if isinstance(content, str) and block["type"] in ("table", "chart"):
        for pattern, replacement in _TABLE_REWRITES:
            content = pattern.sub(replacement, content)
    elif isinstance(content, list):
        # Links within the file have no target in a result.
        pieces = (x["content"] if x.get("url", "").startswith("#") else [x] for x in content)
        content = [_tidied(child) for piece in pieces for child in piece]
    elif block["type"] == "image" and _FILE_NAME.fullmatch(content or ""):
        content = ""  # what programs put in place of a picture's description
    return block | {"content": content}


def _passed_over(paragraphs: Iterable[str], blocks: list[Block]) -> list[str]:
    if not (paragraphs := list(paragraphs)):
        return []
    words = _WORD.findall(" ".join(_texts(blocks)))
    known, spaced = set(words), f" {' '.join(words)} "

    def is_there(word: str) -> bool:  # a change of style may have cut it up
        return word in known or bool(re.search(f" {' ?'.join(word)} ", spaced))

    return [text for text in paragraphs if not all(map(is_there, _WORD.findall(text)))]


def _texts(blocks: list[Block]) -> Iterator[str]:
    for block in blocks:
        if not isinstance(content := block.get("content") or "", str):
            yield from _texts(content)
        elif block["type"] in ("table", "chart"):
            yield html.unescape(_TAG.sub(" ", content))
        else:
            yield content
