"""Formulas from the glyphs of a born-digital page, and the doubt where they can't be read."""

import re
import shutil
import subprocess
from collections import Counter

import pytest
import typst
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen

from benchmarks.formulas.typesetting import TEX_FAMILIES, cases_of, typeset
from benchmarks.formulas.verdicts import judged
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import PlannedPage
from pagefarm_workers.engines.base import ReadRequest
from pagefarm_workers.layout.body_text import find_body_text
from pagefarm_workers.layout.pictures.formulas import extract_formulas
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.page.lines import Line, Word
from tests.support.odd_documents import assembled
from tests.support.reducing import markdown_of
from tests.support.text_pages import engine

PROSE = "These words stand around the formula, so that it has a paragraph to be a part of."
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX Live")


def result_of(folder, pdf):
    """The page's Markdown, and the codes of its blocks' doubts."""
    (folder / "page.pdf").write_bytes(pdf)
    request = ReadRequest(folder / "page.pdf", [PlannedPage(page=2, route="text")], JobOptions())
    [page] = engine().read(request)
    doubts = [doubt for block in page.blocks for doubt in block.doubts]
    return markdown_of(folder / "reduced", [page.blocks]), doubts


def with_typst(folder, markup):
    source = f"{PROSE}\n\n{markup}\n\n{PROSE}"
    return result_of(folder, typst.compile(source.encode(), ignore_system_fonts=True))


def with_tex(folder, body):
    head = r"\documentclass{article}\usepackage{amsmath,amssymb}\pagestyle{empty}\begin{document}"
    (folder / "tex.tex").write_text(f"{head}{PROSE}\n\n{body}\n\n{PROSE}\\end{{document}}")
    subprocess.run(["pdflatex", "-interaction=batchmode", "tex.tex"], cwd=folder, check=True)
    return result_of(folder, (folder / "tex.pdf").read_bytes())


@pytest.mark.parametrize(
    "family",
    ["typst-new-computer-modern", *(pytest.param(x, marks=needs_tex) for x in TEX_FAMILIES)],
)
def test_random_formulas_come_out_with_their_structure(tmp_path, family):
    cases = cases_of(seed=7, count=60)
    typeset(cases, family, tmp_path / "random.pdf")
    outcomes = Counter(verdict.outcome for verdict in judged(cases, tmp_path / "random.pdf"))
    assert outcomes["right"] >= 58
    assert outcomes["wrong"] == 0


@needs_tex
@pytest.mark.parametrize(
    "latex",
    [
        r"\|x\| \neq \sqrt[3]{y_{i}}",
        r"\mathbb{R} \ni \hat{a} \mapsto \mathcal{F}(\mathfrak{g}, \mathbf{v})",
        r"\sum_{i=1}^{n}\frac{1}{i^{2}} \leq \lim_{t\to 0}\sin t",
        r"\vec{k_{s}} = \vec{k}_{s} + \hat{f}_{1}",
        r"\{(a, b) \mid a < b\}",
        r"x_{1}, \ldots, x_{n} \notin \overline{A}",
    ],
)
def test_a_formula_in_a_sentence_is_written_as_a_person_would(tmp_path, latex):
    markdown, doubts = with_tex(tmp_path, f"We know that (${latex}$ or not), and no more.")
    assert f"We know that (${latex}$ or not), and no more." in markdown
    assert doubts == []


@needs_tex
def test_displayed_formulas_keep_their_lines_and_their_number(tmp_path):
    aligned = r"\begin{aligned} f(x) &= \frac{a}{b} \\ &= c + 1 \end{aligned}"
    cases = r"y = \begin{cases} 1 & \text{if }x > 0 \\ z & \text{otherwise} \end{cases}"
    tallest = r"z = \left(\sum_{i=1}^{n}a_{i}\right)\left(\sum_{j=1}^{n}b_{j}\right)"
    body = rf"\begin{{equation}}{aligned}\end{{equation}} {PROSE} \[{cases}\] {PROSE} \[{tallest}\]"
    markdown, doubts = with_tex(tmp_path, body)
    for latex in (aligned + r" \tag{1}", cases, tallest):
        assert f"$$\n{latex}\n$$" in markdown
    assert doubts == []


def test_formulas_reach_headings_and_cells(tmp_path):
    table = "#table(columns: 2, [Shape], [Area], [Disc], $pi r^2$, [Wedge], $frac(a, 2)$)"
    markdown, _ = with_typst(tmp_path, f"= The space $bb(R)^n$\n{PROSE}\n{table}")
    assert r"# The space $\mathbb{R}^{n}$" in markdown
    assert r"| Disc | $\pi r^{2}$ |" in markdown
    assert r"| Wedge | $\frac{a}{2}$ |" in markdown


