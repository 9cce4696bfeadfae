"""One document of a `convert` run. Its unfinished work is kept in the output folder."""

import contextlib
import os
import threading
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pagefarm.inputs import Input
from pagefarm.report import DocumentReport
from pagefarm_core.engine_specs import OFFICE_QUEUE, REDUCE_QUEUE, TEXT_QUEUE, spec_for
from pagefarm_core.errors import DocumentError, Notice
from pagefarm_core.model.jobs import Job, JobState, Outcome, Source
from pagefarm_core.model.manifest import MANIFEST_FILE, MARKDOWN_FILE, READINGS_FILE, Manifest
from pagefarm_core.model.names import digest, file_sha256
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.plan import Plan
from pagefarm_core.outages import Checkpoint
from pagefarm_core.settings import Settings
from pagefarm_core.steps.chunk_work import resumable_plan
from pagefarm_core.steps.earlier_readings import restore_readings
from pagefarm_core.steps.earlier_results import keep_earlier
from pagefarm_core.steps.publishing import read_manifest, replace_result, write_manifest
from pagefarm_core.steps.splitting import Splitter
from pagefarm_core.store import FolderStore, StoredObject, records
from pagefarm_core.store.folder_lock import locked_folder
from pagefarm_core.store.staging import take_over
from pagefarm_workers.reduce.versions import reducer_versions
from pagefarm_workers.runtime.reader.host import engine_class

_SOURCE_RECORD = "source-path"


def known_versions(options: JobOptions, settings: Settings) -> dict[str, dict[str, str]]:
    """For each engine that the options can bring in, what it would run with."""
    spec = spec_for(options)
    unused = options.ocr == "never" and not spec.reads_text_layer
    engines = filter(
        None, [TEXT_QUEUE, OFFICE_QUEUE, None if unused else spec.name, options.escalate]
    )
    versions = {engine: engine_class(engine).versions(engine, settings) for engine in engines}
    return versions | {REDUCE_QUEUE: reducer_versions()}


def recorded_source(folder: Path) -> Path:
    """Where the document of a result was when `convert` read it."""
    with zipfile.ZipFile(folder / READINGS_FILE) as archive:
        has_record = _SOURCE_RECORD in archive.namelist()  # a farm's result has none
        relative = os.fsdecode(archive.read(_SOURCE_RECORD)) if has_record else f"../{folder.name}"
    return (folder / relative).resolve()


def unreadable(document: Input, error: OSError) -> DocumentError:
    return DocumentError("unreadable_input", f"{document.name} can't be read: {error.strerror}.")


