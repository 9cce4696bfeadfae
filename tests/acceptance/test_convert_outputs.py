"""What `convert` leaves in its output when runs meet, a disk fills or a file changes."""

import errno
import zipfile

import pytest

import pagefarm
from pagefarm_core.errors import disk_fault
from pagefarm_core.store import FolderStore
from tests.support.farm import PAGEFARM, clean_environment
from tests.support.script import Script, calm_markdown, numbered_pdf
from tests.support.servers import Process, eventually

pytestmark = pytest.mark.slow


def start(tmp_path, script, source, output):
    command = [*PAGEFARM, "convert", source, "-o", output, "--engine", "scripted", "--slots", 1]
    log = tmp_path / f"{script.folder.name}.log"
    return Process([*command, "--chunk-pages", 1], log, clean_environment(**script.env))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("source", "output", "folder"),
    [("b", "out", "report.pdf-2"), ("b/x", "out/x", "report.pdf-2"), ("a", "out", "report.pdf")],
    ids=["another document", "an output inside the first", "the same document"],
)
def test_two_runs_that_want_one_folder_take_turns(tmp_path, source, output, folder):
    labels = {"a": "First", "b": "Second"}
    for name, label in labels.items():
        write(tmp_path / name / "x/report.pdf", numbered_pdf(3, label))
    ours, theirs = Script(tmp_path / "ours"), Script(tmp_path / "theirs")
    ours.set(2, "gate")
    theirs.set(3, "gate")
    first = start(tmp_path, ours, "a", "out")
    eventually(lambda: ours.reads(2))

    second = start(tmp_path, theirs, source, output)
    eventually(lambda: "Waiting for another run" in second.output or theirs.reads(3))
    ours.clear(2)
    assert first.popen.wait(90) == 0, first.output
    theirs.clear(3)

    assert second.popen.wait(90) == 0, second.output
    results = tmp_path / "out/x"
    assert (results / "report.pdf/document.md").read_text() == calm_markdown(3, "First")
    assert (results / folder / "document.md").read_text() == calm_markdown(3, labels[source[0]])
    assert theirs.pages_read() == ([] if source == "a" else [1, 2, 3])
    assert [*tmp_path.glob("out/**/.pagefarm-*")] == []


def test_a_full_disk_while_a_format_is_added_leaves_the_result(tmp_path, monkeypatch):
    write(tmp_path / "a.pdf", numbered_pdf(2))
    folder, put = tmp_path / "out/a.pdf", FolderStore.put
    before = pagefarm.convert(tmp_path / "a.pdf", tmp_path / "out", ocr="never", slots=1)
    names = sorted(folder.rglob("*"))

    def put_until_full(store, key, content):
        if store.root == folder and "passages" in key:
            raise disk_fault(OSError(errno.ENOSPC, "No space left on device"))
        put(store, key, content)

    monkeypatch.setattr(FolderStore, "put", put_until_full)
    with pytest.raises(pagefarm.PagefarmError, match="No space left"):
        pagefarm.convert(
            tmp_path / "a.pdf", folder.parent, ocr="never", formats="passages", slots=1
        )

    assert pagefarm.Result.load(folder) == before
    assert sorted(folder.rglob("*")) == names


def test_text_that_is_taken_out_of_a_file_leaves_its_output(tmp_path):
    def holders():
        files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
        return [path for path in files if b"Secret" in unzipped(path)]

    def unzipped(path):
        if not zipfile.is_zipfile(path):
            return path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    for label, pages in (("Secret", None), ("Secret", "1"), ("Public", "1")):
        assert label == "Secret" or any(".earlier" in path.parts for path in holders())
        write(tmp_path / "a.pdf", numbered_pdf(2, label))
        pagefarm.convert(tmp_path / "a.pdf", tmp_path / "out", ocr="never", pages=pages, slots=1)

    assert holders() == []
