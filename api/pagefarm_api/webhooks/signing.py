"""The headers of a Standard Webhooks message."""

import base64
import hmac

from pydantic import SecretStr

from pagefarm_core.errors import SettingsError

HOW_TO_MAKE_A_SECRET = 'PAGEFARM_WEBHOOK_SECRET="whsec_$(openssl rand -base64 32)"'
_SHORTEST_KEY_BYTES = 16


def signing_key(secret: SecretStr) -> bytes:
    encoded = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < _SHORTEST_KEY_BYTES:
        raise SettingsError(
            "invalid_settings",
            f"PAGEFARM_WEBHOOK_SECRET must be {_SHORTEST_KEY_BYTES} or more bytes in base64.",
            f"Make one with {HOW_TO_MAKE_A_SECRET}.",
        )
    return key


def signed_headers(keys: list[bytes], message_id: str, now: float, body: bytes) -> dict[str, str]:
    signed = f"{message_id}.{int(now)}.".encode() + body
    signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in keys)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now)),
        "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
    }
