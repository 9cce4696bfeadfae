"""A document as HTML, printed by Chromium with its tags."""

from html import escape

from playwright.sync_api import Page

from benchmarks.generated.model import Block, Cell, Document, Group, Heading, List, Table, Text

_FONTS = ["DejaVu Sans Condensed", "DejaVu Serif Condensed", "DejaVu Sans"]
_NUMBERINGS = {"1": "decimal", "a": "lettered", "i": "roman"}
_CSS = """
@counter-style lettered { system: extends lower-alpha; prefix: "("; suffix: ") " }
@counter-style roman { system: extends lower-roman; prefix: "("; suffix: ") " }
body { margin: 0 } h1, h2, h3 { margin: .9em 0 .4em; text-align: left; break-after: avoid }
.run-in { margin: .6em 0 } .run-in * { display: inline; font-size: 1em }
p.note, p.caption, p.lines { text-indent: 0; margin: .6em 0; text-align: left }
.note { font-size: .85em } .caption { font-weight: bold; break-after: avoid }
.pair, .sidebar { display: flex; gap: 2em; align-items: start } .pair > * { flex: 1 }
.sidebar > div { flex: 7 } aside { flex: 3; background: #eee; padding: .7em; text-align: left }
.columns { column-gap: 1.6em; margin: 1em 0 } .columns > :first-child { margin-top: 0 }
table { width: 100%; border-collapse: collapse; table-layout: fixed; margin: .8em 0 }
table { font-size: .92em }
td, th { text-align: left; vertical-align: top } th, .bottom td { vertical-align: bottom }
tr { break-inside: avoid } th[colspan] { text-align: center } .amount { text-align: right }
.total, .section { font-weight: bold } .apart { display: flex; justify-content: space-between }
.grid td, .grid th { border: .5pt solid } .lines td, .lines th { border-bottom: .5pt solid #888 }
.booktabs { border-block: 1pt solid } .booktabs thead { border-bottom: .5pt solid }
.shaded tbody tr:nth-child(odd) { background: #d5ebfa }
.accounts th:not(:empty) { border-bottom: .7pt solid }
.accounts .total .amount { border-top: .7pt solid }
.accounts .total:last-child .amount { border-bottom: 2.5pt double }
"""


def printed(document: Document, page: Page) -> bytes:
    page.set_content(_html(document))
    return page.pdf(tagged=True, print_background=True, prefer_css_page_size=True)


def _html(document: Document) -> str:
    style = document.style
    font = f'"{_FONTS[style.font]}", sans-serif'
    sizes = "".join(f"h{n} {{ font-size: {x}em }}" for n, x in enumerate(style.heading_sizes, 1))
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><style>
        @page {{ size: A4; margin: {style.margin}pt; font: 7.5pt {font};
            @top-left {{ content: "{document.running_head}" }}
            @bottom-center {{ content: counter(page) }} }}
        body {{ font: {0.92 * style.size}pt/{style.leading} {font};
            text-align: {"justify" if style.is_justified else "left"} }}
        p {{ {"margin: 0; text-indent: 1.5em" if style.is_indented else "margin: .7em 0"} }}
        h1, h2, h3 {{ color: {style.colour} }} td, th {{ padding: {style.padding}em .4em }}
        {sizes} {_CSS}</style><body>{_blocks(document.blocks)}"""


def _blocks(blocks: list[Block]) -> str:
    return "".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level, run_in):
            heading = f"<h{level}>{_text(text)}</h{level}>"
            return f'<div class="run-in">{heading} <p>{run_in}</p></div>' if run_in else heading
        case Text(text, role):
            return f'<p class="{role}">{_text(text)}</p>'
        case List(items, numbering):
            inside = "".join(
                f"<li><b>{x.lead}</b> {x.text}{_block(x.inner) if x.inner else ''}</li>"
                for x in items
            )
            if not numbering:
                return f"<ul>{inside}</ul>"
            return f'<ol style="list-style: {_NUMBERINGS[numbering]}">{inside}</ol>'
        case Table():
            return _table(block.as_printed())
        case Group("columns", [blocks], count):
            return f'<div class="columns" style="columns: {count}">{_blocks(blocks)}</div>'
        case Group(arrangement, [left, right]):
            tag = "aside" if arrangement == "sidebar" else "div"
            inside = f"<div>{_blocks(left)}</div><{tag}>{_blocks(right)}</{tag}>"
            return f'<div class="{arrangement}">{inside}</div>'
    raise ValueError(block)


def _table(table: Table) -> str:
    sections = {"th": "", "td": ""}
    for row in table.rows:
        tag = "th" if row.role == "header" else "td"
        cells = "".join(_cell(cell, tag, table) for cell in row.cells)
        sections[tag] += f'<tr class="{row.role}">{cells}</tr>'
    columns = "".join(f'<col style="width: {width:.1%}">' for width in table.widths)
    return (
        f'<table class="{table.look} {"bottom" * table.is_bottom_aligned}">{columns}'
        f"<thead>{sections['th']}</thead><tbody>{sections['td']}</tbody></table>"
    )


def _cell(cell: Cell, tag: str, table: Table) -> str:
    text = _text(cell.text)
    if table.signs == "apart" and text.startswith(tuple("$€£")):
        text = f'<span class="apart"><span>{text[0]}</span><span>{text[1:]}</span></span>'
    attributes = f' colspan="{cell.columns}"' * (cell.columns > 1)
    attributes += f' rowspan="{cell.rows}"' * (cell.rows > 1)
    attributes += ' class="amount"' * cell.is_amount + ' style="padding-left: 1.4em"' * cell.indent
    return f"<{tag}{attributes}>{text}</{tag}>"


def _text(text: str) -> str:
    return escape(text).replace("\n", "<br>")
