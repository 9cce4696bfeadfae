"""What the clients' methods take."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from pagefarm_core.model.jobs import Priority
from pagefarm_core.model.options import Format, OcrMode, Tier
from pagefarm_core.model.status import JobStatus

Document = str | os.PathLike[str] | bytes
"""A path, an `s3://` URI, an `http(s)` URL, or the bytes themselves."""
JobRef = str | JobStatus


class JobOptionFields(TypedDict, total=False):
    """As in docs/reference/job-options.md."""

    engine: str
    tier: Tier
    ocr: OcrMode
    languages: str | Iterable[str]
    pages: str | int | Iterable[int]
    chunk_pages: int
    page_markers: bool
    images: bool
    prompt: str
    describe_figures: bool
    formats: str | Iterable[Format]
    passage_chars: int
    metadata: Mapping[str, Any] | str
    escalate: str
    escalate_doubts: str | Iterable[str]
    escalate_max_pages: int
    force: bool


class RetryOptions(JobOptionFields, total=False):
    doubtful: bool


class SubmitOptions(JobOptionFields, total=False):
    priority: Priority
    batch: str
    password: str
    name: str
    origin: str
    output: str
    webhook: str
