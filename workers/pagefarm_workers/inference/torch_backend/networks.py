"""The networks on one torch device. Gray bytes go in, and only small answers come out."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor
from torch.nn import functional

from pagefarm_core.errors import EngineBroken
from pagefarm_workers.inference.graphs import (
    RecogniserGraph,
    folded_model,
    loading,
    output_layer,
    recogniser_graph,
    recogniser_graphs,
)
from pagefarm_workers.inference.messages import OVERFLOW
from pagefarm_workers.inference.model_files import ModelFiles
from pagefarm_workers.inference.networks import STEP, Traits
from pagefarm_workers.inference.shapes import Network
from pagefarm_workers.inference.torch_backend.model import TorchModel
from pagefarm_workers.inference.torch_backend.strips import Strips

_GROUPS = 1024
_NEVER = -30_000  # the logit of a class that only fills up its group


class TorchNetworks:
    def __init__(self, files: ModelFiles, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        self._detectors: dict[str, TorchModel] = {
            pace: _model(path, folded_model(path), device, dtype)
            for pace, path in files.detectors.items()
        }
        graphs = recogniser_graphs(files)
        graphs |= {name: recogniser_graph(x) for name, x in files.scripts.items()}
        self.traits = Traits(
            {name: x.alphabet for name, x in graphs.items()}, bool(files.fast_detector)
        )
        self._recognisers = {name: _Recogniser(x, device, dtype) for name, x in graphs.items()}

    def run(self, network: Network, pictures: Tensor) -> Tensor:
        """For each tile its text map; or for each step of each strip, the columns of `Steps`."""
        if network.task == "recognise":
            strips = Strips(pictures[:, -1, ::STEP] > 0, self.dtype)
            return self._recognisers[network.name].run(self._in_colour(pictures[:, :-1]), strips)
        found = self._detectors[network.name](self._in_colour(pictures))[:, 0].float() * 255
        return found.round().clamp(max=OVERFLOW - 1).nan_to_num(OVERFLOW).to(torch.uint8)

    def _in_colour(self, pictures: Tensor) -> Tensor:
        gray = (pictures / 127.5 - 1).to(self.dtype)
        return gray[:, None].expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)


class _Recogniser:
    def __init__(self, graph: RecogniserGraph, device: torch.device, dtype: torch.dtype) -> None:
        nodes = graph.model.graph
        with loading(graph.path):
            product, bias, _ = layer = output_layer(nodes)
        constants = {x.name: x for x in nodes.initializer}
        weights, biases = (to_array(constants[node.input[1]]) for node in (product, bias))
        more = -len(biases) % _GROUPS
        self._weights = torch.tensor(np.pad(weights.T, ((0, more), (0, 0)))).to(device, dtype)
        self._biases = torch.tensor(np.pad(biases, (0, more), constant_values=_NEVER))
        self._biases = self._biases.to(device, dtype)
        self._digits = torch.tensor(graph.alphabet.digits, device=device)
        nodes.output[0].name = product.input[0]
        for node in layer:
            nodes.node.remove(node)
        self._features = _model(graph.path, graph.model, device, dtype)

    def run(self, pictures: Tensor, strips: Strips) -> Tensor:
        """A softmax over all classes would pass over the largest tensor three more times.

        Instead, one pass finds the best of each group of classes, and only those are summed.
        Neighbours in the alphabet are in different groups, so what is left out is next to nothing.
        """
        features = self._features(pictures, strips.operators).to(self._weights.dtype)
        logits = functional.linear(features, self._weights, self._biases)
        leaders, ranks = logits.unflatten(2, (-1, _GROUPS)).max(2)
        best, groups = leaders.topk(2)
        classes = ranks.gather(2, groups) * _GROUPS + groups
        wanted = torch.cat([best, logits.index_select(2, self._digits)], 2)
        probabilities = (wanted.float() - leaders.float().logsumexp(2, keepdim=True)).exp()
        return torch.cat([classes.float(), probabilities], 2)


def _model(
    path: Path, graph: onnx.ModelProto, device: torch.device, dtype: torch.dtype
) -> TorchModel:
    try:
        return TorchModel(graph, device, dtype)
    except NotImplementedError as error:
        raise EngineBroken(
            "bad_lite_models",
            f"{path} uses {error}, which the model server doesn't have.",
            "Use another export of the model, or set PAGEFARM_LITE_BACKEND=onnx for the CPU.",
        ) from error
