import io
import zipfile

import pytest
from pydantic import ValidationError

from pagefarm.inputs import Destinations, distinct_names
from pagefarm_core.errors import DocumentError
from pagefarm_core.model.manifest import Manifest, ManifestSource
from pagefarm_core.model.names import safe_path
from pagefarm_core.model.options import JobOptions
from pagefarm_core.steps.publishing import lies_in_a_result, replace_result, write_manifest
from pagefarm_core.store import FolderStore
from pagefarm_core.store.packed import PackedStore, pack

OLD_FIGURE = f"images/{'a' * 24}.jpg"


def manifest(state="succeeded", sha256="1", order=(1, 1), origin=None, version=None):
    source = ManifestSource(name="a.pdf", sha256=sha256, origin=origin, version=version)
    return Manifest(state=state, source=source, options=JobOptions(), order=order)


@pytest.fixture
def publish(tmp_path):
    FolderStore(tmp_path / "new").put("document.md", b"new")
    write_manifest(tmp_path / "new", manifest())
    return lambda store: replace_result(tmp_path / "new", store)


def test_a_new_result_removes_old_figures_but_none_of_the_users_files(tmp_path, publish):
    place = FolderStore(tmp_path / "place")
    for key in (OLD_FIGURE, "images/holiday.jpg", "b.pdf/document.md"):
        place.put(key, b"old")
    write_manifest(place.root, manifest())

    publish(place)

    assert [found.key for found in place.list("")] == [
        "b.pdf/document.md",
        "document.md",
        "images/holiday.jpg",
        "manifest.json",
    ]


def test_another_programs_manifest_is_never_replaced(tmp_path, publish):
    place = FolderStore(tmp_path / "a.pdf")
    place.put("manifest.json", b'{"name": "my web app"}')

    with pytest.raises(DocumentError, match="another program's"):
        publish(place)
    assert Destinations(tmp_path).choose("a.pdf", "origin", "1") == tmp_path / "a.pdf-2"


def test_a_result_gives_way_to_a_newer_one_but_not_to_a_failure_on_its_own_source():
    present = manifest(order=(2, 2))

    assert present.outranks(manifest(order=(1, 9)))
    assert present.outranks(manifest("failed", order=(3, 3)))
    assert not present.outranks(manifest(order=(3, 3)))
    assert not present.outranks(manifest("failed", sha256="2", order=(3, 3)))


@pytest.mark.parametrize(("origin", "version"), [(None, None), ("path", None), ("s3://b/x", "1")])
def test_a_failure_never_stands_in_for_a_result_of_another_origin(origin, version):
    good = manifest(origin=origin, version=version)
    failure = manifest("failed", None, (2, 2), "s3://b/a.pdf", "2")

    assert good.outranks(failure)
    assert not failure.outranks(good)
    assert not manifest(origin="s3://b/a.pdf", version="1").outranks(failure)


def test_a_pack_of_a_later_format_is_refused(tmp_path):
    store, content = FolderStore(tmp_path), io.BytesIO(pack({"document.md": b"text"}))
    store.put("now.zip", content.getvalue())
    with zipfile.ZipFile(content, "a") as archive:
        assert archive.comment == b'{"format_version":1}'
        archive.comment = b'{"format_version":2}'
    store.put("later.zip", content.getvalue())

    assert PackedStore(store, "now.zip").get("document.md") == b"text"
    with pytest.raises(ValidationError, match="format_version"):
        PackedStore(store, "later.zip").get("document.md")


def test_of_two_different_objects_the_later_job_wins_whatever_their_ages():
    present = manifest(order=(5, 6), origin="s3://b/2025/a.pdf")

    assert not present.outranks(manifest(order=(1, 7), origin="s3://b/2024/a.pdf"))
    assert present.outranks(manifest(order=(9, 5), origin="s3://b/2026/a.pdf"))


def test_the_figures_of_a_result_are_told_from_scans():
    assert lies_in_a_result(f"out/a.pdf/{OLD_FIGURE}")
    assert lies_in_a_result(f"out/a.pdf-2/{OLD_FIGURE}")
    assert not lies_in_a_result(f"holiday/{OLD_FIGURE}")
    assert not lies_in_a_result("out/a.pdf/images/scan.jpg")


def test_equal_names_are_numbered():
    names = ["a.pdf", "x/a.pdf", "a.pdf", "a.pdf-2"]

    assert [*distinct_names(names)] == ["a.pdf", "x/a.pdf", "a.pdf-2", "a.pdf-2-2"]


@pytest.mark.parametrize(
    ("name", "path"),
    [("../../etc/x", "etc/x"), ("/a\\..\\b", "a/b"), ("..", "document"), ("a\nb 好", "a_b 好")],
)
def test_a_name_stays_below_its_folder(name, path):
    assert safe_path(name) == path
