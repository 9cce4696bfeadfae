"""Gives a reviewer's comment the one form that it has in all three formats."""

from pagefarm_core.model.blocks import Block, Margin, Span, plain_text
from pagefarm_workers.engines.office.spans import tidied


def comment(spans: list[Span], author: str | None, cell: str | None = None) -> list[Block]:
    """Starts it with its cell and its author, unless Excel has put that name in the text."""
    text = plain_text(spans)
    origin = ", ".join(filter(None, [cell, None if text.startswith(f"{author}:") else author]))
    spans = tidied([Span(f"{origin}: " if origin else ""), *spans])
    return [Margin(spans, "comment")] if text.strip() else []
