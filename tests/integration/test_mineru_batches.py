"""MinerU's real pipeline and torch model classes, on the CPU, over stand-in networks."""

import io

import pytest
from reportlab.pdfgen.canvas import Canvas

from pagefarm_core.errors import EngineBroken
from pagefarm_workers.engines.mineru.engine import MinerUEngine
from pagefarm_workers.engines.mineru.shapes import detector_shapes
from pagefarm_workers.gpu import cuda
from pagefarm_workers.slot_plan import SlotPlan
from pagefarm_workers.vendor import mineru_internals as internals
from tests.support.blocks import contents
from tests.support.documents import scanned
from tests.support.mineru_reader import WORDS, cards_pdf, stand_in_bench
from tests.support.mineru_stand_ins import out_of_memory

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch", reason="needs torch; its CPU build will do")

CELLS = WORDS[:4]
ON_A_CARD = SlotPlan(queues=["mineru.basic"], device="cuda:0", vram_gb=24, batch_ratio=16)
without_a_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a missing GPU")


@pytest.fixture(scope="module")
def torch_bench(tmp_path_factory):
    with stand_in_bench(tmp_path_factory.mktemp("mineru"), "torch") as bench:
        yield bench


@pytest.fixture
def bench(torch_bench):
    torch_bench.calls.clear()
    torch_bench.fault = lambda network, shape: None
    return torch_bench


def test_the_vram_setting_changes_the_batches_that_the_networks_receive(bench, monkeypatch):
    largest = {}
    for vram_gb in (4, 24):
        monkeypatch.setenv("PAGEFARM_VRAM_GB", str(vram_gb))
        pages = bench.read(bench.engine(), cards_pdf(WORDS[:9], formulas=5))
        networks = ("layout", "formula", "recogniser", "detector")
        largest[vram_gb] = [bench.largest_batch(network) for network in networks]
        assert [contents(page, "text")[0] for page in pages] == WORDS[:9]
        assert [contents(page, "equation") for page in pages] == [["x"] * 5] * 9

    assert largest == {4: [1, 16, 3, 1], 24: [9, 32, 9, 1]}


def test_a_setting_caps_the_detectors_batch(bench):
    bench.read(bench.engine(vram_gb=24, detector_batch=2), cards_pdf(["apple"] * 3))

    assert [shape[0] for shape in bench.shapes("detector")] == [2, 1]


def test_the_warm_up_shapes_include_every_shape_that_pages_produce(bench):
    buffer = io.BytesIO()
    canvas = Canvas(buffer, (842, 595))
    for left, top, size, lines, text in [
        (40, 540, 30, 1, "Annual report"),
        (40, 470, 9, 1, "wide " * 36),
        (40, 420, 11, 28, "7"),
        (300, 400, 12, 5, "a short paragraph"),
        (700, 40, 7, 1, "3"),
    ]:
        canvas.setFont("Helvetica", size)
        for line in range(lines):
            canvas.drawString(left, top - line * size * 1.1, text)
    canvas.save()
    engine = bench.engine(vram_gb=24)
    seen = set()
    for pdf, route in [(buffer.getvalue(), "text"), (scanned(cards_pdf(["a"], 0, CELLS)), "ocr")]:
        bench.read(engine, pdf, route)
        seen.update(bench.shapes("detector"))

    warmed = detector_shapes(internals.Models("basic").detector_input_size)

    assert len(seen) >= 6
    assert seen <= {(1, 3, *shape) for shape in warmed}


def test_a_card_is_shown_each_shape_at_each_batch_size_and_the_cpu_none(bench, monkeypatch):
    models = internals.Models
    monkeypatch.setattr(cuda, "check_card", lambda: None)
    monkeypatch.setattr(MinerUEngine, "_device_type", "cpu")
    monkeypatch.setattr(MinerUEngine, "_run_self_test", lambda self: None)
    bench.read(bench.engine("flash"), cards_pdf(["a"]))
    resize = models("flash")._ocr["text"].text_detector.preprocess_op[0]
    monkeypatch.setattr(resize, "limit_side_len", 96)  # the shapes must follow it
    every_shape = {(n, 3, h, w) for n in (1, 2) for h in (32, 64, 96) for w in (32, 64, 96)}

    bench.calls.clear()
    bench.engine("flash", detector_batch=2).warm_up()
    assert len(bench.shapes("detector")) == 2
    bench.calls.clear()
    bench.engine("flash", ON_A_CARD, detector_batch=2).warm_up()
    assert set(bench.shapes("detector")) == every_shape