def test_prose_stays_prose_on_a_page_with_maths(tmp_path):
    low, high = "#text(0.7em, baseline: 0.2em)", "#text(0.7em, baseline: -0.5em)"
    sentence = rf"It costs \$5, H{low}[2]O is _very_ wet{high}[3], and $5 plus.minus 2$ of $mu$m."
    markdown, doubts = with_typst(
        tmp_path,
        f"{sentence} So $a + b = c$ holds.",
    )
    assert r"It costs \$5, H<sub>2</sub>O is *very* wet<sup>3</sup>, and 5 ± 2 of μm" in markdown
    assert markdown.replace(r"\$", "").count("$") == 2
    assert doubts == []


def test_the_rules_of_a_table_are_no_fraction_bars(tmp_path):
    cells = "[Method], [Score], table.hline(), [Ours], [0.91], table.hline()"
    table = (
        f"#table(columns: 2, stroke: none, inset: (x: 0pt, y: 3pt), column-gutter: 2em, {cells})"
    )
    markdown, _ = with_typst(tmp_path, f"We take $a + b$ here.\n{table}")
    assert "$a + b$" in markdown
    assert "frac" not in markdown
    assert "line{" not in markdown


@pytest.mark.parametrize("gap", ["", " "])
def test_a_formula_with_a_glyph_out_of_place_is_doubted(tmp_path, gap):
    formula = f"${gap}a + b #h(-0.5em) K = c{gap}$"
    markdown, doubts = with_typst(tmp_path, f"We know that {formula} holds in any case.")
    assert doubts == ["formula_picture"]
    assert "$" not in markdown
    assert ("![" in markdown) == bool(gap)


@pytest.mark.parametrize("hiding", ["text(fill: white)[$+ Q$]", "place(dx: 90cm)[$+ Q$]"])
def test_hidden_glyphs_do_not_come_back_in_a_formula(tmp_path, hiding):
    markdown, _ = with_typst(tmp_path, f"We know that $a = b^2 #box({hiding})$ holds in any case.")
    assert "$a = b^{2}$" in markdown
    assert "Q" not in markdown


def with_editor(folder, shown, paths=""):
    """Word's older editor draws the Symbol font's signs first, and the scripts last."""
    shown = [*shown, ("R", 12, 72, 640, PROSE), ("R", 12, 72, 540, PROSE)]
    stream = "".join(
        f"BT /{f} {size} Tf {x} {y} Td ({text}) Tj ET\n" for f, size, x, y, text in shown
    )
    names = {"S": "Symbol", "I": "Times-Italic", "R": "Times-Roman"}
    fonts = "".join(f"/{k}<</Type/Font/Subtype/Type1/BaseFont/{v}>>" for k, v in names.items())
    pdf = f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R
