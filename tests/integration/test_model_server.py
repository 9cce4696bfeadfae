"""`lite` through a real model server. With a card, `pytest -m gpu` runs the same there."""

from concurrent.futures import ThreadPoolExecutor
from multiprocessing import AuthenticationError

import numpy as np
import onnx
import pytest

from pagefarm_core.errors import EngineUnavailable
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.lite.engine import LiteEngine
from pagefarm_workers.engines.lite.ocr.recogniser import Recogniser
from pagefarm_workers.inference.client import connect
from pagefarm_workers.inference.model_files import bundled_models
from pagefarm_workers.inference.supervisor import ModelServers
from pagefarm_workers.runtime.slot_planning import plan_slots
from tests.support.fake_nvml import A100, T4, install_gpus
from tests.support.lite_pages import HARBOUR, Sheet, cells, read, texts
from tests.support.model_server import DEVICES, needs_card, needs_torch, served_lite
from tests.support.servers import eventually

pytestmark = [pytest.mark.slow, needs_torch]

ROWS = [["North", "1,204", "1"], ["South", "877", "0"], ["West", "65", "7"]]


@pytest.fixture(scope="module", params=DEVICES)
def served(request, tmp_path_factory):
    settings = {"device": request.param, "batch_ratio": 16, "deadline_scale": 0.2}
    with served_lite(tmp_path_factory.mktemp("server"), **settings) as served:
        yield served


def line(text):
    return np.asarray(Sheet(120, 16).text(4, 12, text).picture())


def reads_a_line(engine, folder):
    [result] = read(folder, Sheet(300, 200).text(40, 90, "a big boat").picture(), engine=engine)
    return texts(result)


def test_a_page_reads_as_on_onnx_runtime(served, tmp_path):
    page = Sheet().paragraph(72, 150, HARBOUR).table(72, 210, ROWS, ruled=True).picture()
    engine = served.engine()

    [result], [on_onnx] = read(tmp_path, page, engine=engine), read(tmp_path, page)

    assert (texts(result), cells(result)) == (texts(on_onnx), cells(on_onnx)) == ([HARBOUR], ROWS)
    status, on_card = engine.status(), served.settings.device == "cuda"
    assert status.device == ("cuda:0" if on_card else "cpu")
    assert status.versions["lite.backend"] == ("torch float16" if on_card else "torch float32")


def test_each_slot_gets_its_own_lines_whatever_shared_their_batch(served):
    slots = [Recogniser(connect(served.servers.plans[0].server), "careful") for _ in range(4)]
    said = [[f"slot {slot} line {n}" for n in range(3 * slot + 1)] for slot in range(4)]
    pictures = [list(map(line, lines)) for lines in said]
    [alone] = slots[0].read(pictures[3][:1], [1])

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(Recogniser.read, slots, pictures, [[1] * len(x) for x in said]))

    assert [[reading.text.strip() for reading in readings] for readings in found] == said
    assert found[3][0].confidence == pytest.approx(alone.confidence, abs=2e-3)


def test_a_process_without_the_key_is_refused(served):
    address = served.servers.plans[0].server

    with pytest.raises(AuthenticationError):
        connect(address.model_copy(update={"key": "another"}))
    assert address.key not in repr(served.servers.plans)


def test_an_error_in_a_batch_goes_to_its_slot_and_the_server_carries_on(served, tmp_path):
    engine, process = served.engine(), served.process
    served.fail_next_batch("bug")

    with pytest.raises(RuntimeError, match="ValueError: these pictures make no sense"):
        reads_a_line(engine, tmp_path)

    assert reads_a_line(engine, tmp_path) == ["a big boat"]
    assert served.process == process


def test_a_page_that_overflows_is_read_on_the_cpu(served, tmp_path):
    engine = served.engine()
    served.fail_next_batch("overflow")

    [result] = read(tmp_path, Sheet(300, 200).text(40, 90, "a big boat").picture(), engine=engine)

    assert texts(result) == ["a big boat"]
    assert ["overflowed" in warning.message for warning in result.warnings] == [True]


