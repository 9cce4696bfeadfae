"""Any S3 server as a store, through boto3 and the standard `AWS_*` variables."""

import base64
import contextlib
import hashlib
import mimetypes
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from boto3.exceptions import S3UploadFailedError
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from urllib3.exceptions import HTTPError

from pagefarm_core.errors import SettingsError
from pagefarm_core.store import aws, s3_faults
from pagefarm_core.store.base import (
    BLOCK_BYTES,
    STAGED_SUFFIX,
    MissingObject,
    Store,
    StoredObject,
    StoreRefused,
)
from pagefarm_core.store.uri import S3Uri

_TEXT_TYPES = {
    ".md": "text/markdown; charset=utf-8",
    ".csv": "text/csv; charset=utf-8",
    ".jsonl": "application/x-ndjson",
}
_PART_BYTES = 16 * 1024**2
_DELETE_PAGE = 1000
_client_lock = threading.Lock()


@cache
def _client() -> Any:
    config = Config(
        signature_version="s3v4",
        connect_timeout=5,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 2},  # longer waits are the caller's
        max_pool_connections=32,
        # Servers other than AWS's often reject the newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    client = aws.new_client("s3", config)
    client.meta.events.register("before-call.s3.DeleteObjects", _add_content_md5)
    return client


def _add_content_md5(params: dict[str, Any], **_: Any) -> None:
    """Some servers demand it, and boto3 now sends only a newer checksum."""
    md5 = hashlib.md5(params["body"], usedforsecurity=False).digest()
    params["headers"]["Content-MD5"] = base64.b64encode(md5).decode()


def content_type(key: str) -> str:
    suffix = Path(key.removesuffix(STAGED_SUFFIX)).suffix
    known = _TEXT_TYPES.get(suffix) or mimetypes.guess_type(f"file{suffix}")[0]
    return known or "application/octet-stream"


