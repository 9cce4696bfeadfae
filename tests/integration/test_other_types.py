"""Engine `office` on web pages, text, books, mails, OpenDocument and old Office files."""

import base64

import docx
import pytest
from docvortex.schema import MiddleJson

from pagefarm_core.errors import DocumentError
from pagefarm_core.office.text import decoded
from pagefarm_core.pdf.intake import inspect_source
from pagefarm_core.settings.limits import Limits
from pagefarm_workers.vendor.office_readers import raw_pages
from pagefarm_workers.vendor.word_97 import word_sections
from tests.support import other_files as files
from tests.support.office_files import add_xml, picture, run, saved
from tests.support.office_results import converted

EVERY_TYPE = files.every_type()
STOCK = "## Stock\n\n| Item | Count |\n| --- | --- |\n| Bolts | 40 |\n| Rivets | 2.5 |"
HARVEST = "The orchard gave quinces.\n\n| Fruit | Tonnes |\n| --- | --- |\n| Pear | 12 |"
HIDDEN, LEFT_OUT = "hidden_text", "office_content_left_out"


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        data = content.encode() if isinstance(content, str) else content
        return converted(files.write_files(tmp_path, {name: data}) / name, **options)

    return read


@pytest.mark.parametrize(
    ("name", "text", "page", "warnings"),
    [
        ("page.html", "# Tides\n\nThe estuary floods at noon.", 1, [(HIDDEN, 1)]),
        ("notes.txt", "The lighthouse is painted red.", 2, []),
        ("guide.md", "# Guide\n\nWind the *metronome* daily.", 1, []),
        ("stock.csv", "| Saffron | 0,5 |", 1, []),
        ("book.epub", "# Two\n\nA heron rose.", 2, []),
        ("letter.rtf", "The café sells **walnuts**.", 1, [(HIDDEN, 1)]),
        ("report.odt", HARVEST, 1, [(HIDDEN, 1), ("comments", 1)]),
        ("old.doc", HARVEST, 1, [(HIDDEN, 1), (LEFT_OUT, 1)]),
        ("stock.ods", STOCK, 1, [(HIDDEN, 1), (LEFT_OUT, 2)]),
        ("old.xls", STOCK, 1, [(HIDDEN, 1), (LEFT_OUT, 1)]),
        ("talk.odp", "## Route\n\nThe ferry calls at Lerwick.", 3, [(HIDDEN, 2)]),
        ("old.ppt", "The ferry calls at Lerwick.", 3, [(HIDDEN, 2)]),
        ("offer.eml", "attached.\n\nAttachments:\n\n- prices.csv\n- Keys.eml", 1, []),
        ("visit.msg", "To: sam@example.org\nDate: 2024-03-05 09:30:00+00:00\n\nBring an", 1, []),
        ("bundle.zip", "- deep/memo.txt\n- tool.exe", 1, [(LEFT_OUT, 1)]),
    ],
)
def test_each_type_gives_what_shows_on_its_page(read, name, text, page, warnings):
    whole, part = read(name, EVERY_TYPE[name]), read(name, EVERY_TYPE[name], pages=str(page))

    assert text in part.markdown
    assert whole.warnings == warnings
    assert not any(b"SECRET" in x.read_bytes() for x in whole.folder.glob("[!.]*.*"))
    assert MiddleJson.model_validate_json((whole.folder / "middle.json").read_bytes()).pages


@pytest.mark.parametrize(
    "markup",
    [
        "<div style='DISPLAY: none !important'><p>SECRET</p></div>",
        "<style>main .a, #b { display: none }</style><main><p class='x a'>SECRET</p></main>",
        "<style>@media screen { [data-x] { opacity: 0 } }</style><p data-x>SECRET</p>",
        "<p style='position:absolute;left:-9999px'>SECRET</p>",
        "<div style='max-height:0;overflow:hidden'>SECRET</div>",
        "<div style='font-size:0'>SECRET<b style='font-size:2em'>SECRET</b></div>",
        "<div style='visibility:hidden'>SECRET<p>SECRET</p>SECRET</div>",
        "<p style='color:#fefefe'>SECRET <b>SECRET</b></p>",
        "<style>div { background: navy } .a { color: #000080 }</style><div><p class=a>SECRET</div>",
        "<table><tr><td bgcolor=#eeeeee><font color=#EEE>SECRET</font></table>",
    ],
)
def test_what_a_style_hides_is_left_out_with_a_warning(read, markup):
    result = read("a.html", f"<p>Shown</p>{markup}")

    assert (result.markdown.strip(), result.warnings) == ("Shown", [(HIDDEN, 1)])


