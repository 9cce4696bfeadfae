"""Short ways to write the XML of Word, and the shapes of a slide, for tests."""

import docx
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.util import Inches, Pt

from tests.support.office_files import add_xml, saved
from tests.support.office_results import converted

NAMESPACES = (
    f"{nsdecls('w', 'm', 'r', 'a', 'wp', 'w14')} xmlns:v='urn:schemas-microsoft-com:vml' "
    "xmlns:o='urn:schemas-microsoft-com:office:office' "
    "xmlns:mc='http://schemas.openxmlformats.org/markup-compatibility/2006'"
)


def styled(text, properties):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content):
    return f"<w:p {NAMESPACES}>{''.join(content)}</w:p>"


def table(*rows):
    cells = ("".join(f"<w:tc>{cell}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def field(code, result=None, settings=""):
    def mark(kind, inside=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'

    start = mark("begin", settings and f"<w:ffData>{settings}</w:ffData>")
    shown = "" if result is None else mark("separate") + result
    return f"{start}<w:r><w:instrText> {code} </w:instrText></w:r>{shown}{mark('end')}"


def with_styles(**styles):
    """Makes a document that has styles of those ids. An id in capitals is a paragraph's style."""
    document = docx.Document()
    for name, content in styles.items():
        kind = "paragraph" if name.isupper() else "character"
        xml = f'<w:style {nsdecls("w")} w:type="{kind}" w:styleId="{name}">{content}</w:style>'
        document.styles.element.append(parse_xml(xml))
    return document


def word_file(folder, *fragments, document=None):
    document = document or docx.Document()
    add_xml(document, *fragments)
    return saved(document, folder / "a.docx")


def word_markdown(folder, *fragments, document=None):
    return converted(word_file(folder, *fragments, document=document)).markdown.strip()


def blank_slide():
    deck = pptx.Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[6])


def text_box(slide, text, left, top, width=4, height=0.6, size=16, bold=False):
    """The place is in inches, on a slide of 10 by 7.5."""
    shape = slide.shapes.add_textbox(*map(Inches, (left, top, width, height)))
    run = shape.text_frame.paragraphs[0].add_run()
    run.text, run.font.size, run.font.bold = text, Pt(size), bold
    return shape
