"""The files of `/v1/files`: completed uploads, and the outputs of parse jobs."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pagefarm_api.http.access import Caller
from pagefarm_api.mineru_api import records
from pagefarm_api.mineru_api.outputs.result_files import SUFFIXES, Outputs
from pagefarm_api.mineru_api.parse_jobs import ParseState, erase_unless_shared, parse_jobs, state_of
from pagefarm_api.mineru_api.records import ID_PATTERN, Order, OutputFormat
from pagefarm_api.mineru_api.v1.responses import FileObject, Purpose
from pagefarm_api.mineru_api.v1.uploading import FILE, file_object, is_file, no_such_file
from pagefarm_core.connections.farm import Farm

FILE_ID = re.compile(rf"{FILE}({ID_PATTERN})(?:-([0-9]{{2}})-([a-z_]+))?")


@dataclass(frozen=True)
class OutputFile:
    parse_id: str
    number: int
    format: OutputFormat
    outputs: Outputs
    source_name: str

    @property
    def id(self) -> str:
        return f"{FILE}{self.parse_id}-{self.number:02}-{self.format}"

    def described(self, retention_days: float | None) -> FileObject:
        made = self.outputs.outcome.finished_at
        return FileObject(
            id=self.id,
            bytes=self.outputs.size(self.format),
            created_at=int(made),
            expires_at=int(made + retention_days * 24 * 3600) if retention_days else None,
            filename=self.source_name + SUFFIXES[self.format],
            purpose="parse_output",
        )


def output_files(farm: Farm, state: ParseState, number: int) -> list[OutputFile]:
    record, entry = state.record, state.entries[number]
    if not (entry and (outputs := Outputs.of(entry, farm.store))):
        return []
    return [
        OutputFile(record.id, number, output, outputs, state.name_of(number))
        for output in record.output_formats
        if output not in record.files[number].deleted_outputs
    ]


def is_output_id(file_id: str) -> bool:
    return bool((match := FILE_ID.fullmatch(file_id)) and match[2])


def find_output(farm: Farm, caller: Caller, file_id: str) -> OutputFile:
    match = FILE_ID.fullmatch(file_id)
    record = records.parse_store(farm.store).find(caller, match[1]) if match else None
    if match and record and (number := int(match[2] or 0)) < len(record.files):
        for file in output_files(farm, state_of(farm, record), number):
            if file.id == file_id:
                return file
    raise no_such_file()


def delete_output(farm: Farm, caller: Caller, file_id: str) -> None:
    """Deleting a document's last output also erases its job, unless another file shares it."""
    output, stored = find_output(farm, caller, file_id), records.parse_store(farm.store)
    with farm.ledger.lock(output.parse_id):
        if (record := stored.read(output.parse_id)) is None:
            raise no_such_file()
        file = record.files[output.number]
        file.deleted_outputs.append(output.format)
        if file.job and set(file.deleted_outputs) == set(record.output_formats):
            file.state_without_job = output.outputs.outcome.state
            erase_unless_shared(farm, record, output.number)
        stored.save(record)
        if state_of(farm, record).is_gone:
            stored.erase(record.id)


def list_files(
    farm: Farm, caller: Caller, purpose: Purpose | None, order: Order, after: str | None
) -> Iterator[FileObject]:
    """By the age of their upload or parse job."""
    start = after.removeprefix(FILE).partition("-")[0] if after else None

    def place(file_id: str) -> str:
        return records.position(file_id.removeprefix(FILE))

    def sources() -> Iterator[FileObject]:
        for upload in records.upload_store(farm.store).in_order(caller, order, start):
            if is_file(upload) and purpose in (None, upload.purpose):
                yield file_object(upload)

    def outputs() -> Iterator[FileObject]:
        for state in parse_jobs(farm, caller, order, start):
            numbers = range(len(state.entries))
            files = [file for number in numbers for file in output_files(farm, state, number)]
            for file in reversed(files) if order == "desc" else files:
                yield file.described(farm.settings.retention_days)

    kinds = [sources(), outputs()] if purpose in (None, "parse_output") else [sources()]
    for file in heapq.merge(*kinds, key=lambda file: place(file.id), reverse=order == "desc"):
        if not after or records.comes_before(place(after), place(file.id), order):
            yield file
