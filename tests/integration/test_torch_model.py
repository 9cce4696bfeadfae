"""ONNX graphs give on torch what they give on ONNX Runtime."""

from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import version_converter

from pagefarm_core.errors import EngineBroken
from pagefarm_core.settings import Settings
from pagefarm_workers.inference.graphs import folded_model
from pagefarm_workers.inference.messages import OVERFLOW
from pagefarm_workers.inference.model_files import bundled_models, find_models
from pagefarm_workers.inference.networks import LINE_HEIGHTS, STEP
from pagefarm_workers.inference.onnx_backend.networks import OnnxNetworks
from pagefarm_workers.inference.shapes import Network, pack
from tests.support.fast_models import with_fast_models
from tests.support.lite_pages import Sheet

torch = pytest.importorskip("torch", reason="needs torch; a CPU build will do")


from pagefarm_workers.inference.batcher import Batcher  # noqa: E402
from pagefarm_workers.inference.self_check import check_networks  # noqa: E402
from pagefarm_workers.inference.torch_backend.model import TorchModel  # noqa: E402
from pagefarm_workers.inference.torch_backend.networks import TorchNetworks  # noqa: E402

MODELS = bundled_models()
OLDER_EXPORT = MODELS.detector.with_name("ch_ppocr_mobile_v2.0_cls_mobile.onnx")


@pytest.mark.parametrize(
    ("path", "opset", "size"),
    [
        (MODELS.detector, None, (96, 160)),
        (MODELS.detector, 18, (64, 64)),
        (MODELS.careful.model, None, (48, 104)),
        (MODELS.careful.model, 18, (48, 16)),
        (OLDER_EXPORT, None, (48, 192)),
    ],
    ids=lambda value: getattr(value, "stem", str(value)),
)
def test_a_network_gives_the_same_answers(tmp_path, path, opset, size):
    if opset:  # where many attributes have become inputs
        converted = version_converter.convert_version(folded_model(path), opset)
        onnx.save(converted, path := tmp_path / "converted.onnx")
    pictures = np.random.default_rng(0).uniform(-1, 1, (2, 3, *size)).astype(np.float32)
    [expected] = onnxruntime.InferenceSession(path).run(None, {"x": pictures})

    model = TorchModel(folded_model(path), torch.device("cpu"), torch.float32)

    np.testing.assert_allclose(model(torch.from_numpy(pictures)), expected, atol=1e-4, rtol=1e-2)


def test_a_model_with_an_unknown_operator_is_refused_by_name(tmp_path):
    model = onnx.load(MODELS.detector)
    next(node for node in model.graph.node if node.op_type == "Relu").op_type = "Softsign"
    onnx.save(model, path := tmp_path / "det.onnx")

    with pytest.raises(EngineBroken, match=r"operator Softsign.*PAGEFARM_LITE_BACKEND=onnx"):
        TorchNetworks(replace(MODELS, detector=path), torch.device("cpu"), torch.float32)


@pytest.mark.parametrize("name", ["fast", "careful"])
def test_a_line_reads_in_a_strip_as_it_does_alone(tmp_path, name):
    settings = Settings(lite_model_dir=with_fast_models(tmp_path), lite_precision="float32")
    page = np.asarray(Sheet(200, 18).text(2, 11, "Total 1,204 of the 877 boats in port").picture())
    rows = page[: LINE_HEIGHTS[name]]
    lines = [rows[:, :16], 255 - rows[:, 40:200], rows[:, 136:456], rows[::-1, 8:80]]
    strips, places = pack(lines)
    networks = TorchNetworks(find_models(settings), torch.device("cpu"), torch.float32)

    [table] = networks.run(Network("recognise", name), torch.from_numpy(np.array(strips))).numpy()

    alone = OnnxNetworks(settings, 1).recognise(name, lines)
    for steps, (_, left) in zip(alone, places, strict=True):
        own = table[left // STEP :][: len(steps.classes)]
        assert np.array_equal(own[:, 0], steps.classes[:, 0])
        assert own[:, 2] == pytest.approx(steps.probabilities[:, 0], abs=0.02)
        assert own[:, 4:] == pytest.approx(steps.digits, abs=0.02)


def test_a_detector_that_overflows_says_so_in_its_map(tmp_path):
    model = onnx.load(MODELS.detector)
    first = next(node for node in model.graph.node if node.op_type == "Relu")
    first.op_type = "Sqrt"  # which is NaN for what the ReLU cut off
    onnx.save(model, path := tmp_path / "det.onnx")
    page = torch.from_numpy(np.array(Sheet(40, 40).text(4, 20, "a boat").picture())[None, :96, :96])

    def highest(files):
        return (
            TorchNetworks(files, torch.device("cpu"), torch.float32)
            .run(Network("detect", "careful"), page)
            .max()
        )

    assert 200 < highest(MODELS) < highest(replace(MODELS, detector=path)) == OVERFLOW


@pytest.mark.slow
def test_the_networks_pass_the_check_that_a_card_gets_and_wrong_ones_fail_it(tmp_path):
    files = find_models(Settings(lite_model_dir=with_fast_models(tmp_path)))
    networks = TorchNetworks(files, torch.device("cpu"), torch.float32)
    check_networks(networks, Batcher(networks, 4), largest=True)

    networks.traits.alphabets["fast"].characters.reverse()

    with pytest.raises(ValueError, match="the fast recogniser reads"):
        check_networks(networks, Batcher(networks, 4), largest=False)
