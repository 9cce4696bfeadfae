"""A result as MinerU's output files. They are views of the stored result, not copies."""

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pagefarm_api.mineru_api.outputs.content_list import content_list
from pagefarm_api.mineru_api.outputs.failed_pages import with_failures_shown
from pagefarm_api.mineru_api.outputs.json_stream import Members, json_stream
from pagefarm_api.mineru_api.outputs.markdown import client_markdown
from pagefarm_api.mineru_api.outputs.structured_content import structured_page
from pagefarm_api.mineru_api.records import OutputFormat
from pagefarm_api.results.stored import StoredResult
from pagefarm_api.results.zipping import Member, stored_zip_size, zipped
from pagefarm_core.content.json_lines import JsonListReader
from pagefarm_core.ledger.jobs import JobEntry
from pagefarm_core.model.jobs import Outcome
from pagefarm_core.model.manifest import MARKDOWN_FILE, MIDDLE_FILE
from pagefarm_core.model.parts import IMAGES_FOLDER
from pagefarm_core.steps.publishing import is_result_file
from pagefarm_core.store import Store
from pagefarm_core.store.s3 import content_type

CONTENT_LIST_FILE, _STRUCTURED_FILE = "content_list.json", "structured_content.json"
# Views of `document.md` for where `images/` doesn't come with it: with its figures inside, or none.
_INLINE_MARKDOWN, TEXT_MARKDOWN = "inline.md", "text.md"
SUFFIXES: dict[OutputFormat, str] = {
    "markdown": ".md",
    "middle_json": ".middle.json",
    "structured_content": ".structured_content.json",
    "zip": ".zip",
}
_PATHS = {
    "markdown": _INLINE_MARKDOWN,
    "middle_json": MIDDLE_FILE,
    "structured_content": _STRUCTURED_FILE,
}
_NAMES_IN_ZIP = {MARKDOWN_FILE: "markdown.md", MIDDLE_FILE: "middle_json.json"}
_RENDERED = (_STRUCTURED_FILE, CONTENT_LIST_FILE)


@dataclass(frozen=True)
class Outputs:
    result: StoredResult
    outcome: Outcome

    @classmethod
    def of(cls, entry: JobEntry | None, store: Store) -> "Outputs | None":
        if not (entry and entry.state.ended and entry.outcome and entry.outcome.result):
            return None
        return cls(StoredResult.of(entry, store), entry.outcome)

    def __hash__(self) -> int:
        return hash((self.result.prefix, self.outcome.finished_at))

    def stream(self, output: OutputFormat) -> Iterator[bytes]:
        if output != "zip":
            return self.file(_PATHS[output])
        return zipped(self.zip_members(), compress=False)  # so that its size is known beforehand

    def size(self, output: OutputFormat) -> int:
        if output != "zip":
            return self._size(_PATHS[output])
        return stored_zip_size({name: self._size(path) for name, path in self._zip_paths()})

    def zip_members(self, folder: str = "") -> Iterator[Member]:
        return (self.member(folder + name, path) for name, path in self._zip_paths())

    def member(self, name: str, path: str) -> Member:
        return Member(name, self.file(path), self.outcome.finished_at)

    def images(self) -> list[str]:
        return [path for path in self._stored_sizes if path.startswith(f"{IMAGES_FOLDER}/")]

    def data_uri(self, path: str) -> str:
        return _data_uri(path, b"".join(self.result.stream(path)))

    def file(self, path: str) -> Iterator[bytes]:
        if path == MARKDOWN_FILE:
            return self._markdown(lambda figure: figure)
        if path == _INLINE_MARKDOWN:
            return self._markdown(self.data_uri)
        if path == TEXT_MARKDOWN:
            return self._markdown(lambda _: None)
        if path == CONTENT_LIST_FILE:
            return json_stream(content_list(JsonListReader(self.file(MIDDLE_FILE))))
        if path == _STRUCTURED_FILE:
            return json_stream(Members(_structured_content(JsonListReader(self.file(MIDDLE_FILE)))))
        blocks = self.result.stream(path)
        if path == MIDDLE_FILE and self.outcome.failed_pages:
            return with_failures_shown(blocks, set(self.outcome.failed_pages))
        return blocks

    def measure(self, path: str) -> int:
        """By making the file. Only the length of a figure matters, so none is fetched."""
        if path != _INLINE_MARKDOWN:
            return sum(map(len, self.file(path)))
        sizes = self._stored_sizes
        return sum(map(len, self._markdown(lambda name: _data_uri(name, bytes(sizes[name])))))

    def _markdown(self, address_of: Callable[[str], str | None]) -> Iterator[bytes]:
        """A link to something that is not stored is the document's own text, and stays."""
        return client_markdown(
            self.result.stream(MARKDOWN_FILE),
            set(self.outcome.failed_pages),
            lambda path: address_of(path) if path in self._stored_sizes else path,
        )

    def _zip_paths(self) -> list[tuple[str, str]]:
        paths = [*self._stored_sizes, *_RENDERED]
        return [(_NAMES_IN_ZIP.get(path, path), path) for path in paths]

    def _size(self, path: str) -> int:
        shows_failures = path in (MARKDOWN_FILE, MIDDLE_FILE) and self.outcome.failed_pages
        if path in (*_RENDERED, _INLINE_MARKDOWN) or shows_failures:
            return _rendered_size(self, path)
        return self._stored_sizes.get(path, 0)

    @cached_property
    def _stored_sizes(self) -> dict[str, int]:
        store, prefix = self.result.store, self.result.prefix
        sizes = {found.key.removeprefix(prefix): found.size for found in store.list(prefix)}
        return {path: size for path, size in sizes.items() if is_result_file(path)}


@lru_cache(maxsize=512)
def _rendered_size(outputs: Outputs, path: str) -> int:
    """Cached, because every poll of a finished job lists its outputs' sizes."""
    return outputs.measure(path)


def _data_uri(path: str, content: bytes) -> str:
    return f"data:{content_type(path)};base64,{base64.b64encode(content).decode()}"


def _structured_content(middle: JsonListReader) -> Iterator[tuple[str, object]]:
    yield "pages", map(structured_page, middle)
    fields = middle.other_fields().items()
    yield from (field for field in fields if field[0] not in ("schema", "schema_version", "pages"))
