"""Who is calling, and what they may reach."""

import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from pagefarm_api.http.grants import Grants
from pagefarm_api.http.owners import owner_ids
from pagefarm_core.errors import Forbidden, SettingsError, Unauthorized
from pagefarm_core.ledger.jobs import EVERY_OWNER
from pagefarm_core.model.jobs import Job
from pagefarm_core.settings import Settings
from pagefarm_core.store.uri import S3Uri


@dataclass(frozen=True)
class Caller:
    owner: str
    admin: bool = False
    former_owners: tuple[str, ...] = ()
    """Earlier owners whose jobs this caller has taken over."""

    @property
    def owners(self) -> tuple[str, ...]:
        return (self.owner, *self.former_owners)

    @property
    def scope(self) -> str:
        """The owners whose jobs this caller may list, joined by commas for the ledger."""
        return EVERY_OWNER if self.admin else ",".join(self.owners)

    def may_see(self, job: Job) -> bool:
        return self.admin or job.owner in self.owners


ANYONE = Caller("anyone", admin=True)
KEYLESS = Caller("keyless")
"""Owns the jobs of the clients that `PAGEFARM_KEYLESS_NETWORKS` admits."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_listen_address(host: str, settings: Settings) -> None:
    has_keys = settings.server_keys or settings.admin_keys
    if not (has_keys or settings.allow_no_keys or is_loopback(host)):
        raise SettingsError(
            "no_keys",
            f"The API has no keys, so anyone who reaches {host or 'it'} could read every job.",
            "Set PAGEFARM_SERVER_KEYS, or PAGEFARM_ALLOW_NO_KEYS=true on a network you trust.",
        )


class Access:
    def __init__(self, settings: Settings) -> None:
        keys = {key.get_secret_value(): False for key in settings.server_keys}
        keys |= {key.get_secret_value(): True for key in settings.admin_keys}
        self._callers = {
            key.encode(): Caller(ids[0], keys[key], ids[1:])
            for key, ids in owner_ids({*keys}, settings.key_owners).items()
        }
        self._any_host = settings.allow_no_keys
        self._keyless_networks = settings.keyless_networks
        callers = self._callers.values()
        self._present_owner = {one: caller.owner for caller in callers for one in caller.owners}
        self._admins = {caller.owner for caller in callers if caller.admin}
        # `pagefarm ingest` sends PAGEFARM_API_KEY, which Compose and the chart give the API too.
        own_key = settings.api_key.get_secret_value() if settings.api_key else ""
        ingesting = self._callers.get(own_key.encode())
        self._grants = Grants(
            settings,
            {caller.owner for caller in callers if not caller.admin},
            ingesting.owner if ingesting else None,
        )

    @property
    def has_several_owners(self) -> bool:
        return len({*self._present_owner.values()}) > 1

    @property
    def has_keys(self) -> bool:
        return bool(self._callers)

    def caller(self, key: str | None, host: str = "localhost", origin: str | None = None) -> Caller:
        if not self.has_keys:
            self._refuse_other_sites(host, origin)
            return ANYONE
        for known, caller in self._callers.items():
            if hmac.compare_digest(known, (key or "").encode()):
                return caller
        raise Unauthorized(
            "wrong_key" if key else "key_required",
            "That API key is not known here." if key else "This farm needs an API key.",
            "Send one as `Authorization: Bearer <key>`; clients read it from PAGEFARM_API_KEY.",
        )

    def admits_keyless(self, host: str) -> bool:
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return False
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in ipaddress.ip_network(one) for one in self._keyless_networks)

    def check_place(self, caller: Caller, uri: S3Uri) -> None:
        self._grants.check(uri, caller.owner, caller.admin)

    def is_shared(self, folder: S3Uri) -> bool:
        return self._grants.is_shared(folder)

    def may_replace(self, owner: str, holder: str, folder: S3Uri) -> bool:
        """Whether a job of `owner` may write over a result of `holder` in that folder."""
        writer, present = self._present_owner.get(owner), self._present_owner.get(holder)
        if present in (None, writer):  # an owner that has no key left can't renew its results
            return True
        # An admin who runs a backfill acts for ingestion, and must not lock it out.
        return self._grants.is_ingestions_output(folder) and bool({writer, present} & self._admins)

    def _refuse_other_sites(self, host: str, origin: str | None) -> None:
        """Without keys, any web page open on this machine could otherwise use the API."""
        try:
            named_locally = self._any_host or is_loopback(urlsplit(f"//{host}").hostname or "")
            if named_locally and (origin is None or urlsplit(origin).netloc == host):
                return
        except ValueError:
            pass
        raise Forbidden(
            "other_site",
            "An API without keys takes no requests from other sites or under other host names.",
            "Use its loopback address, or set PAGEFARM_SERVER_KEYS.",
        )
