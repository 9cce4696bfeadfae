"""Single attempts at a receiver on loopback."""

import base64
import datetime
import socket
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from standardwebhooks import Webhook

from pagefarm_api.webhooks.posting import Poster
from pagefarm_api.webhooks.receivers import Receivers
from pagefarm_core.errors import BadRequest
from pagefarm_core.settings import Settings
from tests.support.receiver import SECRET, Receiver
from tests.support.servers import HOST

NAME = "hooks.test"


def post(url, **settings):
    settings = {"webhook_secret": SECRET, "webhook_private_hosts": HOST} | settings
    return Poster(Settings(**settings)).post(url, "msg_1", '{"name":"报告"}'.encode())


@pytest.fixture
def receiver():
    receiver = Receiver()
    yield receiver
    receiver.close()


@pytest.fixture
def lookups(monkeypatch):
    """Every name leads to loopback. Lists those that were looked up."""
    names, real = [], socket.getaddrinfo

    def resolve(host, *arguments, **more):
        if host not in (HOST, HOST.encode()):
            names.append(host)
        return real(HOST, *arguments, **more)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return names


@pytest.fixture
def tls_receiver(tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string(f"CN={NAME}"), datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(NAME)]), False)
        .sign(key, hashes.SHA256())
    )
    pem, both = serialization.Encoding.PEM, tmp_path / "both.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    both.write_bytes(certificate.public_bytes(pem) + private)
    monkeypatch.setenv("SSL_CERT_FILE", str(both))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(both)
    receiver = Receiver(context)
    yield receiver
    receiver.close()


def test_either_of_two_secrets_verifies_a_message(receiver):
    newer = "whsec_" + base64.b64encode(b"the secret that comes next").decode()

    assert post(receiver.url("/"), webhook_secret=f"{SECRET},{newer}") is None

    [call] = receiver.calls("/")
    for secret in (SECRET, newer):
        assert Webhook(secret).verify(call.body, call.headers) == {"name": "报告"}


def test_a_private_address_gets_nothing_unless_the_operator_allows_it(receiver, lookups):
    url = f"http://{NAME}:{receiver.port}/"

    with pytest.raises(BadRequest, match="PAGEFARM_WEBHOOK_PRIVATE_HOSTS"):
        Receivers(Settings(webhook_secret=SECRET)).check(url)
    assert post(url, webhook_private_hosts="").final
    assert receiver.calls("/") == []
    assert post(url, webhook_private_hosts=NAME) is None


def test_the_name_is_resolved_once_and_is_still_what_tls_checks(tls_receiver, lookups):
    assert post(f"https://{NAME}:{tls_receiver.port}/") is None
    assert lookups == [NAME]

    assert "certificate" in post(f"https://other.test:{tls_receiver.port}/").cause

    [call] = tls_receiver.calls("/")
    assert call.headers["host"] == f"{NAME}:{tls_receiver.port}"


def test_a_redirect_is_not_followed(receiver):
    receiver.answers["/"] = 307

    assert "redirects are not followed" in post(receiver.url("/")).cause
    assert receiver.calls("/elsewhere") == []


def test_a_proxy_in_the_environment_is_not_used(receiver, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", receiver.url(""))

    post(receiver.url("/direct"))

    assert receiver.calls("/direct")


def test_an_answer_that_never_ends_is_cut_off(receiver):
    receiver.answers["/"] = "drip"

    failure = post(receiver.url("/"), webhook_timeout_seconds=0.3)

    assert (failure.cause, failure.final) == ("The receiver gave no answer within 0.3 s.", False)
