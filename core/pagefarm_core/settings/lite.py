"""Settings of the `lite` engine."""

from pydantic import BaseModel


class LiteSettings(BaseModel):
    pass
