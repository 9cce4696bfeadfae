"""Small files of the types that are not PDFs, images or Office's XML."""

import io
import struct
import zipfile
from email.message import EmailMessage
from pathlib import Path

from tests.support.office_files import picture

PREFIXES = {
    "office": "office",
    "style": "style",
    "text": "text",
    "table": "table",
    "draw": "drawing",
    "presentation": "presentation",
    "svg": "svg-compatible",
}
NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in PREFIXES.items()
)
STYLES = """
<style:style style:name="T1" style:family="text"><style:text-properties text:display="none"/>
</style:style>
<style:style style:name="dp1" style:family="drawing-page">
<style:drawing-page-properties presentation:visibility="hidden"/></style:style>
<style:style style:name="ta1" style:family="table" style:master-page-name="Default">
<style:table-properties table:display="false"/></style:style>"""
RTF = (
    rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}\f0 The caf\'e9 sells {\b walnuts}."
    rb"{\v SECRET}\par}"
)
LEGACY = Path(__file__).with_name("legacy_office.zip")
"""What LibreOffice saved as DOC, XLS and PPT of `odt`, `ods` and `odp` here."""


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, None if name == "mimetype" else 8)
    return packed.getvalue()


def legacy(kind):
    with zipfile.ZipFile(LEGACY) as archive:
        return archive.read(f"sample.{kind}")


def open_document(kind, body):
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    listing = (
        '<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0" m:version="1.2">'
        f'<m:file-entry m:full-path="/" m:media-type="{media_type}"/>'
        '<m:file-entry m:full-path="content.xml" m:media-type="text/xml"/></m:manifest>'
    )
    content = (
        f'<office:document-content {NAMESPACES} xmlns:dc="http://purl.org/dc/elements/1.1/" '
        f'office:version="1.2"><office:automatic-styles>{STYLES}</office:automatic-styles>'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
        "</office:document-content>"
    )
    return zipped(
        {"mimetype": media_type, "META-INF/manifest.xml": listing, "content.xml": content}
    )


def table(rows, opening='table:name="Stock"', hidden_row=None, hidden_column=None):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        opening = f'<table:table-cell office:value-type="{kind}">'
        return f"{opening}<text:p>{value}</text:p></table:table-cell>"

    def state(is_hidden):
        return ' table:visibility="collapse"' * is_hidden

    columns = (f"<table:table-column{state(n == hidden_column)}/>" for n in range(len(rows[0])))
    lines = (
        f"<table:table-row{state(n == hidden_row)}>{''.join(map(cell, row))}</table:table-row>"
        for n, row in enumerate(rows)
    )
    return f"<table:table {opening}>{''.join(columns)}{''.join(lines)}</table:table>"


def slide(title, text, attributes=""):
    frames = (
        f'<draw:frame {role} svg:x="2cm" svg:y="{top}cm" svg:width="20cm" svg:height="3cm">'
        f"<draw:text-box><text:p>{words}</text:p></draw:text-box></draw:frame>"
        for role, top, words in (('presentation:class="title"', 1, title), ("", 9, text))
    )
    return f"<draw:page {attributes}>{''.join(frames)}</draw:page>"


def odt():
    return open_document(
        "text",
        '<text:h text:outline-level="1">Harvest</text:h><text:p>The orchard gave quinces.'
        '<text:span text:style-name="T1">SECRET</text:span><office:annotation>'
        "<dc:creator>Ann</dc:creator><text:p>Check this</text:p></office:annotation></text:p>"
        + table([["Fruit", "Tonnes"], ["Pear", 12]]),
    )


def ods():
    rows = [["Item", "SECRET", "Count"], ["Bolts", 1, 40], ["SECRET", 2, 7], ["Rivets", 3, 2.5]]
    hidden = table([["SECRET"]], 'table:name="Costs" table:style-name="ta1"')
    return open_document("spreadsheet", table(rows, hidden_row=2, hidden_column=1) + hidden)


def odp():
    slides = [
        slide("Voyage", "We leave in May."),
        slide("SECRET", "SECRET", 'draw:style-name="dp1"'),
        slide("Route", "The ferry calls at Lerwick."),
    ]
    return open_document("presentation", "".join(slides))


def epub(chapters, more=()):
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="text/part%20{n}.xhtml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    head = '<?xml version="1.0"?><html><head><title/><link rel="stylesheet" href="../book.css"/>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="a/book.opf"/></container>',
            "a/book.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            "a/book.css": ".answer { display: none }",
            **{
                f"a/text/part {n}.xhtml": f"{head}<body>{x}</body></html>"
                for n, x in enumerate(chapters)
            },
            **dict(more),
        }
    )


def mail(subject, text, attachments=(), html=None):
    message = EmailMessage()
    message["Subject"], message["Date"] = subject, "Tue, 05 Mar 2024 09:30:00 +0000"
    message["From"], message["To"] = "Zoë Marsh <zoe@example.org>", "sam@example.org"
    message.set_content(text)
    if html:
        message.add_alternative(html, "html")
        message.get_payload()[1].add_related(picture().getvalue(), "image", "png", cid="<logo>")
    for name, content in dict(attachments).items():
        if isinstance(content, EmailMessage):
            message.add_attachment(content)
        else:
            message.add_attachment(content, "application", "octet-stream", filename=name)
    return message