def test_warm_up_turns_off_cudnn_auto_tuning_and_runs_every_network(bench, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    tuning = set()
    bench.fault = lambda network, shape: tuning.add(torch.backends.cudnn.benchmark)

    bench.engine().warm_up()

    assert tuning == {False}
    ran = {network for network, _ in bench.calls}
    assert ran == {"layout", "detector", "recogniser", "formula", "table"}


def test_running_out_of_memory_halves_the_ratio_for_good(bench, monkeypatch):
    emptied = []
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: emptied.append(True))
    bench.fault = lambda network, shape: network == "layout" and shape[0] > 1 and out_of_memory()
    engine = bench.engine(vram_gb=8)

    pages = bench.read(engine, cards_pdf(WORDS[:2]))
    assert [contents(page, "text")[0] for page in pages] == WORDS[:2]
    bench.read(engine, cards_pdf(WORDS[:2]), "text")

    status = engine.status()
    assert (status.batch_ratio, status.out_of_memory_events, len(emptied)) == (1, 2, 2)
    assert bench.largest_batch("layout") == 1


@pytest.mark.parametrize("tier", ["flash", "basic"])
def test_running_out_of_memory_inside_a_table_does_not_lose_the_table(bench, tier):
    bench.fault = lambda network, shape: shape[0] > 3 and out_of_memory()
    engine = bench.engine(tier)

    [page] = bench.read(engine, cards_pdf(["a"], table=CELLS))

    assert all(cell in contents(page, "table")[0] for cell in CELLS)
    assert engine.status().batch_ratio == 1


def test_running_out_of_memory_at_ratio_one_is_raised(bench):
    bench.fault = lambda network, shape: out_of_memory()

    with pytest.raises(MemoryError, match=r"CUDA out of memory.*even at batch ratio 1"):
        bench.read(bench.engine(), cards_pdf(["a"]))
    assert len(bench.calls) == 2


def test_a_fatal_cuda_error_inside_a_table_is_raised_and_not_retried(bench):
    fatal = RuntimeError("CUDA error: an illegal memory access was encountered")
    bench.fault = lambda network, shape: shape[0] == len(CELLS) and fatal
    engine = bench.engine()

    with pytest.raises(RuntimeError, match="illegal memory access"):
        bench.read(engine, cards_pdf(["a"], table=CELLS))
    assert engine.status().out_of_memory_events == 0


@pytest.mark.parametrize("tier", ["flash", "basic"])
def test_a_table_that_mineru_gives_up_on_leaves_a_warning(bench, tier):
    bench.fault = lambda network, shape: shape[0] == len(CELLS) and ValueError("odd cell")

    [page] = bench.read(bench.engine(tier), cards_pdf(["a"], table=CELLS))

    assert [(warning.code, warning.page) for warning in page.warnings] == [("table_unread", 1)]


@without_a_gpu
def test_a_card_that_fails_its_check_stops_the_warm_up_with_torchs_own_error(bench):
    with pytest.raises(Exception) as torchs:
        torch.cuda.init()

    with pytest.raises(EngineBroken, match="PAGEFARM_CPU_FALLBACK") as ours:
        bench.engine(slot=ON_A_CARD).warm_up()
    assert str(torchs.value).strip().rstrip(".") in ours.value.message


@without_a_gpu
def test_a_setting_lets_a_failed_card_carry_on_on_the_cpu(bench):
    engine = bench.engine("flash", ON_A_CARD, cpu_fallback=True)

    engine.warm_up()

    status = engine.status()
    assert (status.device, status.vram_gb, status.batch_ratio) == ("cpu", None, 2)


@without_a_gpu
def test_when_the_cpu_fails_too_both_causes_are_given(bench):
    bench.fault = lambda network, shape: ValueError("bad weights")

    with pytest.raises(EngineBroken, match=r"failed its checks on cuda:0.*bad weights"):
        bench.engine("flash", ON_A_CARD, cpu_fallback=True).warm_up()


@without_a_gpu
def test_models_that_are_not_on_the_card_stop_the_warm_up(bench, monkeypatch):
    configure = internals.configure
    monkeypatch.setattr(cuda, "check_card", lambda: None)
    monkeypatch.setattr(internals, "configure", lambda *given: configure(*given[:3], "cpu"))

    with pytest.raises(EngineBroken, match="layout model sits on cpu, not on cuda"):
        bench.engine(slot=ON_A_CARD).warm_up()
