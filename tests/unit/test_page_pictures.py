import io

import pytest
from PIL import ExifTags, Image
from pypdf import PdfWriter
from pypdf.generic import RectangleObject
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont

from pagefarm_api.jobs import source_cache
from pagefarm_api.jobs.source_cache import SourceCache
from pagefarm_core.errors import DocumentError, NotFound
from pagefarm_core.model.jobs import Job, Source
from pagefarm_core.model.options import JobOptions
from pagefarm_core.pdf.drawing.phrases import phrase_boxes
from pagefarm_core.pdf.drawing.preview import draw_page, make_drawable
from pagefarm_core.process.child import Child
from pagefarm_core.settings.limits import Limits
from tests.support.documents import text_pdf
from tests.support.odd_documents import drawn, photograph, saved
from tests.support.script import numbered_pdf


@pytest.fixture
def draw(tmp_path):
    def draw(content, page=1, width=200):
        source, target = tmp_path / "source", tmp_path / "page.jpg"
        source.write_bytes(content)
        make_drawable(source, "input", Limits())
        draw_page(source, "input", Limits(), page, width, target)
        with Image.open(target) as picture:
            return picture.convert("L")

    return draw


def test_a_damaged_pdf_is_drawn_as_it_was_repaired(draw):
    pdf = numbered_pdf(3)

    repaired = draw(pdf[: pdf.rindex(b"xref\n0")], page=2)

    assert repaired.tobytes() == draw(pdf, page=2).tobytes() != draw(pdf, page=3).tobytes()


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_phrases_boxes_cover_its_ink_on_a_turned_and_cropped_page(draw, tmp_path, rotation):
    writer, pdf = (
        PdfWriter(clone_from=io.BytesIO(text_pdf([["Tall words", "go on"]]))),
        io.BytesIO(),
    )
    writer.pages[0].rotate(rotation).cropbox = RectangleObject([50, 500, 350, 700])
    writer.write(pdf)
    picture = draw(pdf.getvalue(), width=600)
    ink = picture.point(lambda shade: 255 * (shade < 128)).getbbox()

    boxes = phrase_boxes(tmp_path / "source", "input", 1, ["tall\twords", "go on", "absent", " "])

    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    expected = [side / size for side, size in zip(ink, picture.size * 2, strict=True)]
    assert len(boxes) == 2
    assert [min(lefts), min(tops), max(rights), max(bottoms)] == pytest.approx(expected, abs=0.01)
    assert phrase_boxes(tmp_path / "source", "input", 2, ["words"]) == []


def test_each_frame_of_a_tiff_is_a_page(draw):
    dark, light = (Image.new("L", (400, 600), shade) for shade in (40, 200))
    tiff = saved(dark, "TIFF", save_all=True, append_images=[light])

    shades = [draw(tiff, page).getpixel((100, 100)) for page in (1, 2)]

    assert shades == pytest.approx([40, 200], abs=3)
    with pytest.raises(NotFound, match="from 1 to 2"):
        draw(tiff, 3)


def test_a_photograph_stands_as_its_camera_says(draw):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6

    assert draw(saved(photograph((400, 200)), "JPEG", exif=exif)).size == (200, 400)


def test_an_image_that_is_cut_off_is_an_error_not_a_white_page(draw):
    png = saved(photograph(), "PNG")

    with pytest.raises(DocumentError, match="cut off"):
        draw(png[: len(png) // 2])


def test_a_very_tall_page_is_drawn_narrower(draw):
    ribbon = draw(drawn(lambda canvas: None, size=(20, 14_000)), width=2400)

    assert ribbon.width < 100 and ribbon.height <= 65_000


def job(name, size=10, created_at=1):
    source = Source(name=name, size=size)
    return Job(id=name, owner="o", source=source, options=JobOptions(), created_at=created_at)


def cache_of_names():
    return SourceCache(lambda job, path: path.write_text(f"{job.id}{job.created_at}"))


def use(cache, job):
    with cache.borrow(job) as path:
        return path


@pytest.mark.parametrize("bound", [("_MOST_COPIES", 2), ("_MOST_BYTES", 25)])
def test_the_copy_that_was_used_longest_ago_makes_room(bound, monkeypatch):
    monkeypatch.setattr(source_cache, *bound)
    cache = cache_of_names()

    a, b, a_again, c = (use(cache, job(name)) for name in "abac")

    assert a == a_again
    assert [path.exists() for path in (a, b, c)] == [True, False, True]


def test_a_copy_stays_while_it_is_in_use_and_goes_once_it_is_idle(monkeypatch):
    monkeypatch.setattr(source_cache, "_MOST_COPIES", 1)
    monkeypatch.setattr(source_cache, "_IDLE_SECONDS", -1)
    cache = cache_of_names()

    with cache.borrow(job("a")) as a:
        b = use(cache, job("b"))
        cache.sweep(lambda _: True)
        assert a.exists() and not b.exists()
    cache.sweep(lambda _: True)

    assert not a.exists() and len(cache) == 0


def test_a_new_job_with_an_erased_ones_id_gets_its_own_source():
    cache = cache_of_names()

    old, new = (use(cache, job("a", created_at=time)) for time in (1, 2))

    assert old.read_text() != new.read_text()
    cache.sweep(lambda _: False)


def test_a_fetch_that_fails_leaves_nothing():
    paths = []

    def fetch(_, path):
        paths.append(path)
        path.write_text("half")
        raise DocumentError("source_lost", "It is gone.")

    cache = SourceCache(fetch)
    with pytest.raises(DocumentError):
        use(cache, job("a"))

    assert len(cache) == 0 and not paths[0].parent.exists()


def test_cjk_text_is_drawn_though_its_font_is_not_embedded(tmp_path):
    def paint(canvas):
        registerFont(UnicodeCIDFont("STSong-Light"))
        canvas.setFont("STSong-Light", 60)
        canvas.drawString(72, 600, "山上果园")

    source, target = tmp_path / "source", tmp_path / "page.jpg"
    source.write_bytes(drawn(paint))
    arguments = {"source": source, "name": "a", "limits": {}, "page": 1, "width": 200}
    child = Child()
    try:
        child.call("pagefarm_core.pdf.drawing.cjk_font:use_the_workers_font", {}, 120)
        child.call(
            "pagefarm_core.pdf.drawing.preview:draw_page", arguments | {"target": target}, 120
        )
    finally:
        child.stop()
    assert Image.open(target).convert("L").getextrema()[0] < 60
