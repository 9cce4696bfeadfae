"""Answers in place of NVIDIA's driver, below the real `pynvml` module's public functions."""

from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import pynvml

from pagefarm_workers.gpu import cards


@dataclass
class Gpu:
    name: str | bytes
    mebibytes: int | None
    uuid: str = "GPU-0a1b"
    slices: list = field(default_factory=list)
    used_mebibytes: int = 0
    instances: tuple[int, int] | None = None
    """A slice's GPU instance and compute instance. By default each slice has its own."""


T4 = Gpu("Tesla T4", 15360, "GPU-4444")
L4 = Gpu("NVIDIA L4", 23034, "GPU-4abc")
A100 = Gpu("NVIDIA A100", 81920, "GPU-a100")
LOST = Gpu("fallen off the bus", 0, "GPU-dead")
DENIED = Gpu("outside this process's cgroup", 0, "GPU-de41")


def install_gpus(monkeypatch, *gpus, packages=()):
    """`packages` are those that a GPU is taken to need."""

    def memory(gpu):
        if gpu.mebibytes is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return SimpleNamespace(total=gpu.mebibytes * 1024**2, used=gpu.used_mebibytes * 1024**2)

    def mig_mode(gpu):
        if not gpu.slices:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return [pynvml.NVML_DEVICE_MIG_ENABLE] * 2

    def mig_slice(gpu, index):
        if index >= len(gpu.slices):
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)
        part = opened(gpu.slices[index])
        return replace(part, instances=part.instances or (index + 1, 0))

    def opened(gpu):
        if gpu is LOST:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_GPU_IS_LOST)
        if gpu is DENIED:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NO_PERMISSION)
        return gpu

    answers = {
        "nvmlInit": lambda: None,
        "nvmlShutdown": lambda: None,
        "nvmlDeviceGetCount": lambda: len(gpus),
        "nvmlDeviceGetHandleByIndex": lambda index: opened(gpus[index]),
        "nvmlDeviceGetHandleByUUID": {gpu.uuid: gpu for gpu in gpus}.get,
        "nvmlDeviceGetName": pynvml.convertStrBytes(lambda gpu: gpu.name),
        "nvmlDeviceGetUUID": lambda gpu: gpu.uuid,
        "nvmlDeviceGetMemoryInfo": memory,
        "nvmlDeviceGetMigMode": mig_mode,
        "nvmlDeviceGetMaxMigDeviceCount": lambda gpu: 7,
        "nvmlDeviceGetMigDeviceHandleByIndex": mig_slice,
        "nvmlDeviceGetGpuInstanceId": lambda part: part.instances[0],
        "nvmlDeviceGetComputeInstanceId": lambda part: part.instances[1],
    }
    for name, answer in answers.items():
        monkeypatch.setattr(pynvml, name, answer)
    monkeypatch.setattr(cards, "GPU_PACKAGES", packages)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def break_driver(monkeypatch, code):
    def fail():
        raise pynvml.NVMLError(code)

    monkeypatch.setattr(pynvml, "nvmlInit", fail)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
