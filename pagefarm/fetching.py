"""Puts a downloaded result in the folder of its document, which other runs may want too."""

from pathlib import Path

from pagefarm.inputs import Destinations
from pagefarm_core.errors import Notice
from pagefarm_core.model.manifest import Manifest
from pagefarm_core.steps.earlier_results import keep_earlier
from pagefarm_core.steps.publishing import holds_another_document, replace_result
from pagefarm_core.store import FolderStore
from pagefarm_core.store.folder_lock import locked_folder
from pagefarm_core.store.staging import take_over


def place_download(
    download: Path, manifest: Manifest, name: str, destinations: Destinations
) -> tuple[Path, Notice | None]:
    """Returns the folder, and where the result that was in it has gone."""
    source = manifest.source
    while True:
        folder = destinations.choose(name, source.origin, source.sha256)
        place = FolderStore(folder)
        with locked_folder(place.root):
            take_over(place)
            if not holds_another_document(place, source.origin, source.sha256):
                replaced = keep_earlier(download, place, str(folder))
                replace_result(download, place)
                return folder, replaced
