import json
import re
import zipfile
from pathlib import Path

import pytest
import typer

from pagefarm import PagefarmError, Result
from pagefarm.cli.local.export import export
from pagefarm_core.errors import Notice
from pagefarm_core.model.manifest import Manifest, ManifestPage, ManifestSource
from pagefarm_core.model.options import JobOptions
from tests.support.reducing import heading_block, reduce_pages, table_block, text_block

PAGES = {
    2: [
        text_block("Report", "header", top=0.02, lines=1),
        heading_block("Rye"),
        text_block("Tall.", top=0.2),
    ],
    3: [table_block([["Ward", "Votes"], ["North", 7]])],
}


def result_in(folder, pages=PAGES, **options):
    """Of a document named `a.pdf`, whose page 3 has a doubt."""
    made = reduce_pages(folder.parent / ".work" / folder.name, pages, **options).rename(folder)
    listed = [ManifestPage(page=n, route="text", doubts=["bad_font"] * (n == 3)) for n in pages]
    source, options = ManifestSource(name="a.pdf"), JobOptions(**options)
    manifest = Manifest(state="succeeded", source=source, options=options, pages=listed)
    (made / "manifest.json").write_text(manifest.model_dump_json())
    return made


def run_export(capsys, folder, output, **flags):
    with pytest.raises(typer.Exit) as ended:
        export(str(folder), output, **flags)
    lines = [json.loads(line) for line in output.read_text(encoding="utf-8").splitlines()]
    return ended.value.exit_code, lines, capsys.readouterr().err


def test_a_result_gives_one_page_and_the_doubtful_ones(tmp_path):
    result = Result.load(result_in(tmp_path / "a"))
    assert (result.page_text(2), result.page_text(3)) == ("Rye\n\nTall.", "Ward\tVotes\nNorth\t7")
    assert result.doubtful_pages == [3]
    with pytest.raises(PagefarmError, match=r"no page 1\. Choose one of 2-3"):
        result.page_text(1)
    with pytest.raises(PagefarmError, match=r"no manifest\.json"):
        Result.load(tmp_path)


def test_passages_and_tables_are_the_same_with_and_without_their_formats(tmp_path):
    plain = Result.load(result_in(tmp_path / "a"))
    full = Result.load(result_in(tmp_path / "b", formats="passages,tables"))
    assert set(full.files) - set(plain.files) == {
        *("passages.jsonl", "tables/index.json", "tables/table-0001.csv")
    }
    assert plain.passages == full.passages != []
    assert [(t.header, t.rows, t.pages) for t in plain.tables] == [
        (["Ward", "Votes"], [["North", "7"]], [3])
    ]


def test_saving_removes_the_formats_of_an_earlier_result_but_not_a_file_of_the_user(tmp_path):
    plain = Result.load(result_in(tmp_path / "a"))
    plain.save(result_in(tmp_path / "b", formats="passages,tables"))
    assert Result.load(tmp_path / "b").files.keys() == plain.files.keys()

    (tmp_path / "own").mkdir()
    (tmp_path / "own/passages.jsonl").write_text("mine")
    plain.save(tmp_path / "own")
    assert (tmp_path / "own/passages.jsonl").read_text() == "mine"
    assert Result.load(tmp_path / "own").passages == plain.passages


def test_export_joins_results_at_any_depth_and_passes_over_replaced_ones(tmp_path, capsys):
    stored = result_in(tmp_path / "out/a", formats="passages")
    result_in(tmp_path / "out/deep/b", {1: [text_block("One\u2028line.")]})
    result_in(stored / ".earlier/1", {1: [text_block("Replaced.")]})

    status, lines, said = run_export(capsys, tmp_path / "out", tmp_path / "all.jsonl")

    assert (status, said) == (0, "2 passages of 2 results\n")
    assert lines[0] == json.loads((stored / "passages.jsonl").read_bytes())
    assert lines[1]["text"] == "One\u2028line."


def test_export_names_each_result_that_it_leaves_out(tmp_path, capsys):
    good, damaged, failed, unfinished = (result_in(tmp_path / name) for name in "abcd")
    (damaged / "content.json").write_text("{")
    (unfinished / "manifest.json").unlink()
    manifest = Result.load(good).manifest
    manifest.state, manifest.error = "failed", Notice(code="encrypted", message="It is locked.")
    (failed / "manifest.json").write_text(manifest.model_dump_json())

    status, lines, said = run_export(capsys, tmp_path, tmp_path / "all.jsonl")

    assert (status, len(lines)) == (1, 1)
    assert said.splitlines() == [
        f"left out: {damaged}: its files are damaged, or another program's",
        f"left out: {failed}: its conversion failed: It is locked.",
        f"left out: {unfinished}: it is not finished, since it has no manifest.json",
        "1 passage of 1 result; 3 left out",
    ]


def test_export_cuts_again_to_another_size(tmp_path, capsys):
    result_in(tmp_path / "a", {1: [text_block("Barley was sown late. " * 20)]}, formats="passages")
    _, lines, _ = run_export(capsys, tmp_path, tmp_path / "all.jsonl", passage_chars=110)
    assert [len(line["text"]) for line in lines] == [109] * 4


def test_export_refuses_a_folder_without_results_and_an_output_that_is_part_of_one(tmp_path):
    with pytest.raises(PagefarmError, match="no result under"):
        export(str(tmp_path), tmp_path / "all.jsonl")
    with pytest.raises(PagefarmError, match="part of a result"):
        export(str(tmp_path), result_in(tmp_path / "a") / "content.json")
    assert not (tmp_path / "all.jsonl").exists()


def test_results_that_the_first_release_stored_give_passages(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "releases/0.1.0/farm.zip") as stored:
        stored.extractall(tmp_path)
    folders = [path.parent for path in tmp_path.rglob("document.md")]

    for result in map(Result.load, folders):
        words = " ".join(passage["text"] for passage in result.passages).split()
        assert words == re.sub("<!--.*-->", "", result.markdown).split() != []
    assert folders
