import pytest

from pagefarm import Result
from pagefarm.inputs import Destinations, find_inputs
from pagefarm_core.model.manifest import Manifest, ManifestPage, ManifestSource
from pagefarm_core.model.options import JobOptions
from pagefarm_core.steps.earlier_results import keep_earlier
from pagefarm_core.steps.publishing import lies_in_a_result
from pagefarm_core.store import FolderStore

FIGURE = f"images/{'a' * 24}.jpg"


def manifest(count=3, sha256="1", failed=(), degraded=(), state="succeeded", **options):
    pages = [
        ManifestPage(
            page=page, route="failed" if page in failed else "ocr", degraded=page in degraded
        )
        for page in range(1, count + 1)
    ]
    source = ManifestSource(name="a.pdf", sha256=sha256)
    return Manifest(state=state, source=source, options=JobOptions(**options), pages=pages)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "a.pdf"


def publish(folder, coming, text="text"):
    notice = keep_earlier(FolderStore(folder), coming, "out")
    files = {"document.md": text, FIGURE: "figure", "manifest.json": coming.model_dump_json()}
    Result({path: content.encode() for path, content in files.items()}).save(folder)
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
        keep_earlier(FolderStore(folder), manifest(1, pages="1"), "out")
    (folder / "manifest.json").unlink()

    assert kept(folder) == {2: "first"}
    assert Destinations(folder.parent).choose("a.pdf", None, "2") == folder


def test_the_figures_of_a_kept_result_are_not_taken_for_scans(folder):
    publish(folder, manifest())
    publish(folder, manifest(1, pages="1"))

    assert (folder / ".earlier/1" / FIGURE).is_file()
    assert find_inputs([folder.parent]).documents == []
    assert lies_in_a_result(f"out/a.pdf/.earlier/1/{FIGURE}")
