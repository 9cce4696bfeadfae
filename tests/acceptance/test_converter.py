"""`Converter`, metadata and the loaders, on this machine."""

import io

import psutil
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core.schema import MetadataMode

import pagefarm
from pagefarm.integrations.langchain import PagefarmLoader
from pagefarm.integrations.llama_index import PagefarmReader
from tests.support.lite_pages import HARBOUR, ORCHARD, Sheet

pytestmark = pytest.mark.slow


def pdf_of(text):
    return Sheet().paragraph(72, 200, text).pdf()


def children():
    return {child.pid for child in psutil.Process().children()}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for name, text in (("harbour.pdf", HARBOUR), ("orchard.pdf", ORCHARD)):
        (tmp_path / "in" / name).write_bytes(pdf_of(text))
    return tmp_path / "in"


def test_a_converter_keeps_its_processes_through_good_and_bad_documents(folder):
    before = children()
    with pagefarm.Converter(engine="lite", slots=2) as converter:
        assert converter.convert(folder / "harbour.pdf").markdown.strip() == HARBOUR
        warm = children() - before
        with pytest.raises(pagefarm.PagefarmError, match="empty"):
            converter.convert(b"")
        with pytest.raises(pagefarm.PagefarmError, match="or its bytes"):
            converter.convert(io.StringIO())
        result = converter.convert(pdf_of(ORCHARD), name="o.pdf", page_markers=True)
        assert (result.manifest.source.name, result.markdown[:7]) == ("o.pdf", "<!-- pa")
        assert children() - before == warm and len(warm) == 2  # One splits, and one reads.
    assert children() == before


def test_a_result_that_is_there_gets_the_metadata_of_this_run_alone(folder, tmp_path):
    with pagefarm.Converter(engine="lite", formats="passages") as converter:
        first, second, third = (
            converter.convert(folder / "harbour.pdf", tmp_path / "out", metadata=metadata)
            for metadata in ({"group": "legal"}, '{"group": "sales"}', None)
        )
    found = [result.passages[0]["metadata"] for result in (first, second, third)]
    assert found == [{"group": "legal"}, {"group": "sales"}, {}]
    assert second.manifest.metadata == {"group": "sales"}
    assert third.manifest.chunks == first.manifest.chunks  # No page was read again.
    assert not any(b"legal" in x.read_bytes() for x in (tmp_path / "out").rglob("*.json*"))


def test_langchain_indexes_a_folder_and_hears_of_a_bad_file(folder):
    (folder / "torn.pdf").write_bytes(b"")
    loader = PagefarmLoader(folder, engine="lite", metadata={"groups": ["all"]}, skip_failed=True)
    with pytest.warns(UserWarning, match="torn.pdf is empty"):
        documents = loader.load()
    index = InMemoryVectorStore.from_documents(documents, DeterministicFakeEmbedding(size=8))
    [found] = index.similarity_search(ORCHARD, k=1)
    assert (
        found.metadata.items() >= {"source": "orchard.pdf", "page": 1, "groups": '["all"]'}.items()
    )


def test_llama_index_gets_passages_whose_metadata_reaches_no_model(folder):
    reader = PagefarmReader(engine="lite", metadata={"group": "legal"})
    [document] = reader.load_data(folder / "harbour.pdf")
    assert (document.text, document.metadata["group"]) == (HARBOUR, "legal")
    assert "legal" not in document.get_content(MetadataMode.LLM)
