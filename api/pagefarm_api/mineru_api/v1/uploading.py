"""An upload's way from pending to a file that parse jobs can name."""

import contextlib
from collections.abc import Iterator

from pagefarm_api.http.access import Caller
from pagefarm_api.http.uploads import Upload, too_large
from pagefarm_api.mineru_api import records
from pagefarm_api.mineru_api.errors import BadField
from pagefarm_api.mineru_api.records import UploadRecord, has_expired
from pagefarm_api.mineru_api.v1.requests import ExpiresAfter, NewUpload
from pagefarm_api.mineru_api.v1.responses import FileObject, UploadObject
from pagefarm_core.connections.farm import Farm
from pagefarm_core.errors import Conflict, NotFound, TooLarge
from pagefarm_core.model.names import new_token, printable

UPLOAD, FILE = "upload_", "file-"


class Uploads:
    """An upload and the file that it becomes are one record, and expire together."""

    def __init__(self, farm: Farm, caller: Caller) -> None:
        self._farm, self._caller = farm, caller
        self._stored = records.upload_store(farm.store)

    def create(self, wanted: NewUpload) -> UploadRecord:
        if wanted.bytes > self._farm.settings.max_bytes:
            raise too_large(self._farm.settings.max_bytes)
        upload = UploadRecord(
            id=records.new_id(self._caller.owner, (wanted.expires_after or ExpiresAfter()).seconds),
            owner=self._caller.owner,
            filename=printable(wanted.filename),
            size=wanted.bytes,
            mime_type=wanted.mime_type,
            purpose=wanted.purpose,
            declared_sha256=wanted.sha256sum,
        )
        self._stored.save(upload)
        return upload

    def find(self, upload_id: str) -> UploadRecord:
        upload = self._stored.find(self._caller, upload_id.removeprefix(UPLOAD))
        if upload is None or has_expired(upload.id):
            raise NotFound(
                "upload_not_found", "There is no such upload, or it has expired.", "Create another."
            )
        return upload

    def find_pending(self, upload_id: str) -> UploadRecord:
        upload = self.find(upload_id)
        if upload.status != "pending":
            raise Conflict(
                "upload_already_terminal", f"The upload is {upload.status}.", "Create another."
            )
        return upload

    def find_file(self, file_id: str) -> UploadRecord:
        upload = self._stored.find(self._caller, file_id.removeprefix(FILE))
        if upload is None or not is_file(upload):
            raise no_such_file()
        return upload

    def store_content(self, pending: UploadRecord, received: Upload) -> None:
        if received.size != pending.size:
            raise size_mismatch(pending, f"{received.size:,}")
        key = f"{self._stored.folder(pending.id)}content-{new_token()}"
        # This is outside the lock, which a large write could outlast.
        self._farm.store.put(key, received.path)
        try:
            with self._changing(pending.id) as upload:
                replaced = upload.content_key
                upload.content_key, upload.sha256 = key, received.sha256
        except (Conflict, NotFound):
            self._farm.store.delete([key])
            raise
        self._farm.store.delete([replaced] if replaced else [])

    def complete(self, upload_id: str, sha256: str | None) -> UploadRecord:
        with self._changing(upload_id) as upload:
            if upload.content_key is None:
                raise Conflict(
                    "upload_not_ready", "The upload has no bytes yet.", "PUT them to `upload_url`."
                )
            if {sha256, upload.declared_sha256} - {None, upload.sha256}:
                raise BadField(
                    "sha256sum",
                    "file_hash_mismatch",
                    f"The bytes that arrived have the SHA-256 {upload.sha256}.",
                    "PUT them again, or create an upload with the right sum.",
                )
            upload.status = "completed"
        return upload

    def cancel(self, upload_id: str) -> UploadRecord:
        with self._changing(upload_id) as upload:
            content, upload.content_key, upload.status = upload.content_key, None, "cancelled"
        self._farm.store.delete([content] if content else [])
        return upload

    def delete_file(self, file_id: str) -> None:
        self._stored.erase(self.find_file(file_id).id)

    @contextlib.contextmanager
    def _changing(self, upload_id: str) -> Iterator[UploadRecord]:
        with self._farm.ledger.lock(self.find(upload_id).id):
            upload = self.find_pending(upload_id)
            yield upload
            self._stored.save(upload)


def is_file(upload: UploadRecord) -> bool:
    return upload.status == "completed" and not has_expired(upload.id)


def no_such_file() -> NotFound:
    return NotFound(
        "file_not_found", "There is no such file, or it has expired.", "GET /v1/files lists yours."
    )


def size_mismatch(upload: UploadRecord, arrived: str = "more") -> TooLarge:
    return TooLarge(
        "upload_size_mismatch",
        f"The upload was created for {upload.size:,} bytes, but {arrived} arrived.",
        "Send the same file, or create another upload.",
    )


def file_object(upload: UploadRecord) -> FileObject:
    return FileObject(
        id=FILE + upload.id,
        bytes=upload.size,
        created_at=int(records.created_at(upload.id)),
        expires_at=int(records.expires_at(upload.id)),
        filename=upload.filename,
        purpose=upload.purpose,
        sha256sum=upload.sha256 or upload.declared_sha256,
    )


def upload_object(upload: UploadRecord) -> UploadObject:
    file = file_object(upload)
    return UploadObject(
        **file.model_dump(exclude={"id", "object"}),
        id=UPLOAD + upload.id,
        mime_type=upload.mime_type,
        status=upload.status,
        file=file if upload.status == "completed" else None,
    )
