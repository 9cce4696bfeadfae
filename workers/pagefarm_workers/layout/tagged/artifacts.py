"""Finds the running heads that a page marks as artifacts, and the layout took for text."""

from pagefarm_workers.layout.elements import Paragraph
from pagefarm_workers.layout.tagged.pieces import Piece, Pieces
from pagefarm_workers.page.geometry import Box, union
from pagefarm_workers.page.wording import ends_sentence, word_count

_DEPTH = 0.17  # of the page's height, from its top or bottom
_LEAST_GAP = 0.9  # ems, from the content
_LARGEST_TYPE = 1.3  # times the body's size
_SHORTEST_SENTENCE = 5  # words


def running_pieces(pieces: Pieces, page: Box, size: float, is_first_page: bool) -> set[Piece]:
    """Faulty writers mark body text as an artifact too, so a band must look like a margin.

    The head of a first page stays, since it may be a letterhead or the only title.
    """
    everything = [piece for own in pieces.values() for piece in own]
    content = union(piece.line.box for piece in everything if not piece.is_artifact)
    artifacts = [x for x in everything if x.is_artifact and isinstance(x.source, Paragraph)]
    head = [x for x in artifacts if x.line.box.y < content.top and not is_first_page]
    foot = [x for x in artifacts if x.line.box.y > content.bottom]
    inner = page.grown(0, -_DEPTH * page.height)

    def is_margin(band: list[Piece]) -> bool:
        lines = [piece.line for piece in band]
        is_apart = -union(line.box for line in lines).shared_height(content) > _LEAST_GAP * size
        return is_apart and not any(
            inner.holds(line.box)
            or line.size > _LARGEST_TYPE * size
            or (ends_sentence(line.text) and word_count(line.text) >= _SHORTEST_SENTENCE)
            for line in lines
        )

    return {piece for band in (head, foot) if band and is_margin(band) for piece in band}
