"""Networks that stand in for MinerU's weights, below its real pipeline and model classes.

Text is really detected and recognised, by RapidOCR's networks. Layout is found from ink: red is a
formula, a ruled box a table, the rest text. Every formula reads `x`, and a table is one row.
"""

import json
import os
import time
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from pagefarm_workers.engines.mineru.weights import REPOSITORIES

ROOT = Path(__file__).parents[2]
FORMULA, TABLE, TEXT = 5, 21, 22
_VOCABULARY = {"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "x": 4}
_TOKENIZER = {"model": {"type": "WordLevel", "vocab": _VOCABULARY, "unk_token": "<unk>"}}
_CONFIG = {
    "Preprocess": [{"type": "Resize", "target_size": [800, 800], "interp": 1}],
    "PostProcess": {"character_dict": {"fast_tokenizer_file": _TOKENIZER}},
}


def fill_model_dir(folder, *kinds):
    for kind in kinds:
        for path in REPOSITORIES[kind].missing(folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".pth":
                import torch

                torch.save({"weight": torch.ones(1)}, path)
            else:
                path.write_text(json.dumps(_CONFIG))
    return folder


def environment(model_dir, most_lines=None, gate=None):
    """For other processes. A recogniser batch above `most_lines` runs out of memory.

    While the file `gate` exists, every forward call waits.
    """
    return {
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).with_name("stand_in_site")), str(ROOT)]),
        "PAGEFARM_MODEL_DIR": str(model_dir),
        "PAGEFARM_DEVICE": "cpu",
        "STAND_IN_MOST_LINES": str(most_lines or ""),
        "STAND_IN_GATE": str(gate or ""),
    }


def install_from_environment():
    most_lines, gate = os.environ["STAND_IN_MOST_LINES"], os.environ["STAND_IN_GATE"]

    def on_forward(network, shape):
        while gate and Path(gate).exists():
            time.sleep(0.05)
        if most_lines and network == "recogniser" and shape[0] > int(most_lines):
            raise out_of_memory()

    install(setattr, on_forward)


def out_of_memory():
    import torch

    return torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


def install(patch, on_forward):
    """`on_forward(network, shape)` is called with the input of every forward call."""
    from mineru.model.runtime import hybrid

    ocr_model_init = hybrid.ocr_model_init

    def first_torch_model(*arguments, **options):  # so that ONNX runs never import torch
        _install_for_torch(patch, on_forward)
        return ocr_model_init(*arguments, **options)

    install_for_onnx(patch, on_forward)
    patch(hybrid, "ocr_model_init", first_torch_model)


def install_for_onnx(patch, on_forward):
    import onnxruntime
    from mineru.model.runtime import hybrid, onnx

    def open_session(path, **_):
        return Session(str(path), on_forward)

    patch(onnx, "ort", SimpleNamespace(**{**vars(onnxruntime), "InferenceSession": open_session}))
    patch(hybrid, "wireless_table_model_init", lambda *_, **__: OneRowTables())


def _install_for_torch(patch, on_forward):
    import torch
    from mineru.model._internal.pytorchocr.base_ocr_v20 import BaseOCRV20
    from mineru.model.layout.pp_doclayout_v2_onnx import PPDocLayoutV2LayoutModelONNX
    from mineru.model.runtime import hybrid

    class Network(torch.nn.Module):
        def __init__(self, path):
            super().__init__()
            self.session = Session(path, on_forward)
            self.weight = torch.nn.Parameter(torch.ones(1))
            self.head = self._formula_head()

        def forward(self, batch):
            output = torch.from_numpy(self.session.run(None, {"x": batch.numpy()})[0])
            return {"maps": output} if self.session.network == "detector" else output

        @staticmethod
        def _formula_head():
            head = SimpleNamespace(layers=[SimpleNamespace(self_attn=None)])
            for name in ("decoder", "model", "decoder"):
                head = SimpleNamespace(**{name: head})
            return head

    def layout_model(folder, device):  # the torch class needs torchvision and transformers
        layout = PPDocLayoutV2LayoutModelONNX(f"{folder}/inference.onnx")
        layout.model = torch.nn.Linear(1, 1, device=device)
        return layout

    def build_net(self, **_):
        self.net = Network(self.weights_path)

    patch(BaseOCRV20, "build_net", build_net)
    patch(BaseOCRV20, "read_pytorch_weights", lambda *_: {"weight": torch.ones(1)})
    patch(hybrid, "pp_doclayout_v2_model_init", layout_model)


class Session:
    """Answers like the onnxruntime session of the model at `path`."""

    def __init__(self, path, on_forward):
        signs = {"_det_": "detector", "_rec_": "recogniser", "Layout": "layout", "MFR": "formula"}
        inside = path.rpartition("MinerU-4_models")[2]
        self.network = next((name for sign, name in signs.items() if sign in inside), "table")
        self._on_forward = on_forward

    def get_inputs(self):
        names = ["image", "scale_factor"] if self.network == "layout" else ["x"]
        return [SimpleNamespace(name=name) for name in names]

    def get_outputs(self):
        return [SimpleNamespace(name="y", shape=[None])]

    def get_providers(self):
        return ["CPUExecutionProvider"]

    def run(self, _outputs, feed):
        batch = feed["image" if self.network == "layout" else "x"]
        self._on_forward(self.network, batch.shape)
        if self.network == "layout":
            pages = list(map(_layout_rows, batch, feed["scale_factor"]))
            return np.concatenate(pages), np.array([len(rows) for rows in pages])
        if self.network == "formula":
            return [np.full((len(batch), 1), _VOCABULARY["x"])]
        if self.network == "table":
            return [np.array([[0.0, 1.0]] * len(batch))]  # a table without rules
        if self.network == "detector" and np.ptp(batch[:, 0]) == 0:
            return [np.zeros_like(batch[:, :1])]  # spares the warm-up's blank images
        return _rapidocr_session(self.network[:3]).run(None, {"x": batch})


class OneRowTables:
    def batch_predict(self, tables):
        for table in tables:
            cells = "".join(f"<td>{text}</td>" for _, text, _ in table["ocr_result"])
            table["table_res"]["html"] = f"<table><tr>{cells}</tr></table>" if cells else ""


@cache
def _rapidocr_session(kind):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    models = Path(find_spec("rapidocr").origin).with_name("models")
    return onnxruntime.InferenceSession(models / f"PP-OCRv6_{kind}_small.onnx", options)


def _layout_rows(image, scale):
    import cv2

    ink = (image.min(axis=0) < 0.7).astype(np.uint8)
    _, _, blobs, _ = cv2.connectedComponentsWithStats(cv2.dilate(ink, np.ones((11, 41), np.uint8)))
    rows = []
    for order, (left, top, width, height, _) in enumerate(blobs[1:]):
        inside = np.s_[top : top + height, left : left + width]
        ruled = ink[inside].mean(axis=1).max() > 0.85 and height > 40
        red = (image[0][inside] - image[2][inside]).max() > 0.3
        label = FORMULA if red else TABLE if ruled else TEXT
        box = np.array([left, top, left + width, top + height]) / np.tile(scale[::-1], 2)
        rows.append([label, 0.99, *box, order, 0])
    return np.array(rows, np.float32).reshape(-1, 8)
