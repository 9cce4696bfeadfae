"""Finds a page's formulas: those in sentences and cells, and those displayed on their own lines."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from pagefarm_workers.page.box_index import BoxIndex
from pagefarm_workers.page.geometry import Box, runs, union
from pagefarm_workers.page.glyphs.maths import spans
from pagefarm_workers.page.glyphs.maths.latex import QUAD, environment, latex_of
from pagefarm_workers.page.glyphs.maths.nodes import Node, Pool
from pagefarm_workers.page.glyphs.maths.rows import Item, Row, nodes_of
from pagefarm_workers.page.glyphs.maths.spans import Token

TAG = re.compile(r"\(([A-Z]?[\d.\u2013\u2212-]{1,7}[A-Za-z]?['\u2032]?)\)$")
_LIST_MARKER = re.compile(r"\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})\)")
# In ems.
_SET_IN = 1.9  # of a displayed formula from the prose's left edge, at least
_WIDEST_GAP = 4.5  # within a displayed formula
_LINE_GAP = 1.25  # the widest between the ink of two lines of one formula
_LINE_PITCH = 1.35  # the most between the baselines of a paragraph
_IN_COLUMN = 0.06
_TABLE_REACH = 3.5
_TAG_REACH = 1.3  # above or below a formula, of a number on a line of its own
_PROSE_REACH = 40
_SENTENCE = 4  # words, at least
_IN_TURN = 12  # glyphs


@dataclass(eq=False)
class Formula:
    lines: list[list[Item]]
    main: Node
    """The node that gives its first line the baseline and size."""
    is_displayed: bool = False
    tag: list[Node] = field(default_factory=list)
    stop: list[Node] = field(default_factory=list)
    """The sentence's comma or full stop, if it follows on another baseline."""

    @property
    def extras(self) -> list[Node]:
        return self.stop + self.tag

    @property
    def nodes(self) -> list[Node]:
        return nodes_of(item for line in self.lines for item in line)

    @property
    def box(self) -> Box:
        return union(node.box for node in self.nodes)

    @property
    def latex(self) -> str:
        em, number = self.main.size, "".join(node.text for node in self.tag)[1:-1]
        tag = rf" \tag{{{number}}}".replace("\N{MINUS SIGN}", "-") if number else ""
        tag = "".join(node.text for node in self.stop) + tag
        if len(self.lines) == 1:
            return latex_of(self.lines[0], em) + tag
        x = _shared_relation(self.lines, em)
        at_x = (
            [n for n, item in enumerate(line) if abs(item.left - x) < _IN_COLUMN * em]
            for line in self.lines
        )
        cuts = [places[0] if places else 0 for places in at_x]
        halves = zip(self.lines, cuts, strict=True)
        cells = ([latex_of(line[:cut], em), latex_of(line[cut:], em)] for line, cut in halves)
        return environment("aligned", cells) + tag


class _Phrase:
    """A stretch of a row with no gap in it that is too wide for a formula."""

    def __init__(self, tokens: list[Token], main: Node) -> None:
        self.tokens, self.main = tokens, main
        self.items = [item for token in tokens for item in token.items]
        self.nodes = nodes_of(self.items)
        self.box = union(node.box for node in self.nodes)
        self.words = sum(x.kind == "word" and len(x.text) > 1 and not x.has_scripts for x in tokens)
        self.relations = [x.node for x in tokens if x.node.role == "relation" and x.text != ":"]
        self.is_sum = (
            not self.words
            and any(x.kind == "operator" and x.node.role == "binary" for x in tokens)
            and any(x.node.role == "letter" and x.has_scripts for x in tokens)
        )
        """It may be a line of a long formula, even without a relation."""
        self.is_tag = len(self.nodes) < 12 and bool(TAG.match("".join(x.text for x in self.nodes)))
        self.gaps = [
            (a.right, b.left)
            for a, b in pairwise(tokens)
            if b.left - a.right > QUAD * main.size * (1 + ("operator" in (a.kind, b.kind)))
        ]
        self.has_neighbours = False
        """Others that are not numbers of formulas were drawn with it, in its row."""
        self.is_alone = False


