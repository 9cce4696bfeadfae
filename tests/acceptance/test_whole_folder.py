"""A folder with every type, on each path: `convert`, Python, `submit`, uploads and a bucket."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import pagefarm
from pagefarm.integrations.langchain import PagefarmLoader
from tests.support.buckets import Drop
from tests.support.farm import run_pagefarm
from tests.support.office_files import slide_deck, word_report, workbook
from tests.support.other_files import MEMBERS, every_type, mail, write_files, zipped
from tests.support.script import numbered_pdf
from tests.support.servers import eventually

pytestmark = pytest.mark.slow

FILES = every_type()
EXAMPLE = Path(__file__).parents[2] / "examples/langchain_index.py"
MIXED = zipped({"good.txt": "Fine.", "empty.txt": "", "a.pdf": numbered_pdf(2, "Sheet")})


@pytest.fixture(scope="module")
def farm(make_module_farm):
    farm = make_module_farm(max_members=5)
    worker = farm.start_worker(queues="scripted,office,reduce", wait=False)
    farm.start_api()
    farm.await_worker(worker)
    return farm


def markdowns(out):
    return {x.parent.relative_to(out).as_posix(): x.read_text() for x in out.rglob("document.md")}


def test_convert_and_submit_give_the_same_folders_and_take_none_of_them_for_input(farm, tmp_path):
    folder = write_files(tmp_path / "in", FILES)
    command = ["convert", folder, "-o", folder / "out", "--engine", "lite", "--slots", 1]

    first, again = (run_pagefarm(*command, "--formats", "tables", cwd=tmp_path) for _ in range(2))
    submitted = farm.cli("submit", folder, "-o", tmp_path / "farm")

    assert (first.returncode, submitted.returncode) == (0, 0), first.stderr + submitted.stderr
    assert sorted(markdowns(folder / "out")) == sorted([*FILES, *MEMBERS])
    assert markdowns(tmp_path / "farm") == markdowns(folder / "out")
    assert again.stdout.count("already done: ") == len(FILES) + len(MEMBERS)


def test_the_example_indexes_every_type_and_answers_with_the_page(tmp_path):
    folder = write_files(tmp_path / "in", FILES | {"a.pdf": numbered_pdf(2, "Sheet")})
    for make, name in [(word_report, "a.docx"), (slide_deck, "b.pptx"), (workbook, "c.xlsx")]:
        make(folder / name)
    command = [sys.executable, EXAMPLE, folder, "heron", "-o", tmp_path / "out"]

    run = subprocess.run(command, capture_output=True, text=True, check=True)

    assert run.stdout.splitlines()[0] == "book.epub, page 2"
    assert len(markdowns(tmp_path / "out")) == len(FILES) + len(MEMBERS) + 4


def test_python_gives_the_members_with_their_container_and_one_can_be_retried(farm, tmp_path):
    source = write_files(tmp_path, {"a.zip": MIXED}) / "a.zip"

    local = pagefarm.convert(source, tmp_path / "out", engine="lite", slots=1)
    remote = farm.client.result(farm.client.submit(source))
    retried = run_pagefarm("retry", tmp_path / "out/a.zip/a.pdf", "--formats", "pdf", cwd=tmp_path)

    for result in (local, remote):
        [error] = [x for x in result.members if isinstance(x, pagefarm.PagefarmError)]
        names = {x.manifest.source.name for x in result.members if x is not error}
        assert (error.code, names) == ("empty_file", {"a.zip/a.pdf", "a.zip/good.txt"})
    assert retried.returncode == 0, retried.stderr
    assert (tmp_path / "out/a.zip/a.pdf/searchable.pdf").is_file()


def test_each_upload_of_a_mail_gets_its_own_members_which_are_erased_with_it(farm):
    content = mail("A", "See it.", {"b.txt": b"Attached."}).as_bytes()
    options = {"name": "a.eml", "batch": "mails", "metadata": {"group": "legal"}}
    first, second = (farm.finish(farm.client.submit(content, **options)) for _ in range(2))
    kept, erased = (farm.finish(farm.client.status(*job.members)) for job in (first, second))

    farm.client.delete(second)

    assert (kept.name, kept.options.metadata) == ("a.eml/b.txt", {"group": "legal"})
    assert erased.id != kept.id
    assert {job.id for job in farm.client.jobs(batch="mails")} == {first.id, kept.id}
    assert "members" not in farm.http.get(f"/v1/jobs/{kept.id}").json()


def test_the_same_bytes_are_not_reused_as_another_type(farm):
    jobs = [farm.finish(farm.client.submit(b"a,b\n1,2\n", name=x)) for x in ("a.csv", "a.txt")]

    assert ["|" in farm.markdown(job) for job in jobs] == [True, False]


def test_a_zip_with_too_many_documents_gets_no_job(farm):
    with pytest.raises(pagefarm.PagefarmError) as refusal:
        farm.client.submit(zipped({f"{n}.txt": "a" for n in range(6)}), name="a.zip")

    assert refusal.value.code == "container_too_large"


def test_the_loader_gets_the_attachments_from_a_farm(farm, tmp_path):
    folder = write_files(tmp_path, {"offer.eml": FILES["offer.eml"]})

    documents = PagefarmLoader(folder, client=farm.client).load()

    assert [x.metadata["source"] for x in documents if "dusk" in x.page_content] == [MEMBERS[3]]


def test_a_watched_prefix_gives_members_their_folders_and_passes_over_results(farm):
    drop = Drop(farm)
    farm.s3.put(f"{drop.source}/offer.eml", FILES["offer.eml"])
    named = farm.client.submit(FILES["stock.ods"], name="Q3", output=drop.source, formats="tables")
    farm.finish(named)

    first, again = drop.ingest(), drop.ingest()
    submitted = farm.cli("submit", f"{drop.source}/", "--json")

    assert ("1 queued" in first.stdout, "0 queued, 1 known" in again.stdout) == (True, True)
    assert "dusk" in eventually(lambda: drop.read(f"{MEMBERS[3]}/document.md"))
    assert [job["name"] for job in json.loads(submitted.stdout)["jobs"]] == ["offer.eml"]
