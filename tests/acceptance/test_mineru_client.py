"""MinerU's own client, unmodified, against the farm."""

import base64
import re

import pytest
from mineru.parser import MinerUApiParser

from tests.support.api_calls import Caller, answer
from tests.support.odd_documents import drawn, illustrated_page
from tests.support.script import numbered_pdf, sentence
from tests.support.servers import HOST, free_port

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def farm(make_module_farm):
    """The second replica has the engine `lite`, for documents with real figures."""
    farm = make_module_farm(server_keys="ann", admin_keys="root")
    worker = farm.start_worker(queues="scripted,text,reduce", wait=False)
    farm.start_api()
    farm.start_api(port := free_port(), engine="lite")
    farm.lite_url = f"http://{HOST}:{port}"
    farm.await_worker(worker)
    return farm


def test_minerus_client_gets_the_farms_markdown_for_a_page_range_with_images(farm, tmp_path):
    path = tmp_path / "survey.pdf"
    path.write_bytes(drawn(*map(illustrated_page, range(1, 6))))
    parser = MinerUApiParser(api_url=farm.lite_url, api_key="ann", include_images=True)

    result = parser.parse(path, page_range="2-3,r1")

    job = Caller(farm.lite_url, "root").convert(path.read_bytes(), pages="2-3,5")["id"]
    expected = farm.markdown(job)
    figures = re.findall(r"images/[^)]+\.jpg", expected)
    for figure in figures:
        encoded = base64.b64encode(farm.client.file(job, figure)).decode()
        expected = expected.replace(figure, f"data:image/jpeg;base64,{encoded}")
    assert len(figures) == 3
    assert [page.page_idx for page in result.pages] == [1, 2, 4]
    assert result.markdown() == expected.rstrip("\n")


def test_minerus_client_is_told_of_a_failed_page_in_the_error_and_in_the_text(farm, tmp_path):
    ann = Caller(farm.url, "ann")
    (tmp_path / "torn.pdf").write_bytes(numbered_pdf(3, "Torn"))
    for reader in ("scripted", "spare"):
        farm.script.set(2, "raise", reader)
    statuses = []

    parser = MinerUApiParser(api_url=farm.url, api_key="ann", ocr_mode="ocr")
    result = parser.parse(tmp_path / "torn.pdf", status_callback=statuses.append)

    assert statuses[-1] == "completed"
    assert result.markdown().split("\n\n") == [
        sentence(1, "Torn"),
        "(Page 2 could not be read.)",
        sentence(3, "Torn"),
    ]
    latest = answer(ann.get("/v1/parse/jobs"))["first_id"]
    [file] = answer(ann.get(f"/v1/parse/jobs/{latest}"))["files"]
    assert file["error"]["code"] == "pages_failed"
    assert "Pages not read: 2." in file["error"]["message"]
    assert b"could not be read" in ann.output(file, "middle_json")


def test_minerus_client_raises_the_farms_reasons(farm, tmp_path):
    (tmp_path / "notes.pdf").write_bytes(b"these are not a PDF")

    with pytest.raises(Exception, match="invalid_api_key"):
        MinerUApiParser(api_url=farm.url, api_key="nobody").parse(tmp_path / "notes.pdf")
    with pytest.raises(Exception, match=r"unsupported_type.*notes\.pdf"):
        MinerUApiParser(api_url=farm.url, api_key="ann").parse(tmp_path / "notes.pdf")
