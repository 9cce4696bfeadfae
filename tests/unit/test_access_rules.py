import pytest

from pagefarm_api.access import Access, check_listen_address
from pagefarm_core.errors import Forbidden, SettingsError, Unauthorized
from pagefarm_core.settings import Settings
from pagefarm_core.store.uri import S3Uri

BEYOND_LOOPBACK = ["0.0.0.0", "::", "", "192.0.2.7", "farm.example", "localhost.example"]


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.8.8", "::1", "localhost"])
def test_without_keys_the_api_may_listen_on_loopback(host):
    assert check_listen_address(host, Settings()) is None


@pytest.mark.parametrize("host", BEYOND_LOOPBACK)
def test_beyond_loopback_the_api_needs_keys_or_the_operators_word(host):
    with pytest.raises(SettingsError, match="PAGEFARM_ALLOW_NO_KEYS"):
        check_listen_address(host, Settings())
    for given in ({"server_keys": "k"}, {"admin_keys": "k"}, {"allow_no_keys": True}):
        check_listen_address(host, Settings(**given))


def test_a_key_is_its_own_owner_and_only_an_admin_key_is_an_admin():
    access = Access(Settings(server_keys="one,two", admin_keys="three"))

    callers = [access.caller(key) for key in ("one", "two", "three")]

    assert [caller.admin for caller in callers] == [False, False, True]
    assert len({caller.owner for caller in callers}) == 3
    for key in (None, "", "on", "one,two", "ONE", "öne"):
        with pytest.raises(Unauthorized):
            access.caller(key)


@pytest.mark.parametrize(
    ("host", "origin"),
    [("farm.example", None), ("localhost:8000", "https://other.example"), ("localhost", "null")],
)
def test_without_keys_other_sites_and_host_names_are_refused(host, origin):
    access = Access(Settings())

    assert access.caller(None, "localhost:8000", "http://localhost:8000").admin
    with pytest.raises(Forbidden):
        access.caller(None, host, origin)


@pytest.mark.parametrize(
    "place",
    [
        "s3://other/in/a.pdf",
        "s3://scans/inbox/a.pdf",
        "s3://scans/a.pdf",
        "s3://scans/in/farm/data/a",
        "s3://scans/in//farm/data/a",
        "s3://scans/in/farm\\data/a",
    ],
)
def test_a_place_must_be_under_an_allowed_prefix_and_outside_the_farms_store(place):
    access = Access(Settings(store="s3://scans/in/farm", allowed_prefixes="s3://scans/in"))

    access.check_place(S3Uri.parse("s3://scans/in/farmer/a.pdf"))
    with pytest.raises(Forbidden):
        access.check_place(S3Uri.parse(place))


def test_with_no_allowed_prefixes_no_place_is_allowed():
    with pytest.raises(Forbidden, match="PAGEFARM_ALLOWED_PREFIXES"):
        Access(Settings()).check_place(S3Uri.parse("s3://scans/a.pdf"))
