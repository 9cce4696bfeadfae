"""MinerU's own torch networks with random weights: all that can be tried without its weights."""

import os
from importlib.metadata import version
from importlib.resources import files
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
import pytest
import yaml

from pagefarm_core.settings import Settings
from pagefarm_workers.engines.mineru import self_test
from pagefarm_workers.engines.mineru.shapes import detector_shapes
from pagefarm_workers.gpu import cuda
from pagefarm_workers.vendor import mineru_internals as internals
from tests.support.mineru_stand_ins import fill_model_dir, install_for_onnx

pytestmark = pytest.mark.slow


def declare_torchvisions_operators():
    """PyPI's torchvision can't load them beside torch's CPU build. MinerU never calls them."""
    import torch

    if version("torch").endswith("+cpu") and not version("torchvision").endswith("+cpu"):
        for name in ("nms", "qnms"):
            torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")


@pytest.fixture(scope="module")
def model_dir(tmp_path_factory):
    if not find_spec("torchvision"):
        pytest.skip("needs the `gpu` extra")
    declare_torchvisions_operators()
    import torch
    from mineru.model._internal.pytorchocr.modeling.architectures.base_model import BaseModel
    from mineru.model.layout import pp_doclayoutv2 as layout
    from mineru.model.ocr.resources import PPOCRV6_DICT_PATH
    from safetensors.torch import save_file

    folder = fill_model_dir(tmp_path_factory.mktemp("models"), "torch")
    repository = folder / "MinerU-4_models_torch"
    resources = files("mineru.model._internal.pytorchocr.utils") / "resources"
    architectures = yaml.safe_load((resources / "arch_config.yaml").read_text())
    characters = len(PPOCRV6_DICT_PATH.read_bytes().splitlines()) + 2
    for path in (repository / "OCR/paddleocr").iterdir():
        options = {"out_channels": characters} if "_rec_" in path.name else {}
        weights = BaseModel(architectures[path.stem], **options).state_dict()
        (save_file if path.suffix == ".safetensors" else torch.save)(weights, path)

    formula = yaml.safe_load((resources / "pp_formulanet_arch_config.yaml").read_text())
    network = BaseModel(formula["PP-FormulaNet_plus-M"]["Architecture"])
    torch.save(network.state_dict(), next(repository.rglob("PP-FormulaNet_plus-M.pth")))

    config = layout.PPDocLayoutV2Config(
        num_labels=len(layout.PP_DOCLAYOUT_V2_LABELS),
        class_thresholds=list(layout.DEFAULT_CLASS_THRESHOLDS),
        class_order=list(layout.DEFAULT_CLASS_ORDER),
    )
    layout.PPDocLayoutV2ForObjectDetection(config).save_pretrained(
        repository / "Layout/PP-DocLayoutV2"
    )
    return folder


@pytest.fixture(scope="module")
def models(model_dir):
    from mineru.config import config

    with pytest.MonkeyPatch.context() as patcher, patch.dict(os.environ):
        patcher.setattr(config, "model", config.model.model_copy())
        install_for_onnx(patcher.setattr, lambda network, shape: None)  # for the table models
        internals.configure(Settings(model_dir=model_dir), "torch", None, "cpu")
        yield internals.Models("basic")
        internals.unload()


def record_batches(network):
    batches = []

    def record(_module, arguments, options):
        batches.append(len(arguments[0] if arguments else options["pixel_values"]))

    network.register_forward_pre_hook(record, with_kwargs=True)
    return batches


def test_every_network_is_found_and_runs(models):
    networks = models.torch_networks()
    cuda.check_placement(networks, "cpu")
    networks["formula"].head.max_seq_len = 4  # random weights never end a formula
    batches = {name: record_batches(network) for name, network in networks.items()}

    models.exercise(self_test.formula_image())

    assert [name for name, sizes in batches.items() if not sizes] == ["layout"]


def test_the_layout_network_takes_more_than_eight_pages(models):
    from mineru.model.runtime.hybrid import HybridLocalModelContextSingleton

    layout = HybridLocalModelContextSingleton().get_model().layout_model
    layout.imgsz = (160, 160)
    batches = record_batches(layout.model)
    models.set_batches(16, 1)

    layout.batch_predict([np.zeros((64, 64, 3), np.uint8)] * 9, batch_size=8)

    assert batches == [9]


def test_the_detector_takes_its_largest_and_smallest_shapes(models):
    batches = record_batches(models.torch_networks()["text detector"])
    shapes = detector_shapes(models.detector_input_size)

    for height, width in (shapes[0], shapes[-1]):
        models.detect([np.full((height, width, 3), 255, np.uint8)] * 2)

    assert batches == [2, 2]