def find_formulas(rows: list[Row], pool: Pool) -> list[Formula]:
    phrases = [phrase for row in rows for phrase in _phrases(row)]
    index = BoxIndex(phrases)
    formulas: list[Formula] = []
    # A line that is nearly all maths is displayed if it is set in, or if the next goes on with it.
    line, inline = None, list[Formula]()
    for phrase in sorted(phrases, key=lambda phrase: phrase.nodes[0].indices[0]):
        found = [*spans.formulas_in(phrase.tokens, phrase.main.size)]
        if not (found or phrase.relations or phrase.is_sum):
            continue
        is_cell = phrase.words < _SENTENCE and _is_in_table(phrase, index, pool)
        tag = [] if is_cell else _tag_of(phrase, index)
        own = None
        if not is_cell and _is_mostly_maths(phrase, found, bool(tag)):
            is_typeset = found or any(node.is_maths for node in phrase.relations)
            is_displayed = bool(tag or (is_typeset and _is_set_in(phrase, index)))
            own = Formula([phrase.items], phrase.main, is_displayed, tag)
            if line and _take_line(line, own):
                continue
        formulas += [line] if line and line.is_displayed else inline
        found = [span for span in found if not (is_cell and spans.is_text_in_a_cell(span))]
        items = ([item for token in span for item in token.items] for span in found)
        line, inline = own, [Formula([x], phrase.main) for x in items]
    formulas += [line] if line and line.is_displayed else inline
    for formula in formulas:
        formula.stop = _stop_of(formula, index) if formula.is_displayed else []
    return formulas


def _phrases(row: Row) -> Iterator[_Phrase]:
    em = row.main.size
    parts = runs(spans.tokens_of(row.items, em), lambda a, b: b.left - a.right < _WIDEST_GAP * em)
    phrases = []
    for tokens in parts:
        # A formula's number may stand close to it.
        start = max((n for n, x in enumerate(tokens) if x.text == "("), default=0)
        is_apart = start and tokens[start].left - tokens[start - 1].right > 0.45 * em
        if is_apart and TAG.match("".join(token.text for token in tokens[start:])):
            phrases += [_Phrase(tokens[:start], row.main), _Phrase(tokens[start:], row.main)]
        else:
            phrases.append(_Phrase(tokens, row.main))
    for phrase in phrases:
        phrase.has_neighbours = sum(not x.is_tag for x in phrases) > 1
        phrase.is_alone = len(phrases) == 1
        yield phrase


def _is_in_table(phrase: _Phrase, index: BoxIndex[_Phrase], pool: Pool) -> bool:
    """Whether it has wide gaps in common with the rows around it, or a table's rule is near."""
    em = phrase.main.size
    around = phrase.box.grown(0, _TABLE_REACH * em)
    for rule in pool.rules_near(phrase.box.grown(0, 1.2 * em)):
        level = phrase.box._replace(left=rule.left, right=rule.right)
        has_cells = phrase.gaps or any(
            x is not phrase and not x.is_tag and x.tokens[0].node.role != "punctuation"
            for x in index.held_by(level)
        )
        if rule.width > phrase.box.width + em and has_cells:
            return True
    gaps = (phrase.box._replace(left=left, right=right) for left, right in phrase.gaps)
    if any(map(pool.has_upright_rule, gaps)):
        return True
    others = [x for x in index.near(around) if x is not phrase and around.touches(x.box)]
    if phrase.has_neighbours:
        return any(other.has_neighbours or other.gaps for other in others)
    return any(
        sum(
            x.has_neighbours or any(min(right, b) - max(left, a) > 0.5 * em for a, b in x.gaps)
            for x in others
        )
        >= 2
        for left, right in phrase.gaps
    )


def _tag_of(phrase: _Phrase, index: BoxIndex[_Phrase]) -> list[Node]:
    """Takes the number that stands beside a formula, with nothing between the two."""
    em, box = phrase.main.size, phrase.box
    right = Box(box.right, box.top, box.right + _PROSE_REACH * em, box.bottom).grown(
        0, _TAG_REACH * em
    )
    beside = [
        x
        for x in index.held_by(right)
        if x.box.left > box.right and (x.box.shared_height(box) > 0 or (x.is_tag and x.is_alone))
    ]
    beside = [x for x in beside if x.is_tag or len(x.nodes) > 1]
    nearest = min(beside, key=lambda x: x.box.left + abs(x.box.y - box.y), default=None)
    return nearest.nodes if nearest and nearest.is_tag else []


