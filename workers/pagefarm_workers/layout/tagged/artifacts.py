"""Finds the running heads that a page marks as artifacts, and the layout took for text."""

from itertools import pairwise, takewhile

from pagefarm_core.model.edges import EdgeBand
from pagefarm_workers.layout.elements import Paragraph
from pagefarm_workers.layout.tagged.pieces import Piece, Pieces
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.wording import ends_sentence, word_count

_DEPTH = 0.17  # of the page's height, from its top or bottom
_LEAST_GAP = 0.7  # ems, from the content
_LARGEST_TYPE = 1.15  # times the body's size
_SHORTEST_SENTENCE = 5  # words


def running_pieces(
    pieces: Pieces, page: Box, size: float, is_first_page: bool
) -> dict[Piece, EdgeBand]:
    """Faulty writers mark body text as an artifact too, so a band must look like a margin.

    The head of a first page stays, since it may be a letterhead or the only title. The reducer
    has the last word, as it has on the layout's own guesses.
    """
    everything = [piece for own in pieces.values() for piece in own]
    content = union(piece.line.box for piece in everything if not piece.is_artifact)
    artifacts = [x for x in everything if x.is_artifact and isinstance(x.source, Paragraph)]
    head = [x for x in artifacts if x.line.box.y < content.top and not is_first_page]
    foot = [x for x in artifacts if x.line.box.y > content.bottom]
    inner = page.grown(0, -_DEPTH * page.height)

    def may_be_margin(piece: Piece) -> bool:
        line = piece.line
        is_sentence = ends_sentence(line.text) and word_count(line.text) >= _SHORTEST_SENTENCE
        return not (is_sentence or inner.holds(line.box) or line.size > _LARGEST_TYPE * size)

    def margin(band: list[Piece]) -> list[Piece]:
        """`band` runs from the page's edge inwards, and the margin ends at its widest gap."""
        boxes = [*(piece.line.box for piece in band), content]
        count = len([*takewhile(may_be_margin, band)])
        gaps = [-one.shared_height(other) for one, other in pairwise(boxes[: count + 1])]
        widest = max(gaps, default=0)
        return band[: gaps.index(widest) + 1] if widest > _LEAST_GAP * size else []

    head.sort(key=lambda piece: piece.line.box.y)
    foot.sort(key=lambda piece: -piece.line.box.y)
    return {
        piece: EdgeBand(abs(piece.line.box.y - edge) / page.height, ("isolated",))
        for band, edge in ((head, page.top), (foot, page.bottom))
        for piece in margin(band)
    }
