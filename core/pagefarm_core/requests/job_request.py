"""What a client sends with a document."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, SecretStr, ValidationError

from pagefarm_core.engine_specs import engine_and_tier, has_tiers, queue_name, spec_for
from pagefarm_core.errors import BadRequest
from pagefarm_core.model.doubts import DOUBT_CODES
from pagefarm_core.model.jobs import Priority
from pagefarm_core.model.options import (
    LIST_OPTIONS,
    JobOptions,
    Tier,
    describe_invalid,
    list_as_text,
    metadata_as_text,
)
from pagefarm_core.model.page_ranges import pages_as_text
from pagefarm_core.model.urls import checked_url, is_url
from pagefarm_core.settings import Settings
from pagefarm_core.store.uri import S3Uri


def _source(text: str) -> str:
    return checked_url(text) if is_url(text) else str(S3Uri.parse(text))


def _batch_name(text: str) -> str:
    """It must be able to stand as one part of a URL's path."""
    if "/" in text:
        raise ValueError("a batch's name can't hold a slash; use a hyphen in its place")
    if any(character < " " for character in text):
        raise ValueError("a batch's name can't hold a tab, a line break or a control character")
    if text.strip() in ("", ".", ".."):
        raise ValueError("a batch's name needs more than spaces or dots")
    return text


WebhookUrl = Annotated[str, Field(max_length=2000), AfterValidator(checked_url)]
S3Text = Annotated[str, AfterValidator(lambda text: str(S3Uri.parse(text)))]
GivenBatchName = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_batch_name)]
BatchName = Annotated[GivenBatchName, AfterValidator(str.strip)]


def request_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, with lists as text, which suits a form as well as JSON."""
    fields = {name: value for name, value in options.items() if value is not None}
    for name in LIST_OPTIONS:
        if text := list_as_text(fields.pop(name, "")):
            fields[name] = text
    for name, as_text in (("pages", pages_as_text), ("metadata", metadata_as_text)):
        if name in fields:
            try:
                fields[name] = as_text(fields[name])
            except ValueError as error:
                raise invalid(f"{name}: {error}.") from None
    return fields


def invalid(why: str) -> BadRequest:
    return BadRequest("invalid_options", why, "Correct that option and try again.")


class GivenOptions(JobOptions):
    @classmethod
    def checked(cls, fields: Mapping[str, Any]) -> Self:
        """Fields that are None were not given."""
        try:
            given = {name: value for name, value in fields.items() if value is not None}
            return cls.model_validate(given)
        except ValidationError as error:
            raise invalid(describe_invalid(error)) from None


class FarmOptions(GivenOptions):
    """What many documents can share."""

    engine: str = Field(
        "auto", max_length=64, description="What reads pages that need OCR; `auto` is the farm's."
    )
    priority: Priority = Field("normal", description="Higher priorities are served first.")
    batch: BatchName | None = Field(None, description="A name under which jobs are totalled.")
    output: S3Text | None = Field(
        None, description="An `s3://` prefix; the result goes to `<output>/<name>/`."
    )
    webhook: WebhookUrl | None = Field(None, description="Gets a signed POST when the job ends.")

    def options(self, default_engine: str, default_tier: Tier) -> JobOptions:
        """With the defaults filled in, so that they mean the same wherever they are read."""
        fields = self.model_dump(include=set(JobOptions.model_fields))
        if self.engine == "auto":
            fields["engine"] = default_engine
        # Workers and listings name an engine with its tier, so users may too.
        fields["engine"], named_tier = engine_and_tier(fields["engine"])
        tier = named_tier or default_tier
        if has_tiers(fields["engine"]):
            fields["tier"] = self.tier or tier
        if self.escalate == "none":
            fields["escalate"] = None
        elif self.escalate:
            fields["escalate"] = queue_name(self.escalate, tier)
        options = JobOptions(**fields)
        spec_for(options)
        return options


class JobRequest(FarmOptions):
    force: bool = Field(False, description="Convert again, even if a result could be reused.")
    password: SecretStr | None = Field(None, description="Opens an encrypted PDF; never stored.")
    name: str | None = Field(
        None, min_length=1, max_length=1000, description="The document's name, if not the file's."
    )
    origin: str | None = Field(
        None, max_length=200, description="Copied to the manifest, to tell apart equal names."
    )


class ObjectRequest(JobRequest):
    source: Annotated[str, AfterValidator(_source)] = Field(
        description="The document, as `s3://bucket/key` or an `http(s)` URL.", repr=False
    )


def resolved_options(request: FarmOptions, default_engine: str, settings: Settings) -> JobOptions:
    """The request's options, with all that the settings decide written into them."""
    by_default = None if request.ocr == "never" else settings.escalate
    second = request.escalate or by_default or "none"
    if second == "none" and (request.escalate_doubts or request.escalate_max_pages):
        raise BadRequest(
            "invalid_options",
            "escalate_doubts and escalate_max_pages have no effect without a second engine.",
            "Name one with `escalate`.",
        )
    if second != "none":
        cap = settings.escalate_max_pages
        doubts = request.escalate_doubts or (*sorted(settings.escalate_doubts),)
        escalation = {
            "escalate": second,
            # All are not spelled out, since an earlier client refuses a name that it doesn't know.
            "escalate_doubts": () if set(doubts) == set(DOUBT_CODES) else doubts,
            "escalate_max_pages": min(request.escalate_max_pages or cap, cap),
        }
        request = request.model_copy(update=escalation)
    return request.options(default_engine, settings.tier)
