"""Passages and tables on every path: `convert`, the API, a bucket, reuse and the zip."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from reportlab.platypus import SimpleDocTemplate, Table

import pagefarm
from pagefarm.integrations.langchain import PagefarmLoader
from tests.support.buckets import Drop
from tests.support.documents import page_images, text_pdf
from tests.support.farm import clean_environment

EXAMPLES = Path(__file__).parents[2] / "examples"
FORMAT_FILES = ["passages.jsonl", "tables/index.json", "tables/table-0001.csv"]


def votes_pdf(precincts=30, miscount=0):
    """A table over pages, under a header of two rows."""
    rows = [["", "TURN OUT", ""], ["", "Voters", "Cards Cast"]]
    for number in range(1, precincts + 1):
        rows += [[f"Precinct {number}", "900", str(number)], ["Total", "900", str(100 + number)]]
    total = sum(range(101, 101 + precincts)) + miscount
    rows += [["Total", f"{900 * precincts:,}", f"{total:,}"]]
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("SPAN", (1, 0), (2, 0))]
    buffer = io.BytesIO()
    SimpleDocTemplate(buffer, invariant=True).build([Table(rows, 120, style=style, repeatRows=2)])
    return buffer.getvalue()


def run_example(name, *arguments, cwd):
    command = [sys.executable, EXAMPLES / name, *arguments]
    env = clean_environment(PAGEFARM_ENGINE="lite")
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def farm(make_module_farm):
    farm = make_module_farm(engine="lite", lease_seconds=30)
    farm.start_api()
    farm.start_worker(queues="text,reduce")
    return farm


def test_the_farm_serves_the_same_files_that_convert_makes(farm, tmp_path):
    (tmp_path / "votes.pdf").write_bytes(votes_pdf())
    options = {"formats": ["tables", "passages"], "passage_chars": 500, "pages": [1, 2]}

    job = farm.client.submit(tmp_path / "votes.pdf", **options)
    local = pagefarm.convert(tmp_path / "votes.pdf", engine="lite", slots=1, **options)
    zipped = farm.client.result(job)

    assert job.options.formats == ("passages", "tables")
    assert [zipped.files[path] for path in FORMAT_FILES] == [local.files[p] for p in FORMAT_FILES]
    assert 400 < max(len(passage["text"]) for passage in zipped.passages) <= 500
    replies = [farm.http.get(f"/v1/jobs/{job.id}/files/{path}") for path in FORMAT_FILES]
    assert [reply.content for reply in replies] == [local.files[path] for path in FORMAT_FILES]
    assert [reply.headers["content-type"] for reply in replies] == [
        *("application/x-ndjson", "application/json", "text/csv; charset=utf-8")
    ]


def test_a_reused_result_has_its_formats_and_its_passages_name_the_new_document(farm):
    document = votes_pdf(3)
    first = farm.finish(farm.client.submit(document, name="a.pdf", formats="passages,tables"))
    repeated = {"formats": ["tables", "passages"]}
    reply = farm.http.post("/v1/jobs", data=repeated, files={"file": ("b.pdf", document)})
    second = farm.finish(reply.json()["id"])
    plain = farm.finish(farm.client.submit(document, name="b.pdf"))

    reused, unformatted = farm.client.result(second), farm.client.result(plain)
    assert (second.reused_from, plain.reused_from) == (first.id, None)
    assert set(reused.files) - set(unformatted.files) == set(FORMAT_FILES)
    assert reused.passages == unformatted.passages
    assert {passage["document"] for passage in reused.passages} == {"b.pdf"}


def test_metadata_is_never_that_of_the_job_whose_reading_is_reused(farm):
    document, found = votes_pdf(4), []
    for metadata in ({"group": "legal"}, {"group": "sales"}, None):
        result = farm.client.result(
            farm.client.submit(document, formats="passages", metadata=metadata)
        )
        found.append((result.manifest.metadata, result.passages[0]["metadata"]))
    assert found == [({"group": "legal"},) * 2, ({"group": "sales"},) * 2, (None, {})]


def test_export_and_a_loader_take_their_passages_from_the_farm(farm, tmp_path):
    drop = Drop(farm)
    (tmp_path / "votes.pdf").write_bytes(votes_pdf(5))
    job = farm.client.submit(tmp_path / "votes.pdf", output=drop.output, batch="exported")
    passages = farm.client.result(job).passages

    for source in ([drop.output], ["--batch", "exported"]):
        assert [*map(json.loads, farm.cli("export", *source).stdout.splitlines())] == passages
    documents = PagefarmLoader(tmp_path, client=farm.client).load()
    assert [document.id for document in documents] == [passage["id"] for passage in passages]


@pytest.mark.parametrize("way", ["event", "listing", "object"])
def test_a_document_in_a_bucket_gets_its_formats_beside_its_markdown(farm, way):
    drop = Drop(farm)
    farm.s3.put(f"{drop.source}/votes.pdf", votes_pdf(2))
    if way == "event":
        drop.announce("votes.pdf", formats="tables,passages")
    elif way == "listing":
        drop.sweep(formats=["tables", "passages"])
    else:
        farm.client.submit(
            f"{drop.source}/votes.pdf", output=drop.output, formats="passages,tables"
        )

    assert drop.manifest("votes.pdf")["options"]["formats"] == ["passages", "tables"]
    assert json.loads(drop.read("votes.pdf/passages.jsonl"))["document"] == "votes.pdf"
    assert "Precinct 2,900,2\r\n" in drop.read("votes.pdf/tables/table-0001.csv")


def test_an_unknown_format_is_refused_with_the_known_ones(farm):
    with pytest.raises(pagefarm.PagefarmError, match="choose from passages, tables, pdf"):
        farm.client.submit(votes_pdf(1), formats=["csv"])


@pytest.mark.slow
def test_the_search_example_answers_from_a_mixed_folder_with_section_and_page(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/sample.pdf").write_bytes((EXAMPLES / "sample.pdf").read_bytes())
    (tmp_path / "in/empty.pdf").touch()
    page_images(text_pdf(["The lighthouse is painted every spring."]))[0].save(
        tmp_path / "in/a.png"
    )

    pond, lighthouse = (
        run_example("search_folder.py", "in", query, cwd=tmp_path).stdout.splitlines()[0]
        for query in ("How low did the pond fall?", "painting lighthouses")
    )

    assert pond.startswith("sample.pdf, page 1")
    assert pond.endswith("> 2 The season")
    assert lighthouse.startswith("a.png, page 1")


@pytest.mark.slow
@pytest.mark.parametrize(("miscount", "verdict"), [(0, "3,465: equal"), (1, "3,466: NOT EQUAL")])
def test_the_votes_example_checks_a_column_against_its_total(tmp_path, miscount, verdict):
    (tmp_path / "votes.pdf").write_bytes(votes_pdf(miscount=miscount))

    run = run_example("check_votes.py", "votes.pdf", "Cards Cast", cwd=tmp_path)

    assert (run.returncode, run.stdout) == (
        miscount,
        f"TURN OUT / Cards Cast, pages 1-2: 30 precincts add up to 3,465; printed {verdict}\n",
    ), run.stderr
