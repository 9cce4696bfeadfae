"""Tells whether a Word document's white text lies on white paper, where it doesn't show."""

from functools import cached_property

from pagefarm_workers.engines.office.markup import Element, W, find, find_all, is_true, value_of
from pagefarm_workers.engines.office.source import Part
from pagefarm_workers.engines.office.word.styles import WHITE, StyleSheet

_PROPERTIES = [W + name for name in ("rPr", "pPr", "tcPr", "tblPrEx", "tblPr")]
_OVER_ANYTHING = ("highlight", "framePr", "tblpPr")  # The last two float.


class Paper:
    def __init__(self, body: Element, main: Part, styles: StyleSheet) -> None:
        self._body, self._main, self._styles = body, main, styles

    def hides(self, run: Element) -> bool:
        """For a white run. Wherever a colour might lie behind its text, it stays."""
        if find(run, "w:drawing") is not None or not "".join(run.itertext(f"{W}t")).strip():
            return False
        own = [
            x for holder in (run, *run.iterancestors()) for x in holder.iterchildren(*_PROPERTIES)
        ]
        ids = [value_of(x, f"w:{kind}Style") for x in own for kind in ("r", "tbl")]
        ids += [self._styles.id_of(find(x, "w:pPr")) for x in run.iterancestors(f"{W}p")]
        inherited = [style for one in ids for style in self._styles.chain(one)]
        return not (self._may_have_backdrop or any(map(_may_be_shaded, own + inherited)))

    @cached_property
    def _may_have_backdrop(self) -> bool:
        """Whether the page has a colour, or a shape may stand behind the body's text."""
        body, main = self._body, self._main
        colours = (x.get(f"{W}color", "") for x in find_all(body.getparent(), "w:background"))
        margins = [part.root for kind in ("header", "footer") for part in main.related(kind)]
        return (
            any(colour.lower() != WHITE for colour in colours)
            or _may_be_shaded(find(main.related_root("styles"), "w:docDefaults"))
            or any(is_true(anchor.get("behindDoc")) for anchor in find_all(body, ".//*:anchor"))
            or any(find(root, ".//w:pict") is not None for root in (body, *margins))
            or any(find(root, ".//*:anchor") is not None for root in margins)
        )


def _may_be_shaded(properties: Element | None) -> bool:
    return any(find(properties, f".//w:{x}") is not None for x in _OVER_ANYTHING) or any(
        shading.get(f"{W}fill", "auto").lower() not in ("auto", WHITE)
        or shading.get(f"{W}val") not in ("clear", "nil")
        for shading in find_all(properties, ".//w:shd")
    )
