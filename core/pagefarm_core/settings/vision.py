"""Settings of vision-model engines."""

from pydantic import BaseModel


class VisionSettings(BaseModel):
    pass
