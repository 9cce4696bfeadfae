"""Settings of the `lite` engine."""

from pathlib import Path

from pydantic import BaseModel, Field


class LiteSettings(BaseModel):
    lite_model_dir: Path | None = Field(
        None,
        description="A folder of other PP-OCR models in ONNX format for engine `lite`, such as "
        "a recogniser for another script. See docs/lite.md.",
    )
    lite_min_confidence: float = Field(
        0.85,
        ge=0,
        le=1,
        description="A page that `lite` reads with less confidence than this gets a warning.",
    )
