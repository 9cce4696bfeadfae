"""Names the programming language of a listing, where a small model is sure of it."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from magika import Magika

_PLAIN_TEXT = "txt"
_SHORTEST = 60  # characters; on fewer the model only guesses
_LEAST_CODE = 0.3  # the share of the lines that have a sign of code
_SURE = 0.9  # the model's score
_SIGN_OF_CODE = re.compile(
    r"""[{};]\s*$ | \w[(\[]\S | \w\ ?=\ ?[\w"'(\[{$] | </?\w+[^<>]*> | :$
    | ^\s*(?: // | \# | \$\  | -\ \w | "?[\w.-]+"?:\  | (?i:import|from|select|where)\ )""",
    re.VERBOSE,
)


def guess_language(code: str) -> str:
    """Most listings are a program's input or output, which spares the model's time."""
    lines = [line for line in code.splitlines() if line.strip()]
    signs = sum(bool(_SIGN_OF_CODE.search(line)) for line in lines)
    if len(code) < _SHORTEST or signs < _LEAST_CODE * len(lines):
        return _PLAIN_TEXT
    guess = _language_model().identify_bytes(code.encode())
    label = str(guess.output.label)
    return label if guess.score >= _SURE and label != "unknown" else _PLAIN_TEXT


@cache
def _language_model() -> "Magika":
    import onnxruntime
    from magika import Magika

    class OnOneThread(Magika):
        """The idle threads of its own session spin for several times as long as a guess takes."""

        def _init_onnx_session(self) -> onnxruntime.InferenceSession:
            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            return onnxruntime.InferenceSession(self._model_path, options, ["CPUExecutionProvider"])

    return OnOneThread()
