"""What a retry may change: which pages are read again and how, and the result's formats."""

from typing import Any

from pydantic import Field

from pagefarm_core.engine_specs import OFFICE_QUEUE, engine_specs, queues_of
from pagefarm_core.errors import BadRequest, Conflict, DocumentError
from pagefarm_core.model.jobs import Job
from pagefarm_core.model.manifest import Manifest
from pagefarm_core.model.options import FORMAT_OPTIONS, JobOptions
from pagefarm_core.model.page_ranges import format_pages, select_pages
from pagefarm_core.model.parts import SecondReading
from pagefarm_core.model.status import with_example
from pagefarm_core.requests.job_request import GivenOptions, JobRequest, invalid, resolved_options
from pagefarm_core.settings import Settings


class RetryRequest(GivenOptions):
    """What is left out stays as the job had it."""

    model_config = with_example({"doubtful": True, "ocr": "always"})

    engine: str = Field("auto", max_length=64, description="What reads the pages again.")
    doubtful: bool = Field(False, description="Read the result's doubtful pages again.")
    force: bool = Field(False, description="Use the new reading even if it seems the worse.")

    @property
    def changes(self) -> dict[str, Any]:
        """The job options that were given."""
        names = self.model_fields_set & JobOptions.model_fields.keys()
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        return {name: value for name, value in given.items() if (name, value) != ("engine", "auto")}

    @property
    def is_plain(self) -> bool:
        return not (self.doubtful or self.changes)

    def restarted(self, job: Job, settings: Settings) -> Job:
        """The next run of a job that has no result: from the start, with the options given."""
        if self.doubtful:
            raise Conflict(
                "nothing_to_retry",
                f"{job.source.name} has no result, so it has no doubtful pages.",
                "Retry it without `doubtful`.",
            )
        options = _changed(job.options, self.changes, settings)
        return job.model_copy(
            update={"run": job.run + 1, "round": job.round + 1, "options": options}
        )

    def revised(self, job: Job, manifest: Manifest, result: str, settings: Settings) -> Job:
        """The next run of a job whose result, at `result`, has this manifest."""
        changes = self.changes
        changes.pop("pages", None)
        of_formats = {name: changes.pop(name) for name in FORMAT_OPTIONS if name in changes}
        if "formats" in of_formats:
            of_formats["formats"] += manifest.options.formats
        options = JobOptions.model_validate(dict(manifest.options) | of_formats)
        pages = self._pages(manifest)
        if changes and not (self.doubtful or self.pages):
            raise invalid(f"{min(changes)}: it needs `doubtful` or `pages`, to say what to read.")
        if not pages and options == manifest.options:
            lacking = "no doubtful pages" if self.doubtful else "those formats already"
            raise Conflict("nothing_to_retry", f"The result of {job.source.name} has {lacking}.")
        if changes.get("page_markers", options.page_markers) != options.page_markers:
            raise invalid("page_markers: it holds for a whole result, so a retry can't change it.")
        reading = _reading_options(options, changes, settings) if pages else options
        return job.model_copy(
            update={
                "run": job.run + 1,
                "round": job.round + 1,
                "options": options,
                "redo": pages,
                "revision": SecondReading(options=reading, force=self.force),
                "earlier_parts": [],
                "earlier_result": result,
            }
        )

    def _pages(self, manifest: Manifest) -> list[int]:
        pages = set(manifest.doubtful_pages if self.doubtful else [])
        if self.pages:
            try:
                named = select_pages(self.pages, manifest.source.pages)
            except DocumentError as error:
                raise BadRequest(error.code, error.message, error.remedy) from None
            if lacking := set(named) - {page.page for page in manifest.pages}:
                raise BadRequest(
                    "pages_out_of_range",
                    f"The result doesn't hold page {format_pages(lacking)}.",
                    "To add pages, convert the document again with a wider `pages`.",
                )
            if any(page.engine == OFFICE_QUEUE for page in manifest.pages):
                raise Conflict(
                    "nothing_to_retry",
                    f"{manifest.source.name} is no PDF or image, and has no page to read by OCR.",
                    "For another reading of it, save it as a PDF and convert that.",
                )
            blank = {page.page for page in manifest.pages if page.route == "blank"}
            if blank >= set(named):
                raise BadRequest("pages_out_of_range", f"Page {format_pages(named)} is blank.")
            pages.update(set(named) - blank)
        return sorted(pages)


def _reading_options(
    options: JobOptions, changes: dict[str, Any], settings: Settings
) -> JobOptions:
    """By default the job's second engine, if it has one, and OCR: the text layer was tried."""
    second = changes.pop("escalate", options.escalate)
    defaults = {"ocr": "always"} | ({"engine": second} if second not in (None, "none") else {})
    alone = {"escalate": "none", "pages": None}
    return _changed(options.without_formats(), defaults | changes | alone, settings)


def _changed(options: JobOptions, changes: dict[str, Any], settings: Settings) -> JobOptions:
    """The options that belong to an engine leave with it."""
    kept = dict(options) | {"escalate": options.escalate or "none"}
    if changes.get("engine", options.engine) != options.engine:
        del kept["tier"]
    if changes.get("escalate") == "none":
        del kept["escalate_doubts"], kept["escalate_max_pages"]
    prompt = {name: kept.pop(name) for name in ("prompt", "describe_figures")}
    changed = resolved_options(JobRequest.checked(kept | changes), options.engine, settings)
    if any(engine_specs()[queue].takes_prompt for queue in queues_of(changed)):
        return changed.model_copy(update={name: prompt[name] for name in prompt.keys() - changes})
    return changed
