"""Reads Markdown as GitHub shows it, by way of HTML."""

import html
import re
from collections.abc import Sequence
from typing import Any

from lxml.html.defs import tags
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from pagefarm_core.model.blocks import Block, Code
from pagefarm_core.office.text import decoded
from pagefarm_workers.engines.office.source import Reading
from pagefarm_workers.engines.office.text.web import web_blocks

_FRONT_MATTER = re.compile(r"---[ \t]*\n([\w-]+:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_NOTE = re.compile(r"^\[(?=\^[^\]\s]+\]:)", re.MULTILINE)  # It would pass for a link's address.
# Unlike prices, single dollars around a formula have no space on their inner side.
_FORMULA = re.compile(r"\$\$([^$]+)\$\$|(?<!\w)\$([^\s$](?:[^$\n]*[^\s$\\])?)\$(?!\w)")
_TAG = re.compile(r"<(?=/?([A-Za-z][\w-]*))")


def read_markdown(reading: Reading) -> list[list[Block]]:
    text = decoded(reading.path.read_bytes()).lstrip("\n")
    front = _FRONT_MATTER.match(text)
    markup = _PARSER.render(_NOTE.sub("&#91;", text[front.end() if front else 0 :]))
    return [[*([Code(front[1], "yaml")] if front else []), *web_blocks(reading, markup)]]


def _formula(state: StateInline, is_silent: bool) -> bool:
    if not (found := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not is_silent:
        display, latex = "block" if found[1] else "inline", html.escape(found[1] or found[2])
        state.push("formula", "", 0).content = f'<math display="{display}">{latex}</math>'
    state.pos = found.end()
    return True


def _as_it_is(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    return tokens[index].content


def _known_html(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """What only looks like a tag, as in `List<String>`, stays text."""
    return _TAG.sub(lambda tag: "<" if tag[1].lower() in tags else "&lt;", tokens[index].content)


_PARSER = MarkdownIt("commonmark", {"maxNesting": 60}).enable(["table", "strikethrough"])
_PARSER.inline.ruler.before("escape", "formula", _formula)
_PARSER.add_render_rule("formula", _as_it_is)
_PARSER.add_render_rule("html_inline", _known_html)
_PARSER.add_render_rule("html_block", _known_html)
