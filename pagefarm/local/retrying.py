"""`retry FOLDER`: reads pages of the results that `convert` wrote again, or adds formats."""

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from pagefarm.inputs import WORK_FOLDER, Input, find_inputs
from pagefarm.local.conversion import Conversion, known_versions, recorded_source
from pagefarm.local.engine_choice import choose_engine
from pagefarm.local.runner import Runner
from pagefarm.report import DocumentReport, Watcher
from pagefarm_core.engine_specs import spec_for
from pagefarm_core.errors import BadRequest, Conflict, DocumentError, SettingsError
from pagefarm_core.model.jobs import Job, Source
from pagefarm_core.model.manifest import MANIFEST_FILE, READINGS_FILE, Manifest
from pagefarm_core.model.names import file_sha256
from pagefarm_core.requests.retry_request import RetryRequest
from pagefarm_core.settings import Settings
from pagefarm_core.steps.earlier_readings import readings_missing
from pagefarm_core.steps.publishing import read_manifest
from pagefarm_core.steps.splitting import Splitter
from pagefarm_core.store import FolderStore
from pagefarm_core.store.folder_lock import locked_folder
from pagefarm_core.store.staging import INCOMING_FOLDER, take_over


@dataclass
class FolderRetry:
    folder: Path
    """One result, or a folder of them."""
    request: RetryRequest
    settings: Settings
    sources: Path | None = None
    """Where to look for the documents, if they have been moved."""
    password: str | None = None

    def run(self, watcher: Watcher) -> None:
        """Gives no report for a result that the request doesn't apply to."""
        self._finish_interrupted()
        jobs: dict[Path, Job] = {}
        for folder, manifest in self._results().items():
            try:
                jobs[folder] = self._job(folder, manifest)
            except Conflict:
                continue
            except BadRequest as error:
                if error.code != "pages_out_of_range":
                    raise
                watcher.finished(DocumentReport.failed(manifest.source.name, error))
        if not jobs:
            return
        queues = sorted({spec_for(job.reading_options).name for job in jobs.values() if job.redo})
        for queue in queues:
            choose_engine(queue, None, self.settings, watcher.note)
        openers = [partial(self._open, folder, job) for folder, job in jobs.items()]
        with closing(Runner(self.settings, queues, None, watcher)) as runner:
            runner.run(openers, self._work)

    @cached_property
    def _work(self) -> FolderStore:
        folder = self.folder.resolve()
        return FolderStore((folder.parent if _result_in(folder) else folder) / WORK_FOLDER)

    def _finish_interrupted(self) -> None:
        """A run that was killed as it replaced a result has left that without its manifest."""
        for folder in [path.parent for path in self.folder.rglob(INCOMING_FOLDER)]:
            with locked_folder(folder):
                take_over(FolderStore(folder))

    def _results(self) -> dict[Path, Manifest]:
        folders = sorted(path.parent for path in self.folder.rglob(MANIFEST_FILE))
        shown = (
            folder
            for folder in folders
            if not any(part.startswith(".") for part in folder.relative_to(self.folder).parts)
        )
        results = {folder: manifest for folder in shown if (manifest := _result_in(folder))}
        if not results:
            raise SettingsError(
                "no_results",
                f"{self.folder} holds no result.",
                "Give a folder that `convert` wrote.",
            )
        return results

    def _job(self, folder: Path, manifest: Manifest) -> Job:
        source = Source(size=0, **manifest.source.model_dump(include=set(Source.model_fields)))
        place = self.folder.resolve() / folder.relative_to(self.folder)
        job = Conversion.job_for(source, manifest.options, place, self._work)
        return self.request.revised(job, manifest, str(folder), self.settings)

    def _open(
        self, folder: Path, job: Job, splitter: Splitter, spare: Path
    ) -> Conversion | DocumentReport:
        name, seen = job.source.name, FolderStore(folder).head(MANIFEST_FILE)
        try:
            if not self._still_applies(folder, job):
                why = f"Another run has replaced the result of {name}."
                raise DocumentError("result_replaced", why, "Look at it, and retry if need be.")
            if not (folder / READINGS_FILE).is_file():
                raise readings_missing(name)
            path = readable = recorded_source(folder)
            container = None
            if job.redo or "pdf" in job.options.formats:
                if member := _member_of(path, job.source, splitter, spare.with_suffix(".members")):
                    path, container = member, Input(path, path.name)
                path = self._find_source(path, job.source)
                readable = splitter.inspect(path, name, self.password, spare).readable
        except DocumentError as error:
            return DocumentReport.failed(name, error)
        versions = known_versions(job.reading_options, self.settings) if job.redo else {}
        conversion = Conversion(
            Input(path, name, container), readable, folder, job, self._work, versions, seen
        )
        conversion.pages_total = len(job.redo)
        return conversion

    def _still_applies(self, folder: Path, job: Job) -> bool:
        manifest = _result_in(folder)
        try:
            now = manifest and self._job(folder, manifest)
        except (Conflict, BadRequest):
            return False
        return bool(now and now.model_copy(update={"created_at": job.created_at}) == job)

    def _find_source(self, recorded: Path, source: Source) -> Path:
        if recorded.is_file() and file_sha256(recorded) == source.sha256:
            return recorded
        if moved := self._moved_sources.get(source.sha256 or ""):
            return moved
        raise DocumentError(
            "source_lost",
            f"The document that this result was made of is no longer at {recorded}.",
            "Give the unchanged file, or a folder that holds it, with --source.",
        )

    @cached_property
    def _moved_sources(self) -> dict[str, Path]:
        documents = find_inputs([self.sources]).documents if self.sources else []
        return {file_sha256(document.path): document.path for document in documents}


def _member_of(container: Path, source: Source, splitter: Splitter, folder: Path) -> Path | None:
    """Unpacks the document again, if it came from that zip or mail."""
    if "/" not in source.name or not container.is_file():
        return None
    paths = [member.path for member in splitter.unpack(container, container.name, folder)]
    found = next((path for path in paths if file_sha256(path) == source.sha256), None)
    for path in set(paths) - {found}:
        path.unlink()
    return found


def _result_in(folder: Path) -> Manifest | None:
    manifest = read_manifest(FolderStore(folder))
    return manifest if manifest and manifest.state != "failed" else None
