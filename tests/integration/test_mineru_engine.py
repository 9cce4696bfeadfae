"""MinerU's real pipeline on its ONNX back end, over stand-in networks."""

import pytest

from pagefarm_core.errors import EngineBroken, EngineUnavailable
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.mineru import self_test
from pagefarm_workers.engines.mineru.engine import MinerUEngine
from pagefarm_workers.slot_plan import SlotPlan
from tests.support import mineru_stand_ins
from tests.support.blocks import contents
from tests.support.documents import joined
from tests.support.lite_pages import Sheet
from tests.support.mineru_reader import cards_pdf, stand_in_bench
from tests.support.mineru_vlm_server import mineru_vlm_server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with stand_in_bench(tmp_path_factory.mktemp("mineru"), "onnx") as bench:
        yield bench


@pytest.fixture
def server():
    with mineru_vlm_server(" ".join(self_test._PARAGRAPH)) as server:
        yield server


@pytest.fixture
def remote_engine(bench, server):
    engines = []

    def make(tier="standard", key="key"):
        engines.append(bench.engine(tier, mineru_vlm_url=server.url, mineru_vlm_api_key=key))
        return engines[-1]

    yield make
    for engine in engines:
        engine.close()


def test_a_scan_is_recognised_and_a_text_layer_is_not(bench):
    pdf = cards_pdf(["harvest"], formulas=1, table=["pears", "plums"])

    [from_scan] = bench.read(bench.engine(), pdf, "ocr")
    assert bench.shapes("recogniser")
    [from_text] = bench.read(bench.engine(), pdf, "text")
    assert not bench.shapes("recogniser")

    for page in (from_scan, from_text):
        assert page.engine == "mineru.basic"
        assert contents(page, "text") == ["harvest"]
        assert contents(page, "equation") == ["x"]
        assert "<td>plums</td>" in contents(page, "table")[0]


def test_models_that_misread_the_warm_up_page_are_refused(bench, monkeypatch):
    find_layout = mineru_stand_ins._layout_rows
    monkeypatch.setattr(mineru_stand_ins, "_layout_rows", lambda *page: find_layout(*page)[:1])

    with pytest.raises(EngineBroken, match=r"read 0 of the \d+ words"):
        bench.engine("flash").warm_up()


def test_loading_writes_nothing_to_the_model_folder(bench):
    bench.read(bench.engine(), cards_pdf(["a"]), "text")

    assert [path.name for path in bench.model_dir.iterdir()] == ["MinerU-4_models_onnx"]


def test_missing_weights_name_the_file_and_the_command(tmp_path):
    engine = MinerUEngine("mineru.basic", Settings(model_dir=tmp_path), SlotPlan(queues=[]))

    with pytest.raises(EngineBroken, match=r"inference\.onnx.*pagefarm models download"):
        engine.warm_up()


@pytest.mark.parametrize(
    "moved", ["window.BATCH_RATIO", "ocr._ocr_det", "tables.OCR_DET_BASE_BATCH_SIZE"]
)
def test_moved_internals_stop_the_warm_up(bench, monkeypatch, moved):
    monkeypatch.delattr(f"mineru.backend.analysis.pdf.{moved}")

    with pytest.raises(EngineBroken, match=moved.partition(".")[2]) as caught:
        bench.engine("flash").warm_up()
    assert caught.value.code == "mineru_changed"


def test_a_step_that_no_longer_reads_the_ratio_stops_the_warm_up(bench, monkeypatch):
    monkeypatch.setattr("mineru.backend.analysis.pdf.ocr._ocr_det", lambda: None)

    with pytest.raises(EngineBroken, match="no longer uses BATCH_RATIO"):
        bench.engine("flash").warm_up()


@pytest.mark.parametrize("tier", ["standard", "advanced"])
def test_the_vlm_tiers_read_through_a_server_without_its_weights(
    bench, server, remote_engine, tier
):
    engine = remote_engine(tier)
    engine.warm_up()
    server.words = "what the server saw"

    [page] = bench.read(engine, cards_pdf(["harvest"]))

    assert contents(page, "text") == [server.words]


def test_a_server_that_goes_away_is_not_held_against_the_page(bench, server, remote_engine):
    engine = remote_engine()
    bench.read(engine, cards_pdf(["harvest"]))

    server.chat_status = 400
    with pytest.raises(RuntimeError, match="400"):
        bench.read(engine, cards_pdf(["harvest"]))
    server.models_status = 503
    with pytest.raises(EngineUnavailable, match="status 503"):
        bench.read(engine, cards_pdf(["harvest"]))
    server.shutdown()
    server.server_close()
    with pytest.raises(EngineUnavailable, match="not serving"):
        engine.warm_up()


def test_a_wrong_key_stops_the_worker(remote_engine):
    with pytest.raises(EngineBroken, match=r"status 401.*PAGEFARM_MINERU_VLM_API_KEY"):
        remote_engine(key="wrong").warm_up()


def test_a_page_with_hidden_text_is_read_from_its_picture(bench):
    sheet = Sheet(288, 288).text(30, 38, "harvest", 12, "Helvetica")
    sheet.canvas.setFillGray(1)
    pdf = joined(cards_pdf(["apple"]), sheet.text(75, 38, "secret", 12, "Helvetica").pdf())

    sound, hiding = bench.read(bench.engine(), pdf, "text")

    assert (sound.route, sound.warnings) == ("text", [])
    assert contents(hiding, "text") == ["harvest"]
    assert (hiding.route, [warning.code for warning in hiding.warnings]) == ("ocr", ["hidden_text"])
