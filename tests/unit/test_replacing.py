"""Replacing a result touches only that result's files, and can be cut off at any step."""

import hashlib
import itertools
import json

import pytest

from pagefarm import PagefarmError, Result
from pagefarm.inputs import Destinations
from pagefarm_core.model.manifest import Manifest, ManifestSource
from pagefarm_core.model.options import JobOptions
from pagefarm_core.store import FolderStore

FIGURE = f"images/{'a' * 24}.jpg"
OWN = ["tables/table-0001.csv", "searchable.pdf", "passages.jsonl", f"images/{'b' * 24}.jpg"]


def result(text, *more, listed=True, formats=()):
    files = dict.fromkeys(["document.md", "content.json", *more], text.encode())
    source = ManifestSource(name="a.pdf", sha256=text)
    manifest = Manifest(state="succeeded", source=source, options=JobOptions(formats=formats))
    fields = manifest.model_dump(mode="json")
    if listed:
        fields["files"] = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
    return Result(files | {"manifest.json": json.dumps(fields).encode()})


def contents(folder):
    store = FolderStore(folder)
    return {key: store.get(key) for key in store.all_keys("")}


@pytest.mark.parametrize("own", OWN)
def test_saving_removes_the_last_result_and_none_of_the_users_files(tmp_path, own):
    FolderStore(tmp_path).put(own, b"mine")
    result("old", FIGURE, "tables/table-0002.csv", formats=["tables"]).save(tmp_path)

    result("new").save(tmp_path)

    assert contents(tmp_path) == {**result("new").files, own: b"mine"}
    assert Result.load(tmp_path) == result("new")


@pytest.mark.parametrize("own", ["document.md", "searchable.pdf", "tables"])
def test_a_users_file_in_the_way_is_named_and_nothing_changes(tmp_path, own):
    FolderStore(tmp_path).put(own, b"mine")

    with pytest.raises(PagefarmError, match=f"holds a {own} that is no part of a result"):
        result("new", "searchable.pdf", "tables/index.json").save(tmp_path)

    assert contents(tmp_path) == {own: b"mine"}


def test_the_formats_of_a_manifest_with_no_list_say_which_files_are_its_own(tmp_path):
    old = result("old", FIGURE, "passages.jsonl", listed=False, formats=["passages"])
    old.save(tmp_path)
    FolderStore(tmp_path).put("searchable.pdf", b"mine")
    assert Result.load(tmp_path) == old

    result("new").save(tmp_path)

    assert contents(tmp_path) == {**result("new").files, "searchable.pdf": b"mine"}


def test_a_manifest_cannot_list_what_no_result_has(tmp_path):
    FolderStore(tmp_path).put("notes.txt", b"mine")
    result("old", "notes.txt").save(tmp_path)

    result("new").save(tmp_path)

    assert contents(tmp_path)["notes.txt"] == b"mine"


class Killed(BaseException):
    pass


@pytest.mark.parametrize("only_adds", [True, False])
def test_after_a_kill_at_any_step_no_mix_looks_whole_and_nothing_is_lost(
    tmp_path, monkeypatch, only_adds
):
    from pagefarm_core.store.staging import take_over

    old = result("old", FIGURE)
    new = result("old", FIGURE, "passages.jsonl") if only_adds else result("new", "passages.jsonl")

    def dying(change, folder, steps):
        def step(store, *arguments):
            if store.root == folder and next(steps) <= 0:
                raise Killed
            return change(store, *arguments)

        return step

    for allowed in itertools.count():
        folder, steps = tmp_path / str(allowed), itertools.count(allowed, -1)
        old.save(folder)
        with monkeypatch.context() as patch:
            for name in ("put", "promote", "delete"):
                patch.setattr(FolderStore, name, dying(getattr(FolderStore, name), folder, steps))
            try:
                new.save(folder)
                break
            except Killed:
                pass

        if only_adds or (folder / "manifest.json").exists():
            assert Result.load(folder) in (old, new)
        take_over(FolderStore(folder))
        assert contents(folder) in (old.files, new.files)
    assert allowed > 8


def test_a_half_replaced_result_keeps_its_folder_beside_a_users_file(tmp_path, monkeypatch):
    folder, promote = tmp_path / "a.pdf", FolderStore.promote
    result("old").save(folder)
    (folder / "notes.txt").write_text("mine")

    def dying(store, staged, key):
        if key == "manifest.json":
            raise Killed
        promote(store, staged, key)

    monkeypatch.setattr(FolderStore, "promote", dying)
    with pytest.raises(Killed):
        result("new").save(folder)

    assert not (folder / "manifest.json").exists()
    assert Destinations(tmp_path).choose("a.pdf", None, "new") == folder
    assert Destinations(tmp_path).choose("a.pdf", None, "other") == tmp_path / "a.pdf-2"
