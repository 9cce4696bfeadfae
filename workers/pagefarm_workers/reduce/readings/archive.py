"""Writes a result's `.readings.zip`: each page as its engine gave it, before the reducer's work."""

from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pagefarm_core.model.parts import PAGES_FOLDER, READINGS_INDEX, PageResult, ReadingsIndex
from pagefarm_core.model.plan import Plan
from pagefarm_workers.reduce.structure.bookmarks import without_unshown


class ReadingsWriter:
    """Equal readings give equal bytes. Their figures lie in the result's own `images/`."""

    def __init__(self, archive: ZipFile, plan: Plan) -> None:
        self._archive, self._plan = archive, plan
        self._bookmarks = plan.bookmarks

    def add(self, reading: PageResult) -> None:
        self._write(f"{PAGES_FOLDER}/{reading.page}.json", reading.model_dump_json())
        if any(warning.code == "hidden_text" for warning in reading.warnings):
            self._bookmarks = without_unshown(self._bookmarks, reading)

    def finish(self, figures: list[str]) -> None:
        whole = {"chunks": [], "seconds": 0.0, "bookmarks": self._bookmarks}
        index = ReadingsIndex(plan=self._plan.model_copy(update=whole), figures=figures)
        self._write(READINGS_INDEX, index.model_dump_json())

    def _write(self, name: str, content: str) -> None:
        self._archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
