"""`PAGEFARM_*` names that are no setting: most are typos, and a few leave a farm unguarded."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from importlib.metadata import entry_points

from pagefarm_core.errors import SettingsError
from pagefarm_core.model.queues import ENTRY_POINT_GROUP
from pagefarm_core.settings import PREFIX, Settings
from pagefarm_core.settings.env_file import read_env_file

_SECURITY_SETTINGS = (
    "ADMIN_KEYS",
    "ALLOWED_PREFIXES",
    "ALLOWED_URLS",
    "ALLOW_NO_KEYS",
    "API_KEY",
    "KEY_OWNERS",
    "SERVER_KEYS",
    "WEBHOOK_PRIVATE_HOSTS",
    "WEBHOOK_SECRET",
)
_MEANT_AS_SERVER_KEYS = re.compile(r"(API_|AUTH_|ACCESS_|USER_)?KEYS|(AUTH_)?KEY")
_NEAR = 0.8
# Kubernetes sets these for each Service whose name starts with `pagefarm`.
_SERVICE_LINK = re.compile(r"_SERVICE_(HOST|PORT(_\w+)?)$|_PORT_\d+_(TCP|UDP|SCTP)(_[A-Z]+)?$")
_SERVICE_ADDRESS = re.compile(r"(tcp|udp|sctp)://")


@dataclass(frozen=True)
class UnknownName:
    name: str
    nearest: str
    is_unsafe: bool
    """A near miss of a security setting, which stops a service's start."""

    @property
    def error(self) -> SettingsError:
        effect = (
            "and is too like one that guards the farm" if self.is_unsafe else "so it is ignored"
        )
        return SettingsError(
            "unknown_setting",
            f"{self.name} is not a setting, {effect}.",
            f"The nearest is {self.nearest}. Rename or unset it; see docs/reference/settings.md.",
        )


def unknown_names(variables: Mapping[str, str] | None = None) -> list[UnknownName]:
    """By default those of the environment and `.env`. The unsafe ones come first."""
    if variables is None:
        variables = read_env_file() | {name: value for name, value in os.environ.items() if value}
    known = [name.upper() for name in Settings.model_fields]
    plugins = _plugin_prefixes()
    found = []
    for name, value in sorted(variables.items()):
        upper = name.upper()
        is_known = upper.startswith(PREFIX) and upper.removeprefix(PREFIX) in known
        if is_known or (rest := _after_prefix(upper)) is None or _is_service_link(upper, value):
            continue
        likeness, nearest = max((_likeness(rest, real), real) for real in known)
        if _MEANT_AS_SERVER_KEYS.fullmatch(rest):
            likeness, nearest = 1, "SERVER_KEYS"
        if f"{rest}_".startswith(plugins) or (likeness < _NEAR and not upper.startswith(PREFIX)):
            continue
        is_unsafe = likeness >= _NEAR and nearest in _SECURITY_SETTINGS
        found.append(UnknownName(name, PREFIX + nearest, is_unsafe))
    return sorted(found, key=lambda unknown: not unknown.is_unsafe)


def _after_prefix(name: str) -> str | None:
    """The prefix may be mistyped too, as in `PAGE_FARM_` or `PAGEFRAM_`."""
    if name.startswith(PREFIX):
        return name.removeprefix(PREFIX)
    found = re.fullmatch(r"(PAGE[-_.]?FARM|[A-Z]+(?=[-_.]))[-_.]?(.+)", name)
    return found[2] if found and _likeness(found[1], PREFIX[:-1]) >= _NEAR else None


def _likeness(one: str, other: str) -> float:
    """From 0 to 1, whatever the order of the words."""
    one_sorted, other_sorted = ("_".join(sorted(re.split("[-_.]+", n))) for n in (one, other))
    pairs = ((one, other), (one_sorted, other_sorted))
    return max(SequenceMatcher(None, first, second).ratio() for first, second in pairs)


def _is_service_link(name: str, value: str) -> bool:
    is_address = name.endswith("_PORT") and _SERVICE_ADDRESS.match(value)
    return bool(is_address or _SERVICE_LINK.search(name))


def _plugin_prefixes() -> tuple[str, ...]:
    """An installed plug-in owns the names that start with that of its engine or its package."""
    names = set()
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        names |= {entry.name, entry.name.partition(".")[0], entry.dist.name if entry.dist else ""}
    spelled = (re.sub(r"\W+", "_", name).upper().removeprefix(PREFIX) for name in names)
    return tuple(f"{name}_" for name in spelled if name)
