"""Rewrites of a network's graph that make it faster on a CPU. Each changes the graph in place."""

import numpy as np
import onnx
from onnx.helper import make_node, make_tensor_value_info
from onnx.numpy_helper import from_array, to_array

MIN_CHANNELS = 96  # thinner layers gain no time
WEIGHT_RANGE = 63  # 7 bits, since 8 overflow on processors without VNNI
_PRODUCT, _DOMAIN = "DynamicQuantizeMatMul", "com.microsoft"
_TO_LAST, _TO_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]  # where the channels go


def take_gray_bytes(graph: onnx.GraphProto) -> None:
    """Adds the input `gray.bytes`: one channel, with the three channels' weights summed."""
    colour = graph.input[0].name
    constants = {constant.name: constant for constant in graph.initializer}
    for node in graph.node:
        if node.op_type == "Conv" and node.input[0] == colour and node.input[1] in constants:
            weights = to_array(constants[node.input[1]]).sum(axis=1, keepdims=True)
            node.input[:2] = ["gray", _constant(graph, f"{node.output[0]}.gray", weights)]
    middle = _constant(graph, "gray.middle", np.array(127.5, np.float32))
    front = [
        make_node("Cast", ["gray.bytes"], ["gray.floats"], to=onnx.TensorProto.FLOAT),
        make_node("Sub", ["gray.floats", middle], ["gray.centred"]),
        make_node("Div", ["gray.centred", middle], ["gray"]),
        make_node("Concat", ["gray"] * 3, [colour], axis=1),
    ]
    shape: list[str | int] = ["count", 1, "height", "width"]
    graph.input[0].CopyFrom(make_tensor_value_info("gray.bytes", onnx.TensorProto.UINT8, shape))
    _set_nodes(graph, [*front, *graph.node])


def add_best_likely_classes(graph: onnx.GraphProto) -> None:
    """Adds the inputs `likely` and `digits`, which list classes, and three outputs for each step.

    These are the two best likely classes, their probabilities, and those of the digits.
    """
    table, two = graph.output[0].name, _constant(graph, "likely.two", np.array([2], np.int64))
    graph.node.extend([
        make_node("Gather", [table, "likely"], ["likely.table"], axis=-1),
        make_node("TopK", ["likely.table", two], ["best.probability", "best.place"]),
        make_node("Gather", ["likely", "best.place"], ["best.class"]),
        make_node("Gather", [table, "digits"], ["digits.table"], axis=-1),
    ])  # fmt: skip
    integers, floats = onnx.TensorProto.INT64, onnx.TensorProto.FLOAT
    graph.input.extend(make_tensor_value_info(x, integers, [None]) for x in ("likely", "digits"))
    outputs = {"best.class": integers, "best.probability": floats, "digits.table": floats}
    graph.output.extend(make_tensor_value_info(*output, None) for output in outputs.items())


def quantise(graph: onnx.GraphProto) -> None:
    """Turns 1 x 1 convolutions and wide products into integer products.

    onnxruntime's own quantiser needs calibration data, or else makes slow `ConvInteger` nodes.
    """
    constants = {constant.name: constant for constant in graph.initializer}
    nodes = []
    for node in graph.node:
        weights = constants.get(node.input[1]) if node.op_type in ("Conv", "MatMul") else None
        if weights is None or not _is_wide_product(node, list(weights.dims)):
            nodes.append(node)
            continue
        matrix = to_array(weights)[:, :, 0, 0].T if node.op_type == "Conv" else to_array(weights)
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / WEIGHT_RANGE
        _constant(graph, f"{node.output[0]}.weights", np.round(matrix / scale).astype(np.int8))
        _constant(graph, f"{node.output[0]}.scale", scale.astype(np.float32))
        nodes += _integer_product(node)
    _set_nodes(graph, _with_fewer_transposes(_with_biases_inside(nodes, graph)))


def _constant(graph: onnx.GraphProto, name: str, values: np.ndarray) -> str:
    graph.initializer.append(from_array(values, name))
    return name


def _set_nodes(graph: onnx.GraphProto, nodes: list[onnx.NodeProto]) -> None:
    """Drops the nodes whose output is unused, which onnxruntime would still run."""
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    del graph.node[:]
    graph.node.extend(reversed(kept))


def _is_wide_product(node: onnx.NodeProto, shape: list[int]) -> bool:
    if node.op_type == "MatMul":
        return len(shape) == 2 and shape[1] >= 1000
    given = {attribute.name: list(attribute.ints) or [attribute.i] for attribute in node.attribute}
    plain = {*given.get("strides", []), *given.get("group", [])} <= {1}
    unpadded = not any(given.get("pads", []))
    return plain and unpadded and shape[2:] == [1, 1] and min(shape[:2]) >= MIN_CHANNELS


def _integer_product(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    source, result = node.input[0], node.output[0]

    def product(source: str, target: str) -> onnx.NodeProto:
        inputs = [source, f"{result}.weights", f"{result}.scale", "", *node.input[2:]]
        return make_node(_PRODUCT, inputs, [target], domain=_DOMAIN)

    if node.op_type == "MatMul":
        return [product(source, result)]
    return [
        make_node("Transpose", [source], [f"{result}.in"], perm=_TO_LAST),
        product(f"{result}.in", f"{result}.out"),
        make_node("Transpose", [f"{result}.out"], [result], perm=_TO_FIRST),
    ]


def _with_biases_inside(
    nodes: list[onnx.NodeProto], graph: onnx.GraphProto
) -> list[onnx.NodeProto]:
    """A product adds its bias as it writes, which saves a pass over the largest tensor of all."""
    vectors = {constant.name for constant in graph.initializer if len(constant.dims) == 1}
    unbiased = {x.output[0]: x for x in nodes if x.op_type == _PRODUCT and len(x.input) == 4}
    return [
        make_node(_PRODUCT, [*unbiased[x.input[0]].input, x.input[1]], x.output, domain=_DOMAIN)
        if x.op_type == "Add" and x.input[0] in unbiased and x.input[1] in vectors
        else x
        for x in nodes
    ]


def _with_fewer_transposes(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Adds residuals with their channels last, as the products on both sides have them."""
    channels_last: dict[str, str] = {}
    result = []
    for node in nodes:
        source, target = [*node.input, ""][0], node.output[0]
        if node.op_type == "Add" and all(name in channels_last for name in node.input):
            inputs = [channels_last[name] for name in node.input]
            result.append(make_node("Add", inputs, [f"{target}.out"]))
            result.append(make_node("Transpose", [f"{target}.out"], [target], perm=_TO_FIRST))
            continue
        result.append(node)
        order = [n for x in node.attribute if x.name == "perm" for n in x.ints]
        if order == _TO_LAST:
            channels_last[source] = target
        elif order == _TO_FIRST:
            channels_last[target] = source
    return result
