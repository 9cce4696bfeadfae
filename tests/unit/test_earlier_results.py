import pytest

from pagefarm import Result
from pagefarm.inputs import Destinations, find_inputs
from pagefarm_core.errors import DocumentError
from pagefarm_core.model.manifest import Manifest, ManifestPage, ManifestSource
from pagefarm_core.model.options import JobOptions
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.steps.earlier_results import keep_earlier
from pagefarm_core.steps.publishing import lies_in_a_result, replace_result, write_manifest
from pagefarm_core.store import FolderStore

FIGURE = f"images/{'a' * 24}.jpg"


def manifest(
    count=3, sha256="1", failed=(), degraded=(), state="succeeded", origin=None, **options
):
    pages = [
        ManifestPage(
            page=page, route="failed" if page in failed else "ocr", degraded=page in degraded
        )
        for page in range(1, count + 1)
    ]
    source = ManifestSource(name="a.pdf", sha256=sha256, origin=origin)
    return Manifest(state=state, source=source, options=JobOptions(**options), pages=pages)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "a.pdf"


def publish(folder, coming, text="text", more=(), replace=replace_result):
    with scratch_folder() as built:
        for path, content in {"document.md": text, FIGURE: "figure", **dict(more)}.items():
            FolderStore(built).put(path, content.encode())
        write_manifest(built, coming)
        notice = keep_earlier(built, FolderStore(folder), "out")
        replace(built, FolderStore(folder))
    return notice


def kept(folder):
    return {int(path.name): Result.load(path).markdown for path in folder.glob(".earlier/*")}


@pytest.mark.parametrize(
    ("coming", "words"),
    [
        (manifest(1, pages="1"), "other options (pages)"),
        (manifest(failed=[2], degraded=[3]), "better reading of pages 2-3"),
    ],
)
def test_a_result_that_has_what_the_next_lacks_is_kept_whole(folder, coming, words):
    publish(folder, manifest(), "first")
    before = Result.load(folder)

    assert words in publish(folder, coming, "second").message
    assert Result.load(folder / ".earlier/1") == before
    assert Result.load(folder).files.keys() == before.files.keys()


@pytest.mark.parametrize(
    ("present", "coming"),
    [
        (manifest(), manifest()),
        (manifest(failed=[1], degraded=[2, 3]), manifest(degraded=[1, 2])),
        (manifest(0, state="failed"), manifest()),
    ],
)
def test_nothing_is_kept_when_nothing_is_lost(folder, present, coming):
    assert (publish(folder, present), publish(folder, coming), kept(folder)) == (None, None, {})


def test_the_readings_of_other_bytes_go(folder):
    publish(folder, manifest(), "secret")
    publish(folder, manifest(1, pages="1"), "secret")

    assert publish(folder, manifest(sha256="2"), "public") is None
    assert not (folder / ".earlier").exists()


def test_other_documents_results_stay_until_their_own_source_changes(folder):
    names = "abcdef"
    notices = [publish(folder, manifest(sha256=name, origin=name), name) for name in names]
    assert all("another document" in notice.message for notice in notices[1:])
    assert kept(folder) == dict(enumerate("abcde", 1))

    assert publish(folder, manifest(sha256="f2", origin="f"), "f2") is None
    publish(folder, manifest(sha256="a2", origin="a"), "a2")

    assert sorted(kept(folder).values()) == ["b", "c", "d", "e", "f2"]


def test_a_change_takes_the_readings_from_before_the_file_was_moved(folder):
    publish(folder, manifest(origin="here"), "secret")
    publish(folder, manifest(1, pages="1", origin="there"), "secret")

    publish(folder, manifest(sha256="2", origin="there"), "public")

    assert kept(folder) == {}


def test_a_refused_run_makes_no_copy(folder):
    publish(folder, manifest())
    (folder / "searchable.pdf").write_text("mine")

    with pytest.raises(DocumentError, match="no part of a result"):
        publish(folder, manifest(1, pages="1"), more={"searchable.pdf": "new"})

    assert kept(folder) == {}


def test_the_three_newest_stay_and_the_fullest(folder):
    publish(folder, manifest(22), "whole")
    FolderStore(folder).put(".earlier/1/notes.txt", b"the user's")
    for page in range(1, 8):
        notice = publish(folder, manifest(1, pages=str(page)), f"page {page}")

    assert kept(folder) == {1: "whole", 5: "page 4", 6: "page 5", 7: "page 6"}
    assert ".earlier/4 was removed" in notice.message
    assert (folder / ".earlier/1/notes.txt").exists()


def test_an_interrupted_replacement_leaves_one_copy_and_the_same_folder(folder):
    publish(folder, manifest(), "first")
    FolderStore(folder).put(".earlier/1/document.md", b"half a copy")
    for _ in range(2):
        publish(folder, manifest(1, pages="1"), replace=lambda *_: None)
    (folder / "manifest.json").unlink()

    assert [path.parent.name for path in folder.glob(".earlier/*/manifest.json")] == ["2"]
    assert Result.load(folder / ".earlier/2").markdown == "first"
    assert Destinations(folder.parent).choose("a.pdf", None, "2") == folder


def test_the_figures_of_a_kept_result_are_not_taken_for_scans(folder):
    publish(folder, manifest())
    publish(folder, manifest(1, pages="1"))

    assert (folder / ".earlier/1" / FIGURE).is_file()
    assert find_inputs([folder.parent]).documents == []
    assert lies_in_a_result(f"out/a.pdf/.earlier/1/{FIGURE}")
