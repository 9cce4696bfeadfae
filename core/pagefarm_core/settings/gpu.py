"""Settings of GPUs and MinerU's models."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, Field, PositiveInt, SecretStr, field_validator
from pydantic_settings import NoDecode

from pagefarm_core.model.urls import names_a_server


def _split_rows(value: object) -> object:
    if not isinstance(value, str):
        return value
    rows = [row.split(":") for row in value.strip("{} ").replace('"', "").split(",")]
    if any(len(row) != 2 for row in rows):
        raise ValueError("it must be rows of gigabytes and a value, such as 8:4,16:16")
    return {gigabytes.strip(): entry.strip() for gigabytes, entry in rows}


Gigabytes = Annotated[float, Field(ge=0, allow_inf_nan=False)]
VramTable = Annotated[dict[Gigabytes, PositiveInt], NoDecode, BeforeValidator(_split_rows)]


class GpuSettings(BaseModel):
    model_dir: Path = Field(
        Path("~/.mineru/models"), description="The folder of downloaded weights."
    )
    model_source: Literal["huggingface", "modelscope"] = Field(
        "huggingface", description="The hub that MinerU's weights are downloaded from."
    )
    device: Literal["auto", "cuda", "cpu"] = Field(
        "auto",
        description="Where engines `lite` and `mineru` run. `auto` takes every visible NVIDIA GPU, "
        "else the CPU; `cuda` refuses to start without a GPU that works.",
    )
    cores: int | None = Field(
        None,
        gt=0,
        description="The cores that slots and threads are planned for. Unset: all that the process "
        "may use, within its container's limit.",
    )
    cpu_fallback: bool = Field(
        False, description="Carry on on the CPU when a GPU fails its checks, instead of exiting."
    )
    vram_gb: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="The memory to plan for on each GPU. Unset: what the card reports.",
    )
    batch_ratio: int | None = Field(
        None, gt=0, description="A card's batch ratio, shared by its slots. Unset: from the table."
    )
    batch_ratio_table: VramTable = Field(
        {6: 2, 8: 4, 12: 8, 16: 16, 22: 32, 40: 64},
        description="A card's batch ratio by its gigabytes, as `6:2,8:4`. Below the first row: 1.",
    )
    gpu_slots_table: VramTable = Field(
        {16: 2, 40: 3},
        description="MinerU's slots on a card by its gigabytes, as `16:2,40:3`. Below the "
        "first row: 1.",
    )
    detector_batch: int = Field(
        1,
        gt=0,
        description="The most images in one forward call of MinerU's text detector. A GPU warms "
        "every shape once for each batch size up to this.",
    )
    mineru_vlm_url: str | None = Field(
        None,
        description="A MinerU VLM server for tiers `standard` and `advanced`. Unset: each slot "
        "loads the VLM itself.",
    )
    mineru_vlm_api_key: SecretStr | None = Field(
        None, description="The key that the MinerU VLM server wants."
    )
    mineru_vlm_model: str | None = Field(
        None, description="The model to ask that server for. Unset: the only one that it lists."
    )

    @field_validator("mineru_vlm_url")
    @classmethod
    def _check_mineru_vlm_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url) if names_a_server(url) else None
        if not parts or "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("it must look like http://host:port, with no credentials or query")
        return url.rstrip("/").removesuffix("/v1")
