"""Small generated documents."""

import io

import pypdfium2
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

LETTER = (612, 792)


def text_pdf(pages):
    """A PDF with a text layer; each page is a string, or a list of lines."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, LETTER, invariant=True)
    for page in pages:
        for row, line in enumerate([page] if isinstance(page, str) else page):
            canvas.drawString(72, 640 - 16 * row, line)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def page_images(pdf, dpi=200):
    document = pypdfium2.PdfDocument(pdf)
    return [page.render(scale=dpi / 72, grayscale=True).to_pil().copy() for page in document]


def image_pdf(images, dpi=200):
    buffer = io.BytesIO()
    canvas = Canvas(buffer, invariant=True)
    for image in images:
        size = [side * 72 / dpi for side in image.size]
        canvas.setPageSize(size)
        canvas.drawImage(ImageReader(image), 0, 0, *size)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def scanned(pdf, dpi=200):
    """The same pages as pictures, with no text layer."""
    return image_pdf(page_images(pdf, dpi), dpi)


def joined(*pdfs):
    document = pypdfium2.PdfDocument.new()
    for pdf in pdfs:
        document.import_pages(pypdfium2.PdfDocument(pdf))
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()
