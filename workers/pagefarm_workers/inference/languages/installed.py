"""Which languages this machine reads beyond the bundled recogniser's, and how to add one."""

from collections.abc import Container, Iterable

from pagefarm_core.model.languages import SCRIPT_OF
from pagefarm_workers.inference.languages.tesseract import find_tesseract

COMMON_LANGUAGES = ("ar", "el", "fa", "he", "hi", "ko", "ru", "th", "uk", "vi")


def installed_languages(script_models: Container[str]) -> list[str]:
    """`script_models` are the scripts that have a PP-OCR recogniser here."""
    packs = tesseract.packs if (tesseract := find_tesseract()) else {}
    return sorted(
        code
        for code, script in SCRIPT_OF.items()
        if script.name in script_models or script.name in packs or script.packs[code] in packs
    )


def install_command(codes: Iterable[str]) -> str:
    packages = " ".join(f"tesseract-ocr-{SCRIPT_OF[code].packs[code]}" for code in codes)
    return f"apt-get install tesseract-ocr {packages}"
