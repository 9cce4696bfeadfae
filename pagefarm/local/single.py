"""`pagefarm.convert`."""

from os import PathLike
from pathlib import Path
from typing import Any

from pagefarm.inputs import check_is_a_file, find_inputs
from pagefarm.local.batch import Batch
from pagefarm.local.engine_choice import local_options
from pagefarm.report import Watcher
from pagefarm.result import Result
from pagefarm_core.errors import BadRequest, DocumentError
from pagefarm_core.logs import silence_logs
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.requests.job_request import JobRequest
from pagefarm_core.settings import load_settings


def convert(
    path: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    slots: int | None = None,
    **options: Any,
) -> Result:
    """Convert one document on this machine, with job options such as `engine` and `pages`.

    With `output`, the result is also kept in `<output>/<name>/`, and is skipped or resumed as by
    `pagefarm convert`. A document that can't be converted raises `PagefarmError`.
    """
    if Path(path).is_dir():
        raise BadRequest("not_a_file", f"{path} is a folder.", "Pass one of its files.")
    check_is_a_file(Path(path))
    documents = find_inputs([Path(path)]).documents
    settings, request = load_settings(), JobRequest.checked(options)
    silence_logs()
    watcher = Watcher()
    resolved = local_options(request, settings, watcher.note)
    with scratch_folder() as scratch:
        folder = Path(output) if output is not None else scratch
        batch = Batch(settings, request, resolved, folder, slots, watcher)
        (report,) = batch.run(documents)
        if report.error:
            raise DocumentError(report.error.code, report.error.message, report.error.remedy)
        if report.replaced:
            watcher.note(str(report.replaced))
        assert report.folder
        return Result.load(report.folder)
