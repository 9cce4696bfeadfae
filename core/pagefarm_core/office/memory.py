"""The memory that reading an Office file takes, since its readers hold all of it at once."""

import re

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.plan import OfficeType
from pagefarm_core.office.package import Package
from pagefarm_core.settings.limits import Limits

# Bytes of memory, a little above what `benchmarks.formats.office` measures.
BYTES_PER_CELL = 1200
BYTES_PER_CHARACTER = 8
_BYTES_PER_TAG: dict[OfficeType, int] = {"docx": 1100, "pptx": 400, "xlsx": 250}
_BYTES_PER_OTHER_BYTE = 3

# The parts with film and sound are never loaded.
_RECORDING = re.compile(r"(?i)\.(mp4|m4[av]|mov|avi|wm[av]|mpe?g|mp3|wav)\Z")


def memory_needed(package: Package, kind: OfficeType) -> int:
    needed = 0
    for entry in package.archive.infolist():
        if entry.filename.endswith(".xml"):
            tags = sum(block.count(b"<") for block in package.blocks(entry.filename))
            needed += _BYTES_PER_TAG[kind] * tags + BYTES_PER_CHARACTER * entry.file_size
        elif not _RECORDING.search(entry.filename):
            needed += _BYTES_PER_OTHER_BYTE * entry.file_size
    return needed


def check_memory(name: str, needed: int, limits: Limits) -> None:
    if needed > limits.max_office_memory:
        raise DocumentError(
            "too_large_to_read",
            f"{name} would take about {needed / 1024**2:,.0f} MiB of memory to read; "
            f"{limits.max_office_memory / 1024**2:,.0f} MiB are allowed.",
            "Split it into smaller files, or raise PAGEFARM_MAX_OFFICE_MEMORY.",
        )