/Resources<</Font<<{fonts}>>>>>> endobj
4 0 obj <<>> stream
{stream}0.5 w {paths}
endstream endobj
trailer <</Root 1 0 R>>
"""
    return result_of(folder, pdf.encode("latin-1"))


def test_an_equation_editors_formula_is_read_whatever_the_order_of_its_glyphs(tmp_path):
    shown = [
        ("S", 12, 215, 600, "="), ("S", 12, 233, 608, "D"), ("S", 18, 256, 597, "\xe5"),
        ("I", 12, 200, 600, "q"), ("I", 12, 240.5, 608, "h"), ("I", 12, 237, 591, "L"),
        ("I", 12, 272, 600, "k"), ("I", 7, 206, 597, "i"), ("I", 7, 277.5, 597, "j"),
        ("I", 7, 261.5, 589, "j"), ("R", 12, 480, 600, "(4)"),
    ]  # fmt: skip
    markdown, doubts = with_editor(tmp_path, shown, "232 603 m 248 603 l S")
    assert r"q_{i} = \frac{\Delta h}{L}\sum_{j}k_{j} \tag{4}" in markdown
    assert doubts == []


def test_fractions_may_share_a_path_and_the_full_stop_may_stand_lower(tmp_path):
    shown = [
        ("S", 12, 220, 600, "="), ("I", 12, 203, 608, "a"), ("I", 12, 203, 591, "b"),
        ("I", 12, 237, 608, "c"), ("I", 12, 237, 591, "d"), ("R", 11, 254, 594, "."),
        ("R", 12, 480, 600, "(4)"),
    ]  # fmt: skip
    markdown, doubts = with_editor(tmp_path, shown, "200 603 m 212 603 l 234 603 m 246 603 l S")
    assert f"$$\n\\frac{{a}}{{b}} = \\frac{{c}}{{d}}. \\tag{{4}}\n$$\n\n{PROSE}" in markdown
    assert doubts == []


def test_a_long_formula_in_upright_pieces_with_wide_gaps_is_one(tmp_path):
    def line(y, signs, names):
        """The author has moved the names a little below the signs."""
        return [
            *(("S", 12, x, y, sign) for x, sign in signs.items()),
            *(("R", 12, x, y - 2.5, name) for x, name in names.items()),
            *(("R", 7, x + 17, y - 5.5, "k") for x in names),
        ]

    shown = [
        *line(610, {234: "+"}, {200: "CR", 254: "CC"}),
        *line(590, {200: "+", 254: "="}, {220: "CV", 274: "RH"}),
        ("R", 12, 480, 600, "(4)"),
    ]
    markdown, doubts = with_editor(tmp_path, shown)
    plain = re.sub(r"\\mathrm|\\quad|[{} ]", "", markdown)
    assert r"\beginaligned&CR_k+CC_k\\&+CV_k=RH_k\endaligned\tag4" in plain
    assert doubts == []


@pytest.mark.parametrize("edge", ["top", "bottom"])
def test_a_formula_at_the_edge_of_a_page_is_no_running_head(tmp_path, edge):
    parts = ["$ a^2 + b^2 = c^2 $", "#v(1fr)", f"{PROSE} " * 12]
    markup = "\n\n".join(["#set page(margin: 1cm)", *(parts if edge == "top" else parts[::-1])])
    markdown, _ = result_of(tmp_path, typst.compile(markup.encode(), ignore_system_fonts=True))
    assert "$$\na^{2} + b^{2} = c^{2}\n$$" in markdown


def pi_font(name):
    """Its own encoding has a mu at `m` and a beta at `b`. Their shapes are only wedges."""
    outlines = {}
    for glyph, bottom, top in [(".notdef", 0, 0), ("H9262", -200, 450), ("H9252", -200, 700)]:
        pen = T2CharStringPen(550, None)
        pen.moveTo((40, bottom)), pen.lineTo((500, 0)), pen.lineTo((40, top)), pen.closePath()
        outlines[glyph] = pen.getCharString()
    builder = FontBuilder(1000, isTTF=False)
    builder.setupGlyphOrder([*outlines])
    builder.setupCFF(name, {}, outlines, {})
    table = builder.font["CFF "]
    own = {ord("m"): "H9262", ord("b"): "H9252"}
    table.cff[0].Encoding = [own.get(code, ".notdef") for code in range(256)]
    return table.compile(builder.font)


def test_a_publishers_greek_font_is_read_though_the_pdf_renumbers_it(tmp_path):
    font = pi_font(name := "Universal-GreekwithMathPi")
    stream = (
        rf"BT /R 12 Tf 72 640 Td ({PROSE}) Tj 0 -14 Td (Add 0.25 ) Tj /G 12 Tf (\002) Tj "
        r"/R 12 Tf (g of ) Tj /G 12 Tf (\001) Tj /R 12 Tf (-actin to each well.) Tj ET"
    )
    objects = {
        1: "<</Type/Catalog/Pages 2 0 R>>",
        2: "<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 612 792]>>",
        3: "<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</R 5 0 R/G 6 0 R>>>>>>",
        4: f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        5: "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>",
        6: f"<</Type/Font/Subtype/Type1/BaseFont/{name}/FirstChar 1/LastChar 2/Widths[550 550]"
        "/Encoding<</Differences[1/H9252/H9262]>>/FontDescriptor<</Flags 4/FontFile3 7 0 R>>>>",
        7: b"<</Subtype/Type1C/Length %d>>stream\n%s\nendstream" % (len(font), font),
    }
    markdown, doubts = result_of(tmp_path, assembled(objects))
    assert "Add 0.25 μg of β-actin to each well." in markdown
    assert not doubts


@needs_tex
def test_a_notes_mark_is_no_part_of_the_formula_after_it(tmp_path):
    markdown, _ = with_tex(tmp_path, r"We have a tree.\footnote{$T = U$ is what we call it.}")
    assert "<sup>1</sup>$T = U$ is what" in markdown.replace("> $", ">$")


@pytest.mark.parametrize(
    ("text", "is_doubted"),
    [
        ("so the energy is E = m*c for any body at rest", True),
        ("and we know that f(x) = x + y holds everywhere", True),
        ("because the sum ∑x grows without any bound", True),
        ("the patients (n = 24, p = 0.05) were seen twice", False),
        ("see example.org/list?a=b-c for the whole list", False),
        ("Total = 1,204 - 37 for the year that has ended", False),
    ],
)
def test_a_formula_in_a_scanned_sentence_is_marked_for_the_doubt(text, is_doubted):
    words = [Word(x, Box(70 * n, 0, 70 * n + 60, 28)) for n, x in enumerate(text.split())]
    line = Line(words, 28)
    [found] = extract_formulas([line], line.box, find_body_text([line]))
    assert found.text == text
    assert any(word.style.unread_formula for word in found.words) == is_doubted
