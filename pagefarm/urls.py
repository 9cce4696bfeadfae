"""The URLs among a local run's inputs."""

import tempfile
from pathlib import Path

from pagefarm_core.model.urls import is_url
from pagefarm_core.settings import Settings


def as_file(given: str, folder: Path, settings: Settings) -> Path:
    """Downloads a URL to a place of its own below `folder`. Anything else is a path already."""
    if not is_url(given):
        return Path(given)
    from pagefarm_core.steps.web_download import download_url

    unnamed = Path(tempfile.mkdtemp(dir=folder), ".download")
    return unnamed.rename(unnamed.with_name(download_url(given, unnamed, settings)))
