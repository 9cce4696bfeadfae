"""What `lite` asks of its networks, and that the CPU's rewritten graphs answer as the files do."""

import base64
import io
from itertools import groupby

import numpy as np
import onnxruntime
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFont

from pagefarm_core.settings import Settings
from pagefarm_workers.engines.lite.pipeline import read_page
from pagefarm_workers.inference.model_files import bundled_models
from pagefarm_workers.inference.onnx_backend.networks import OnnxNetworks
from tests.support.documents import image_pdf
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet, cells, texts

pytestmark = pytest.mark.slow


class Counting(OnnxNetworks):
    calls = 0

    def detect(self, pace, tiles):
        self.calls += 1
        return super().detect(pace, tiles)

    def recognise(self, name, lines):
        self.calls += 1
        return super().recognise(name, lines)


@pytest.fixture(scope="module")
def networks():
    return Counting(Settings(), threads=1)


def read_with(networks, picture):
    networks.calls = 0
    return read_page(pypdfium2.PdfDocument(image_pdf([picture], 200))[0], 2, networks, 0.85)


@pytest.mark.parametrize(("degrees", "most_calls"), [(0, 6), (180, 7)])
def test_the_number_of_calls_does_not_grow_with_the_lines(networks, degrees, most_calls):
    names = ["Adams", "Baker", "Clark", "Davis", "Evans", "Foster", "Green", "Harris"]
    sheet = Sheet().paragraph(72, 100, HARBOUR).paragraph(72, 160, ORCHARD)
    rows = [
        [label, *(str(n * 37 + 105) for n in range(len(names)))] for label in ("North", "South")
    ]
    sheet.table(72, 320, [*rows, *rows], pitch=50, ruled=True)
    for column, name in enumerate(names):
        sheet.text(150 + 50 * column, 300, f"{name} votes", turned=True)
    result = read_with(networks, sheet.picture().rotate(degrees))

    assert networks.calls <= most_calls
    assert texts(result)[:2] == [HARBOUR, ORCHARD]
    assert cells(result)[-2:] == rows
    assert all(f"{name} votes" in str(result.blocks) for name in names)


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (900, 1), (3, 2000), (2000, 5)])
def test_a_sliver_of_a_page_is_kept_as_a_picture(networks, size):
    noise = np.random.default_rng(0).integers(0, 2, size[::-1], np.uint8) * 255
    result = read_with(networks, Image.fromarray(noise))
    assert result.blocks[-1].type == "figure"


def test_a_shadow_along_two_edges_does_not_turn_a_sparse_page_into_a_picture(networks):
    rows = [[f"Ward {n}", str(100 + 7 * n), str(n)] for n in range(20)]
    picture = Sheet().table(72, 200, rows).picture()
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 2140, 1690, 2190), 0)
    pen.rectangle((1660, 400, 1690, 2190), 0)
    assert cells(read_with(networks, picture)) == rows


@pytest.fixture(scope="module")
def line_and_table():
    """A line, and each class's probability at each step as the unchanged file gives it."""
    line = Image.new("L", (320, 48), 255)
    ImageDraw.Draw(line).text((8, 6), "© 1984 ± £7 net", 0, ImageFont.load_default(34))
    colour = np.repeat(np.array(line)[None, None] / np.float32(127.5) - 1, 3, axis=1)
    [[table]] = onnxruntime.InferenceSession(bundled_models().careful.model).run(
        None, {"x": colour}
    )
    return np.array(line), table


def test_the_recogniser_answers_as_its_file_does(networks, line_and_table):
    line, table = line_and_table
    [steps] = OnnxNetworks(Settings(lite_precision="float32"), 1).recognise("careful", [line])
    alphabet = networks.traits.alphabets["careful"]

    assert not "".join(alphabet.characters[n] for n in table.argmax(1)).isascii()
    assert np.array_equal(steps.classes[:, 0], table.argmax(axis=1))
    assert steps.probabilities[:, 0] == pytest.approx(table.max(axis=1), abs=1e-3)
    assert steps.probabilities[:, 1] == pytest.approx(np.sort(table)[:, -2], abs=0.02)
    assert steps.digits == pytest.approx(table[:, alphabet.digits], abs=1e-3)


def test_the_recogniser_reads_the_same_characters_in_8_bits(networks, line_and_table):
    """The step at which a character starts differs between processors."""
    line, table = line_and_table
    [steps] = networks.recognise("careful", [line])
    alphabet = networks.traits.alphabets["careful"]

    def characters(classes):
        return "".join(alphabet.characters[n] for n, _ in groupby(classes)).split()

    assert characters(steps.classes[:, 0]) == characters(table.argmax(axis=1))
    assert steps.probabilities[:, 0] == pytest.approx(table.max(axis=1), abs=0.4)
    assert steps.digits == pytest.approx(table[:, alphabet.digits], abs=0.4)


@pytest.mark.parametrize("degrees", [0, 3, 90])
def test_a_figure_is_cut_upright_and_in_colour(networks, degrees):
    picture = Sheet().paragraph(72, 100, HARBOUR).picture().convert("RGB")
    picture.paste((200, 30, 30), (300, 1680, 900, 1880))
    picture.paste((30, 30, 200), (300, 1880, 900, 2080))
    turned = picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    url = read_with(networks, turned).blocks[-1].picture
    figure = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))

    assert figure.size == pytest.approx((612, 412), abs=12)
    assert figure.getpixel((25, 25)) == pytest.approx((200, 30, 30), abs=8)
    assert figure.getpixel((585, 385)) == pytest.approx((30, 30, 200), abs=8)