@dataclass
class Conversion:
    input: Input
    readable: Path
    """The input, or its decrypted copy."""
    folder: Path
    job: Job
    work: FolderStore
    versions: dict[str, dict[str, str]]
    seen: StoredObject | None
    """The manifest that was in the folder when the job was decided on."""
    members: list[str] = field(default_factory=list)
    pages_total: int = 0
    pages_done: int = 0
    chunks_left: int = 0
    parts: list[str] = field(default_factory=list)
    escalated: bool = False
    ended: bool = False
    replaced: Notice | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    _claim: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)

    @staticmethod
    def job_for(source: Source, options: JobOptions, folder: Path, work: FolderStore) -> Job:
        """The id is derived from the output folder, so a new source or options replace its work."""
        return Job(
            id=digest(folder.absolute().relative_to(work.root.parent).as_posix()),
            owner="local",
            source=source,
            options=options,
        )

    @property
    def all_parts(self) -> list[str]:
        return [*self.job.earlier_parts, *sorted(self.parts)]

    def claim_folder(self, while_waiting: Callable[[], None]) -> bool:
        """Keeps other runs out until `release_folder`. False if one has changed the result."""
        self._claim.enter_context(locked_folder(self.folder, while_waiting))
        place = FolderStore(self.folder)
        take_over(place)
        return place.head(MANIFEST_FILE) == self.seen

    def release_folder(self) -> None:
        self._claim.close()

    def finished_before(self) -> Manifest | None:
        """A result of this very work, though it may have other formats, or bad pages."""
        manifest = read_manifest(FolderStore(self.folder))
        if (
            manifest
            and manifest.state != "failed"
            and manifest.source.sha256 == self.job.source.sha256
            and manifest.options.without_formats() == self.job.options.without_formats()
            and manifest.was_made_with(self.versions)
            and (self.folder / MARKDOWN_FILE).is_file()
        ):
            return manifest
        return None

    def plan(self, splitter: Splitter, checkpoint: Checkpoint) -> Plan:
        """Split the document, unless an interrupted run has."""
        self._resume_or_start()
        job, earlier = self.job, None
        if plan := resumable_plan(self.work, job):
            return plan
        if job.revision:
            earlier = restore_readings(job, self.work, FolderStore(self.folder), "", bool)
            if not job.redo:
                records.Records(self.work).save_plan(job, earlier)
                return earlier
        try:  # it was opened long ago, and may have been moved since
            self.readable.stat()
        except OSError as error:
            raise unreadable(self.input, error) from None
        sha256 = job.source.sha256 or ""
        plan = splitter.split(
            job, self.readable, sha256, self.work, checkpoint, None, earlier, self.members
        )
        self.unchanged_source()
        return plan

    def drop_decrypted_copy(self) -> None:
        if self.readable != self.input.path:
            self.readable.unlink(missing_ok=True)

    def drop_unpacked_copy(self) -> None:
        if self.input.container:
            self.input.path.unlink(missing_ok=True)

    def unchanged_source(self) -> Path:
        """What is read in one file must not pass for another's, or be laid over it."""
        is_copy = self.readable != self.input.path
        try:
            if is_copy or file_sha256(self.readable) == self.job.source.sha256:
                return self.readable
        except OSError as error:
            raise unreadable(self.input, error) from None
        message = f"{self.input.name} was changed while it was being read."
        raise DocumentError("source_changed", message, "Convert it again.")

    def _resume_or_start(self) -> None:
        stored = records.Records(self.work)
        same = [self.job.source.sha256 or "", self.job.options.model_dump_json()]
        if self.job.revision:
            same.append(self.job.model_dump_json(include={"revision", "redo"}))
        fingerprint = digest(*same, repr(self.versions))
        earlier = stored.job(self.job.id)
        if (
            earlier
            and earlier.fingerprint == fingerprint
            and not self.job.force
            and (earlier.revision is None) == (self.job.revision is None)
            and all(map(self.work.head, earlier.earlier_parts))
        ):
            self.job = earlier.model_copy(update={"source": self.job.source, "force": False})
        else:
            stored.erase(self.job.id)
            # The round names the folder of the parts, so no other work's part can land in it.
            work = {"fingerprint": fingerprint, "round": int(fingerprint[:12], 16)}
            self.job = self.job.model_copy(update=work)
            stored.save_job(self.job)

    def publish(
        self, built: Path, manifest: Manifest, parts: list[str], checkpoint: Checkpoint
    ) -> None:
        with zipfile.ZipFile(built / READINGS_FILE, "a") as archive:
            # Relative, so that it still holds when a folder above both is moved.
            source = (self.input.container or self.input).path
            relative = os.path.relpath(source.resolve(), self.folder.resolve())
            archive.writestr(zipfile.ZipInfo(_SOURCE_RECORD), os.fsencode(relative))
        place = FolderStore(self.folder)
        write_manifest(built, manifest)
        self.replaced = keep_earlier(built, place, str(self.folder))
        checkpoint()
        replace_result(built, place)
        self.drop_unpacked_copy()
        stored = records.Records(self.work)
        has_bad_pages = manifest.failed_pages or manifest.degraded_pages
        if has_bad_pages and not self.job.revision:  # the next run redoes only those
            stored.save_job(self.job.retried(Outcome.of(manifest, MANIFEST_FILE, parts)))
            self.work.delete_prefix(records.chunk_key(self.job, ""))
        else:
            stored.erase(self.job.id)

    def report(self, manifest: Manifest, reused: bool = False) -> DocumentReport:
        return DocumentReport(
            self.input.name,
            JobState(manifest.state),
            pages=len(manifest.pages),
            folder=self.folder,
            warnings=manifest.warnings,
            failed_pages=manifest.failed_pages,
            degraded_pages=manifest.degraded_pages,
            doubtful_pages=manifest.doubtful_pages,
            reused=reused,
            replaced=self.replaced,
        )
