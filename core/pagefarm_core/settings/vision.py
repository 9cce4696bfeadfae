"""Settings of vision-model engines."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, JsonValue, SecretStr, field_validator
from pydantic_settings import NoDecode

from pagefarm_core.model.urls import names_a_server


class VisionSettings(BaseModel):
    vlm_url: SecretStr | None = Field(
        None, description="The OpenAI-compatible server of the vision engines. Ends in `/v1`."
    )
    vlm_api_key: SecretStr | None = Field(None, description="The key that the vision server wants.")
    vlm_api_key_header: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9-]+$",
        description="The header that carries that key, such as `api-key`. Unset: `Authorization`.",
    )
    vlm_model: str | None = Field(
        None, description="The model to ask for. Unset: the only one that the server lists."
    )
    vlm_concurrency: int = Field(
        32, gt=0, description="Pages that one worker has in flight on the vision server."
    )
    vlm_max_tokens: int | None = Field(
        None, gt=0, description="The longest reply to a page. Unset: the engine's own limit."
    )
    vlm_image_side: int = Field(
        1536, ge=64, le=8192, description="The longest side, in pixels, of engine `vlm`'s images."
    )
    vlm_seed: int = Field(
        0, ge=0, lt=2**30, description="The seed of a page's first attempt; each retry adds 1."
    )
    vlm_extra_body: Annotated[dict[str, JsonValue] | None, NoDecode] = Field(
        None,
        description="A JSON object of parameters to add to each request, or to replace in it. "
        "`null` leaves one out.",
    )
    vlm_first_token_seconds: float = Field(
        300, gt=0, description="How long a request may wait in the vision server's queue."
    )
    vlm_stall_seconds: float | None = Field(
        None,
        gt=0,
        description="How long a reply may stall. Unset: 30, but for llama-server, which halts "
        "while it takes in another page, as long as a request may wait.",
    )
    llama_model: Path | None = Field(
        None, description="A GGUF model, for a llama-server that the worker starts and watches."
    )
    llama_mmproj: Path | None = Field(None, description="That model's vision projector (GGUF).")
    llama_server: Path | None = Field(
        None, description="The llama-server program. Unset: the one on `PATH`, else MinerU's."
    )
    llama_parallel: int = Field(
        4, gt=0, description="Pages that the managed llama-server reads at once."
    )
    llama_context: int = Field(
        16_384, gt=0, description="The managed llama-server's context for each page, in tokens."
    )
    llama_args: str = Field("", description="More flags for the managed llama-server.")

    @field_validator("vlm_url")
    @classmethod
    def _check_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None and not names_a_server(url.get_secret_value()):
            raise ValueError("it must look like http://host:port/v1")
        return url

    @field_validator("vlm_api_key")
    @classmethod
    def _check_key(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it holds a character that a header can't carry")
        return SecretStr(text) if text else None

    @field_validator("vlm_extra_body", mode="before")
    @classmethod
    def _parse_extra_body(cls, given: object) -> object:
        try:
            body = json.loads(given) if isinstance(given, str) else given
        except ValueError:
            raise ValueError('it must be a JSON object, such as {"seed": null}') from None
        if isinstance(body, dict) and body.keys() & {"model", "messages"}:
            raise ValueError("it can't set `model` or `messages`")
        return body
