"""Whose jobs a key's are. A job stores its owner's id: a digest of a name, or else of the key."""

import hashlib
import re
from collections import defaultdict

import structlog
from pydantic import SecretStr

from pagefarm_core.errors import SettingsError
from pagefarm_core.model.names import digest

NAME = r"[\w.@-]{1,64}"
_ENTRY = re.compile(rf"({NAME})\s*:\s*(\S.*)")
_OWNER_ID = re.compile("[0-9a-f]{16}|anyone|keyless")  # the names are for callers with no key
log = structlog.get_logger()


def owner_of(key: str) -> str:
    """Slow on purpose: the digest is stored, and a weak key must not be guessed from it."""
    return hashlib.pbkdf2_hmac("sha256", key.encode(), b"pagefarm-owner", 50_000).hex()[:16]


def named_owner(name: str) -> str:
    return digest("owner", name)[:16]


def owner_names(entries: list[SecretStr]) -> set[str]:
    return {*_keys_by_name(entries)}


def owner_ids(keys: set[str], entries: list[SecretStr]) -> dict[str, tuple[str, ...]]:
    """For each key: the owner id of its new jobs, then the ids whose jobs it has taken over."""
    if entries and not keys:
        raise _wrong(
            "names owners, but gives no key access",
            "List the keys in PAGEFARM_SERVER_KEYS or PAGEFARM_ADMIN_KEYS too.",
        )
    ids: dict[str, tuple[str, ...]] = {key: (owner_of(key),) for key in keys}
    for name, theirs in _keys_by_name(entries).items():
        former = {owner_of(key) for key in theirs}
        former |= {lost for lost in theirs - keys if _OWNER_ID.fullmatch(lost)}
        own = named_owner(name)
        ids |= dict.fromkeys(theirs & keys, (own, *sorted(former - {own})))
        if not theirs & keys:
            log.warning("owner_without_key", owner=name)
    return ids


def _keys_by_name(entries: list[SecretStr]) -> dict[str, set[str]]:
    """Errors never quote an entry, because it may be a key."""
    names: dict[str, str] = {}
    for number, entry in enumerate(entries, 1):
        found = _ENTRY.fullmatch(entry.get_secret_value())
        if not found:
            raise _wrong(
                f"can't be read at entry {number}",
                "Write NAME:KEY, with a name of letters, digits and the signs . _ @ -",
            )
        if names.setdefault(found[2], found[1]) != found[1]:
            raise _wrong(f"gives the key of entry {number} a second owner", "Keep one of the two.")
    by_name = defaultdict(set)
    for key, name in names.items():
        by_name[name].add(key)
    return by_name


def _wrong(why: str, remedy: str) -> SettingsError:
    return SettingsError("invalid_settings", f"PAGEFARM_KEY_OWNERS {why}.", remedy)
