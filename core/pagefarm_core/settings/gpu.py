"""Settings of GPUs and MinerU's models."""

from pathlib import Path

from pydantic import BaseModel, Field


class GpuSettings(BaseModel):
    model_dir: Path = Field(Path("~/.mineru/models"), description="The folder of MinerU's weights.")
