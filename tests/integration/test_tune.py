import re
import threading

import pytest

from pagefarm.cli.local.tune import tune
from pagefarm.local.tuning import trials
from pagefarm.local.tuning.sweep import best, candidates
from pagefarm.local.tuning.trials import Trial
from pagefarm_core.errors import PagefarmError, SettingsError
from pagefarm_core.model.options import JobOptions
from pagefarm_core.settings import Settings
from pagefarm_workers.gpu.cards import visible_cards
from tests.support import mineru_stand_ins
from tests.support.fake_nvml import L4, Gpu, install_gpus
from tests.support.farm import run_pagefarm
from tests.support.mineru_reader import WORDS, cards_pdf
from tests.support.model_server import needs_torch


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    # It would leave this process logging to a stream that pytest closes.
    monkeypatch.setattr("pagefarm_core.logs.configure_logs", lambda settings: None)

    def use(**faults):
        model_dir = mineru_stand_ins.fill_model_dir(tmp_path / "models", "onnx")
        for name, value in mineru_stand_ins.environment(model_dir, **faults).items():
            monkeypatch.setenv(name, value)

    return use


def test_the_sweep_surrounds_the_tables_choice_unless_told_otherwise(monkeypatch):
    install_gpus(monkeypatch, L4, L4)

    around = candidates(Settings(), "mineru.basic", None, None)
    assert around == [(ratio, slots) for slots in (1, 2, 3) for ratio in (16, 32, 64)]
    assert candidates(Settings(), "mineru.basic", "8, 4", "1") == [(4, 1), (8, 1)]
    with pytest.raises(SettingsError, match="--slots can't be '0'"):
        candidates(Settings(), "mineru.basic", None, "0")


def test_the_smallest_sound_setting_that_is_about_the_fastest_wins():
    stock, slow, modest = Trial(None, 1, 50), Trial(8, 1, 5), Trial(16, 2, 9.9)
    troubled = Trial(64, 2, 12, trouble="out of memory")

    assert best([stock, slow, Trial(32, 3, 10), Trial(32, 2, 10), modest, troubled]) is modest
    assert best([stock, troubled]) is None
    assert Trial(8, 1, 2.5).hours_per_million_pages == pytest.approx(111.1, abs=0.1)


def test_a_trial_keeps_the_most_memory_that_the_card_held(monkeypatch):
    install_gpus(monkeypatch, Gpu("T4", 15360))
    readings = [2.0, 9.5, 3.0]
    read_all = threading.Event()

    def read(card):
        return readings.pop() if readings else read_all.set()

    monkeypatch.setattr(trials, "used_vram_gb", read)
    bench = trials.Bench(Settings(), JobOptions(), [], visible_cards()[0])
    with bench._watched(Trial(8, 1)) as trial:
        assert read_all.wait(30)

    assert trial.peak_vram_gb == 9.5


def test_inputs_without_pages_for_the_models_are_refused(tmp_path, stand_ins):
    stand_ins()
    (tmp_path / "notes.json").write_text("not a document")

    with pytest.raises(PagefarmError, match=r"absent\.pdf doesn't exist"):
        tune([tmp_path / "absent.pdf"])
    with pytest.raises(PagefarmError, match="None of these pages"):
        tune([tmp_path / "notes.json"])


@pytest.mark.slow
@needs_torch
def test_tune_sets_lite_with_its_model_server_beside_stock_rapidocr(tmp_path):
    (tmp_path / "pages.pdf").write_bytes(cards_pdf(WORDS[:2]))
    env = {"PAGEFARM_MODEL_DIR": str(tmp_path), "PAGEFARM_LITE_BACKEND": "torch"}
    flags = ["--ocr", "always", "--ratios", "4", "--slots", "2"]

    done = run_pagefarm("tune", "pages.pdf", *flags, cwd=tmp_path, env=env)

    rows = re.findall(r"^(stock RapidOCR|\d+) +\d +[\d.]+ ", done.stdout, re.MULTILINE)
    assert rows == ["stock RapidOCR", "4"], done.stderr
    assert "Use: PAGEFARM_BATCH_RATIO=4 pagefarm worker --slots 2 --engine lite" in done.stdout


@pytest.mark.slow
def test_tune_sets_each_setting_beside_stock_mineru_and_avoids_one_that_overflows(
    tmp_path, stand_ins, capsys
):
    pytest.importorskip("torch", reason="needs torch; its CPU build will do")
    stand_ins(most_lines=6)
    (tmp_path / "pages.pdf").write_bytes(cards_pdf(WORDS[:7]))

    tune([tmp_path / "pages.pdf"], tier="flash", ocr="always", ratios="2,8", slots="1")

    printed = capsys.readouterr().out
    rows = re.findall(r"^(stock MinerU|\d+) +1 +([\d.]+) +- +([\d.]+)$", printed, re.MULTILINE)
    assert [row[0] for row in rows] == ["stock MinerU", "2", "8"]
    assert "ran out of memory" in printed
    assert "Use: PAGEFARM_BATCH_RATIO=2 pagefarm worker --slots 1" in printed
