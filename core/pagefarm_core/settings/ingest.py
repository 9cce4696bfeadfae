"""Settings of ingestion and webhooks."""

from pydantic import BaseModel


class IngestSettings(BaseModel):
    pass
