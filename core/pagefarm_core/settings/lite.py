"""Settings of the `lite` engine."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field


class LiteSettings(BaseModel):
    lite_model_dir: Path | None = Field(
        None,
        description="A folder of other PP-OCR models in ONNX format for engine `lite`, such as "
        "a recogniser for another script. Its `fast/` holds the fast models; unset, they are in "
        "`lite/fast/` of `PAGEFARM_MODEL_DIR`. See docs/reference/engines.md.",
    )
    lite_backend: Literal["auto", "onnx", "torch"] = Field(
        "auto",
        description="What runs `lite`'s networks. `auto` is a model server on torch for each "
        "usable GPU, else ONNX Runtime on the CPU. `torch` runs that server without a GPU too.",
    )
    lite_precision: Literal["int8", "float32"] = Field(
        "int8",
        description="`lite`'s arithmetic. `int8` means 8-bit products in the recogniser on a CPU, "
        "and half precision on a GPU. `float32` takes about twice as long.",
    )
    lite_min_confidence: float = Field(
        0.85,
        ge=0,
        le=1,
        description="A page that `lite` reads with less confidence than this gets a warning.",
    )
