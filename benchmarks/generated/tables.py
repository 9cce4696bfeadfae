"""The kinds of table that business documents have."""

from benchmarks.generated.model import Cell, Row, Table
from benchmarks.generated.words import Words

_LOOKS = ["grid", "lines", "booktabs", "shaded", "accounts", "bare"]


def accounts(words: Words) -> Table:
    """Labelled amounts by year, in sections with totals."""
    random = words.random
    year, sign = random.randint(2015, 2026), random.choice("$$€£")
    groups, years = random.choice([(1, 2), (1, 2), (1, 3), (2, 2)])
    has_change = groups == 1 and random.random() < 0.3
    above = random.choice(["", "", "December 31,\n"]) if groups == 1 else ""
    heads = [f"{above}{year - n}" for n in range(years)] * groups + ["Change"] * has_change
    rows = [Row([Cell(), *(Cell(head, is_amount=True) for head in heads)], "header")]
    if not above and (groups > 1 or random.random() < 0.5):
        periods = ["Three months ended", "Nine months ended"] if groups > 1 else ["Year ended"]
        spans = [Cell(period, columns=years) for period in periods] + [Cell()] * has_change
        rows.insert(0, Row([Cell(), *spans], "header"))

    def amounts(has_sign: bool) -> list[Cell]:
        texts, digits = [], random.randint(2, 5)
        for _ in range(groups * years):
            text, luck = f"{random.randint(10 ** (digits - 1), 10**digits):,}", random.random()
            text = f"({text})" if luck < 0.15 else "—" if luck < 0.2 else text
            texts.append(sign * has_sign + text)
        texts += [f"{random.uniform(0, 40):.1f}%"] * has_change
        return [Cell(text, is_amount=True) for text in texts]

    sections = random.randint(1, 3)
    for section in range(sections):
        if sections > 1:
            rows.append(Row([Cell(f"{words.label()}:"), *[Cell()] * len(heads)], "section"))
        for n in range(random.randint(2, 5)):
            label = Cell(words.label(random.random() < 0.15), indent=sections > 1)
            rows.append(Row([label, *amounts(n == section == 0)]))
        total = Cell(f"Total {words.label().lower()}")
        rows.append(Row([total, *amounts(section == sections - 1)], "total"))
    look = random.choice([*_LOOKS, "accounts", "shaded"])
    signs = random.choice(["attached", "apart", "apart" if look == "grid" else "own_cells"])
    width = 0.145 if len(heads) > 2 else random.choice([0.16, 0.2])
    return Table(rows, [1 - width * len(heads), *[width] * len(heads)], look, signs, True)


def line_items(words: Words) -> Table:
    """What an invoice charges for, with its totals under the last column."""
    random = words.random
    sign, has_codes = random.choice(["$", "€", ""]), random.random() < 0.5
    heads = [Cell("Item")] * has_codes + [Cell("Description")]
    heads += [Cell(text, is_amount=True) for text in ("Qty", "Unit price", "Amount")]
    rows, total = [Row(heads, "header")], 0.0
    for _ in range(random.randint(2, 9)):
        count, price = random.randint(1, 40), random.randint(100, 60000) / 100
        total += count * price
        cells = [Cell(f"{random.choice('ABKX')}-{random.randint(100, 9999)}")] * has_codes
        cells.append(Cell(words.label(random.random() < 0.35)))
        texts = str(count), f"{sign}{price:,.2f}", f"{sign}{count * price:,.2f}"
        rows.append(Row([*cells, *(Cell(text, is_amount=True) for text in texts)]))
    for label, share in (("Subtotal", 1), ("Tax at 20%", 0.2), ("Total due", 1.2)):
        amount = Cell(f"{sign}{total * share:,.2f}", is_amount=True)
        rows.append(Row([Cell(label, len(heads) - 1, is_amount=True), amount], "total"))
    widths = [0.13] * has_codes + [0.58 - 0.13 * has_codes, 0.08, 0.16, 0.18]
    return Table(rows, widths, random.choice(_LOOKS), is_bottom_aligned=random.random() < 0.3)


def ledger(words: Words) -> Table:
    """A bank's list of entries, each with an amount in only one of two columns."""
    random = words.random
    heads = [Cell(text, is_amount=True) for text in ("Paid out", "Paid in", "Balance")]
    rows, balance = [Row([Cell("Date"), Cell("Details"), *heads], "header")], 20000.0
    for day in sorted(random.choices(range(1, 29), k=random.randint(6, 18))):
        change = random.choice([-1, -1, 1]) * random.randint(100, 150000) / 100
        balance += change
        texts = [f"{x:,.2f}" if x > 0 else "" for x in (-change, change, balance)]
        cells = [Cell(f"{day:02} Mar"), Cell(words.label(random.random() < 0.25))]
        rows.append(Row([*cells, *(Cell(text, is_amount=True) for text in texts)]))
    widths = [0.12, 0.44, 0.14, 0.14, 0.16]
    return Table(rows, widths, random.choice(_LOOKS), is_bottom_aligned=random.random() < 0.3)


def descriptions(words: Words) -> Table:
    """Cells of wrapped prose. In a grid, the first column's cells may span rows."""
    random = words.random
    look = random.choice(["grid", "grid", "lines", "shaded", "booktabs"])
    rows = [Row([Cell("Area"), Cell("Subject"), Cell("Requirement")], "header")]
    for _ in range(random.randint(2, 4)):
        span = random.randint(1, 2) if look == "grid" else 1
        for n in range(span):
            first = [] if n else [Cell(words.term(), rows=span)]
            rows.append(Row([*first, Cell(words.label()), Cell(words.sentence())]))
    return Table(rows, [0.18, 0.3, 0.52], look)
