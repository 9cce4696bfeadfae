"""S3 and a folder behave alike."""

import pytest

from pagefarm_core.errors import Outage, SettingsError
from pagefarm_core.store import MissingObject, StoreRefused, open_store
from pagefarm_core.store.uri import S3Uri


@pytest.fixture(params=["s3", "folder"])
def store(request, tmp_path):
    on_s3 = request.param == "s3"
    return open_store(request.getfixturevalue("s3").new_prefix() if on_s3 else str(tmp_path / "s"))


def test_what_is_put_is_listed_in_order_read_and_deleted(store):
    keys = ["a/1+1 %20.md", "a/b/好.json", "ab/c"]
    for key in reversed(keys):
        store.put(key, key.encode())

    assert [found.key for found in store.list("a")] == keys
    assert [found.key for found in store.list("a/", start_after=keys[0])] == [keys[1]]
    assert [store.get(key).decode() for key in keys] == keys
    store.delete_prefix("a/")
    store.delete(["never/there"])
    assert [(found.key, found.size) for found in store.list("")] == [("ab/c", 4)]


def test_a_file_larger_than_one_part_comes_back_whole(store, tmp_path):
    content = bytes(range(256)) * 70_000
    (tmp_path / "large").write_bytes(content)

    store.put("large", tmp_path / "large")
    store.download("large", tmp_path / "copy")

    assert (tmp_path / "copy").read_bytes() == content


def test_a_missing_object_is_not_an_outage(store):
    assert store.head("no/such") is None
    with pytest.raises(MissingObject):
        store.stream("no/such")


def test_a_missing_bucket_is_named(s3):
    with pytest.raises(StoreRefused, match="s3://no-such-bucket"):
        open_store("s3://no-such-bucket/x").check()


def test_a_folder_that_cannot_be_written_says_so(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Outage, match="file"):
        open_store(str(tmp_path / "file")).check()


@pytest.mark.parametrize("location", [None, "s3://", "s3:/bucket", "gs://bucket/x", "s3://b/../x"])
def test_a_wrong_store_setting_gets_the_remedy(location):
    with pytest.raises(SettingsError, match="PAGEFARM_STORE"):
        open_store(location)


def test_a_prefix_holds_whole_folders_only():
    folder = S3Uri.parse("s3://b/in")
    inside = [S3Uri.parse(uri).is_under(folder) for uri in ("s3://b/in/a", "s3://b/inbox/a")]

    assert inside == [True, False]
