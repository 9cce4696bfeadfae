"""The kinds of document. Each is a function from a source of words to blocks."""

from random import Random

from benchmarks.generated import tables
from benchmarks.generated.model import Block, Document, Group, Heading, Item, List, Style, Text
from benchmarks.generated.words import Words


def statement(words: Words) -> list[Block]:
    random = words.random
    blocks: list[Block] = [Heading(words.title(), 1)]
    for _ in range(random.randint(1, 2)):
        blocks += [Heading(words.title(), 2), Text(words.paragraph(1, 3))]
        if random.random() < 0.25:
            blocks.append(tables.ledger(words))
            continue
        if random.random() < 0.6:
            blocks.append(Text(f"(In millions, except {words.label().lower()})", "note"))
        blocks.append(tables.accounts(words))
        if random.random() < 0.5:
            blocks.append(Text(f"Note: {words.sentence()}", "note"))
    return [*blocks, Text(words.paragraph(1, 2))]


def invoice(words: Words) -> list[Block]:
    random = words.random
    details = {
        "Invoice number": f"INV-{random.randint(1000, 99999)}",
        "Date of issue": words.date(),
        "Due date": words.date(),
        "Your order": f"PO {random.randint(100000, 999999)}",
    }
    listed = Text("\n".join(f"{key}: {value}" for key, value in details.items()), "lines")
    return [
        Heading(random.choice(["Invoice", "Tax invoice", "Credit note"]), 1),
        Group("pair", [[Text(words.address(), "lines")], [listed]]),
        Text(f"Bill to:\n{words.address()}", "lines"),
        tables.line_items(words),
        Heading(words.title(), 2),
        Text(words.paragraph(1, 3)),
    ]


def contract(words: Words) -> list[Block]:
    random = words.random
    blocks: list[Block] = [Heading(f"{words.term()} Agreement", 1), Text(words.paragraph())]
    form = random.choice(["{}. {}", "Article {}. {}", "{} {}"])
    case, is_run_in = random.choice([str, str.upper]), random.random() < 0.6
    for clause in range(1, random.randint(4, 6)):
        blocks.append(Heading(case(form.format(clause, words.title())), 2))
        for part in range(1, random.randint(2, 4)):
            title, text = f"{clause}.{part} {words.label()}", words.paragraph(1, 3)
            blocks += (
                [Heading(f"{title}.", 3, text)] if is_run_in else [Heading(title, 3), Text(text)]
            )
            if random.random() < 0.25:
                blocks.append(_list(words, ["a", "i"]))
    return blocks


def manual(words: Words) -> list[Block]:
    random = words.random
    blocks: list[Block] = [Heading(words.title(), 1)]
    is_numbered, captions = random.random() < 0.5, iter(range(1, 99))
    for chapter in range(1, 3):
        blocks += [Heading(f"{chapter} " * is_numbered + words.title(), 2), Text(words.paragraph())]
        for section in range(1, random.randint(2, 4)):
            blocks.append(Heading(f"{chapter}.{section} " * is_numbered + words.title(), 3))
            blocks.append(Text(words.paragraph(1, 2)))
            if random.random() < 0.35:
                caption = Text(f"Table {next(captions)}: {words.title()}", "caption")
                blocks += [caption, tables.descriptions(words)]
            else:
                numberings = random.choice([["1", "a"], ["1", ""], ["", ""], ["1", "1"]])
                blocks.append(_list(words, numberings, has_leads=random.random() < 0.4))
    return blocks


def newsletter(words: Words) -> list[Block]:
    random = words.random

    def story(paragraphs: int) -> list[Block]:
        byline = [Text(f"By {words.company()}, {words.date()}", "note")] * (random.random() < 0.5)
        return [
            Heading(words.title(), 2),
            *byline,
            *(Text(words.paragraph()) for _ in range(paragraphs)),
        ]

    stories = [block for _ in range(random.randint(2, 3)) for block in story(random.randint(1, 3))]
    groups = [Group("columns", [stories], random.choice([2, 2, 3]))]
    if random.random() < 0.7:
        box = [Text(words.paragraph(1, 2)), List([Item(words.label()) for _ in range(3)])]
        groups.insert(random.randrange(2), Group("sidebar", [story(3), box]))
    return [Heading(f"The {words.term()} Bulletin", 1), *groups]


def _list(words: Words, numberings: list[str], has_leads: bool = False) -> List:
    items = []
    for _ in range(words.random.randint(2, 4)):
        is_nested = len(numberings) > 1 and words.random.random() < 0.3
        inner = _list(words, numberings[1:]) if is_nested else None
        items.append(Item(words.sentence(), f"{words.label()}." * has_leads, inner))
    return List(items, numberings[0])


KINDS = {kind.__name__: kind for kind in (statement, invoice, contract, manual, newsletter)}


def document_of(kind: str, seed: str) -> Document:
    words = Words(random := Random(seed))
    head = f"{words.company()} | Confidential" if random.random() < 0.6 else ""
    return Document(Style.drawn(random), head, KINDS[kind](words))
