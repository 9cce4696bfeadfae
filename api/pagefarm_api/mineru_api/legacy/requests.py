"""The form that `/file_parse` and `/tasks` take."""

from typing import Any

from pydantic import Field

from pagefarm_api.http.access import Caller
from pagefarm_api.http.openapi import inline_schema, request_body
from pagefarm_api.http.problems import checked_body
from pagefarm_api.http.uploads import Form
from pagefarm_api.mineru_api.parse_jobs import ParseState
from pagefarm_api.mineru_api.records import LegacyOptions
from pagefarm_api.mineru_api.submitting import FILES_SCHEMA, Document, new_record, submit
from pagefarm_api.mineru_api.tiers import backend_options
from pagefarm_api.service import Service
from pagefarm_core.model.languages import SCRIPTS

_LAST_PAGE_ID = 99_999
_LANGUAGES = {
    **{name.lower(): [*SCRIPTS[name].packs] for name in ("Arabic", "Cyrillic", "Devanagari")},
    **{code: [code] for code in ("el", "ta", "te", "th")},
    "east_slavic": ["ru", "uk", "be"],
    "ka": ["kn"],  # PaddleOCR's name for Kannada
    "korean": ["ko"],
}


class _Fields(LegacyOptions):
    """Other fields are ignored, as on MinerU's server."""

    start_page_id: int = Field(0, ge=0, le=10**9, description="The first page, counted from 0.")
    end_page_id: int = Field(
        _LAST_PAGE_ID, le=10**9, description="The last page, counted from 0. Negative: to the end."
    )
    lang_list: str = Field(
        "", description="MinerU's names of languages, for the option `languages`."
    )

    @property
    def languages(self) -> str | None:
        """Those that name no other script leave it to be detected, as clients send `ch` unasked."""
        return ",".join(x for y in self.lang_list.split(",") for x in _LANGUAGES.get(y, ())) or None

    @property
    def page_range(self) -> str:
        to_the_end = not 0 <= self.end_page_id < _LAST_PAGE_ID
        if to_the_end and not self.start_page_id:
            return ""
        return f"{self.start_page_id + 1}-{'r1' if to_the_end else self.end_page_id + 1}"


def form_body() -> dict[str, Any]:
    schema = inline_schema(_Fields)
    schema["required"] = ["files"]
    schema["properties"]["files"] = FILES_SCHEMA
    example = {"files": ["%PDF-1.7 ..."], "backend": "pipeline", "return_content_list": True}
    return request_body({"multipart/form-data": {"schema": schema, "example": example}})


def submit_form(service: Service, caller: Caller, form: Form) -> ParseState:
    fields = checked_body(_Fields, form.fields)
    engine = backend_options(service.farm, fields.backend)
    record = new_record(
        caller,
        tier=engine.get("tier") or service.settings.tier,
        output_formats=["markdown"],
        legacy=LegacyOptions(**fields.model_dump()),
    )
    documents = [Document.received(upload, fields.page_range) for upload in form.files]
    options = engine | {"languages": fields.languages}
    return submit(service, caller, record, documents, options, fields.parse_method)
