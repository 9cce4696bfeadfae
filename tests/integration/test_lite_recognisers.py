"""What the fast recogniser reads alone, and what the careful one reads again."""

import random
from collections import Counter
from dataclasses import replace
from importlib.metadata import distribution

import numpy as np
import onnx
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFont

from pagefarm_core.settings import Settings
from pagefarm_workers.engines.lite.ocr.crops import fit_crops
from pagefarm_workers.engines.lite.ocr.pixels.ink import Raster
from pagefarm_workers.engines.lite.ocr.rotated_box import RotatedBox
from pagefarm_workers.engines.lite.pipeline import read_page
from pagefarm_workers.inference.graphs import recogniser_graphs
from pagefarm_workers.inference.model_files import bundled_models, find_models, ocr_version
from pagefarm_workers.inference.onnx_backend.networks import OnnxNetworks
from pagefarm_workers.page.model import Rules
from tests.support.documents import image_pdf
from tests.support.fast_models import with_fast_models
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet, cells, texts

ROWS = [[f"Ward {chr(65 + n)}", f"{1000 + 137 * n:,}", str(20 + 7 * n)] for n in range(8)]


class Watched(OnnxNetworks):
    """Counts the widths that each recogniser gets. `misread` changes what the fast one answers."""

    def read(self, picture, misread=None):
        self.widths, self._misread = Counter(), misread
        return read_page(pypdfium2.PdfDocument(image_pdf([picture], 200))[0], 2, self, 0.85)

    def recognise(self, name, lines):
        self.widths[name] += sum(line.shape[1] for line in lines)
        found = super().recognise(name, lines)
        for steps in found if name == "fast" and self._misread else []:
            self._misread(steps, self.traits.alphabets[name].characters)
        return found


@pytest.fixture(scope="module", params=["fast models", "bundled models"])
def networks(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    if request.param == "fast models":
        with_fast_models(folder / "lite")
    return Watched(Settings(model_dir=folder), threads=1)


def misreading(old, new, probability, within=""):
    def misread(steps, characters):
        best = steps.classes[:, 0]
        if within in "".join(
            characters[n] for n, last in zip(best, [0, *best], strict=False) if n != last
        ):
            wrong = best == characters.index(old)
            steps.classes[wrong], steps.probabilities[wrong] = (
                characters.index(new),
                (probability, 0),
            )

    return misread


def prose():
    return Sheet(400, 300).paragraph(40, 100, HARBOUR).paragraph(40, 160, ORCHARD).picture()


def printed(font, lines):
    picture = Image.new("L", (1500, 900), 255)
    for row, line in enumerate(lines):
        ImageDraw.Draw(picture).text((100, 300 + 44 * row), line, 0, ImageFont.truetype(font, 32))
    return picture


def test_clean_print_hardly_needs_the_careful_recogniser(networks):
    result = networks.read(prose())

    assert texts(result) == [HARBOUR, ORCHARD]
    assert networks.widths["careful"] < networks.widths["fast"] / 4


def test_an_unsure_word_is_read_again_without_the_rest_of_its_line(networks):
    result = networks.read(prose(), misreading("k", "b", 0.6))

    assert texts(result) == [HARBOUR, ORCHARD]
    assert 0 < networks.widths["careful"] < networks.widths["fast"] / 2


@pytest.mark.parametrize(
    "misread",
    [
        pytest.param(misreading("7", "9", 0.93), id="a digit that is not quite sure"),
        pytest.param(misreading("4", "", 1, within="1,548"), id="a digit that is left out"),
        pytest.param(misreading("5", "$", 1, within="55"), id="a sign for a digit"),
    ],
)
def test_a_doubtful_number_in_a_table_is_read_again(networks, misread):
    assert cells(networks.read(Sheet(400, 300).table(40, 80, ROWS).picture(), misread)) == ROWS


def test_a_sure_near_miss_of_a_word_that_the_page_repeats_is_read_again(networks):
    rows = [[f"Absentee {chr(65 + n)}", str(10 + n)] for n in range(4)] + [["Absentee K", "14"]]
    page = Sheet(400, 300).table(40, 80, rows, pitch=100).picture()

    assert cells(networks.read(page, misreading("t", "r", 1, within="K"))) == rows


@pytest.mark.parametrize(
    "lines",
    [
        [
            "港は長い石の壁の後ろにあり、冬の嵐を防いでいます。",
            "カタカナのテストとコンピューターのデータです。",
        ],
        [*[HARBOUR[:76]] * 3, "The word すし stood on the second page of the long menu."],
    ],
    ids=["a page", "a word"],
)
def test_japanese_is_read_though_the_fast_recogniser_lacks_it(networks, lines):
    [font] = [x for x in distribution("docvortex").files if x.suffix in (".ttf", ".otf")]

    result = networks.read(printed(font.locate(), lines))

    assert "".join("".join(texts(result)).split()) == "".join("".join(lines).split())


def test_a_recogniser_for_another_script_reads_everything_itself(tmp_path):
    model = onnx.load(bundled_models().careful.model)
    model.metadata_props[0].value = model.metadata_props[0].value.replace("é", "ж")
    onnx.save(model, with_fast_models(tmp_path) / "rec.onnx")
    files = find_models(Settings(lite_model_dir=tmp_path))

    assert list(recogniser_graphs(files)) == ["careful"]
    assert "fast" in recogniser_graphs(replace(files, careful=bundled_models().careful))


def test_results_made_with_the_fast_models_are_not_taken_for_those_made_without(tmp_path):
    settings = Settings(model_dir=tmp_path)
    without = ocr_version(settings)

    with_fast_models(tmp_path / "lite")

    assert (
        without != ocr_version(settings) == ocr_version(Settings(lite_model_dir=tmp_path / "lite"))
    )


def test_specks_do_not_keep_a_column_of_numbers_from_being_cut_into_rows():
    picture, chance = Image.new("L", (200, 300), 255), random.Random(0)
    pen = ImageDraw.Draw(picture)
    for row in range(8):
        pen.text((80, 30 * row + 20), str(20 + row), 0, ImageFont.load_default(26))
        pen.point((chance.randrange(80, 110), 30 * row + 22), 0)
    page = Raster(np.array(picture))
    over_three_rows = RotatedBox(95, 126, 112, 50, 90)

    crops = fit_crops([over_three_rows], page.gray, page.ink, Rules([], []), 36)

    assert [round(crop.place.y / 30) for crop in crops if not crop.undetected] == [3, 4, 5]


def test_decimals_keep_their_points_on_a_page_with_commas_for_thousands(networks):
    rows = [[*row[:2], f"{1.125 + 0.731 * n:.3f}"] for n, row in enumerate(ROWS)]

    assert cells(networks.read(Sheet(400, 300).table(40, 80, rows).picture())) == rows


@pytest.mark.parametrize("font", ["Times-Roman", "Helvetica"])
def test_a_digit_that_really_stands_inside_a_word_stays(networks, font):
    line = "Run sha1sum on the web2py archive before you unpack it."

    assert texts(networks.read(Sheet(400, 300).text(40, 150, line, font=font).picture())) == [line]
