"""What a generated document says, and how it looks. Every producer prints this one model."""

from dataclasses import dataclass, field, replace
from random import Random


@dataclass
class Heading:
    text: str
    level: int
    run_in: str = ""
    """The paragraph that goes on in the heading's own line."""


@dataclass
class Text:
    text: str
    role: str = "body"
    """`note` is small, `caption` is bold, and `lines` keeps its line breaks, as in an address."""


@dataclass
class Item:
    text: str
    lead: str = ""
    """Bold words that come before the text."""
    inner: "List | None" = None


@dataclass
class List:
    items: list[Item]
    numbering: str = ""
    """`1`, `a` or `i`, or nothing for bullets."""


@dataclass
class Cell:
    text: str = ""
    columns: int = 1
    rows: int = 1
    is_amount: bool = False
    indent: int = 0


@dataclass
class Row:
    cells: list[Cell]
    role: str = "body"
    """Or `header`, `section` or `total`."""


@dataclass
class Table:
    rows: list[Row]
    widths: list[float]
    """Each column's share of the table's width."""
    look: str
    """`grid`, `lines`, `booktabs`, `shaded`, `accounts` or `bare`."""
    signs: str = "attached"
    """Currency signs are `attached`, `apart` at the cell's left edge, or in their `own_cells`."""
    is_bottom_aligned: bool = False

    def as_printed(self) -> "Table":
        """Filings give each currency sign a cell, though a reader sees one column."""
        if self.signs != "own_cells":
            return self
        rows = []
        for row in self.rows:
            cells = row.cells[:1]
            for cell in row.cells[1:]:
                if row.role == "header":
                    cells.append(replace(cell, columns=2 * cell.columns))
                else:
                    sign = cell.text[:1] if cell.text[:1] in "$€£" else ""
                    cells += [Cell(sign), replace(cell, text=cell.text.removeprefix(sign))]
            rows.append(Row(cells, row.role))
        halves = [part * width for width in self.widths[1:] for part in (0.18, 0.82)]
        return replace(self, rows=rows, widths=[self.widths[0], *halves], signs="attached")


@dataclass
class Group:
    arrangement: str
    """Its parts flow through `columns`, stand side by side in a `pair`, or make a `sidebar`."""
    parts: list[list["Block"]]
    """A sidebar has two: the body, and the box beside it."""
    columns: int = 2


Block = Heading | Text | List | Table | Group


@dataclass
class Style:
    size: float  # points, as is the next
    margin: float
    leading: float  # ems
    font: int
    is_justified: bool
    is_indented: bool
    """Paragraphs have a first-line indent and no space between them."""
    heading_sizes: tuple[float, ...]  # ems, by level
    colour: str
    padding: float  # ems, above and below a cell's text

    @classmethod
    def drawn(cls, random: Random) -> "Style":
        return cls(
            size=random.choice([8.5, 9, 9.5, 10, 11]),
            margin=random.choice([48, 60, 72]),
            leading=random.choice([1.15, 1.25, 1.4]),
            font=random.randrange(3),
            is_justified=random.random() < 0.4,
            is_indented=random.random() < 0.2,
            heading_sizes=random.choice(
                [(2, 1.45, 1.15, 1), (1.6, 1.25, 1, 1), (1.8, 1.3, 1.1, 1)]
            ),
            colour=random.choice(["#000000", "#000000", "#1f3d7a", "#7a1f2b"]),
            padding=random.choice([0.1, 0.2, 0.35, 0.5]),
        )


@dataclass
class Document:
    style: Style
    running_head: str = ""
    blocks: list[Block] = field(default_factory=list)
