import contextlib

import pytest

from pagefarm_api.http.access import ANYONE, Access, check_listen_address
from pagefarm_core.errors import Forbidden, SettingsError, Unauthorized
from pagefarm_core.settings import Settings, load_settings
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

    access.check_place(ANYONE, S3Uri.parse("s3://scans/in/farmer/a.pdf"))
    with pytest.raises(Forbidden):
        access.check_place(ANYONE, S3Uri.parse(place))


def test_with_no_allowed_prefixes_no_place_is_allowed():
    with pytest.raises(Forbidden, match="PAGEFARM_ALLOWED_PREFIXES"):
        Access(Settings()).check_place(ANYONE, S3Uri.parse("s3://scans/a.pdf"))


def keys_that_may_use(place, **settings):
    access, allowed = Access(Settings(admin_keys="root", **settings)), []
    for key in ("root", *settings["server_keys"].split(",")):
        with contextlib.suppress(Forbidden):
            access.check_place(access.caller(key), S3Uri.parse(place))
            allowed.append(key)
    return allowed


@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        ({"server_keys": "a", "allowed_prefixes": "s3://b/in"}, ["a"]),
        ({"server_keys": "a,a2", "allowed_prefixes": "s3://b/in"}, ["a", "a2"]),
        ({"allowed_prefixes": "s3://b/in"}, []),
        ({"allowed_prefixes": "ann:s3://b/in, bob:s3://b/inbox"}, ["a", "a2"]),
        ({"allowed_prefixes": "ann:s3://b/in,bob : S3://b"}, ["a", "a2", "b"]),
        ({"allowed_prefixes": "*:s3://b/in"}, ["a", "a2", "b", "c"]),
        ({"ingest_source": "s3://b/in"}, []),
        ({"ingest_source": "s3://b/in", "api_key": "c"}, ["c"]),
        ({"ingest_output": "s3://b/in", "api_key": "a"}, ["a", "a2"]),
        ({"ingest_source": "s3://b/in", "allowed_prefixes": "bob:s3://b/in"}, ["b"]),
        ({"ingest_source": "s3://b/in", "server_keys": "a"}, ["a"]),
        ({"ingest_source": "s3://b/in", "server_keys": "a", "api_key": "root"}, []),
    ],
)
def test_a_prefix_is_for_admins_and_for_the_owners_that_it_is_granted_to(settings, allowed):
    defaults = {"server_keys": "a,a2,b,c", "key_owners": "ann:a,ann:a2,bob:b"}

    assert keys_that_may_use("s3://b/in/a.pdf", **defaults | settings) == ["root", *allowed]


@pytest.mark.parametrize("entry", ["hunter2:s3://b/in", "ann:hunter2", "ann:s3://b/../in"])
def test_a_wrong_grant_stops_the_start_without_showing_a_key(entry):
    with pytest.raises(SettingsError, match="PAGEFARM_ALLOWED_PREFIXES") as raised:
        Access(Settings(server_keys="hunter2", key_owners="ann:hunter2", allowed_prefixes=entry))
    assert "hunter2" not in str(raised.value)


def test_a_result_is_kept_for_whoever_has_its_owners_jobs_now():
    old, lost = (Access(Settings(server_keys=key)).caller(key).owner for key in ("old", "lost"))
    access = Access(Settings(server_keys="new,b", key_owners="ann:old,ann:new"))
    ann, bob, folder = access.caller("new").owner, access.caller("b").owner, S3Uri("b", "a.pdf/")

    assert access.may_replace(ann, old, folder)
    assert not access.may_replace(bob, old, folder)
    assert access.may_replace(bob, lost, folder)


def test_a_key_without_a_named_owner_keeps_the_id_that_its_stored_jobs_have():
    access = Access(Settings(server_keys="one,a:b", key_owners="ann:a:b"))

    assert access.caller("one").owners == ("4ff3dfa286658737",)
    assert access.caller("a:b").owner != Access(Settings(server_keys="a:b")).caller("a:b").owner


def test_an_owner_can_take_over_the_jobs_of_a_farm_that_had_no_keys():
    caller = Access(Settings(server_keys="one", key_owners="ann:one,ann:anyone")).caller("one")

    assert Access(Settings()).caller(None).owner in caller.former_owners
    assert not caller.admin


@pytest.mark.parametrize(
    ("keys", "owners", "words"),
    [
        ("", "ann:hunter2", "gives no key access"),
        ("hunter2", "hunter2", "entry 1"),
        ("hunter2", "ann:old,ann=hunter2", "entry 2"),
        ("hunter2", "ann:hunter2,bob:hunter2", "second owner"),
    ],
)
def test_wrong_owners_stop_the_start_without_showing_a_key(keys, owners, words):
    with pytest.raises(SettingsError, match=words) as raised:
        Access(Settings(server_keys=keys, key_owners=owners))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("host", "admitted"),
    [
        ("10.2.3.4", True),
        ("::ffff:10.2.3.4", True),
        ("fd00::1", True),
        ("10.3.0.1", False),
        ("", False),
    ],
)
def test_only_the_listed_networks_are_admitted_without_a_key(host, admitted):
    access = Access(Settings(server_keys="ann", keyless_networks="10.2.0.0/16, fd00::/8"))

    assert access.admits_keyless(host) is admitted
    assert not Access(Settings(server_keys="ann")).admits_keyless(host)


def test_a_keyless_network_must_be_one():
    with pytest.raises(SettingsError, match="PAGEFARM_KEYLESS_NETWORKS"):
        load_settings(keyless_networks="ragflow.internal")