class S3Store(Store):
    def __init__(self, root: S3Uri) -> None:
        self.root = root

    def put(self, key: str, content: bytes | Path) -> None:
        extra = {"ContentType": content_type(key)}
        with self._request(key) as s3:
            if isinstance(content, bytes):
                s3.put_object(**self._at(key), Body=content, **extra)
            elif content.stat().st_size <= _PART_BYTES:
                with content.open("rb") as file:
                    s3.put_object(**self._at(key), Body=file, **extra)
            else:
                parts = TransferConfig(_PART_BYTES, 4, _PART_BYTES)
                try:
                    s3.upload_file(str(content), **self._at(key), ExtraArgs=extra, Config=parts)
                except S3UploadFailedError as error:  # its cause tells a refusal from an outage
                    raise (error.__context__ or error) from None

    def stream(
        self, key: str, version_id: str | None = None, etag: str | None = None
    ) -> Iterator[bytes]:
        """With a version or an ETag, any other content counts as missing."""
        pin = {"VersionId": version_id} if version_id else {"IfMatch": etag} if etag else {}
        with self._request(key) as s3:
            body = s3.get_object(**self._at(key), **pin)["Body"]

        def blocks() -> Iterator[bytes]:
            with self._request(key), contextlib.closing(body):
                yield from body.iter_chunks(BLOCK_BYTES)

        return blocks()

    def head(self, key: str) -> StoredObject | None:
        try:
            found = self._headers(key)
        except MissingObject:
            return None
        version_id = found.get("VersionId")
        return StoredObject(
            key,
            found["ContentLength"],
            found["LastModified"].timestamp() if "LastModified" in found else 0,
            found.get("ETag"),
            None if version_id == "null" else version_id,
        )

    def list(self, prefix: str, start_after: str = "") -> Iterator[StoredObject]:
        root = self.root.prefix
        after = {"StartAfter": root + start_after} if start_after else {}
        with self._request(prefix) as s3:
            paginator = s3.get_paginator("list_objects_v2")
            for page in paginator.paginate(Bucket=self.root.bucket, Prefix=root + prefix, **after):
                for found in page.get("Contents", []):
                    modified = found["LastModified"].timestamp()
                    key = found["Key"][len(root) :]
                    yield StoredObject(key, found["Size"], modified, found.get("ETag"))

    def delete(self, keys: Iterable[str]) -> None:
        self._delete([{"Key": self.root.prefix + key} for key in keys])

    def promote(self, staged: str, key: str) -> str:
        try:
            with self._request(staged) as s3:
                reply = s3.copy_object(**self._at(key), CopySource=self._at(staged))
        except StoreRefused:
            if self.head(staged) is None:  # SeaweedFS calls that an invalid argument
                raise MissingObject(staged) from None
            raise
        return str(reply["CopyObjectResult"]["ETag"])

    def delete_unchanged(self, key: str, etag: str | None) -> None:
        try:
            with contextlib.suppress(MissingObject), self._request(key) as s3:
                s3.delete_object(**self._at(key), IfMatch=etag)
        except StoreRefused:  # not every server takes the condition
            self.delete([key])

    def check(self) -> None:
        with self._request("") as s3:
            s3.list_objects_v2(Bucket=self.root.bucket, Prefix=self.root.prefix, MaxKeys=1)

    def create_bucket(self) -> None:
        with self._request("") as s3:
            region = s3.meta.region_name
            location = {"CreateBucketConfiguration": {"LocationConstraint": region}}
            regional = region not in (None, "us-east-1", "aws-global")
            with contextlib.suppress(s3.exceptions.BucketAlreadyOwnedByYou):
                s3.create_bucket(Bucket=self.root.bucket, **(location if regional else {}))

    def _at(self, key: str) -> dict[str, str]:
        return {"Bucket": self.root.bucket, "Key": self.root.prefix + key}

    def _headers(self, key: str) -> Any:
        try:
            with self._request(key) as s3:
                return s3.head_object(**self._at(key))
        except StoreRefused:
            # The answer to HEAD has no body, so an expired token looks like a denial. GET's tells.
            with self._request(key) as s3:
                found = s3.get_object(**self._at(key))
                found["Body"].close()
                return found

    def _delete(self, objects: Sequence[dict[str, str]]) -> bool:
        """True if the server says that delete markers are involved."""
        has_markers = False
        for start in range(0, len(objects), _DELETE_PAGE):
            page = objects[start : start + _DELETE_PAGE]
            with self._request(page[0]["Key"]) as s3:
                reply = s3.delete_objects(Bucket=self.root.bucket, Delete={"Objects": page})
            for failure in reply.get("Errors", []):  # a batch can partly fail under a 200
                if (code := failure.get("Code", "")) not in s3_faults.ABSENT:
                    place = S3Uri(self.root.bucket, failure.get("Key", self.root.key))
                    raise s3_faults.fault(place, code, 200, "DeleteObjects")
            has_markers |= any(done.get("DeleteMarker") for done in reply.get("Deleted", []))
        return has_markers

    @contextlib.contextmanager
    def _request(self, key: str) -> Iterator[Any]:
        try:
            with _client_lock:
                client = _client()
            yield client
        except SettingsError as error:
            raise s3_faults.refused(self.root, error.message, error.remedy) from None
        except ClientError as error:
            code = s3_faults.code_of(error)
            if code in s3_faults.ABSENT:
                raise MissingObject(key) from None
            if code in aws.EXPIRED_CODES:
                _client.cache_clear()  # a client reads a credentials file only once
            raise s3_faults.reply_fault(self.root, error) from error
        except (BotoCoreError, S3UploadFailedError, HTTPError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and not aws.is_renewal_fault(error):
                raise
            if isinstance(error, NoCredentialsError):
                _client.cache_clear()  # or a role that came late would never be found
            raise s3_faults.client_fault(self.root, error) from error
