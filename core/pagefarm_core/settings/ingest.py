"""Settings of ingestion and webhooks."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, NonNegativeFloat
from pydantic_settings import NoDecode

from pagefarm_core.settings.base import CommaList, SecretList, split_commas

Pauses = Annotated[list[NonNegativeFloat], NoDecode, BeforeValidator(split_commas)]


class IngestSettings(BaseModel):
    ingest_source: str | None = Field(
        None, description="The `s3://bucket/prefix` that ingestion reads. Jobs may use it."
    )
    ingest_output: str | None = Field(
        None, description="The `s3://bucket/prefix` that ingestion writes to. Jobs may use it."
    )
    ingest_webhook: str | None = Field(
        None, description="The webhook of ingested jobs that name none."
    )
    webhook_secret: SecretList = Field(
        [],
        description="Signs webhooks: `whsec_` and at least 16 bytes in base64. Give two while "
        "changing it. Unset: jobs with a webhook are refused.",
    )
    webhook_private_hosts: CommaList = Field(
        [],
        description="Private places that webhooks may reach: host names, addresses or networks, "
        "such as `hooks.internal,10.2.0.0/16`.",
    )
    webhook_timeout_seconds: float = Field(
        15, gt=0, description="How long a webhook's receiver has to answer."
    )
    webhook_retry_seconds: Pauses = Field(
        [5, 30, 120, 600, 1800, 7200, 18000, 36000],
        description="The pause before each further attempt at a webhook.",
    )
