"""Putting a result's files in their place, the manifest last."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import ValidationError

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.manifest import (
    MANIFEST_FILE,
    MIDDLE_FILE,
    READINGS_FILE,
    Manifest,
    ManifestSource,
)
from pagefarm_core.model.manifest import is_result_file as is_result_file
from pagefarm_core.model.names import file_sha256, is_named_like_a_document
from pagefarm_core.store import FolderStore, MissingObject, Store, open_store
from pagefarm_core.store.folder_lock import LOCK_FILE, locked_folder
from pagefarm_core.store.packed import MAX_PACKED_BYTES, PACK_SUFFIX, PackedStore, pack
from pagefarm_core.store.records import read_model
from pagefarm_core.store.staging import INCOMING_FOLDER, PARALLEL_WRITES, Staging, Swap, take_over
from pagefarm_core.store.uri import is_s3_uri

EARLIER_FOLDER = ".earlier"
_EARLIER_RESULT = re.compile(rf"\A{re.escape(EARLIER_FOLDER)}/[1-9][0-9]*/")
_OUR_MIDDLE_JSON = re.compile(rb'"producer": ?\{"name": ?"pagefarm"')


def is_listed(path: str, manifest: Manifest) -> bool:
    """A manifest of an earlier release has no list, so its formats stand for one."""
    if path == MANIFEST_FILE:
        return True
    if manifest.files is None:
        return manifest.state != "failed" and is_result_file(path, manifest.options.formats)
    return path in manifest.files and is_result_file(path)


def is_stored_with_a_result(path: str) -> bool:
    """The readings go wherever a result is kept, but are no part of what is downloaded."""
    return path == READINGS_FILE or is_result_file(path)


def belongs_to_a_result(path: str) -> bool:
    """Whether a path in a result's folder is of that result, or of the one before or after it."""
    if path == LOCK_FILE or path.startswith(f"{INCOMING_FOLDER}/"):
        return True
    return is_stored_with_a_result(_EARLIER_RESULT.sub("", path))


def lies_in_a_result(key: str) -> bool:
    """Whether a key is a file of some document's result: its figures are not scans to convert."""
    parts = key.split("/")
    return any(
        is_named_like_a_document(re.sub(r"-\d+$", "", folder))
        and belongs_to_a_result("/".join(parts[depth:]))
        for depth, folder in enumerate(parts[:-1], 1)
    )


def is_part_of_a_result(store: Store, key: str) -> bool:
    """Whether a result holds the key, in a folder of any name, even as it is being written."""
    parts = key.split("/")
    for depth in range(max(len(parts) - 2, 0), len(parts)):
        if is_stored_with_a_result("/".join(parts[depth:])):
            folder = "".join(f"{part}/" for part in parts[:depth])
            is_incoming = any(True for _ in store.list(f"{folder}{INCOMING_FOLDER}/"))
            return is_incoming or any(store.head(folder + x) for x in (READINGS_FILE, MIDDLE_FILE))
    return False


def locate(result: str, farm_store: Store) -> tuple[Store, str]:
    """The store and the prefix of an outcome's `result`."""
    if is_s3_uri(result):
        return open_store(result), ""
    if result.endswith(PACK_SUFFIX):
        return PackedStore(farm_store, result), ""
    return farm_store, result


def stored_files(store: Store, prefix: str, manifest: Manifest) -> list[str]:
    """Those of the manifest's result, with its readings. The place may hold other things too."""
    paths = (found.key[len(prefix) :] for found in store.list(prefix))
    return [path for path in paths if path == READINGS_FILE or is_listed(path, manifest)]


def read_manifest(store: Store, prefix: str = "") -> Manifest | None:
    try:
        return read_model(store, prefix + MANIFEST_FILE, Manifest)
    except ValidationError:
        return None


def manifest_in(folder: Path) -> Manifest:
    return Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())


def holds_another_document(store: Store, origin: str | None, sha256: str | None) -> bool:
    """A result is a document's own if it was made of the same bytes, or of the same file."""
    if not (manifest := read_manifest(store)):
        return False
    source = manifest.source
    return not ((origin and source.origin == origin) or (sha256 and source.sha256 == sha256))


def earlier_copies(keys: Iterable[str]) -> dict[int, list[str]]:
    """The keys of each result that is kept in `.earlier/`, by its number."""
    copies: dict[int, list[str]] = {}
    for key in keys:
        if _EARLIER_RESULT.match(key) and belongs_to_a_result(key):
            copies.setdefault(int(key.split("/")[1]), []).append(key)
    return copies


def earlier_prefix(number: int) -> str:
    return f"{EARLIER_FOLDER}/{number}/"


