"""Runs an ONNX graph with torch's own operators, so that a card needs no second set of weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import onnx
import torch
from onnx.helper import get_attribute_value
from onnx.numpy_helper import to_array
from torch import Tensor

from pagefarm_workers.inference.torch_backend.operators import HOST_INPUTS_FROM, OPERATORS

_GELU = ["Div", "Erf", "Add", "Mul", "Mul"]


@dataclass
class _Node:
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]
    last_uses: list[str] = field(default_factory=list)


class TorchModel:
    """For a graph with one input and one output, whose constants are already folded."""

    def __init__(self, model: onnx.ModelProto, device: torch.device, dtype: torch.dtype) -> None:
        graph = model.graph
        self._input, self._output = graph.input[0].name, graph.output[0].name
        used = {name for node in graph.node for name in node.input}
        constants = {x.name: torch.tensor(to_array(x)) for x in graph.initializer if x.name in used}
        self._nodes = _with_gelu([_parsed(node) for node in graph.node], constants)
        if unknown := {node.operator for node in self._nodes} - OPERATORS.keys():
            raise NotImplementedError(f"the operator {', '.join(sorted(unknown))}")
        self._numbers = {name: x.tolist() for name, x in constants.items() if x.numel() <= 8}
        self._weights = {name: _placed(x, device, dtype) for name, x in constants.items()}
        last_users = {name: node for node in self._nodes for name in node.inputs}
        for name, node in last_users.items():
            node.last_uses.append(name)

    def __call__(
        self, pictures: Tensor, stand_ins: dict[str, Callable[..., Any]] | None = None
    ) -> Tensor:
        operators = OPERATORS | (stand_ins or {})
        values = self._weights | {self._input: pictures}
        for node in self._nodes:
            on_device = HOST_INPUTS_FROM.get(node.operator, len(node.inputs))
            inputs = [values.get(name) for name in node.inputs[:on_device]]
            inputs += [self._on_host(name, values) for name in node.inputs[on_device:]]
            result = operators[node.operator](*inputs, **node.attributes)
            results = result if isinstance(result, tuple) else [result]
            values.update(zip(node.outputs, results, strict=False))
            for name in node.last_uses:  # so that memory holds a few layers, not all
                values.pop(name, None)
        return values[self._output]

    def _on_host(self, name: str, values: dict[str, Tensor]) -> Any:
        if name in self._numbers:
            return self._numbers[name]
        return values[name].tolist() if name else None


def _parsed(node: onnx.NodeProto) -> _Node:
    given = {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}
    attributes = {name: x.decode() if isinstance(x, bytes) else x for name, x in given.items()}
    return _Node(node.op_type, list(node.input), list(node.output), attributes)


def _placed(constant: Tensor, device: torch.device, dtype: torch.dtype) -> Tensor:
    if not constant.is_floating_point():
        return constant  # part of a shape, which the host works out
    layout = torch.channels_last if constant.ndim == 4 else torch.contiguous_format
    return constant.to(device, dtype, memory_format=layout)


def _with_gelu(nodes: list[_Node], constants: dict[str, Tensor]) -> list[_Node]:
    """Exports spell GELU as five passes over the widest layers. This makes it one."""
    fused: list[_Node] = []
    for node in nodes:
        fused.append(node)
        if _is_gelu(fused[-5:], constants):
            fused[-5:] = [_Node("Gelu", fused[-5].inputs[:1], node.outputs, {})]
    return fused


def _is_gelu(nodes: list[_Node], constants: dict[str, Tensor]) -> bool:
    if [node.operator for node in nodes] != _GELU:
        return False
    given = [constants[name] for node in nodes for name in node.inputs if name in constants]
    numbers = [round(x.item(), 4) for x in given if x.numel() == 1]
    return numbers == [round(math.sqrt(2), 4), 1, 0.5] and nodes[0].inputs[0] in nodes[3].inputs
