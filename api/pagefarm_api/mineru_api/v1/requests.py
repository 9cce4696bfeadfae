"""What MinerU's clients send."""

from typing import Annotated, Any, ClassVar, Literal, Self

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pagefarm_api.http.openapi import inline_schema, json_body
from pagefarm_api.http.uploads import receive_json
from pagefarm_api.mineru_api.errors import BadField
from pagefarm_api.mineru_api.records import OUTPUT_FORMATS, ParseMethod
from pagefarm_api.mineru_api.submitting import MAX_FILES
from pagefarm_core.model.options import Tier, describe_invalid

_MAX_BODY_BYTES = 8 * 1024**2  # for inline sources
Sha256 = Annotated[str, Field(pattern="^[a-f0-9]{64}$")]
FileName = Annotated[str, Field(min_length=1, max_length=1000)]
OutputFormats = Annotated[
    list[str], Field(min_length=1, description=f"Any of {', '.join(OUTPUT_FORMATS)}.")
]
ResponseFormat = Annotated[
    Literal["json", "zip"], Field(description="The outputs inline, or the files of their zip.")
]


class _Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Body(_Fields):
    """Routes parse it themselves: FastAPI would read a body of any size before checking the key."""

    example: ClassVar[dict[str, Any]]
    required: ClassVar[bool] = True

    @classmethod
    async def receive(cls, request: Request) -> Self:
        fields = await receive_json(request, _MAX_BODY_BYTES, may_be_empty=not cls.required)
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            fault = error.errors()[0]
            code = "unsupported_source" if fault["type"] == "union_tag_invalid" else None
            param = ".".join(map(str, fault["loc"]))
            raise BadField(param, code or "invalid_request", describe_invalid(error)) from None

    @classmethod
    def documented(cls) -> dict[str, Any]:
        return json_body(inline_schema(cls), cls.example, cls.required)


class ExpiresAfter(_Fields):
    anchor: Literal["created_at"] = "created_at"
    seconds: int = Field(3600, ge=1, le=30 * 24 * 3600)


class NewUpload(_Body):
    example: ClassVar = {"filename": "report.pdf", "bytes": 48213, "mime_type": "application/pdf"}

    filename: FileName
    bytes: int = Field(gt=0)
    mime_type: str = Field(max_length=200, pattern="^[ -~]+$")
    purpose: Literal["parse", "input_image"] = "parse"
    sha256sum: Sha256 | None = None
    expires_after: ExpiresAfter | None = None


class Completion(_Body):
    example: ClassVar = {"sha256sum": "9f86d081" * 8}
    required: ClassVar = False

    sha256sum: Sha256 | None = None


class FileIdSource(_Fields):
    type: Literal["file_id"]
    file_id: str


class InlineSource(_Fields):
    type: Literal["inline"]
    name: FileName
    data: str = Field(min_length=1, description="The document in base64.")


class RefusedSource(BaseModel):
    """A caller must not make the farm read its own disk or other hosts."""

    type: Literal["local", "url"]


class FileEntry(_Fields):
    source: FileIdSource | InlineSource | RefusedSource = Field(discriminator="type")
    page_range: str | None = Field(
        None, max_length=4000, description="As `1-5,8,r3-r1`, where `r1` is the last page."
    )


class NewParseJob(_Body):
    example: ClassVar = {
        "files": [{"source": {"type": "file_id", "file_id": "file-7c1e"}, "page_range": "1-5"}],
        "output_formats": ["markdown", "zip"],
    }

    files: list[FileEntry] = Field(min_length=1, max_length=MAX_FILES)
    tier: Tier | None = None
    ocr_mode: ParseMethod = "auto"
    output_formats: OutputFormats = ["markdown"]
    callback: dict[str, Any] | None = Field(None, description="Refused: poll the job.")


class TaskQuery(_Fields):
    """The options of a task whose body is a form or a file."""

    tier: Tier | None = Field(None, description="MinerU's tier; `/v1/tiers` says what it runs on.")
    ocr_mode: ParseMethod = Field(
        "auto", description="`ocr` ignores text layers; `txt` runs no OCR."
    )
    page_range: str = Field("", max_length=4000, description="As `1-5,8,r3-r1`, for every file.")
    output_formats: OutputFormats = ["markdown"]
    filename: FileName | None = Field(None, description="The name of a file sent as the body.")
    sha256sum: Sha256 | None = Field(None, description="Checks a file sent as the body.")


class WaitingTaskQuery(TaskQuery):
    response_format: ResponseFormat = "json"
    wait_timeout: int = Field(300, ge=1, le=3600, description="Seconds to wait for the result.")
