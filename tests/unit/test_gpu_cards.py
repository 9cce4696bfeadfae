import subprocess
import sys

import pynvml
import pytest

from pagefarm_core.errors import EngineBroken
from pagefarm_core.settings import Settings
from pagefarm_workers import machine
from pagefarm_workers.gpu.cards import usable_cards, used_vram_gb, visible_cards
from tests.support.fake_nvml import A100, DENIED, L4, LOST, T4, Gpu, break_driver, install_gpus


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [
        (None, [T4, L4, A100]),
        ("2,0", [A100, T4]),
        (" 1 , 1", [L4]),
        ("GPU-a1,GPU-4abc", [A100, L4]),
        ("0,7,1", [T4]),
        ("1,-1,0", [L4]),
        ("1,", [L4]),
        ("GPU-4", []),
        ("", []),
        ("-1", []),
    ],
)
def test_cuda_visible_devices_chooses_and_orders_the_cards(monkeypatch, allowed, expected):
    install_gpus(monkeypatch, T4, L4, A100)
    if allowed is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", allowed)

    assert [card.name for card in visible_cards()] == [gpu.name for gpu in expected]


def test_each_mig_slice_is_a_card_with_its_own_memory(monkeypatch):
    slices = [Gpu("A100 MIG 1g.10gb", 9728, "MIG-aa"), Gpu("A100 MIG 3g.40gb", 40192, "MIG-bb")]
    install_gpus(monkeypatch, Gpu("A100", 81920, slices=slices))

    found = [(card.pin["CUDA_VISIBLE_DEVICES"], card.vram_gb) for card in visible_cards()]
    assert found == [("MIG-aa", 9.5), ("MIG-bb", 39.2)]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "MIG-bb")
    assert [card.uuid for card in visible_cards()] == ["MIG-bb"]


def test_a_lost_card_does_not_stop_a_worker_that_was_given_another_by_uuid(monkeypatch):
    install_gpus(monkeypatch, LOST, A100)

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", A100.uuid)
    assert [card.pin["CUDA_VISIBLE_DEVICES"] for card in visible_cards()] == [A100.uuid]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", LOST.uuid)
    with pytest.raises(EngineBroken, match="GPU is lost"):
        visible_cards()


def pins(monkeypatch, allowed):
    if allowed is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", allowed)
    return [card.pin["CUDA_VISIBLE_DEVICES"] for card in visible_cards()]


@pytest.mark.parametrize(
    ("first", "allowed", "expected"),
    [
        (DENIED, None, [T4, A100]),
        (DENIED, "0", [T4]),
        (DENIED, "1,2", [A100]),
        (LOST, None, [T4, A100]),
        (LOST, "2", [A100]),
    ],
)
def test_a_card_that_does_not_answer_leaves_the_others(monkeypatch, first, allowed, expected):
    install_gpus(monkeypatch, first, T4, A100)

    assert pins(monkeypatch, allowed) == [gpu.uuid for gpu in expected]


@pytest.mark.parametrize(
    ("gpus", "allowed", "cause"),
    [([DENIED], None, "Permissions"), ([DENIED], "0", "Permissions"), ([LOST, T4], "0", "is lost")],
)
def test_the_cause_is_given_when_the_wanted_card_does_not_answer(monkeypatch, gpus, allowed, cause):
    install_gpus(monkeypatch, *gpus)

    with pytest.raises(EngineBroken, match=cause):
        pins(monkeypatch, allowed)


def test_a_card_whose_name_is_no_text_is_used_all_the_same(monkeypatch):
    install_gpus(monkeypatch, Gpu(b"\xf8\x95\xa0\x81\x8e", 24576))

    assert [(card.name, card.vram_gb) for card in visible_cards()] == [("NVIDIA GPU", 24)]


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [
        ("MIG-GPU-a100/1/0", ["MIG-aa"]),
        ("MIG-GPU-a1/5/1,MIG-GPU-a1/5/0", ["MIG-cc", "MIG-bb"]),
        ("MIG-GPU-a100/2/0", []),
        ("MIG-GPU-4444/1/0", []),
        ("GPU-a100", ["MIG-aa", "MIG-bb", "MIG-cc"]),
        (None, ["0", "MIG-aa", "MIG-bb", "MIG-cc"]),
    ],
)
def test_slices_are_found_by_their_instances_or_their_parent(monkeypatch, allowed, expected):
    instances = {"MIG-aa": (1, 0), "MIG-bb": (5, 0), "MIG-cc": (5, 1)}
    slices = [Gpu("A100 MIG", 9728, uuid, instances=ids) for uuid, ids in instances.items()]
    install_gpus(monkeypatch, T4, Gpu("A100", 81920, "GPU-a100", [DENIED, *slices]))

    assert pins(monkeypatch, allowed) == expected


def test_memory_in_use_is_read_where_the_card_has_its_own(monkeypatch):
    install_gpus(monkeypatch, Gpu("T4", 15360, used_mebibytes=2560), Gpu("GB10", None, "GPU-b"))

    found = [(card.vram_gb, used_vram_gb(card)) for card in visible_cards()]
    assert found == [(15, 2.5), (None, None)]


def test_without_a_driver_there_is_no_card_unless_one_is_required(monkeypatch):
    break_driver(monkeypatch, pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)

    assert usable_cards(Settings()) == []
    with pytest.raises(EngineBroken, match="no NVIDIA GPU is visible"):
        usable_cards(Settings(device="cuda"))


def test_a_broken_driver_is_an_error_unless_the_cpu_is_allowed(monkeypatch):
    break_driver(monkeypatch, pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH)

    with pytest.raises(EngineBroken, match="version mismatch"):
        usable_cards(Settings())
    assert usable_cards(Settings(cpu_fallback=True)) == []
    assert usable_cards(Settings(device="cpu")) == []


def test_a_gpu_without_the_extra_names_the_missing_package(monkeypatch):
    install_gpus(monkeypatch, T4, packages=("json", "absent_package"))

    with pytest.raises(EngineBroken, match=r"without absent_package\. Install .* `gpu` extra"):
        usable_cards(Settings())


def test_planning_and_looking_for_weights_import_nothing_heavy():
    script = """
import sys
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.mineru.weights import weights_present
from pagefarm_workers.runtime.slot_planning import plan_slots
plan_slots(Settings(cpu_fallback=True), ["mineru.basic"])
weights_present(Settings(), "standard")
assert not {"torch", "mineru", "onnxruntime"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "300000 100000", "memory.max": "1073741824"},
        {"pod/cpu.max": "350000 100000", "pod/app/cpu.max": "max 100000"}
        | {"pod/memory.max": "max", "pod/app/memory.max": "1073741824"},
        {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}
        | {"memory/memory.limit_in_bytes": "1073741824"},
    ],
)
def test_a_container_gets_its_quota_and_not_the_hosts_size(monkeypatch, tmp_path, files):
    for name, text in {**files, "own": "0::/pod/app"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUP", tmp_path / "own")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)

    assert (machine.usable_cores(), machine.usable_memory_gb()) == (3, 1)