def _stop_of(formula: Formula, index: BoxIndex[_Phrase]) -> list[Node]:
    em, box = formula.main.size, formula.box
    right = box._replace(left=box.right, right=box.right + _WIDEST_GAP * em).grown(0, em / 2)
    marks = (x.nodes for x in index.held_by(right) if len(x.nodes) == 1)
    return next((x for x in marks if x[0].role == "punctuation"), [])


def _is_mostly_maths(phrase: _Phrase, found: list[list[Token]], has_tag: bool) -> bool:
    tokens, first = phrase.tokens, phrase.tokens[0]
    own = sum(token.right - token.left for span in found for token in span)
    words = (x for x in tokens if x.kind == "word" and not (x.has_scripts and x.text.isupper()))
    prose = sum(x.right - x.left for x in words if len(x.text) > 3)
    is_word = first.kind == "word" and len(first.text) > 1 and not first.has_scripts
    if has_tag and prose < phrase.box.width / 3 and not (is_word and first.text[1:].islower()):
        return True
    if not found:  # figures alone, or one line of several
        if phrase.is_sum:
            return True
        is_marked = first.node.role == "relation" or any(x.is_maths for x in phrase.relations)
        return is_marked and len(tokens) > 1 and phrase.words <= (first.node.role == "relation")
    if prose > own or phrase.words > 2 * _SENTENCE:
        return False
    # A lone symbol is a label, and symbols with figures beside them are a table's row.
    is_built = any(x.node.role in ("built", "large") for x in tokens)
    if not (phrase.relations or is_built) and (len(tokens) < 3 or (phrase.gaps and len(found) < 2)):
        return False
    if _LIST_MARKER.match("".join(x.text if x.kind != "maths" else " " for x in tokens[:3])):
        return False
    return first is found[0][0] or first.text == "+" or (first.kind == "word" and not is_word)


def _is_set_in(phrase: _Phrase, index: BoxIndex[_Phrase]) -> bool:
    em = phrase.main.size
    around = phrase.box.grown(0, _PROSE_REACH * em)
    lines = [x for x in index.near(around) if x.words >= _SENTENCE and around.touches(x.box)]
    pitches = (abs(x.main.baseline - phrase.main.baseline) / em for x in lines if x is not phrase)
    if min(pitches, default=math.inf) < _LINE_PITCH:
        return False
    lines.sort(key=lambda line: abs(line.box.y - around.y))
    edges = [line.box.left for line in lines if line is not phrase][:4]
    if not edges or phrase.box.left > min(edges) + _SET_IN * em:
        return True
    # One that fills its column shows by its large operators and fractions.
    is_large = any(x.is_centred and x.box.height > 1.9 * em for x in phrase.nodes)
    return is_large and not phrase.words


def _take_line(formula: Formula, line: Formula) -> bool:
    """Adds a line to the displayed formula above it, if it goes on with that."""
    em, above, below = formula.main.size, formula.box, line.box
    if formula.tag and line.tag and formula.tag != line.tag:
        return False
    last = max(node.indices[-1] for node in formula.nodes + formula.tag)
    is_next = min(node.indices[0] for node in line.nodes) - last < _IN_TURN
    if not (is_next and below.y > above.bottom and below.top - above.bottom < _LINE_GAP * em):
        return False
    first = line.lines[0][0].node
    is_operator = first is not None and first.role in ("relation", "binary")
    is_signed = (
        first is not None and first.text == "\N{MINUS SIGN}" and below.left < above.left + em
    )
    is_aligned = _shared_relation([formula.lines[-1], *line.lines], em) > -math.inf
    if not (is_aligned or (is_operator and not is_signed)):
        return False
    formula.is_displayed = True
    formula.lines += line.lines
    formula.tag = formula.tag or line.tag
    return True


def _shared_relation(lines: list[list[Item]], em: float) -> float:
    """Where relations of several lines stand one above the other."""
    places = sorted(x.left for line in lines for x in line if x.node and x.node.role == "relation")
    columns = runs(places, lambda a, b: b - a < _IN_COLUMN * em)
    best = max(columns, key=len, default=[])
    return best[0] if len(best) > 1 else -math.inf
