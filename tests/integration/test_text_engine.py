import io
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from pagefarm_core.errors import EngineBroken
from pagefarm_core.pdf.slicing import slice_pdf
from pagefarm_workers.engines import text
from tests.support.documents import text_pdf
from tests.support.reducing import markdown_of, reduce_pages
from tests.support.text_pages import engine, read

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "examples/sample.pdf"
PROSE = "Check that the gate of field {} is shut and that its hedge has no gap wide enough for a "
PROSE += "lamb, and write down what was found there before walking on to the next one."


def test_warming_up_proves_that_text_is_read(monkeypatch):
    engine().warm_up()
    monkeypatch.setattr(text, "_PROBE_PDF", b"not a PDF")
    with pytest.raises(EngineBroken, match="text engine"):
        engine().warm_up()


def test_a_paragraph_and_a_table_are_joined_across_seams(tmp_path):
    pages = []
    for index in range(3):  # each page is a chunk
        slice_pdf(SAMPLE, [index], tmp_path / "chunk.pdf")
        pages += read(tmp_path / "chunk.pdf", 1, first_page=index + 1)
    assert "The harvest began" in str(pages[0]) and "stand between them" in str(pages[1])
    assert "F01" in str(pages[1]) and "F40" in str(pages[2])

    lines = markdown_of(tmp_path, pages).splitlines()
    [paragraph] = [line for line in lines if line.startswith("The harvest began")]
    assert paragraph.endswith("stand between them.")
    rows = [line.split()[1] for line in lines if line.startswith("|")]
    assert rows == ["Field", "---", *(f"F{number:02}" for number in range(1, 41))]
    assert not any("yearly report" in line for line in lines)


def test_only_what_the_markdown_links_is_drawn_and_no_process_is_started(tmp_path):
    children = psutil.Process().children()
    pages = read(SAMPLE, 4, ocr="never")
    assert [x.type for page in pages for x in page if getattr(x, "picture", None)] == ["figure"]
    assert set(psutil.Process().children()) <= set(children)
    [picture] = (reduce_pages(tmp_path, pages) / "images").iterdir()
    assert Image.open(picture).size == pytest.approx((1700, 2200), abs=2)
    assert "image_base64" not in str(read(SAMPLE, 4, images=False, ocr="never"))


@pytest.mark.slow
def test_blocks_are_the_same_in_processes_with_other_hash_seeds():
    script = f"import {__name__} as t; print(t.read(t.SAMPLE, 4))"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1 and b"F40" in outputs.pop()


def test_a_table_of_prose_with_rules_only_around_its_header_keeps_its_rows(tmp_path):
    style = getSampleStyleSheet()["Normal"]
    rows = [[f"4.{n}", Paragraph(PROSE.format(n), style), str(n % 3 + 1)] for n in range(1, 41)]
    rules = [("LINEABOVE", (0, 0), (-1, 0), 1, "black"), ("LINEBELOW", (0, 0), (-1, 0), 1, "black")]
    table = Table(
        [["No.", "Duty", "Level"], *rows],
        colWidths=[50, 340, 50],
        repeatRows=1,
        style=[*rules, ("VALIGN", (0, 0), (-1, -1), "TOP")],
    )
    buffer = io.BytesIO()
    document = SimpleDocTemplate(buffer)
    document.build([table])
    (tmp_path / "a.pdf").write_bytes(buffer.getvalue())
    assert document.page > 1
    assert markdown_of(tmp_path, read(tmp_path / "a.pdf", document.page)).splitlines() == [
        "| No. | Duty | Level |",
        "| --- | --- | --- |",
        *(f"| 4.{n} | {PROSE.format(n)} | {n % 3 + 1} |" for n in range(1, 41)),
    ]


def test_markup_in_a_text_layer_stays_text(tmp_path):
    (tmp_path / "a.pdf").write_bytes(text_pdf(["<!-- <script>go()</script> is only an example."]))
    markdown = markdown_of(tmp_path, read(tmp_path / "a.pdf", 1))
    assert markdown == "&lt;!-- &lt;script>go()&lt;/script> is only an example.\n"


def test_each_number_has_its_own_cell_where_rules_only_divide_groups_of_rows(tmp_path):
    rows = [["Ward", "Voters", "Cast", "Share"]]
    for ward in range(1, 5):
        rows.append([f"Ward {ward}", "", "", ""])
        kinds = enumerate(("Polling", "Early", "Postal", "Total"), 1)
        rows += [[kind, f"{ward}00", f"{ward * n}", f"{n}.00%"] for n, kind in kinds]
    style = [("LINEABOVE", (0, row), (-1, row), 0.5, "black") for row in (1, 5, 10, 15, 20)]
    style += [("BOX", (0, 0), (-1, -1), 0.5, "black"), ("LINEAFTER", (0, 0), (0, -1), 0.5, "black")]
    table = Table(
        rows,
        70,
        13,
        style=[
            *style,
            ("ALIGN", (1, 0), (-1, -1), "RIGHT"),
            ("VALIGN", (0, 0), (-1, -1), "MIDDLE"),
        ],
    )
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build([table])
    lines = markdown_of(tmp_path, read(tmp_path / "a.pdf", 1)).splitlines()
    assert lines[:1] + lines[2:] == [f"| {' | '.join(row)} |" for row in rows]
