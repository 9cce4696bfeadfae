"""Settings of the farm's services, its workers and its clients."""

import ipaddress
from typing import Literal

from pydantic import BaseModel, ByteSize, Field, SecretStr, field_validator

from pagefarm_core.model.options import Tier
from pagefarm_core.model.urls import checked_url
from pagefarm_core.settings.base import CommaList, SecretList

_LEAST_MEMORY = 32 * 1024**2


class FarmSettings(BaseModel):
    redis_url: SecretStr = Field(
        SecretStr("redis://127.0.0.1:6379/0"),
        description="The Redis of the ledger and the queues: `redis://`, `rediss://` (TLS) or "
        "`unix://`, with redis-py's parameters, such as `?db=3` or `?ssl_ca_certs=ca.pem`.",
    )
    store: str | None = Field(
        None, description="Where jobs and results are kept: `s3://bucket/prefix` or a folder."
    )
    engine: str | None = Field(
        None,
        description="The engine of jobs that name none. Unset: `auto` for `convert` and `up`, "
        "and for `api` and `worker` [the farm's own choice](engines.md#the-default-engine).",
    )
    tier: Tier = Field("basic", description="The tier of `mineru` jobs that name none.")
    other_engines: CommaList = Field(
        [], description="What else the API offers, by queue name, such as `lite,mineru.flash`."
    )
    lease_seconds: float = Field(
        30,
        ge=1,
        le=86_400,
        description="How long a silent worker keeps its chunk. The same everywhere.",
    )
    history_jobs: int = Field(
        100_000, gt=0, description="Finished jobs that Redis lists. Older ones still open by id."
    )
    retention_days: float | None = Field(
        None, gt=0, description="Erase jobs this long after they end. Unset: keep them."
    )
    log_format: Literal["auto", "json", "text"] = Field(
        "auto", description="`auto` is `text` on a terminal, else `json`."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="`debug` also shows what the parsers print."
    )


class ApiSettings(BaseModel):
    server_keys: SecretList = Field([], description="API keys. Each sees only its owner's jobs.")
    admin_keys: SecretList = Field([], description="API keys that see every job.")
    key_owners: SecretList = Field(
        [],
        description="Named owners, as `NAME:KEY` for each present or former key. A key that has "
        "none is its own owner. See [keys](../how-to/keys.md).",
    )
    allow_no_keys: bool = Field(
        False, description="Let an API without keys listen beyond loopback."
    )
    keyless_networks: CommaList = Field(
        [],
        description="Addresses or networks, such as `10.2.0.0/16`, from which MinerU's "
        "clients may [send documents and fetch results](mineru-api.md#programs-that-send-no-key) "
        "without a key.",
    )
    allowed_prefixes: CommaList = Field(
        [],
        description="The `s3://bucket/prefix` places that jobs may read from and write to. With "
        "several owners, [grant each](../how-to/keys.md#grant-prefixes) as `NAME:s3://...`.",
    )
    allowed_urls: CommaList = Field(
        [],
        description="The `https://host/path` prefixes from which any key may have the farm "
        "[fetch a document](../how-to/security.md#what-is-fetched).",
    )
    split_processes: int = Field(
        2, gt=0, description="Documents that one API replica splits at once."
    )

    @field_validator("allowed_urls")
    @classmethod
    def _check_urls(cls, prefixes: list[str]) -> list[str]:
        if any(set(prefix) & set("*?#") for prefix in prefixes):
            raise ValueError("a prefix has no wildcard, query or fragment")
        return [*map(checked_url, prefixes)]

    @field_validator("keyless_networks")
    @classmethod
    def _check_networks(cls, networks: list[str]) -> list[str]:
        return [str(ipaddress.ip_network(network)) for network in networks]


class WorkerSettings(BaseModel):
    drain_seconds: float = Field(
        25, ge=0, description="How long a worker finishes its chunks after SIGTERM."
    )
    memory_limit: ByteSize = Field(
        ByteSize(8 * 1024**3),
        gt=0,
        description="A reader process past this is replaced after its chunk, and stopped at once "
        "at twice this.",
    )
    deadline_scale: float = Field(
        1, gt=0, description="Multiplies every step's deadline; raise it on slow machines."
    )
    max_host_losses: int = Field(
        20, gt=0, description="A job fails once one of its steps has lost this many workers."
    )
    probe_port: int | None = Field(
        None, gt=0, lt=65536, description="Where a worker answers `/healthz` and `/readyz`."
    )
    probe_host: str = Field("127.0.0.1", description="The address of that port.")

    @field_validator("memory_limit")
    @classmethod
    def _check_memory_limit(cls, size: ByteSize) -> ByteSize:
        if size < _LEAST_MEMORY:
            raise ValueError(f"no reader fits in {size.human_readable()}; write it like 8GiB")
        return size


class ClientSettings(BaseModel):
    url: str = Field("http://127.0.0.1:8000", description="The API that clients talk to.")
    api_key: SecretStr | None = Field(
        None, description="The key that clients send. An API grants ingestion's prefixes to it."
    )
