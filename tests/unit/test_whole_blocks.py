"""What the console copies is what `document.md` has."""

import pytest

from pagefarm_api.results.items import content_entries
from pagefarm_api.results.stored import StoredResult
from pagefarm_api.results.whole_blocks import whole_block
from pagefarm_core.errors import NotFound
from pagefarm_core.model.blocks import (
    Cell,
    Code,
    Formula,
    Heading,
    ListItem,
    Margin,
    Note,
    Paragraph,
    Span,
    Table,
)
from pagefarm_core.store.folder import FolderStore
from tests.support.reducing import reduce_pages, table_block, text_block

STYLED = [Span("Was "), Span("9", ("strikethrough",)), Span(" see", link="https://a.test/")]
HEADER = "<th>Number</th><th>Rule</th>"


def placed(*blocks):
    for number, block in enumerate(blocks):
        block.bbox = (0.1, 0.2 + number / 30, 0.9, 0.22 + number / 30)
    return [*blocks]


DOCUMENTS = {
    "styles": [placed(Heading([Span("1 On "), Span("x^2", kind="formula")]), Paragraph(STYLED))],
    "list": [
        placed(
            ListItem([Span("Wax")], "3."),
            ListItem([Span("White", ("bold",))], depth=1, tick=True),
            ListItem([Span("Ivory")], "(a)", depth=2, tick=False),
            ListItem([Span("Wicks")], "4."),
        )
    ],
    "others": [
        placed(
            Formula(r"\frac{a}{b}"),
            Code("print(1)", "python"),
            Code("two  words"),
            Table([[Cell([Span("Both")], columns=2)], [Cell(STYLED), Cell([Span("a | b")])]]),
            Margin([Span("Ann: really?")], "comment"),
            Note([Span("1 A note.")]),
        )
    ],
    "paragraph over pages": [
        [text_block("A password that a user sets must have sev-", top=0.85)],
        [text_block("eral characters, and must not be among those that", lines=40)],
        [text_block("others have set.")],
    ],
    "table over pages": [
        [table_block([HEADER, [f"{page}.1", "Keep it."], [f"{page}.2", "Use it."]])]
        for page in (1, 2, 3)
    ],
}


@pytest.mark.parametrize("pages", DOCUMENTS.values(), ids=DOCUMENTS)
def test_the_whole_blocks_make_up_the_document(tmp_path, pages):
    result = StoredResult(FolderStore(reduce_pages(tmp_path, pages)), "")
    indexes = [entry.index for entry in content_entries(result) if entry.type != "comment"]

    copies = dict.fromkeys(whole_block(result, index).markdown for index in indexes)

    assert "\n\n".join(copies) + "\n" == result.store.get("document.md").decode()
    assert len(pages) == 1 or len(copies) == 1


def test_a_block_past_the_end_is_not_found(tmp_path):
    result = StoredResult(FolderStore(reduce_pages(tmp_path, [[text_block("Alone.")]])), "")

    with pytest.raises(NotFound, match="no such block"):
        whole_block(result, 1)
