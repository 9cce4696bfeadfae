"""`s3://bucket/key` addresses."""

import re
from dataclasses import dataclass

_URI = re.compile(r"s3://([A-Za-z0-9][A-Za-z0-9._-]{0,254})(?:/(.*))?", re.DOTALL | re.IGNORECASE)
_MAX_KEY_BYTES = 1024


@dataclass(frozen=True)
class S3Uri:
    """The key is literal text: `%`, `+`, `?` and `#` mean nothing special."""

    bucket: str
    key: str = ""

    @classmethod
    def parse(cls, text: str) -> "S3Uri":
        match = _URI.fullmatch(text)
        if not match:
            raise ValueError("it must look like s3://bucket/key")
        key = match[2] or ""
        # Some servers resolve these, which would lead out of an allowed prefix.
        if {".", ".."} & set(re.split(r"[/\\]", key)):
            raise ValueError("its key must not have '.' or '..' as a folder")
        if len(key.encode()) > _MAX_KEY_BYTES:
            raise ValueError(f"its key must be at most {_MAX_KEY_BYTES} bytes long")
        return cls(match[1], key)

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"

    @property
    def prefix(self) -> str:
        """The key as a folder: empty, or ending in one slash."""
        folder = self.key.rstrip("/")
        return f"{folder}/" if folder else ""

    def joined(self, path: str) -> "S3Uri":
        return S3Uri(self.bucket, self.prefix + path)

    def is_under(self, folder: "S3Uri") -> bool:
        """By whole folders: `s3://b/in` holds `s3://b/in/a`, but not `s3://b/inbox/a`."""
        return self.bucket == folder.bucket and f"{self.key}/".startswith(folder.prefix)


def is_s3_uri(text: str) -> bool:
    return text[:5].lower() == "s3://"
