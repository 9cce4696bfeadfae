"""The symbols of a page, and the larger parts of formulas that are built from them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.glyphs.maths.fonts import Alphabet
from pagefarm_workers.page.glyphs.maths.signs import Role

AXIS = 0.26  # ems above the baseline: the height of a fraction's bar
SMALLER = 0.9  # of the size of its base, at most, is that of a script
TALL = 1.12  # ems; a bracket of the usual size is shorter


@dataclass(slots=True, eq=False)
class Node:
    text: str
    """Its characters. Upright letters that touch are one node."""
    role: Role
    box: Box
    """That of its ink."""
    left: float
    right: float
    """With `left`, the room that it takes in its row."""
    baseline: float
    size: float
    indices: list[int]
    """Of its glyphs in pdfium's text page, which has them in about the order of drawing."""
    alphabet: Alphabet = "rm"
    is_maths: bool = False
    """It has a glyph of a maths font."""
    is_centred: bool = False
    """It hangs on the axis of its row, and may not have the row's size."""
    is_plain: bool = True
    """Its characters say all there is to it, so it may stay text."""
    is_corrected: bool = False
    """The page's glyphs lack it, or have another character for it."""
    latex: str = ""
    """Only if it is built from several nodes."""
    rules: tuple[Box, ...] = ()
    is_sound: bool = True
    """All its parts are known, and lie where they should."""

    @property
    def axis(self) -> float:
        return self.baseline - AXIS * self.size

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    def centred_on(self, axis: float) -> "Node":
        return replace(self, baseline=axis + AXIS * self.size, is_centred=True)


def joined(main: Node, others: Iterable[Node], rules: Iterable[Box] = ()) -> Node:
    """A node for them all, which stands in its row as `main` does."""
    parts, rules = [main, *others], tuple(rules)
    return replace(
        main,
        box=union([*(part.box for part in parts), *rules]),
        left=min([*(part.left for part in parts), *(rule.left for rule in rules)]),
        right=max([*(part.right for part in parts), *(rule.right for rule in rules)]),
        indices=sorted({index for part in parts for index in part.indices}),
        is_maths=any(part.is_maths for part in parts),
        is_plain=False,
        rules=(*{*rules, *(rule for part in parts for rule in part.rules)},),
        is_sound=all(part.is_sound for part in parts),
    )


def glyphs_between(one: Node, other: Node) -> int:
    """About how many glyphs are drawn between the two, spaces included."""
    return max(one.indices[0] - other.indices[-1], other.indices[0] - one.indices[-1], 1) - 1


class Pool:
    """The nodes and the rules of a page that are not yet part of a larger node."""

    def __init__(self, nodes: list[Node], rules: list[Box]) -> None:
        self._nodes = BoxIndex(nodes)
        self._rules = BoxIndex(rules, lambda rule: rule)
        self._used: set[Node | Box] = set()

    def __contains__(self, part: Node | Box) -> bool:
        return part not in self._used

    @property
    def nodes(self) -> list[Node]:
        return [node for node in self._nodes.items if node not in self._used]

    def near(self, box: Box) -> list[Node]:
        return [x for x in self._nodes.near(box) if x not in self._used and box.touches(x.box)]

    def rules_near(self, box: Box) -> list[Box]:
        """The horizontal ones."""
        near = (x for x in self._rules.near(box) if x not in self._used and box.touches(x))
        return [x for x in near if x.width > x.height]

    def has_upright_rule(self, box: Box) -> bool:
        return any(x.height > x.width and box.touches(x) for x in self._rules.near(box))

    def put(self, node: Node, parts: Iterable[Node]) -> Node:
        """Puts `node` in the place of its parts."""
        self._used.update(parts, node.rules)
        self._nodes.items.append(node)
        return node
