"""A document as Typst's markup, typeset with its tags."""

import json

import typst

from benchmarks.generated.model import Block, Cell, Document, Group, Heading, List, Row, Table, Text

_FONTS = ["Libertinus Serif", "New Computer Modern", "Libertinus Serif"]
_NUMBERINGS = {"1": "1.", "a": "(a)", "i": "(i)"}
_ROLES = {
    "body": "#par[{}]",
    "lines": "#block(par(justify: false, first-line-indent: 0pt)[{}])",
    "note": "#block(par(text(0.85em)[{}]))",
    "caption": "#block(sticky: true, par(strong[{}]))",
}
_STROKES = {"grid": "0.5pt", "lines": "(bottom: 0.5pt + gray)"}


def typeset(document: Document) -> bytes:
    style = document.style
    gap = style.leading - 0.65
    spacing = f"first-line-indent: 1.5em, spacing: {gap}em" if style.is_indented else ""
    sizes = "\n".join(
        f"#show heading.where(level: {level}): set text({size * style.size}pt)"
        for level, size in enumerate(style.heading_sizes, 1)
    )
    source = f"""
        #set page(paper: "us-letter", margin: {style.margin}pt, numbering: "1",
            header: text(8pt)[{_text(document.running_head)}])
        #set text({style.size}pt, font: "{_FONTS[style.font]}")
        #set par(leading: {gap}em, justify: {json.dumps(style.is_justified)}, {spacing})
        #set block(spacing: 1.2em)
        #set heading(bookmarked: false)
        #set table(inset: (x: 0.4em, y: {style.padding + 0.25}em))
        #show table: set par(justify: false)
        #show heading: set par(justify: false)
        #show heading: set text(rgb("{style.colour}"))
        {sizes}
        {_blocks(document.blocks)}"""
    return typst.compile(source.encode(), ignore_system_fonts=True)


def _blocks(blocks: list[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level, ""):
            return f"#heading(level: {level})[{_text(text)}]"
        case Heading(text, _, run_in):  # as most authors do, with bold type and no heading's tag
            return f"#block(par[#strong[{_text(text)}] {_text(run_in)}])"
        case Text(text, role):
            return _ROLES[role].format(_text(text))
        case List(items, numbering):
            inside = "".join(
                f"[#strong[{_text(x.lead)}] " * bool(x.lead)
                + "[" * (not x.lead)
                + f"{_text(x.text)} {_block(x.inner) if x.inner else ''}]"
                for x in items
            )
            call = f'#enum(numbering: "{_NUMBERINGS[numbering]}", ' if numbering else "#list("
            return f"{call}indent: 1em){inside}"
        case Table():
            return _table(block.as_printed())
        case Group("columns", [blocks], count):
            return f"#columns({count}, gutter: 1.6em)[{_blocks(blocks)}]"
        case Group("pair", [left, right]):
            return f"#grid(columns: (1fr, 1fr))[{_blocks(left)}][{_blocks(right)}]"
        case Group("sidebar", [body, box]):
            shaded = f"#block(fill: luma(235), inset: 0.7em)[{_blocks(box)}]"
            return f"#grid(columns: (7fr, 3fr), gutter: 2em)[{_blocks(body)}][{shaded}]"
    raise ValueError(block)


def _table(table: Table) -> str:
    head, body = (
        "".join(
            _cell(cell, row, table)
            for row in table.rows
            if (row.role == "header") == is_header
            for cell in row.cells
        )
        for is_header in (True, False)
    )
    rule = "table.hline(stroke: 0.8pt), " * (table.look == "booktabs")
    fill = '(_, y) => if calc.odd(y) { rgb("#d5ebfa") }' if table.look == "shaded" else "none"
    return (
        f"#table(columns: ({', '.join(f'{width}fr' for width in table.widths)}), fill: {fill}, "
        f"stroke: {_STROKES.get(table.look, 'none')}, "
        f"{rule}table.header({head}), {rule}{body}{rule})"
    )


def _cell(cell: Cell, row: Row, table: Table) -> str:
    text, is_header = _text(cell.text), row.role == "header"
    if table.signs == "apart" and cell.text.startswith(tuple("$€£")):
        text = f"{_text(cell.text[0])}#h(1fr){_text(cell.text[1:])}"
    text = text if row.role == "body" or not cell.text else f"#strong[{text}]"
    across = "right" if cell.is_amount else "center" if cell.columns > 1 else "left"
    down = "bottom" if is_header or table.is_bottom_aligned else "top"
    settings = f"colspan: {cell.columns}, rowspan: {cell.rows}, align: {across} + {down}"
    settings += ", breakable: false" + ", inset: (left: 1.4em)" * cell.indent
    if table.look == "accounts" and cell.text and is_header:
        settings += ", stroke: (bottom: 0.7pt)"
    elif table.look == "accounts" and cell.is_amount and row.role == "total":
        settings += ", stroke: (top: 0.7pt)"
    return f"table.cell({settings})[{text}], "


def _text(text: str) -> str:
    """A string literal, in which no character is markup. A line feed in it breaks the line."""
    return f"#{json.dumps(text, ensure_ascii=False)};" if text else ""