@pytest.mark.parametrize(
    "markup",
    [
        "<style>.a.on { display: block } .a { display: none }</style><p class='a on'>Shown",
        "<style>@media print { p { display: none } } p::after { display: none }</style><p>Shown",
        "<div style='font-size:0'> <p style='font-size:14px'>Shown</p></div>",
        "<div style='visibility:hidden'><p style='visibility:visible'>Shown</p></div>",
        "<body style='display:none'><script>a</script><!--b--><input type=hidden value=n>Shown",
        "<body style='background:#123'><p style='color:white'>Shown",
        "<style>html { background-color: var(--dark) } p { color: white }</style><p>Shown",
        "<div style='background:#fff url(a.png)'><p style='color:#fff'>Shown",
        "<div style='position:absolute'><p style='color:#fff'>Shown",
        "<link rel=stylesheet href=dark.css><p style='color:#fff'>Shown",
        "<p style='color:#fff'><font color=black>Shown",
        "<html><body></body></html><p>Shown",
        "<font>" * 300 + "Shown",
        "<table><tr><td><table><tr><td><section><p>Shown</section></table></table>",
        "<nav><a href=/>Home</a></nav><span><div>Shown</div></span><footer>Imprint</footer>",
    ],
)
def test_what_a_browser_shows_as_the_body_stays(read, markup):
    result = read("a.html", markup)

    assert (result.markdown.strip(), result.warnings) == ("Shown", [])


def test_a_page_keeps_its_structure_and_only_the_pictures_that_it_holds(read, tmp_path):
    (tmp_path / "near.png").write_bytes(picture().getvalue())
    data = base64.b64encode(picture().getvalue()).decode()
    result = read(
        "a.html",
        f"<ol start=3><li>One<ul><li><input type=checkbox checked>Two</ul></ol><pre>a  &lt;b></pre>"
        f"<p>So <math><msup><mi>x</mi><mn>2</mn></msup></math> &lt;script> "
        f"<a href='javascript:a'>b</a>"
        f"<img src='data:image/png;base64,{data}' alt=Blue><img src='near.png' alt=Near>"
        f"<img src='{(tmp_path / 'near.png').as_uri()}'>",
    )

    assert "3. One\n    - [x] Two" in result.markdown
    assert "a  <b>" in result.markdown
    assert "So $x^{2}$ &lt;script> b" in result.markdown.replace("{x}", "x")
    assert (result.markdown.count("](images/"), result.warnings) == (1, [(LEFT_OUT, 1)])
    assert "Near" in result.markdown


def test_a_book_has_its_own_styles_and_pictures_and_survives_a_lost_chapter(read):
    chapters = ["<p>Why?</p><p class='answer'>SECRET</p><img src='../a.png'/>", "<p>End</p>"]
    listing = (
        '<package><item id="x" href="text/part%200.xhtml"/><itemref idref="x"/><itemref/></package>'
    )
    more = {"a/a.png": picture().getvalue(), "a/book.opf": listing}

    result = read("a.epub", files.epub(chapters, more))

    assert result.markdown.startswith("Why?\n\n![")
    assert result.warnings == [(HIDDEN, 1), (LEFT_OUT, 2)]


def test_markup_in_plain_text_and_in_values_stays_text(read):
    text = read("a.txt", "# no <b>heading</b>\n\n- one\n- two\n\nName    Age\nAnn     7\n")
    values = read("a.csv", 'Name,Note\n=1+1,"<b>x</b>, ""y""\nz"\n007,1e3\n')

    assert [x["type"] for x in text.blocks] == ["text", "list", "code"]
    assert "<b>" not in text.markdown + values.markdown
    assert "| 007 | 1e3 |" in values.markdown


def test_markdown_keeps_formulas_notes_and_what_only_looks_like_a_tag(read):
    source = "---\ntitle: A\n---\nA List<String> costs $5 or $6, and $a_1*b*c$.[^1]\n\n[^1]: Yes\n"

    markdown = read("a.md", source).markdown

    for kept in ("title: A", "List&lt;String>", "$a_1*b*c$", "Yes"):
        assert kept in markdown


def test_a_word_97_file_reads_in_stretches_as_it_does_by_characters():
    sections, has_hidden_text = word_sections(files.legacy("doc"))

    assert (sections, has_hidden_text) == (raw_pages("doc", files.legacy("doc")), True)


def test_a_word_file_warns_of_its_activex_controls(tmp_path):
    document = docx.Document()
    add_xml(document, f"<w:p>{run('Agreed')}<w:r><w:object><w:control/></w:object></w:r></w:p>")

    [warning] = converted(saved(document, tmp_path / "a.docx")).manifest.warnings

    assert (warning.code, "ActiveX" in warning.message) == (LEFT_OUT, True)


