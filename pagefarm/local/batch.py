"""`convert`: gives each input its folder, and converts those whose result isn't there yet."""

from functools import partial
from pathlib import Path

from pagefarm.inputs import WORK_FOLDER, Destinations, Input
from pagefarm.local.conversion import Conversion, known_versions, unreadable
from pagefarm.local.runner import Runner
from pagefarm.report import DocumentReport
from pagefarm_core.errors import DocumentError
from pagefarm_core.model.jobs import Source
from pagefarm_core.model.manifest import MANIFEST_FILE, READINGS_FILE, Manifest
from pagefarm_core.model.names import file_sha256
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.page_ranges import select_pages
from pagefarm_core.model.parts import SecondReading
from pagefarm_core.requests.job_request import JobRequest
from pagefarm_core.settings import Settings
from pagefarm_core.steps.publishing import holds_another_document
from pagefarm_core.steps.splitting import Splitter
from pagefarm_core.store import FolderStore, StoredObject
from pagefarm_core.store.records import Records


class Batch:
    def __init__(
        self,
        settings: Settings,
        request: JobRequest,
        options: JobOptions,
        output: Path,
        runner: Runner,
    ) -> None:
        self._request, self._options, self._output = request, options, output
        self._work = FolderStore(output / WORK_FOLDER)
        self._runner = runner
        self._versions = known_versions(options, settings)
        self._folders: dict[Input, Path] = {}
        self._members: dict[Input, list[str]] = {}

    def run(self, documents: list[Input]) -> list[DocumentReport]:
        destinations = Destinations(self._output, documents)
        openers = [partial(self._open, document, destinations) for document in documents]
        return self._runner.run(openers, self._work)

    def _open(
        self, document: Input, destinations: Destinations, splitter: Splitter, spare: Path
    ) -> Conversion | DocumentReport:
        password = self._request.password.get_secret_value() if self._request.password else None
        try:
            try:
                sha256, size = file_sha256(document.path), document.path.stat().st_size
                found = splitter.inspect(document.path, document.name, password, spare)
            except OSError as error:
                raise unreadable(document, error) from None
            pages = select_pages(self._options.pages, found.pages)
            if found.is_container and not document.container and document not in self._members:
                self._add_members(document, destinations, splitter, spare.with_suffix(".members"))
        except DocumentError as error:
            return DocumentReport.failed(document.name, error)
        folder, seen = self._folder_for(document, sha256, destinations)
        source = Source(
            name=document.name, size=size, pages=found.pages, sha256=sha256, origin=document.origin
        )
        job = Conversion.job_for(source, self._options, folder, self._work)
        job = job.model_copy(update={"force": self._request.force})
        conversion = Conversion(
            document, found.readable, folder, job, self._work, self._versions, seen
        )
        conversion.pages_total, conversion.members = len(pages), self._members.get(document, [])
        if not self._request.force and (manifest := conversion.finished_before()):
            options = _with_formats(manifest, self._options)
            redo = sorted({*manifest.failed_pages, *manifest.degraded_pages})
            if options == manifest.options and not redo:
                conversion.drop_unpacked_copy()
                return conversion.report(manifest, reused=True)
            # The work folder has the parts of a partial result, unless that has been revised.
            has_parts = Records(self._work).has_job(job.id) and not manifest.was_retried
            can_resume = has_parts and options == manifest.options == self._options
            if not can_resume and (folder / READINGS_FILE).is_file():
                revision = {"options": options, "revision": SecondReading(), "redo": redo}
                conversion.job, conversion.pages_total = job.model_copy(update=revision), len(redo)
        return conversion

    def _add_members(
        self, container: Input, destinations: Destinations, splitter: Splitter, folder: Path
    ) -> None:
        members = splitter.unpack(container.path, container.name, folder)
        self._members[container] = [member.name for member in members]
        documents = [Input(x.path, f"{container.name}/{x.name}", container) for x in members]
        self._runner.add([partial(self._open, document, destinations) for document in documents])

    def _folder_for(
        self, document: Input, sha256: str, destinations: Destinations
    ) -> tuple[Path, StoredObject | None]:
        """With the manifest that is there. A document stays with its folder until that is taken."""
        while True:
            if document not in self._folders:
                name = document.name
                if document.container and (outer := self._folders.get(document.container)):
                    name = destinations.name_below(outer, document.member_name)
                self._folders[document] = destinations.choose(name, document.origin, sha256)
            folder = self._folders[document]
            seen = FolderStore(folder).head(MANIFEST_FILE)
            if not holds_another_document(FolderStore(folder), document.origin, sha256):
                return folder, seen
            del self._folders[document]


def _with_formats(manifest: Manifest, asked: JobOptions) -> JobOptions:
    """The result's options, with the formats that it lacks, and with no other run's metadata."""
    added: dict[str, object] = {"formats": manifest.options.formats + asked.formats}
    added["metadata"] = asked.metadata
    if "passages" in asked.formats:
        added["passage_chars"] = asked.passage_chars
    return JobOptions.model_validate(dict(manifest.options) | added)