def test_running_out_of_memory_halves_the_ratio_for_all_slots_and_loses_nothing(served, tmp_path):
    engine, before = served.engine(), served.engine().status().batch_ratio
    served.fail_next_batch("out_of_memory")

    assert reads_a_line(engine, tmp_path) == ["a big boat"]

    statuses = [engine.status(), served.engine().status()]
    found = [(status.batch_ratio, status.out_of_memory_events) for status in statuses]
    assert found == [(before // 2, 1), (before // 2, 0)]


@pytest.mark.parametrize(
    "fault", ["cuda_error", "hang", pytest.param("freeze", marks=pytest.mark.slow)]
)
def test_a_server_that_fails_is_replaced_and_no_page_is_blamed(served, tmp_path, fault):
    engine, process = served.engine(), served.process
    ratio = engine.status().batch_ratio
    if fault == "freeze":
        process.suspend()
    else:
        served.fail_next_batch(fault)

    assert reads_a_line(engine, tmp_path) == ["a big boat"]
    assert not process.is_running()
    assert engine.status().batch_ratio == ratio


@pytest.mark.parametrize("device", DEVICES)
def test_a_page_that_ends_every_server_is_read_on_the_cpu_with_the_cause(tmp_path, device):
    with served_lite(tmp_path, device=device, batch_ratio=2) as served:
        engine = served.engine()
        # Only the long page's tile is of such a height.
        (tmp_path / "lasting").write_text("cuda_error 768 1280")

        [result] = read(
            tmp_path, Sheet().text(72, 100, "top").text(72, 600, "foot").picture(), engine=engine
        )

        assert (texts(result), served.starts) == (["top", "foot"], 3)
        [warning] = result.warnings
        assert warning.code == "model_server_failed" and "CUDA error" in warning.message
        assert engine.status().device == "cpu"
        assert reads_a_line(engine, tmp_path) == ["a big boat"]
        assert engine.status().versions["lite.backend"].startswith("torch")


@pytest.mark.parametrize(
    ("fault", "cause"), [("cuda_error", "CUDA error"), ("nonsense", "reads ''")]
)
def test_a_server_that_gets_no_batch_right_never_reports_ready(tmp_path, fault, cause):
    (tmp_path / "lasting").write_text(f"{fault} 0 9999")

    with served_lite(tmp_path, device="cpu") as served:
        assert cause in eventually(lambda: served.servers.failure).message
        assert served.starts == 1


def test_servers_that_pass_their_check_and_fail_on_pages_are_given_up_with_the_cause(tmp_path):
    (tmp_path / "lasting").write_text("cuda_error 768 1280")
    tiles = [np.zeros((side, side), np.uint8) for side in (100, 800)]

    with served_lite(tmp_path, device="cpu") as served:
        for _ in range(5):
            networks = connect(served.servers.plans[0].server)
            networks.detect("careful", tiles[:1])
            with pytest.raises(EngineUnavailable):
                networks.detect("careful", tiles[1:])

        assert "CUDA error" in eventually(lambda: served.servers.failure).message
        assert served.starts == 5


@pytest.mark.parametrize("device", DEVICES)
def test_the_server_runs_the_models_of_a_folder(tmp_path, device):
    model = onnx.load(bundled_models().careful.model)
    alphabet = model.metadata_props.pop().value.translate(str.maketrans("ab", "ba"))
    onnx.save(model, tmp_path / "swapped_rec.onnx")
    (tmp_path / "characters.txt").write_text(alphabet, "utf-8")

    with served_lite(tmp_path, device=device, lite_model_dir=tmp_path, batch_ratio=2) as served:
        assert reads_a_line(served.engine(), tmp_path) == ["b aig aobt"]
        process = served.process
    assert not process.is_running()


@pytest.mark.gpu
@needs_card
def test_a_card_that_is_really_too_small_for_its_ratio_gets_a_lower_one(tmp_path):
    with served_lite(tmp_path, {"CARD_GB": "2.5"}, device="cuda", batch_ratio=64) as served:
        engine = served.engine()

        assert reads_a_line(engine, tmp_path) == ["a big boat"]
        assert engine.status().batch_ratio * 2 ** engine.status().out_of_memory_events == 64
        assert engine.status().batch_ratio < 64


@pytest.fixture
def card_that_torch_cannot_use(monkeypatch):
    install_gpus(monkeypatch, *[T4] * 64, A100)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "64")  # which no real machine has


def test_a_card_that_fails_is_given_up_with_a_warning(card_that_torch_cannot_use, tmp_path):
    told = []
    with ModelServers(Settings(), plan_slots(Settings(), ["lite"]), told.append) as servers:
        servers.start()
        engine = LiteEngine("lite", Settings(), servers.plans[0])
        engine.warm_up()

        assert reads_a_line(engine, tmp_path) == ["a big boat"]
    assert (engine.status().device, engine.status().versions["lite.backend"]) == ("cpu", "onnx")
    assert [error.code for error in told] == ["gpu_failed"]
    assert "NVIDIA A100" in told[0].message


def test_a_card_that_fails_is_a_fault_where_cuda_was_asked_for(card_that_torch_cannot_use):
    settings = Settings(device="cuda")
    with ModelServers(settings, plan_slots(settings, ["lite"])) as servers:
        servers.start()

        failure = eventually(lambda: servers.failure)
    assert failure.code == "gpu_failed"
    assert "PAGEFARM_DEVICE=cpu" in failure.remedy
