"""Which `s3://` prefixes each owner may use. Jobs act with the farm's credentials."""

import re
from collections.abc import Collection

import structlog

from pagefarm_api.http.owners import NAME, named_owner, owner_names
from pagefarm_core.errors import Forbidden, SettingsError
from pagefarm_core.settings import Settings
from pagefarm_core.store.uri import S3Uri, is_s3_uri

_EVERYONE = "*"
_GRANT = re.compile(rf"(\*|{NAME})\s*:\s*(s3://.*)", re.IGNORECASE | re.DOTALL)
log = structlog.get_logger()


def as_resolved(uri: S3Uri) -> S3Uri:
    """Servers that keep objects as files take `a//b` and `a\\b` for `a/b`."""
    return S3Uri(uri.bucket, re.sub(r"[/\\]+", "/", uri.key).lstrip("/"))


class Grants:
    """Grants only add: whoever has a prefix has all that lies under it. An admin has them all."""

    def __init__(self, settings: Settings, owners: Collection[str], ingesting: str | None) -> None:
        """`owners` are those of the server keys. `ingesting` owns the key that ingestion sends."""
        sole_owner = next(iter(owners)) if len(owners) == 1 else None
        self._owners = {*owners}
        self._store = S3Uri.parse(s) if is_s3_uri(s := settings.store or "") else None
        self._grants = [_grant(entry, settings, sole_owner) for entry in settings.allowed_prefixes]
        self._grants += [
            (_prefix(text), ingesting or sole_owner)
            for text in (settings.ingest_source, settings.ingest_output)
            if text
        ]
        self._ingest_output = _prefix(settings.ingest_output) if settings.ingest_output else None
        for prefix, _ in self._grants:
            if owners and not any(self._grantees(prefix)):
                log.warning("prefix_without_owner", prefix=str(prefix))

    def check(self, uri: S3Uri, owner: str, admin: bool) -> None:
        if self._store and as_resolved(uri).is_under(as_resolved(self._store)):
            raise Forbidden(
                "prefix_not_allowed",
                f"{uri} lies in the farm's own store.",
                "Use a prefix outside PAGEFARM_STORE.",
            )
        grantees = self._grantees(uri)
        if not (grantees and (admin or grantees & {owner, _EVERYONE})):
            # The same words for another owner's prefix, so that they don't tell that it is one.
            grant = "add it to" if admin else "grant it to this key's owner, as NAME:PREFIX in"
            raise Forbidden(
                "prefix_not_allowed",
                f"{uri} is not under a prefix that this {'farm' if admin else 'key'} may use.",
                f"Ask the operator to {grant} PAGEFARM_ALLOWED_PREFIXES.",
            )

    def is_shared(self, uri: S3Uri) -> bool:
        """Whether several owners, besides the admins, may use it."""
        grantees = self._grantees(uri)
        return len(self._owners if _EVERYONE in grantees else self._owners & grantees) > 1

    def is_ingestions_output(self, uri: S3Uri) -> bool:
        return self._ingest_output is not None and uri.is_under(self._ingest_output)

    def _grantees(self, uri: S3Uri) -> set[str | None]:
        """None stands for a prefix that is listed, but granted to no one."""
        return {owner for prefix, owner in self._grants if uri.is_under(prefix)}


def _grant(entry: str, settings: Settings, sole_owner: str | None) -> tuple[S3Uri, str | None]:
    if is_s3_uri(entry) or not (found := _GRANT.fullmatch(entry)):
        return _prefix(entry), sole_owner
    name, prefix = found[1], _prefix(found[2])
    if name == _EVERYONE:
        return prefix, _EVERYONE
    if name not in owner_names(settings.key_owners):
        raise SettingsError(  # the name is not quoted, because it may be a key
            "invalid_settings",
            f"PAGEFARM_ALLOWED_PREFIXES grants {prefix} to an owner that has no entry in "
            "PAGEFARM_KEY_OWNERS.",
            "Write the owner's name before the prefix, and NAME:KEY in PAGEFARM_KEY_OWNERS.",
        )
    return prefix, named_owner(name)


def _prefix(text: str) -> S3Uri:
    try:
        return S3Uri.parse(text)
    except ValueError as error:
        names = "PAGEFARM_ALLOWED_PREFIXES, PAGEFARM_INGEST_SOURCE or PAGEFARM_INGEST_OUTPUT"
        raise SettingsError("invalid_settings", f"A prefix in {names} is wrong: {error}.") from None
