"""Reads rows of hyphens or equals signs as the rules that a typewritten page means by them."""

import re
from dataclasses import replace

from pagefarm_workers.page.lines import share
from pagefarm_workers.page.model import Page, Rules

_TYPED_RULE = re.compile(r"[-=]{4}[-=+ ]*")


def with_typed_rules(page: Page) -> Page:
    """Those in a listing, whose type is unlike the page's, stay text."""
    typed = [line for line in page.lines if _TYPED_RULE.fullmatch(line.text) and not line.vertical]
    if typed and share(page.lines, lambda style: style.monospaced) < 0.5:
        typed = [line for line in typed if not line.words[0].style.monospaced]
    if not typed:
        return page
    drawn = [word.box._replace(top=x.box.y, bottom=x.box.y + 1) for x in typed for word in x.words]
    horizontal = sorted([*page.rules.horizontal, *drawn], key=lambda rule: rule.y)
    gone = set(typed)
    lines = [line for line in page.lines if line not in gone]
    return replace(page, lines=lines, rules=Rules(horizontal, page.rules.vertical))
