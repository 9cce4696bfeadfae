"""The URLs among a local run's inputs."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from pagefarm_core.errors import PagefarmError
from pagefarm_core.model.urls import is_url
from pagefarm_core.settings import Settings


def as_file(given: str, folder: Path, settings: Settings) -> Path:
    """Downloads a URL to a place of its own below `folder`. Anything else is a path already."""
    if not is_url(given):
        return Path(given)
    from pagefarm_core.steps.web_download import download_url

    unnamed = Path(tempfile.mkdtemp(dir=folder), ".download")
    return unnamed.rename(unnamed.with_name(download_url(given, unnamed, settings)))


def as_files(
    inputs: Iterable[str], folder: Path, settings: Settings
) -> tuple[list[Path], list[tuple[str, PagefarmError]]]:
    """Returns the inputs as paths, and each URL that could not be fetched with its error."""
    files, lost = [], []
    for given in inputs:
        try:
            files.append(as_file(given, folder, settings))
        except PagefarmError as error:
            lost.append((given, error))
    return files, lost
