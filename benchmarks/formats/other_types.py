"""Makes files of any size for `benchmarks.formats.office`. LibreOffice saves the old formats."""

import subprocess
from functools import partial
from pathlib import Path

from tests.support import other_files as files

PROSE = "The harbour was busy that year, and many ships came in from the north. " * 5
ROWS = [["Berth", "Ships", "Tonnes", "Fees"], *[["North", 12, 340.5, 7]] * 4]


def web_pages(count: int) -> str:
    rows = "".join("<tr>" + "".join(f"<td>{x}</td>" for x in row) + "</tr>" for row in ROWS)
    text = f"<p class='text' style='margin:0'>{PROSE}<a href='https://example.org'>More</a></p>"
    return "".join(
        f"<div><h2>Part {n}</h2>{text * 6}<table>{rows}</table></div>" for n in range(count)
    )


def html(pages: int) -> bytes:
    rules = "".join(f".hidden-{n}, .text .x{n} {{ display: none }}" for n in range(500))
    return f"<style>{rules}</style>{web_pages(pages)}".encode()


def md(pages: int) -> bytes:
    lines = ["|".join(map(str, row)) for row in (ROWS[0], "----", *ROWS[1:])]
    page = f"{PROSE}*More*\n\n" * 6 + "".join(f"|{line}|\n" for line in lines)
    return "".join(f"## Part {n}\n\n{page}\n" for n in range(pages)).encode()


def txt(pages: int) -> bytes:
    return (f"{PROSE}\n\n" * 7 * pages).encode()


def values(cells: int) -> list[list[str | float]]:
    body = ([f"Item {n}", "north", *(n * x / 4 for x in range(8))] for n in range(cells // 10))
    return [[*"ABCDEFGHIJ"], *body]


def csv(cells: int) -> bytes:
    return "\n".join(",".join(map(str, row)) for row in values(cells)).encode()


def ods(cells: int) -> bytes:
    return files.open_document("spreadsheet", files.table(values(cells)))


def odt(pages: int) -> bytes:
    page = '<text:h text:outline-level="1">Part</text:h>' + f"<text:p>{PROSE}</text:p>" * 6
    return files.open_document("text", (page + files.table(ROWS, "")) * pages)


def odp(slides: int) -> bytes:
    deck = "".join(files.slide(f"Slide {n}", PROSE) for n in range(slides))
    return files.open_document("presentation", deck)


def epub(chapters: int) -> bytes:
    return files.epub([web_pages(5)] * chapters)


def letters(count: int) -> dict[str, bytes]:
    return {f"{n}.txt": f"Letter {n} of {count}. {PROSE}".encode() for n in range(count)}


def eml(attachments: int) -> bytes:
    markup = f"<img src='cid:logo'>{web_pages(attachments)}"
    return files.mail("News", PROSE, letters(attachments), markup).as_bytes()


def msg(attachments: int) -> bytes:
    storage = files.outlook_storage("News", PROSE * 6 * attachments, letters(attachments))
    return files.compound_file(storage)


def saved_as(kind: str, make, folder: Path, count: int) -> bytes:
    source = files.write_files(folder, {f"a.{make.__name__}": make(count)}) / f"a.{make.__name__}"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", folder, source]
    subprocess.run(command, check=True, capture_output=True)
    return source.with_suffix(f".{kind}").read_bytes()


def makers(folder: Path) -> dict:
    """For each type: what makes a file of a size, its usual size, and the unit of that."""
    return {
        **{make.__name__: (make, 20, "pages") for make in (html, md, txt, odt)},
        **{kind: (partial(saved_as, kind, odt, folder), 20, "pages") for kind in ("doc", "rtf")},
        **{make.__name__: (make, 10_000, "cells") for make in (csv, ods)},
        "xls": (partial(saved_as, "xls", ods, folder), 10_000, "cells"),
        "odp": (odp, 20, "slides"),
        "ppt": (partial(saved_as, "ppt", odp, folder), 20, "slides"),
        "epub": (epub, 10, "chapters"),
        **{make.__name__: (make, 2, "attachments") for make in (eml, msg)},
        "zip": (lambda count: files.zipped(letters(count)), 10, "members"),
    }
