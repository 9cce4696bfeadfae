"""Loads the networks' graphs, as both back ends run them."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import onnx
import onnxruntime
from onnx.numpy_helper import from_array, to_array

from pagefarm_core.errors import EngineBroken
from pagefarm_workers.inference.model_files import REMEDY, ModelFiles, RecogniserFiles
from pagefarm_workers.inference.networks import LINE_HEIGHTS, Alphabet

_FIRST_CJK = "\u2e80"
_CJK_STRIDE = 16


class RecogniserGraph(NamedTuple):
    path: Path
    model: onnx.ModelProto
    alphabet: Alphabet


@contextmanager
def loading(path: Path) -> Iterator[None]:
    """Blames the file for any error, since onnxruntime's errors share no base class."""
    try:
        yield
    except EngineBroken:
        raise
    except Exception as error:
        message = f"{path} can't be loaded as one of PP-OCR's models: {error}"
        raise EngineBroken("bad_lite_models", message, REMEDY) from error


def folded_model(path: Path) -> onnx.ModelProto:
    """The model with its biases and normalisations folded into its weights."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with loading(path), TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "folded.onnx"))
        onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath)


def recogniser_graphs(files: ModelFiles) -> dict[str, RecogniserGraph]:
    careful = recogniser_graph(files.careful)
    if not files.fast:
        return {"careful": careful}
    path, model, alphabet = (
        deepcopy(careful) if files.lacks_fast_models else recogniser_graph(files.fast)
    )
    # A careful recogniser with other letters is for a script that the fast one would misread.
    if not set(careful.alphabet.characters).issuperset(alphabet.characters):
        return {"careful": careful}
    with loading(path):
        _take_low_lines(model.graph)
        fast = RecogniserGraph(path, model, _drop_most_cjk(model.graph, alphabet))
    return {"fast": fast, "careful": careful}


def output_layer(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The product, the bias and the softmax that end a recogniser."""
    makers = {node.output[0]: node for node in graph.node}
    softmax = makers[graph.output[0].name]
    bias = makers[softmax.input[0]]
    nodes = [makers[bias.input[0]], bias, softmax]
    if [node.op_type for node in nodes] != ["MatMul", "Add", "Softmax"]:
        raise ValueError("it doesn't end in a linear layer and a softmax")
    return nodes


def recogniser_graph(files: RecogniserFiles) -> RecogniserGraph:
    model = folded_model(files.model)
    return RecogniserGraph(files.model, model, _alphabet(files, model))


def read_alphabet(files: RecogniserFiles) -> Alphabet:
    """Takes a small part of the time that the graph takes."""
    with loading(files.model):
        return _alphabet(files, onnx.load(files.model))


def _alphabet(files: RecogniserFiles, model: onnx.ModelProto) -> Alphabet:
    if files.alphabet:
        listed = files.alphabet.read_text("utf-8", "replace")
    else:
        listed = next((x.value for x in model.metadata_props if x.key == "character"), "")
    alphabet = Alphabet(["", *listed.removesuffix("\n").split("\n"), " "])
    classes = [x.dim_value for x in model.graph.output[0].type.tensor_type.shape.dim[-1:]]
    if classes != [len(alphabet.characters)] or not alphabet.digits:
        raise EngineBroken(
            "bad_lite_models",
            f"{files.model} is not a PP-OCR recogniser, or its list of characters is "
            "missing or belongs to another model.",
            REMEDY,
        )
    return alphabet


def _take_low_lines(graph: onnx.GraphProto) -> None:
    """Only the pooling that ends the backbone knows a line's height: it takes all the rows."""
    [pooling] = [node for node in graph.node if node.op_type == "AveragePool"]
    for x in pooling.attribute:
        if x.name in ("kernel_shape", "strides"):
            x.ints[0] = x.ints[0] * LINE_HEIGHTS["fast"] // LINE_HEIGHTS["careful"]
    del graph.value_info[:]


def _drop_most_cjk(graph: onnx.GraphProto, alphabet: Alphabet) -> Alphabet:
    """CJK is most of the output layer's work, and goes to the careful recogniser in any case.

    The characters that stay take the probability of the others, which shows where those stand.
    """
    characters = alphabet.characters
    kept = [n for n, x in enumerate(characters) if x < _FIRST_CJK or n % _CJK_STRIDE == 0]
    names = [node.input[1] for node in output_layer(graph)[:2]]
    for constant in graph.initializer:
        if constant.name in names:
            constant.CopyFrom(from_array(to_array(constant)[..., kept], constant.name))
    graph.output[0].type.tensor_type.shape.dim[-1].dim_value = len(kept)
    return Alphabet([characters[n] for n in kept])
