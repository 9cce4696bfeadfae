"""Finds the text of a Word document that is hidden by being white on white paper."""

from lxml import etree

from pagefarm_workers.engines.office.markup import Element, W, find, find_all, is_true, value_of
from pagefarm_workers.engines.office.source import Part
from pagefarm_workers.engines.office.word.story import children
from pagefarm_workers.engines.office.word.styles import StyleSheet

_WHITE = "ffffff"


def hide_white_text(body: Element, main: Part, styles: StyleSheet) -> None:
    """Formats it as hidden. Wherever something might lie behind it, as in a table, it stays."""
    white = [
        (paragraph, run)
        for paragraph in children(body, f"{W}p", f"{W}tbl")
        if paragraph.tag == f"{W}p"
        for run in children(paragraph, f"{W}r")
        if (value_of(run, "w:rPr/w:color") or "").lower() == _WHITE
        and find(run, "w:drawing") is None
        and any((text.text or "").strip() for text in find_all(run, "w:t"))
    ]
    if not white or _may_have_backdrop(body, main):
        return
    for paragraph, run in white:
        own = [*find_all(paragraph, "w:pPr"), *find_all(run, "w:rPr")]
        ids = styles.id_of(find(paragraph, "w:pPr")), value_of(run, "w:rPr/w:rStyle")
        if not any(map(_may_be_shaded, own + [x for one in ids for x in styles.chain(one)])):
            etree.SubElement(own[-1], f"{W}vanish")
            # It still takes room, which may part two words.
            run.addnext(gap := run.makeelement(f"{W}r"))
            etree.SubElement(gap, f"{W}t").text = " "


def _may_have_backdrop(body: Element, main: Part) -> bool:
    """Whether the page has a colour, or a shape may stand behind the body's text."""
    colours = (x.get(f"{W}color", "") for x in find_all(body.getparent(), "w:background"))
    margins = [part.root for kind in ("header", "footer") for part in main.related(kind)]
    return (
        any(colour.lower() != _WHITE for colour in colours)
        or any(is_true(anchor.get("behindDoc")) for anchor in find_all(body, ".//*:anchor"))
        or any(find(root, ".//w:pict") is not None for root in (body, *margins))
        or any(find(root, ".//*:anchor") is not None for root in margins)
    )


def _may_be_shaded(properties: Element) -> bool:
    return any(find(properties, f".//w:{x}") is not None for x in ("highlight", "framePr")) or any(
        shading.get(f"{W}fill", "auto").lower() not in ("auto", _WHITE)
        or shading.get(f"{W}val") not in ("clear", "nil")
        for shading in find_all(properties, ".//w:shd")
    )