def delete_copy(store: Store, keys: list[str]) -> None:
    store.delete([key for key in keys if key.endswith(MANIFEST_FILE)])
    store.delete(keys)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Completes the result that was built in `folder`."""
    paths = sorted(_files_in(folder).keys() - {READINGS_FILE})
    manifest.files = {path: file_sha256(folder / path) for path in paths}
    (folder / MANIFEST_FILE).write_bytes(manifest.model_dump_json(indent=1).encode())


def store_result(folder: Path, store: Store, prefix: str) -> str:
    """Write the result in `folder` to a new place in the farm's store. Returns where it is."""
    files, manifest = _files_in(folder), folder / MANIFEST_FILE
    if sum(path.stat().st_size for path in (*files.values(), manifest)) <= MAX_PACKED_BYTES:
        key = prefix.removesuffix("/") + PACK_SUFFIX
        store.put(key, pack({**files, MANIFEST_FILE: manifest}))
        return key
    with ThreadPoolExecutor(PARALLEL_WRITES) as pool:
        list(pool.map(store.put, (prefix + path for path in files), files.values()))
    store.put(prefix + MANIFEST_FILE, manifest)
    return prefix


def copy_result(folder: Path, store: FolderStore) -> Manifest:
    """As `replace_result`, for a caller that doesn't have the place to itself yet."""
    with locked_folder(store.root):
        take_over(store)
        return replace_result(folder, store)


def replace_result(folder: Path, store: Store, finishing: Store | None = None) -> Manifest:
    """Put the result in `folder` in place of any at the root of `store`, after `take_over`.

    `finishing` is the same place, for the steps that go on when `store` says to stop.
    """
    manifest = manifest_in(folder)
    files, keys = _files_in(folder), {found.key for found in store.list("")}
    swap = _plan_swap(store, keys, files, manifest)
    staging = Staging(store)
    rest = staging.through(finishing or store)
    try:
        staging.add({**files, MANIFEST_FILE: folder / MANIFEST_FILE})
        staging.check_can_promote()
        if copies := earlier_copies(keys):
            _delete_outdated(store, copies, manifest.source)
        staging.begin(swap)
    except BaseException:
        rest.discard()
        raise
    is_done = rest.finish(swap)
    rest.discard()
    if not is_done:
        raise MissingObject(f"{INCOMING_FOLDER}/")
    return manifest


def check_can_replace(folder: Path, store: Store) -> None:
    """Raises if `replace_result` would find a file in its way."""
    keys = {found.key for found in store.list("")}
    _plan_swap(store, keys, _files_in(folder), manifest_in(folder))


def _delete_outdated(store: Store, copies: dict[int, list[str]], coming: ManifestSource) -> None:
    """The source may have been changed to take text out. Half a copy goes too."""
    kept = {number: read_manifest(store, earlier_prefix(number)) for number in copies}
    sources = [each.source for each in (read_manifest(store), *kept.values()) if each]
    outdated = [source for source in sources if source.is_another_version_of(coming)]
    for number, manifest in kept.items():
        if not manifest or any(map(manifest.source.has_same_bytes, outdated)):
            delete_copy(store, copies[number])


def _plan_swap(store: Store, keys: set[str], files: dict[str, Path], coming: Manifest) -> Swap:
    """Raises if a file that is no part of the present result is in the way."""
    replaces = store.head(MANIFEST_FILE) if MANIFEST_FILE in keys else None
    present = read_manifest(store) if replaces else None
    if replaces and not present:
        raise _in_the_way(coming, f"another program's {MANIFEST_FILE}")
    if present:
        ours = {key for key in keys if key == READINGS_FILE or is_listed(key, present)}
    else:
        ours = _remains(store, keys)
    folders = {path.partition("/")[0] for path in files}
    for key in sorted((keys - ours) & {*files, *folders}):
        if key not in files or store.get(key) != files[key].read_bytes():
            raise _in_the_way(coming, f"a {key} that is no part of a result")
    old, new = present and present.files, coming.files or {}
    return Swap(
        files=[*files],
        obsolete=sorted(ours - {*files, MANIFEST_FILE}),
        replaces=replaces,
        only_adds=bool(old and old.items() <= new.items()),
    )


def _remains(store: Store, keys: set[str]) -> set[str]:
    """The files of a result with no manifest, as an earlier release could leave one."""
    if READINGS_FILE in keys:
        return {key for key in keys if is_stored_with_a_result(key)}
    if MIDDLE_FILE in keys and _OUR_MIDDLE_JSON.search(store.get(MIDDLE_FILE)):
        return {key for key in keys if is_result_file(key, formats=())}
    return set()


def _in_the_way(coming: Manifest, what: str) -> DocumentError:
    return DocumentError(
        "output_refused",
        f"The place for the result of {coming.source.name} holds {what}.",
        "Move that file away, or choose another output.",
    )


def _files_in(folder: Path) -> dict[str, Path]:
    """Less the manifest."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name: path
        for name, path in files.items()
        if is_stored_with_a_result(name) and name != MANIFEST_FILE
    }