def outlook_storage(subject, text, attachments=(), header_bytes=32):
    """An attachment that is a dictionary is a message itself."""

    def strings(values):
        return {f"__substg1.0_{tag}001F": x.encode("utf-16-le") for tag, x in values.items()}

    sent = struct.pack("<HH4xQ", 0x40, 0x39, 133_541_046_000_000_000)
    storage = strings({"0037": subject, "1000": text, "0C1A": "Zoë Marsh"})
    storage |= strings({"5D01": "zoe@example.org"})
    storage["__properties_version1.0"] = bytes(header_bytes) + sent
    storage["__recip_version1.0_#00000000"] = strings({"3003": "sam@example.org"})
    for number, (name, content) in enumerate(dict(attachments).items()):
        data = "__substg1.0_3701" + ("000D" if isinstance(content, dict) else "0102")
        storage[f"__attach_version1.0_#{number:08X}"] = strings({"3707": name}) | {data: content}
    return storage


def compound_file(storage):
    """Writes nested dictionaries of bytes as [MS-CFB] has them, in sectors of 4,096 bytes."""
    end, none, size = 0xFFFFFFFE, 0xFFFFFFFF, 4096
    big, small = (bytearray(), [], size), (bytearray(), [], 64)

    def store(data, area=big):
        content, links, step = area
        first, count = len(links), -(-len(data) // step)
        content += bytes(data).ljust(count * step, b"\0")
        links += [*range(first + 1, first + count), end][:count]
        return first if count else end

    def table_of(links):
        return struct.pack(f"<{len(links)}I", *links) + b"\xff" * (-4 * len(links) % size)

    entries = [["Root Entry", 5, none, none, 0, 0]]

    def add(folder, parent):
        for name in sorted(folder, key=lambda name: (len(name), name.upper()), reverse=True):
            entries.append(entry := [name, 1, parent[3], none, 0, 0])
            parent[3], content = len(entries) - 1, folder[name]
            if isinstance(content, dict):
                add(content, entry)
            else:
                entry[1], entry[5] = 2, len(content)
                entry[4] = store(content, small if len(content) < size else big)

    add(storage, entries[0])
    entries[0][4:] = store(small[0]), len(small[0])
    small_table = table_of(small[1])
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", x.encode("utf-16-le"), 2 * len(x) + 2, kind, 1, none, *rest)
        for x, kind, *rest in entries
    )
    starts = store(directory), store(small_table)
    tables = range(len(big[1]), len(big[1]) + len(big[1]) // (size // 4 - 1) + 1)
    header = struct.pack(
        "<8s16x5H6x9I",
        *(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 0x3E, 4, 0xFFFE, 12, 6, -(-len(directory) // size)),
        *(len(tables), starts[0], 0, size, starts[1], len(small_table) // size, end, 0),
    )
    header = (header + table_of(tables))[:512].ljust(size, b"\0")
    return header + big[0] + table_of(big[1] + [0xFFFFFFFD] * len(tables))


def every_type():
    """Each file has a word that no other has."""
    forwarded = mail("Keys", "The key lies under the geranium.", {"code.txt": b"It opens at dusk."})
    offer = mail("Offer", "Our tariff is attached.", {"prices.csv": b"Nut,Price\nPecan,4\n"})
    offer.add_attachment(forwarded)
    inner = outlook_storage("Lunch", "There is gazpacho.", header_bytes=24)
    message = outlook_storage("Visit", "Bring an umbrella.", {"plan.md": b"# Zeppelin", "x": inner})
    return {
        "page.html": b"<h1>Tides</h1><p>The estuary floods at noon.<p hidden>SECRET",
        "notes.txt": b"A first page.\n\fThe lighthouse is painted red.\n",
        "guide.md": b"# Guide\n\nWind the *metronome* daily.\n",
        "stock.csv": b"Spice;Kilos\nSaffron;0,5\nMace;12\n",
        "book.epub": epub(
            ["<h1>One</h1>" + "It rained. " * 20, "<h1>Two</h1>" + "A heron rose. " * 20]
        ),
        "letter.rtf": RTF,
        **{"report.odt": odt(), "stock.ods": ods(), "talk.odp": odp()},
        **{f"old.{kind}": legacy(kind) for kind in ("doc", "xls", "ppt")},
        "offer.eml": offer.as_bytes(),
        "visit.msg": compound_file(message),
        "bundle.zip": zipped({"deep/memo.txt": "Feed the tortoise.", "tool.exe": "MZ"}),
    }


MEMBERS = [
    "bundle.zip/deep/memo.txt",
    *("offer.eml/prices.csv", "offer.eml/Keys.eml", "offer.eml/Keys.eml/code.txt"),
    *("visit.msg/plan.md", "visit.msg/Lunch.eml"),
]


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
