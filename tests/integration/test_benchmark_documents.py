"""`python -m benchmarks.documents`, against a loopback server that is laid out like GitHub."""

import hashlib
import json
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from benchmarks.documents.drafts import DRAFTS, read_drafts
from benchmarks.documents.fetch import SOURCES, read_sources

CELLS = b"""<document><table>
<region><cell start-row="0" start-col="0" end-col="1"><content>Yield,
 tons</content></cell></region>
<region row-increment="1"><cell start-row="0" start-col="1"><content>7</content></cell></region>
</table></document>"""
FACTS = b'{"pdf": "a.pdf", "type": "baseline"}\n{"pdf": "not fetched.pdf", "type": "baseline"}\n'
FORMULAS = [
    {"type": "text", "data": "Words."},
    {"type": "display-formula", "data": "$$x^2$$"},
    {"type": "inline-formula", "data": "$\\unheardof$"},
]
PUBLISHED = {
    "pdf/memo.pdf": b"c",
    "ground_truth/pdf/memo.md": b"# Memo",
    "q4/pdfs/000.pdf": b"d",
    "q4/ground_truth/000.json": json.dumps(FORMULAS).encode(),
    "Town hall/a #1.pdf": b"a",
    "eu-1.pdf": b"b",
    "eu-1-str.xml": CELLS,
    "all.jsonl": FACTS,
}
LISTED = {
    "corpus/facts/a.pdf": "Town hall/a #1.pdf",
    "sets/tables/eu-1.pdf": "eu-1.pdf",
    "sets/documents/memo.pdf": "pdf/memo.pdf",
    "sets/formulas/000.pdf": "q4/pdfs/000.pdf",
    "truth/all.jsonl": "all.jsonl",
}


@pytest.fixture
def published(tmp_path):
    commit = tmp_path / "host/owner/name/c0ffee"
    write_files(commit, PUBLISHED)
    return commit


def write_files(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


@pytest.fixture
def drafts(tmp_path):
    """A repository in whose history the pages of a set come and go before its facts."""
    (repository := tmp_path / "olmocr").mkdir()

    def git(*arguments):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.invalid", *arguments]
        return subprocess.check_output(command, cwd=repository, text=True).strip()

    def commit(files):
        git("rm", "-rq", "--ignore-unmatch", ".")
        write_files(repository, files)
        git("add", ".")
        git("commit", "-qm", "Change the draft")
        return git("rev-parse", "HEAD")

    facts = [
        {"pdf": "old/y.pdf", "type": "present", "text": "kept"},
        {"pdf": "old/y.pdf", "type": "present", "text": "wrong", "checked": "rejected"},
        {"pdf": "old/x.pdf", "type": "present", "text": "not listed"},
    ]
    git("init", "-q")
    pages = commit({"old/pdfs/x.pdf": b"x", "old/pdfs/y.pdf": b"y"})
    truth = commit({"old/facts.jsonl": "\n".join(map(json.dumps, facts)).encode()})
    commit({"README.md": b"The drafts are gone."})
    (listing := tmp_path / "drafts.toml").write_text(
        f'[scans]\nfolder = "old"\npages_commit = "{pages}"\nfacts_commit = "{truth}"\n'
        'pages = ["y.pdf"]'
    )
    return ["--drafts", listing, "--olmocr", repository.as_uri()]


@pytest.fixture
def fetch(tmp_path, published, drafts):
    rows = [SOURCES.read_text("utf-8").partition("\n")[0]] + [
        f"{file}\towner/name\tc0ffee\t{path}\t{hashlib.sha256(PUBLISHED[path]).hexdigest()}\tCC0"
        for file, path in LISTED.items()
    ]
    (tmp_path / "sources.tsv").write_text("\n".join(rows))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "host")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        command = [sys.executable, "-m", "benchmarks.documents", tmp_path / "out"]
        command += ["--sources", tmp_path / "sources.tsv", *drafts]
        command += ["--host", f"http://127.0.0.1:{server.server_port}"]
        root = Path(__file__).parents[2]
        yield partial(subprocess.run, command, cwd=root, capture_output=True, text=True)
        server.shutdown()


def test_documents_come_with_their_truth_and_credit(fetch, tmp_path):
    assert fetch().returncode == 0

    out = tmp_path / "out"
    assert (out / "corpus/facts/a.pdf").read_bytes() == b"a"
    assert json.loads((out / "corpus/facts/dataset.jsonl").read_text())["pdf"] == "a.pdf"
    assert json.loads((out / "sets/tables/truth.json").read_text()) == {
        "eu-1.pdf": [[["Yield, tons", "Yield, tons"], ["", "7"]]]
    }
    assert (out / "sets/documents/memo.md").read_text() == "# Memo"
    assert json.loads((out / "sets/formulas/dataset.jsonl").read_text())["latex"] == "x^2"
    assert (out / "sets/scans/01.pdf").read_bytes() == b"y"
    fact = json.loads((out / "sets/scans/dataset.jsonl").read_text())
    assert (fact["pdf"], fact["text"], fact["source"]) == ("01.pdf", "kept", "y.pdf")
    assert "owner/name, Town hall/a #1.pdf; CC0" in (out / "CREDITS.txt").read_text("utf-8")


def test_a_changed_or_missing_file_is_named_and_a_second_run_fetches_only_those(
    fetch, published, tmp_path
):
    (published / "eu-1.pdf").write_bytes(b"changed")
    (published / "all.jsonl").unlink()

    first = fetch()

    assert first.returncode == 1
    assert re.search(r"eu-1.pdf: SHA256 .*all.jsonl: 404.*2 of 8 files", first.stderr, re.DOTALL)
    assert [*(tmp_path / "out/sets/tables").iterdir()] == []

    for path in ("eu-1.pdf", "all.jsonl"):
        (published / path).write_bytes(PUBLISHED[path])
    (published / "Town hall/a #1.pdf").unlink()
    assert fetch().returncode == 0


def test_a_draft_that_lacks_a_listed_page_is_not_written(fetch, drafts, tmp_path):
    drafts[1].write_text(drafts[1].read_text().replace('"y.pdf"', '"y.pdf", "z.pdf"'))

    done = fetch()

    assert (done.returncode, "facts of z.pdf" in done.stderr) == (1, True)
    assert not (tmp_path / "out/sets/scans").exists()


def test_every_listed_file_has_a_commit_and_terms_and_every_document_a_sum():
    sources = read_sources(SOURCES)

    assert len({source.file for source in sources}) == len(sources)
    for source in sources:
        assert re.fullmatch("[0-9a-f]{8,40}", source.commit) and source.terms
        is_truth = source.file.startswith("truth/") or source.file.endswith(".md")
        assert is_truth or re.fullmatch("[0-9a-f]{64}", source.sha256)
    for draft in read_drafts(DRAFTS):
        assert re.fullmatch("[0-9a-f]{80}", draft.pages_commit + draft.facts_commit)
