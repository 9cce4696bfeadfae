"""Tagged PDFs whose tags can be as wrong as a test needs."""

import io
from dataclasses import dataclass

from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    TextStringObject,
)


@dataclass(eq=False)
class Words:
    """`y` counts down from the page's top, in points."""

    x: float
    y: float
    text: str
    size: float = 10
    is_bold: bool = False
    page: int = 0

    def drawn(self):
        font, text = "B" if self.is_bold else "R", self.text.replace("(", r"\(").replace(")", r"\)")
        return f"BT /{font} {self.size} Tf {self.x} {792 - self.y} Td ({text}) Tj ET"


@dataclass(eq=False)
class Drawing:
    operators: str
    page: int = 0

    def drawn(self):
        return self.operators


class Element:
    def __init__(self, role, *kids, **keys):
        self.role, self.kids, self.keys = role, kids, keys


def tagged_pdf(*elements, artifacts=(), untagged=(), has_index=True, roles=None):
    writer, contents, owners = PdfWriter(), [], []

    def page_of(content):
        while len(writer.pages) <= content.page:
            page = writer.add_blank_page(612, 792)
            fonts = {"R": _font("Helvetica"), "B": _font("Helvetica-Bold")}
            page.update(_pdf({"Resources": {"Font": fonts}, "StructParents": len(contents)}))
            contents.append([])
            owners.append([])
        return writer.pages[content.page].indirect_reference

    def add(element, parent):
        own = _pdf({"S": f"/{element.role}", "P": parent, "K": [], **element.keys})
        reference = writer._add_object(own)
        for kid in element.kids:
            if isinstance(kid, Element):
                own["/K"].append(add(kid, reference))
                continue
            page, mark = page_of(kid), len(owners[kid.page])
            own["/K"].append(_pdf({"Type": "/MCR", "Pg": page, "MCID": mark}))
            owners[kid.page].append(reference)
            contents[kid.page].append(f"/P <</MCID {mark}>> BDC {kid.drawn()} EMC")
        return reference

    root = _pdf({"Type": "/StructTreeRoot", "RoleMap": roles or {}})
    reference = writer._add_object(root)
    root.update(_pdf({"K": add(Element("Document", *elements), reference)}))
    for content in (*artifacts, *untagged):
        page_of(content)
        form = "/Artifact BMC {} EMC" if content in artifacts else "{}"
        contents[content.page].append(form.format(content.drawn()))
    if has_index:
        root.update(_pdf({"ParentTree": {"Nums": [x for pair in enumerate(owners) for x in pair]}}))
    for page, operators in zip(writer.pages, contents, strict=True):
        stream = DecodedStreamObject()
        stream.set_data("\n".join(operators).encode("cp1252"))
        page[NameObject("/Contents")] = writer._add_object(stream)
    writer.root_object[NameObject("/StructTreeRoot")] = reference
    writer.write(file := io.BytesIO())
    return file.getvalue()


def _font(name):
    return {
        "Type": "/Font",
        "Subtype": "/Type1",
        "BaseFont": f"/{name}",
        "Encoding": "/WinAnsiEncoding",
    }


def _pdf(value):
    match value:
        case dict():
            return DictionaryObject({NameObject(f"/{key}"): _pdf(x) for key, x in value.items()})
        case list():
            return ArrayObject(map(_pdf, value))
        case int():
            return NumberObject(value)
        case str():
            return NameObject(value) if value.startswith("/") else TextStringObject(value)
    return value
