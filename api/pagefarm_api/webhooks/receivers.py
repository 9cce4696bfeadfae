"""Where a webhook may go. Any API key can name a URL, and the API sits on a private network."""

import contextlib
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpx

from pagefarm_api.webhooks.signing import HOW_TO_MAKE_A_SECRET, signing_key
from pagefarm_core.errors import BadRequest, SettingsError
from pagefarm_core.settings import Settings

_NAT64 = IPv6Network("64:ff9b::/96")
_AZURE_HOST = IPv4Address("168.63.129.16")  # looks public, but is the machine's own platform


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one leads to, if any."""
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def is_public(text: str) -> bool:
    address = _unwrapped(text)
    if isinstance(address, IPv6Address) and address.is_site_local:
        return False
    special = address.is_multicast or address.is_reserved or address == _AZURE_HOST
    return address.is_global and not special


def addresses_of(url: str) -> tuple[str, list[str]]:
    """Returns the URL's host, and all that its name leads to."""
    host = httpx.URL(url).raw_host.decode()
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return host, list(dict.fromkeys(str(entry[4][0]) for entry in found))


class Receivers:
    def __init__(self, settings: Settings) -> None:
        """Raises if the webhook settings are wrong."""
        self._can_sign = bool([signing_key(secret) for secret in settings.webhook_secret])
        if settings.ingest_webhook and not self._can_sign:
            raise SettingsError(
                "invalid_settings",
                "PAGEFARM_INGEST_WEBHOOK is set, but there is no secret to sign it with.",
                f"Set {HOW_TO_MAKE_A_SECRET}.",
            )
        self._names: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for item in settings.webhook_private_hosts:
            try:
                self._networks.append(ip_network(item, strict=False))
            except ValueError:
                if set(item) & set("/:*"):
                    raise SettingsError(
                        "invalid_settings",
                        f"PAGEFARM_WEBHOOK_PRIVATE_HOSTS can't hold {item!r}.",
                        "Give host names, addresses or networks, with no scheme or port.",
                    ) from None
                self._names.add(item.lower().rstrip("."))

    def check(self, url: str | None) -> None:
        """Refuse, with the job's request, a webhook that could never be sent."""
        if url is None:
            return
        if not self._can_sign:
            raise BadRequest(
                "webhooks_not_set_up",
                "This farm has no secret to sign webhooks with.",
                f"Ask the operator to start the API with {HOW_TO_MAKE_A_SECRET}.",
            )
        with contextlib.suppress(OSError):  # the name may resolve by the time the job ends
            self.resolve(url)

    def resolve(self, url: str) -> list[str]:
        """The checked addresses. Connect to these: a second look-up might give others."""
        try:
            host, addresses = addresses_of(url)
        except (httpx.InvalidURL, UnicodeError):
            raise BadRequest(
                "invalid_options", "webhook: it is not a valid URL.", "Correct it and try again."
            ) from None
        if not self.allows(host, addresses):
            raise BadRequest(
                "webhook_not_allowed",
                f"The webhook's host {host} has a private address.",
                "Use a public one, or ask the operator to add it to "
                "PAGEFARM_WEBHOOK_PRIVATE_HOSTS.",
            )
        return addresses

    def allows(self, host: str, addresses: Iterable[str]) -> bool:
        return host.lower().rstrip(".") in self._names or all(
            is_public(address) or any(_unwrapped(address) in net for net in self._networks)
            for address in addresses
        )
