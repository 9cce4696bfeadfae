"""Settings of ingestion and webhooks."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field
from pydantic_settings import NoDecode

from pagefarm_core.settings.base import CommaList, SecretList, split_commas
from pagefarm_core.settings.numbers import refuse_two_readings


def _split_pauses(value: object) -> object:
    if isinstance(value, str):
        refuse_two_readings(value)
        if re.search(r"\d,0\d\d\b", value):
            raise ValueError("commas part its numbers, so write them with no thousands separator")
    return split_commas(value)


Pause = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Pauses = Annotated[list[Pause], NoDecode, BeforeValidator(_split_pauses)]


class IngestSettings(BaseModel):
    ingest_source: str | None = Field(
        None, description="The `s3://bucket/prefix` that ingestion reads."
    )
    ingest_output: str | None = Field(
        None, description="The `s3://bucket/prefix` that ingestion writes to."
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
