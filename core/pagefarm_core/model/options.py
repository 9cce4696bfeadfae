"""The options that decide what a job's result holds."""

import json
from collections.abc import Iterable
from typing import Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import from_json

from pagefarm_core.model.doubts import DoubtCode, checked_doubts
from pagefarm_core.model.languages import checked_languages
from pagefarm_core.model.page_ranges import pages_as_text, parse_ranges

Tier = Literal["flash", "basic", "standard", "advanced"]
OcrMode = Literal["auto", "always", "never"]
Format = Literal["passages", "tables", "pdf"]
FORMATS: tuple[Format, ...] = get_args(Format)
PASSAGE_CHARS = 2000
LIST_OPTIONS = ("formats", "escalate_doubts", "languages")
FORMAT_OPTIONS = ("formats", "passage_chars", "metadata")
MOST_METADATA = 8192  # bytes of JSON; every passage has a copy


class JobOptions(BaseModel):
    """Equal options on equal bytes give an equal result, so they are part of every reuse key."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    engine: str = Field("lite", max_length=64, description="What reads pages that need OCR.")
    tier: Tier | None = Field(None, description="MinerU's tier; only for engine `mineru`.")
    ocr: OcrMode = Field("auto", description="`always` ignores text layers; `never` runs no OCR.")
    pages: str | None = Field(None, max_length=4000, description="Pages to read, as `1-5,9,20-`.")
    chunk_pages: int | None = Field(None, ge=1, le=100_000, description="Pages in one task.")
    page_markers: bool = Field(False, description="Put `<!-- page: N -->` in the Markdown.")
    images: bool = Field(True, description="Keep figures as files in `images/`.")
    prompt: str | None = Field(None, max_length=20_000, description="The prompt of engine `vlm`.")
    describe_figures: bool = Field(False, description="Have engine `vlm` describe figures.")
    # Options that release 0.1.0 doesn't know are left out of JSON when unset: it would refuse them.
    formats: tuple[Format, ...] = Field(
        (),
        exclude_if=lambda formats: not formats,
        description=f"More files to make: {', '.join(FORMATS)}. A list, or with commas.",
    )
    passage_chars: int | None = Field(
        None,
        ge=100,
        le=1_000_000,
        exclude_if=lambda size: size is None,
        description=f"The most characters in a passage; by default {PASSAGE_CHARS}.",
    )
    escalate: str | None = Field(
        None,
        max_length=64,
        exclude_if=lambda engine: engine is None,
        description="A second engine for the pages with doubts, or `none`.",
    )
    escalate_doubts: tuple[str, ...] = Field(
        (),
        exclude_if=lambda doubts: not doubts,
        description="The doubts that send a page to it. A list, or with commas.",
    )
    escalate_max_pages: int | None = Field(
        None,
        ge=1,
        le=100_000,
        exclude_if=lambda pages: pages is None,
        description="The most pages to send to it; never more than the farm allows.",
    )
    metadata: dict[str, JsonValue] | None = Field(
        None,
        exclude_if=lambda metadata: metadata is None,
        description="Your own JSON object, copied to the manifest and to every passage.",
    )
    languages: tuple[str, ...] = Field(
        (),
        exclude_if=lambda languages: not languages,
        description="The languages of scans, as ISO 639-1 codes; unset, the script is detected. "
        "A list, or with commas.",
    )

    def without_formats(self) -> Self:
        """What decides the readings. The formats are made from those."""
        return self.model_copy(update={"formats": (), "passage_chars": None, "metadata": None})

    @field_validator("metadata", mode="before", json_schema_input_type=str | dict[str, Any] | None)
    @classmethod
    def _read_metadata(cls, given: object) -> object:
        """A form or a flag gives it as JSON text."""
        text = metadata_as_text(given)
        if len(text.encode(errors="replace")) > MOST_METADATA:
            raise ValueError(f"it may have at most {MOST_METADATA} bytes of JSON")
        metadata = from_json(text.strip() or "null", allow_inf_nan=False)
        if not isinstance(metadata, dict | None):
            raise ValueError('it must be a JSON object, such as {"group": "legal"}')
        return metadata or None

    @field_validator("escalate_doubts", mode="before", json_schema_input_type=str | list[DoubtCode])
    @classmethod
    def _read_doubts(cls, given: object) -> tuple[str, ...]:
        return checked_doubts(list_as_text(given).split(","))

    @field_validator("languages", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _read_languages(cls, given: object) -> tuple[str, ...]:
        return checked_languages(list_as_text(given).split(","))

    @field_validator("formats", mode="before", json_schema_input_type=str | list[Format])
    @classmethod
    def _read_formats(cls, given: object) -> tuple[Format, ...]:
        """In one order, so that equal choices make equal reuse keys."""
        names = {name.strip() for name in list_as_text(given).split(",")} - {""}
        if not names <= set(FORMATS):
            raise ValueError(f"choose from {', '.join(FORMATS)}")
        return tuple(name for name in FORMATS if name in names)

    @field_validator("pages", mode="before", json_schema_input_type=str | int | list[int] | None)
    @classmethod
    def _read_pages(cls, given: object) -> str | None:
        return None if given is None else pages_as_text(given)

    @field_validator("pages")
    @classmethod
    def _check_pages(cls, text: str | None) -> str | None:
        if text is None or not text.strip():
            return None
        parse_ranges(text)
        return "".join(text.split())

    @model_validator(mode="after")
    def _check_passage_chars(self) -> Self:
        if self.passage_chars and "passages" not in self.formats:
            raise ValueError("passage_chars: it has no effect unless `formats` has `passages`")
        return self


def list_as_text(items: object) -> str:
    """A list as a form or a flag gives it, with commas."""
    if isinstance(items, Iterable) and not isinstance(items, str):
        return ",".join(map(str, items))
    return str(items)


def metadata_as_text(metadata: object) -> str:
    try:
        return metadata if isinstance(metadata, str) else json.dumps(metadata, ensure_ascii=False)
    except TypeError as error:
        raise ValueError(str(error)) from None


def describe_invalid(error: ValidationError, prefix: str = "") -> str:
    """Names each wrong field and why, without its value, which may be a secret."""
    faults = []
    for fault in error.errors():
        field = ".".join(str(part) for part in fault["loc"])
        why = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            why = "there is no such option"
        faults.append(f"{prefix}{field.upper() if prefix else field}: {why}" if field else why)
    return "; ".join(faults) + "."
