"""Checks that MinerU's llama.cpp would run the VLM on a slot's card.

It has no CUDA. It reaches a card through Vulkan, which ignores `CUDA_VISIBLE_DEVICES`.
"""

import re
import subprocess

from pagefarm_core.errors import EngineBroken
from pagefarm_workers.gpu.cards import OR_THE_CPU
from pagefarm_workers.vendor import mineru_internals as internals

_LISTED_DEVICE = re.compile(r"^\s*Vulkan\d+: (.+) \(\d+ MiB, \d+ MiB free\)\s*$", re.MULTILINE)
_TIMEOUT_SECONDS = 120


def require_llama_on_card(tier: str, card_name: str) -> None:
    cards = [name for name in vulkan_devices() if card_name in name or "NVIDIA" in name]
    if len(cards) == 1 and card_name in cards[0]:
        return
    why = (
        f"would spread it over all {len(cards)} cards"
        if len(cards) > 1
        else "has no CUDA and doesn't find the card through Vulkan"
    )
    raise EngineBroken(
        "gpu_packages_missing",
        f"Tier {tier} can't run its VLM on the GPU ({card_name}): vLLM is not installed, and "
        f"MinerU's llama.cpp {why}.",
        'Install Pagefarm\'s `vlm` extra (pip install ".[vlm]" in its checkout; for an image, '
        "--build-arg EXTRA=vlm --build-arg CONSTRAINTS=/dev/null), set PAGEFARM_MINERU_VLM_URL, "
        f"or use tier basic. {OR_THE_CPU}",
    )


def vulkan_devices() -> list[str]:
    """Asks in another process, since a broken Vulkan driver may crash or hang."""
    command = [str(internals.llama_server()), "--list-devices"]
    try:
        listing = subprocess.run(
            command, capture_output=True, errors="replace", timeout=_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return _LISTED_DEVICE.findall(listing.stdout)
