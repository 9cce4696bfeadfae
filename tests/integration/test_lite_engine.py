"""`lite`'s models, its warnings, and what its results may depend on."""

import random
import subprocess
import sys

import onnx
import pytest
from PIL import Image, ImageDraw

from pagefarm_core.errors import EngineBroken
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.text import TextEngine
from pagefarm_workers.inference.model_files import bundled_models
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet, new_engine, read, shared_engine, texts


def test_a_page_reads_the_same_on_any_number_of_threads_and_after_any_other_page(tmp_path):
    rows = [["North", "1,204", "1"], ["South", "877", "0"], ["West", "65", "7"]]
    page = Sheet().paragraph(72, 150, HARBOUR).table(72, 210, rows).picture()
    page = page.rotate(1, Image.Resampling.BICUBIC, fillcolor=255)
    other = Sheet().paragraph(72, 400, ORCHARD).picture()
    [alone] = read(tmp_path, page, engine=new_engine(threads=3), first_page=3)
    assert read(tmp_path, other, page)[1] == alone
    assert texts(alone) == [HARBOUR]


def test_a_page_with_ink_but_no_text_is_kept_as_a_picture_with_a_warning(tmp_path):
    picture = Image.new("L", (1200, 900), 255)
    ImageDraw.Draw(picture).polygon([(100, 800), (500, 150), (800, 600), (1100, 820)], 90)
    [result] = read(tmp_path, picture)
    assert [(block.type, block.bbox) for block in result.blocks] == [("figure", (0, 0, 1, 1))]
    assert [(notice.code, notice.page) for notice in result.warnings] == [("no_text", 2)]


def test_writing_that_can_not_be_read_gives_a_low_confidence_and_keeps_the_picture(tmp_path):
    picture = Sheet().text(72, 150, "Only this line is legible.").picture()
    pen, chance = ImageDraw.Draw(picture), random.Random(0)
    for y in range(500, 800, 50):
        for x in range(200, 1100, 17):
            points = [(x + chance.randrange(13), y + chance.randrange(22)) for _ in range(5)]
            pen.line(points, 0, 2)
    [result] = read(tmp_path, picture)
    assert result.confidence < 0.85
    assert [(notice.code, notice.page) for notice in result.warnings] == [("low_confidence", 2)]
    assert texts(result)[0] == "Only this line is legible."
    assert result.blocks[-1].type == "figure"


def test_a_folder_supplies_another_recogniser_with_its_own_list_of_characters(tmp_path):
    model = onnx.load(bundled_models().careful.model)
    alphabet = model.metadata_props.pop().value.translate(str.maketrans("ab", "ba"))
    onnx.save(model, tmp_path / "swapped_rec.onnx")
    with pytest.raises(EngineBroken, match="list of characters is missing"):
        new_engine(lite_model_dir=tmp_path).warm_up()

    (tmp_path / "characters.txt").write_text(alphabet, "utf-8")
    engine = new_engine(lite_model_dir=tmp_path, lite_precision="float32")
    engine.warm_up()
    [result] = read(tmp_path, Sheet().text(72, 300, "a big boat").picture(), engine=engine)
    assert texts(result) == ["b aig aobt"]
    assert engine.status().versions["lite"][:16] != shared_engine().status().versions["lite"][:16]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "is missing"),
        ({}, "holds no file named like"),
        ({"a_rec.onnx": b"", "b_rec.onnx": b""}, "more than one"),
        ({"my_det.onnx": b"not a model"}, "can't be loaded"),
        ({"my_det.onnx": bundled_models().careful.model}, "fail on a test page"),
    ],
)
def test_a_wrong_model_folder_is_refused_with_the_cause(tmp_path, files, cause):
    for name, data in (files or {}).items():
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.read_bytes())
    with pytest.raises(EngineBroken, match=cause) as caught:
        new_engine(lite_model_dir=tmp_path / "absent" if files is None else tmp_path).warm_up()
    assert "PAGEFARM_LITE_MODEL_DIR" in caught.value.remedy


def test_other_models_give_text_pages_another_version_since_they_may_need_ocr(tmp_path):
    (tmp_path / "rec.onnx").write_bytes(b"other weights")
    folders = [None, tmp_path, tmp_path / "absent"]
    versions = [TextEngine.versions("text", Settings(lite_model_dir=x)) for x in folders]
    assert len({each["text.ocr"] for each in versions}) == 3


def test_the_versions_are_known_without_loading_a_model_runtime():
    script = (
        "import sys\n"
        "from pagefarm_core.settings import Settings\n"
        "from pagefarm_workers.engines.lite.engine import LiteEngine\n"
        "assert LiteEngine.versions('lite', Settings())['lite']\n"
        "assert not {'onnxruntime', 'onnx', 'cv2'} & set(sys.modules)\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
