"""Makes a job of each document in a zip or a mail, as the container's own job is split."""

import secrets
from functools import partial
from pathlib import Path

from pagefarm_api.http.access import Access
from pagefarm_api.intake.destinations import claim_destination
from pagefarm_api.intake.storing import store_job_with_source
from pagefarm_core.model.jobs import Job, Source
from pagefarm_core.model.names import file_sha256, member_origin
from pagefarm_core.model.plan import Member
from pagefarm_core.steps.leased_step import LeasedStep
from pagefarm_core.steps.splitting import Inspection, Splitter


def accept_members(step: LeasedStep, splitter: Splitter, source: Path) -> list[str]:
    """Returns their names. It is safe to repeat. One that is broken fails in its own split."""
    farm, folder = step.farm, source.with_name("members")
    members = splitter.unpack(source, step.job.source.name, folder, step.checkpoint)
    for member in members:
        step.checkpoint()
        job = _member_job(step.job, member)
        step.retrying(partial(claim_destination, farm, Access(farm.settings), job))
        step.retrying(partial(store_job_with_source, farm, job, Inspection(0, member.path)))
    return [member.name for member in members]


def _member_job(container: Job, member: Member) -> Job:
    origin = container.source.origin or container.source.uri
    source = Source(
        name=f"{container.source.name}/{member.name}",
        size=member.path.stat().st_size,
        sha256=file_sha256(member.path),
        origin=origin and member_origin(origin, member.name),
    )
    job_id = container.member_id(member.name)
    return Job(
        **container.model_dump(include={"owner", "priority", "batch", "force", "webhook"}),
        id=job_id,
        source=source,
        options=container.options,
        destination=container.destination and f"{container.destination}{member.name}/",
        container=container.id,
        fingerprint=job_id,
        round=secrets.randbits(48),
        # At a destination it ranks as its container does, however late that was split.
        created_at=container.created_at,
        source_time=container.source_time,
    )
