"""Reads the content of one Word paragraph: its text, and the objects that stand in it."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pagefarm_core.model.blocks import Block, Formula, Span, plain_text
from pagefarm_workers.engines.office.graphics import graphic_blocks
from pagefarm_workers.engines.office.markup import Element, M, R, W, find, local_name
from pagefarm_workers.engines.office.spans import formula_span, in_font
from pagefarm_workers.engines.office.word.fields import Field, form_value, ruby_reading
from pagefarm_workers.engines.office.word.styles import Context, RunFormat

if TYPE_CHECKING:
    from pagefarm_workers.engines.office.word.story import Story

_CHARACTERS = {
    f"{W}tab": "\t",
    f"{W}ptab": "\t",
    f"{W}cr": "\n",
    f"{W}br": "\n",
    f"{W}noBreakHyphen": "-",
}
_GRAPHICS = {f"{W}drawing", f"{W}pict", f"{W}object"}
_REFERENCES = {f"{W}{kind}Reference": kind for kind in ("footnote", "endnote")}
_PROPERTIES = {f"{W}pPr", f"{W}rPr", f"{W}sdtPr", f"{W}sdtEndPr"}
_CHARACTER_CODE = re.compile("(?i)[0-9a-f]{1,4}")
_LEAST_RISE = 4  # half points by which a superscript stands above the line


class Runs:
    def __init__(self, story: "Story", paragraph: Iterable[Element], context: Context) -> None:
        self._story, self._context = story, context
        self.spans: list[Span] = []
        self.before: list[Block] = []
        self.after: list[Block] = []
        """These are the pictures, charts and text boxes, which a paragraph's block can't hold."""
        self.field_kinds: set[str] = set()
        self._baseline: int | None = None
        self._read(paragraph, None)

    def _read(self, parent: Iterable[Element], link: str | None) -> None:
        """Looks into every element that it doesn't know, so that no text is passed over."""
        for node in parent:
            if node.tag == f"{W}r":
                self._run(node, link)
            elif node.tag == f"{M}oMath":
                self._formula(node)
            elif node.tag == f"{W}hyperlink":
                address = self._story.part.links.get(node.get(f"{R}id", ""))
                anchor = node.get(f"{W}anchor")
                self._read(node, f"{address}#{anchor}" if address and anchor else address)
            elif node.tag == f"{W}fldSimple":
                field = Field(node.get(f"{W}instr", ""))
                field.start_result()
                self.field_kinds.add(field.kind)
                self._read(node, field.link or link)
            elif node.tag == f"{W}p":
                self._read(node, link)
                self.spans.append(Span("\n"))
            elif node.tag not in _PROPERTIES:
                self._read(node, link)

    def _run(self, run: Element, link: str | None) -> None:
        form, paper = self._story.styles.run(self._context, find(run, "w:rPr")), self._story.paper
        if form.is_white and not form.is_hidden and paper and paper.hides(run):
            form = form._replace(is_hidden=True)
            # It still takes room, which may part two words.
            self._add(" ", self._story.styles.run(self._context, None), link)
        for node in run:
            tag = node.tag
            if tag == f"{W}t":
                self._add(in_font(node.text or "", form.font), form, link)
            elif tag == f"{W}instrText":
                self._story.fields.innermost.instruction += node.text or ""
            elif tag == f"{W}fldChar":
                self._field_mark(node, form, link)
            elif tag == f"{W}commentReference":
                self._story.notes.add_comment(node)
            elif tag in _CHARACTERS:
                self._add(_CHARACTERS[tag], form, link)
            elif tag == f"{W}sym" and _CHARACTER_CODE.fullmatch(code := node.get(f"{W}char", "")):
                self._add(in_font(chr(int(code, 16)), node.get(f"{W}font")), form, link)
            elif form.is_hidden:
                if tag in _GRAPHICS or tag in _REFERENCES:
                    self._story.part.source.hide("text that is formatted as hidden")
            elif tag in _GRAPHICS:
                self._graphic(node)
            elif tag in _REFERENCES:
                mark = self._story.notes.add(_REFERENCES[tag], node)
                self.spans.append(Span(mark, ("superscript",)))
            elif tag == f"{W}ruby":
                self._ruby(node, link)
            elif tag != f"{W}rPr":
                self._read(node, link)

    def _ruby(self, ruby: Element, link: str | None) -> None:
        """The small reading above a word follows it in brackets, as it does for a PDF."""
        self._read(ruby.findall(f"{W}rubyBase"), link)
        start = len(self.spans)
        self._read(ruby.findall(f"{W}rt"), link)
        self.spans[start:] = [Span(ruby_reading(plain_text(self.spans[start:])))]

    def _add(self, text: str, form: RunFormat, link: str | None) -> None:
        fields, styles = self._story.fields, form.styles
        if form.is_hidden and text.strip():
            self._story.part.source.hide("text that is formatted as hidden")
        if form.is_hidden or fields.hides_text or not text:
            return
        if link := link or fields.link:
            styles = tuple(style for style in styles if style != "underline")
        self._baseline = form.rise if self._baseline is None else self._baseline
        rise = form.rise - self._baseline
        if form.rise and abs(rise) >= _LEAST_RISE and not {"superscript", "subscript"} & {*styles}:
            styles += ("superscript" if rise > 0 else "subscript",)
        self.spans.append(Span(text, styles, link))

    def _formula(self, formula: Element) -> None:
        if self._story.styles.run(self._context, find(formula, ".//w:rPr")).is_hidden:
            self._story.part.source.hide("text that is formatted as hidden")
        else:
            self.spans.append(formula_span(formula))

    def _field_mark(self, mark: Element, form: RunFormat, link: str | None) -> None:
        fields, kind = self._story.fields, mark.get(f"{W}fldCharType")
        if kind == "begin":
            if value := form_value(mark):
                self._add(value.text, form, link)
            fields.begin(Field(is_replaced=value is not None))
        elif kind == "separate":
            fields.innermost.start_result()
        elif kind == "end":
            self.field_kinds.add((field := fields.end()).kind)
            if not field.has_result:
                self._add(field.shown_instruction(), form, link)

    def _graphic(self, graphic: Element) -> None:
        if find(graphic, "w:control") is not None:
            self._story.part.source.omit("the labels and values of ActiveX controls")
        blocks = graphic_blocks(self._story.part, graphic, self._story.text_box)
        is_anchored = any(local_name(child) == "anchor" for child in graphic)
        if len(blocks) == 1 and isinstance(blocks[0], Formula) and not is_anchored:
            self.spans.append(Span(blocks[0].latex, kind="formula"))
        elif is_anchored or any(span.text.strip() for span in self.spans):
            self.after += blocks
        else:
            self.before += blocks
