import io
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageOps

from pagefarm_core.errors import DocumentError
from pagefarm_core.pdf.drawing.render import render_page
from pagefarm_core.pdf.images.pages import page_size
from tests.support.odd_documents import PROSE, Split, photograph, saved, scan_of

TURNED_HEIC = Path(__file__).parents[1] / "support/flag.heic"
"""`flag()`, stored on its side with a rotation, as a phone does."""


def flag():
    """No turn or mirror of it looks the same."""
    image = Image.new("L", (300, 200), 255)
    ImageDraw.Draw(image).rectangle((20, 20, 200, 70), 0)
    ImageDraw.Draw(image).rectangle((20, 70, 60, 150), 128)
    return image


def looks_like(page, expected):
    shown = render_page(page, 100, 10**6).convert("L")
    difference = np.abs(np.asarray(shown.resize(expected.size), float) - np.asarray(expected))
    return (shown.width > shown.height) == (expected.width > expected.height) and (
        difference.mean() < 4
    )


def ink_on_nothing(colour):
    image = Image.new("RGBA", flag().size, colour)
    image.putalpha(ImageOps.invert(flag()))
    return image


def deep(top):
    return Image.fromarray((np.asarray(flag(), float) * top / 255).astype(np.uint16))


ENCODED = {
    **{kind: saved(flag().convert("RGB"), kind) for kind in ("PNG", "JPEG", "WEBP", "BMP", "TIFF")},
    **{kind: saved(flag().convert("RGB"), kind) for kind in ("GIF", "JPEG2000", "AVIF")},
    "jpeg 2000 codestream": saved(flag(), "JPEG2000", no_jp2=True),
    "heic": TURNED_HEIC.read_bytes(),
    "palette": saved(flag().convert("P"), "PNG"),
    "transparent": saved(ink_on_nothing("black"), "PNG"),
    "transparent colour": saved(
        flag().point(lambda v: 9 if v == 255 else v), "PNG", transparency=9
    ),
    "16-bit png": saved(deep(65535), "PNG"),
    "12 bits in 16": saved(deep(4095), "TIFF"),
    "float": saved(Image.fromarray(np.asarray(flag(), np.float32) / 255), "TIFF"),
    "cmyk jpeg": saved(flag().convert("CMYK"), "JPEG"),
    "cmyk tiff": saved(flag().convert("CMYK"), "TIFF"),
}


@pytest.mark.parametrize("kind", ENCODED)
def test_every_kind_of_image_becomes_a_page_that_looks_like_it(tmp_path, kind):
    split = Split(tmp_path, ENCODED[kind])
    assert (split.routes, split.warnings, split.plan.repaired) == (["ocr"], [], False)
    assert looks_like(split.page(1), flag())


def test_white_ink_on_a_transparent_ground_stays_visible(tmp_path):
    page = Split(tmp_path, saved(ink_on_nothing("white"), "PNG")).page(1)
    assert looks_like(page, ImageOps.invert(flag()))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation_is_applied_once(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(flag(), "PNG", exif=exif))))
    assert looks_like(Split(tmp_path, saved(flag(), kind, exif=exif)).page(1), upright)


def test_no_pixel_changes(tmp_path):
    photo = photograph((120, 90))
    picture = next(Split(tmp_path, saved(photo, "PNG")).page(1).get_objects())
    assert picture.get_bitmap().to_pil().convert("RGB").tobytes() == photo.tobytes()
    jpeg = saved(photo, "JPEG")
    assert bytes(next(Split(tmp_path, jpeg).page(1).get_objects()).get_data()) == jpeg


def test_a_black_and_white_scan_stays_at_one_bit(tmp_path):
    fax = saved(scan_of(PROSE).convert("1"), "TIFF", compression="group4")
    picture = next(Split(tmp_path, fax).page(1).get_objects())
    assert picture.get_metadata().bits_per_pixel == 1
    assert len(picture.get_data()) < 2 * len(fax)


def three_frames():
    frames = [flag(), flag().rotate(90, expand=True).convert("RGB"), ImageOps.mirror(flag())]
    return frames, saved(frames[0], "TIFF", save_all=True, append_images=frames[1:])


def test_each_frame_of_a_tiff_is_a_page_that_can_be_selected(tmp_path):
    frames, data = three_frames()
    split = Split(tmp_path, data, pages="2-")
    assert (split.plan.source_pages, [page.page for page in split.plan.pages]) == (3, [2, 3])
    assert all(looks_like(split.page(n), frames[n - 1].convert("L")) for n in (2, 3))


@pytest.mark.parametrize("kept", [0.3, 0.9])
def test_a_tiff_that_is_cut_off_keeps_its_first_page_and_says_so(tmp_path, kept):
    frames, data = three_frames()
    split = Split(tmp_path, data[: int(len(data) * kept)])
    assert looks_like(split.page(1), frames[0])
    assert split.routes[-1] == "failed"
    assert ("page_lost", len(split.routes)) in split.warnings
    assert len(split.routes) == 3 or ("truncated_document", None) in split.warnings


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_single_image_that_is_cut_off_is_refused(tmp_path, kind):
    data = saved(photograph((120, 90)), kind)
    with pytest.raises(DocumentError, match="cut off"):
        Split(tmp_path, data[: len(data) // 2])


@pytest.mark.parametrize(
    ("pixels", "dpi", "inches"),
    [
        ((2550, 3300), (300, 300), (8.5, 11)),
        ((1728, 1078), (204, 98), (8.47, 11)),
        ((1700, 2200), None, (8.5, 11)),
        ((3000, 4000), (72, 72), (10, 13.33)),
        ((1700, 2200), (1, 1), (8.5, 11)),
        ((1700, 2200), (float("nan"), 90000), (8.5, 11)),
        ((400, 100), None, (4, 1)),
    ],
)
def test_the_page_size_follows_only_a_believable_dpi(pixels, dpi, inches):
    assert [side / 72 for side in page_size(pixels, dpi)] == pytest.approx(inches, abs=0.01)


def test_heic_without_its_decoder_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    with pytest.raises(DocumentError, match=r"HEIC.*pagefarm\[heic\]") as refusal:
        Split(tmp_path, TURNED_HEIC.read_bytes())
    assert refusal.value.code == "unsupported_type"


def test_of_an_animated_gif_the_first_frame_is_read_with_a_warning(tmp_path):
    frames = {"save_all": True, "append_images": [ImageOps.flip(flag())]}
    split = Split(tmp_path, saved(flag(), "GIF", **frames))
    assert [warning.code for warning in split.plan.warnings] == ["animation"]
    assert looks_like(split.page(1), flag())
