"""A task's result, as JSON or as a zip."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath

from fastapi import Response
from fastapi.responses import JSONResponse, StreamingResponse

from pagefarm_api.mineru_api.legacy.views import options_of, task_view
from pagefarm_api.mineru_api.outputs.json_stream import Members, Text, json_stream
from pagefarm_api.mineru_api.outputs.result_files import CONTENT_LIST_FILE, TEXT_MARKDOWN, Outputs
from pagefarm_api.mineru_api.parse_jobs import ParseState
from pagefarm_api.mineru_api.records import LegacyOptions
from pagefarm_api.results.zipping import Member, zipped
from pagefarm_api.routes.files import INERT_HEADERS, zip_response
from pagefarm_core.model.jobs import Source
from pagefarm_core.model.manifest import MANIFEST_FILE, MARKDOWN_FILE, MIDDLE_FILE
from pagefarm_core.model.names import safe_path
from pagefarm_core.store import Store


@dataclass(frozen=True)
class _Parsed:
    stem: str
    source: Source
    outputs: Outputs


def result_response(store: Store, state: ParseState, base_url: str) -> Response:
    task, options = task_view(state, base_url), options_of(state)
    if task.status != "completed":
        return JSONResponse(task.model_dump(), 409 if task.status == "failed" else 202)
    files = _parsed_files(store, state)
    if options.response_format_zip:
        members = (member for file in files for member in _zip_members(store, file, options))
        return zip_response(zipped(members), task.task_id)
    results = Members((file.stem, Members(_json_members(file.outputs, options))) for file in files)
    body = json_stream(Members([*task.model_dump().items(), ("results", results)]))
    return StreamingResponse(body, 200, INERT_HEADERS, "application/json")


def _parsed_files(store: Store, state: ParseState) -> list[_Parsed]:
    """A second file of the same stem gets `_2` after it, a third `_3`."""
    files: list[_Parsed] = []
    for number, entry in enumerate(state.entries):
        if entry and (outputs := Outputs.of(entry, store)):
            source = entry.job.source.model_copy(update={"name": state.name_of(number)})
            stem = safe_path(PurePosixPath(safe_path(source.name)).stem)
            taken = {file.stem.casefold() for file in files}
            stems = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
            free = next(one for one in stems if one.casefold() not in taken)
            files.append(_Parsed(free, source, outputs))
    return files


def _wanted(options: LegacyOptions) -> Iterator[tuple[str, str, str]]:
    """Of each text file that was asked for: its path, its name in JSON and its ending in a zip."""
    if options.return_md:
        yield MARKDOWN_FILE if options.return_images else TEXT_MARKDOWN, "md_content", ".md"
    if options.return_middle_json:
        yield MIDDLE_FILE, "middle_json", "_middle.json"
    if options.return_content_list:
        yield CONTENT_LIST_FILE, "content_list", "_content_list.json"


def _json_members(outputs: Outputs, options: LegacyOptions) -> Iterator[tuple[str, object]]:
    for path, name, _ in _wanted(options):
        yield name, Text(outputs.file(path))
    if options.return_images:
        paths = map(PurePosixPath, outputs.images())
        yield "images", Members((path.name, outputs.data_uri(str(path))) for path in paths)


def _zip_members(store: Store, file: _Parsed, options: LegacyOptions) -> Iterator[Member]:
    family, method = (options.backend or "").partition("-")[0], options.parse_method
    subfolder = {"vlm": "vlm", "hybrid": f"hybrid_{method}"}.get(family, method)
    folder = f"{file.stem}/{subfolder}/"
    for path, _, ending in _wanted(options):
        yield file.outputs.member(folder + file.stem + ending, path)
    for path in file.outputs.images() if options.return_images else []:
        yield file.outputs.member(folder + path, path)
    if options.return_original_file and file.source.key:
        suffix = PurePosixPath(safe_path(file.source.name)).suffix
        yield Member(f"{folder}{file.stem}_origin{suffix}", store.stream(file.source.key))
    # A zip has no other place for the engines that were used, or for warnings.
    yield file.outputs.member(f"{folder}{file.stem}_{MANIFEST_FILE}", MANIFEST_FILE)
