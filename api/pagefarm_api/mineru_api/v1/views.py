"""A parse job as MinerU's clients see it."""

import math
import time
from typing import get_args

from pagefarm_api.http.access import ANYONE, KEYLESS, Caller
from pagefarm_api.jobs.offer import default_engine, offered_queues
from pagefarm_api.mineru_api import records
from pagefarm_api.mineru_api.errors import ErrorDetail
from pagefarm_api.mineru_api.parse_jobs import (
    CANCELED,
    ERASED,
    JOB,
    ParseState,
    bad_pages,
    engines_of,
    file_state,
    iso_time,
    parse_jobs,
)
from pagefarm_api.mineru_api.submitting import MAX_FILES
from pagefarm_api.mineru_api.v1.files import output_files
from pagefarm_api.mineru_api.v1.responses import (
    AccessLevel,
    FileResult,
    OutputRef,
    ParseInfo,
    ParseJob,
    Progress,
    TierInfo,
    Usage,
)
from pagefarm_core import __version__
from pagefarm_core.connections.farm import Farm
from pagefarm_core.engine_specs import engine_specs, queue_name
from pagefarm_core.errors import Notice
from pagefarm_core.model.jobs import JobState
from pagefarm_core.model.options import Tier
from pagefarm_core.model.page_ranges import format_pages

_USAGE_SECONDS = 24 * 3600


def parse_job_view(farm: Farm, caller: Caller, state: ParseState) -> ParseJob:
    record = state.record
    files = [_file_result(farm, state, number) for number in range(len(record.files))]
    link = f"/v1/parse/jobs/{JOB}{record.id}"
    return ParseJob(
        job_id=JOB + record.id,
        status=state.status,
        created_at=iso_time(state.created_at),
        started_at=iso_time(state.started_at) if state.started_at else None,
        finished_at=iso_time(state.finished_at) if state.finished_at else None,
        tier=record.tier,
        output_formats=record.output_formats,
        access_level=_access_level(caller),
        progress=Progress(
            completed=sum(file.status == "completed" for file in files),
            failed=sum(file.status == "failed" for file in files),
            total=len(files),
        ),
        files=files,
        links={"self": link, "cancel": link},
    )


def _file_result(farm: Farm, state: ParseState, number: int) -> FileResult:
    file, entry = state.record.files[number], state.entries[number]
    result = FileResult(
        file_id=file.file_id,
        name=state.name_of(number),
        page_range=file.page_range,
        status="failed",
    )
    if entry is None:
        if file.state_without_job in (JobState.FAILED, JobState.CANCELLED):
            result.error = _detail(file.refusal or ERASED, "invalid_request_error")
        else:
            result.status = "completed"
        return result
    job, outcome = entry.job, entry.outcome
    result.parse = ParseInfo(model_used=engines_of(entry), parser_version=f"pagefarm {__version__}")
    if not (entry.state.ended and outcome):
        result.status = "queued" if entry.state is JobState.QUEUED else "running"
    elif file_state(entry) in (JobState.FAILED, JobState.CANCELLED):
        result.error = _detail(outcome.error or bad_pages(job.id, outcome) or CANCELED)
    else:
        seconds = outcome.finished_at - (outcome.started_at or job.created_at)
        result.status, result.parse.duration_ms = "completed", max(round(1000 * seconds), 0)
        result.page_range = job.options.pages or format_pages(range(1, outcome.pages.total + 1))
        result.error = _detail(notice) if (notice := bad_pages(job.id, outcome)) else None
        result.output_files = dict.fromkeys(records.OUTPUT_FORMATS) | {
            output.format: OutputRef(file_id=output.id, bytes=output.outputs.size(output.format))
            for output in output_files(farm, state, number)
        }
    return result


def _detail(notice: Notice, kind: str = "engine_error") -> ErrorDetail:
    return ErrorDetail(type=kind, code=notice.code, message=str(notice))


def _access_level(caller: Caller) -> AccessLevel:
    return "anonymous" if caller in (ANYONE, KEYLESS) else "registered"


def served_tiers(farm: Farm) -> list[TierInfo]:
    engine, offered = default_engine(farm), offered_queues(farm)
    tiers = []
    for tier in get_args(Tier):
        if (reader := queue_name("mineru", tier)) in offered:
            what = f"MinerU's {tier}."
            if not engine_specs()[reader].reads_text_layer:
                what += " Pages with a good text layer are read by Pagefarm's engine `text`."
            tiers.append(TierInfo(id=tier, description=what, current_model=reader))
        elif engine != "mineru":
            why = f"Runs on this farm's engine, {engine}, and not on MinerU's models."
            tiers.append(TierInfo(id=tier, description=why, current_model=engine))
    return tiers


def usage_view(farm: Farm, caller: Caller) -> Usage:
    settings, since = farm.settings, time.time() - _USAGE_SECONDS
    jobs = files = pages = 0
    for state in parse_jobs(farm, caller, "desc", since=since):
        done = [e for e in state.entries if e and e.outcome and e.outcome.result]
        jobs, files = jobs + 1, files + len(done)
        pages += sum(entry.pages.total for entry in done)
    return Usage(
        access_level=_access_level(caller),
        billing_period={"start": iso_time(since), "end": None},
        current={"pages_processed": pages, "files_processed": files, "jobs_created": jobs},
        limits={
            "max_pages_per_file": settings.max_pages,
            "max_file_size_bytes": settings.max_bytes,
            "max_files_per_job": MAX_FILES,
            "max_concurrent_jobs": settings.max_backlog,
            "max_file_retention_days": math.ceil(settings.retention_days or 0) or None,
        },
    )