TABLE = "Ort,Größe\nKöln,12\nMünchen,7\n"


@pytest.mark.parametrize(
    "data",
    [
        *(TABLE.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(TABLE.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        *(TABLE.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", ",,\n,,\n")),
        TABLE.replace("Köln", "\x1b[32mKö\0ln\x1b[0m"),
        "sep=:\n" + TABLE.replace(",", ":"),
    ],
)
def test_values_read_the_same_however_they_were_saved(read, data):
    assert read("a.csv", data).markdown == read("b.csv", TABLE).markdown


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Tea costs £3.50 in the café, and €4 on board.", "cp1252"),
        ("Tea\n" * 60_000 + "Renée Dubois, Jürgen Weiß, Ana Peña", "cp1252"),
        ("Faktura numer 12 została zapłacona w terminie.", "cp1250"),
        ("Привет, как дела? Это тестовый документ.", "cp1251"),
        ("これは日本語のテスト文書です。", "cp932"),
        ("No mark tells its encoding.", "utf-16-le"),
        ('Write <meta charset="koi8-r"> in the café.', "utf-8"),
    ],
    ids=lambda value: value[:9],
)
def test_text_is_decoded_from_the_encoding_that_it_was_saved_in(text, encoding):
    assert decoded(text.encode(encoding)) == text


def test_a_declared_encoding_counts_unless_the_text_is_utf_8():
    page = '<meta charset="iso-8859-15">5 €'

    assert {decoded(page.encode(x), is_html=True) for x in ("iso-8859-15", "utf-8")} == {page}
    assert decoded("日本".encode("iso-2022-jp"), "ISO-2022-JP") == "日本"


def test_a_mail_gives_its_html_once_with_its_own_pictures(read):
    html = "<p>Dear <b>Sam</b></p><img src='cid:logo'><p style='display:none'>SECRET"
    message = files.mail("Grüße", "Dear Sam", html=html)
    message["Bcc"] = "SECRET@example.org"

    result = read("a.eml", message.as_bytes())

    assert result.markdown.startswith("# Grüße\n\nFrom: Zoë Marsh")
    assert [result.markdown.count(x) for x in ("Dear", "](images/", "SECRET", "Attach")] == [
        1,
        1,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xls", "<table><tr><td>Nut<td>Price<tr><td>Pecan<td>4</table>"),
        ("a.xls", "Nut\tPrice\nPecan\t4\n"),
        ("a.doc", files.mail("A", "Pecan").as_bytes()),
        ("a.doc", rb"{\rtf1 Pecan}"),
        ("a.txt-2", "Pecan says %PDF-1.4 1 0 obj"),
    ],
)
def test_an_export_under_another_types_name_is_read_as_what_it_is(read, name, content):
    assert "Pecan" in read(name, content).markdown


def sealed_mail():
    return b"From: a@example.org\nContent-Type: multipart/encrypted; boundary=a\n\n--a\n\nx\n--a--"


WORD_WITH_PASSWORD = {"WordDocument": b"\xec\xa5\xc1\0" + bytes(6) + b"\0\1"}
BOOK_WITH_DRM = {"META-INF/encryption.xml": '<a><CipherReference URI="a/text/part%200.xhtml"/></a>'}
LOCKED = "unsupported_encryption"


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.doc", files.compound_file(WORD_WITH_PASSWORD), LOCKED),
        ("a.xls", files.compound_file({"Workbook": b"\x09\x08\0\0\x2f\0\0\0"}), LOCKED),
        ("a.epub", files.epub(["a"], BOOK_WITH_DRM), LOCKED),
        ("a.eml", sealed_mail(), LOCKED),
        ("a.xls", files.legacy("xls")[:2000], "damaged_document"),
        ("a.ppt", files.legacy("ppt")[:9000], "damaged_document"),
        ("a.zip", EVERY_TYPE["bundle.zip"][:-30], "damaged_document"),
        ("a.csv", b"a,b\n" * 100_000, "too_large_to_read"),
        ("a.txt", b"a\f" * 11, "too_many_pages"),
        ("a.txt", bytes(range(256)), "unsupported_type"),
        ("a.pdf", b"<html>Please sign in", "unsupported_type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_at_once(tmp_path, name, content, code):
    source = files.write_files(tmp_path, {"source": content}) / "source"

    with pytest.raises(DocumentError) as refusal:
        inspect_source(source, name, Limits(max_pages=10, max_office_memory="20MiB"))

    assert (refusal.value.code, name in refusal.value.message) == (code, True)
