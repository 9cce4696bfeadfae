"""Keeps a copy of a result that another is about to replace, in `.earlier/<n>/` of its folder."""

from pathlib import Path

from pagefarm_core.errors import Notice
from pagefarm_core.model.manifest import MANIFEST_FILE, Manifest
from pagefarm_core.model.page_ranges import format_pages
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.steps.publishing import (
    EARLIER_FOLDER,
    check_can_replace,
    delete_copy,
    earlier_copies,
    earlier_prefix,
    manifest_in,
    read_manifest,
    stored_files,
)
from pagefarm_core.store import Store
from pagefarm_core.store.staging import Staging

_NEWEST_KEPT = 3


def keep_earlier(folder: Path, store: Store, place: str) -> Notice | None:
    """Copy the result at the root of `store`, if it has what the one in `folder` lacks.

    `place` is what the user calls that root. A repeat makes no second copy.
    """
    present, coming = read_manifest(store), manifest_in(folder)
    if present is None or not (difference := _difference(present, coming)):
        return None
    check_can_replace(folder, store)
    copies = earlier_copies(found.key for found in store.list(f"{EARLIER_FOLDER}/"))
    kept = {  # only these compete for room, so no other document's result is pushed out
        n: manifest
        for n in sorted(copies)
        if (manifest := read_manifest(store, earlier_prefix(n)))
        and manifest.source.has_same_bytes(present.source)
    }
    number = next((n for n in kept if kept[n] == present), None)
    if number is None:
        number = max(copies, default=0) + 1
        _copy_result(store, present, earlier_prefix(number))
        kept[number] = present

    # The fullest stays too, so that a few trials on single pages don't push out the whole.
    fullest = max(kept, key=lambda n: (len(kept[n].pages) - len(kept[n].failed_pages), n))
    staying = {number, fullest, *sorted(kept)[-_NEWEST_KEPT:]}
    for leaving in kept.keys() - staying:
        delete_copy(store, copies[leaving])

    pages = f"{len(present.pages):,} page{'s' * (len(present.pages) != 1)}"
    copy = f"{place.rstrip('/')}/{EARLIER_FOLDER}/{number}"
    message = f"This replaces a result of {pages} {difference}. That one is now in {copy}."
    if removed := [f"{EARLIER_FOLDER}/{n}" for n in kept if n not in staying]:
        message += f" To make room, {' and '.join(removed)} was removed."
    return Notice(code="earlier_result_kept", message=message)


def _difference(present: Manifest, coming: Manifest) -> str | None:
    """What the present result has that the coming one lacks."""
    if present.state == "failed" or present.source.is_another_version_of(coming.source):
        return None
    if not present.source.has_same_bytes(coming.source):
        return "made from another document"
    was = present.options.model_copy(update={"metadata": coming.options.metadata})
    if {*was.formats} < {*coming.options.formats}:  # adding a format loses nothing
        was = was.model_copy(update={"formats": coming.options.formats})
    if options := [name for name, value in was if value != getattr(coming.options, name)]:
        return f"made with other options ({', '.join(options)})"
    if retried := _retried(present) - _retried(coming):
        return f"in which a retry had read page {format_pages(retried)}"
    failed = {*coming.failed_pages} - {*present.failed_pages}
    degraded = {*coming.degraded_pages} - {*present.failed_pages, *present.degraded_pages}
    if worse := sorted(failed | degraded):
        return f"that had a better reading of page{'s' * (len(worse) > 1)} {format_pages(worse)}"
    return None


def _retried(manifest: Manifest) -> set[int]:
    return {page.page for page in manifest.pages if page.options}


def _copy_result(store: Store, manifest: Manifest, prefix: str) -> None:
    paths = sorted(stored_files(store, "", manifest), key=lambda path: path == MANIFEST_FILE)
    staging = Staging(store)
    try:
        with scratch_folder() as scratch:
            for path in paths:
                store.download(path, scratch / "file")
                staging.add({prefix + path: scratch / "file"})
        for path in paths:
            staging.promote(prefix + path)
    finally:
        staging.discard()
