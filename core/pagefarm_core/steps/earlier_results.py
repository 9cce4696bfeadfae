"""Keeps a copy of a result that another is about to replace, in `.earlier/<n>/` of its folder."""

from pagefarm_core.errors import Notice
from pagefarm_core.model.manifest import MANIFEST_FILE, Manifest
from pagefarm_core.model.page_ranges import format_pages
from pagefarm_core.process.scratch import scratch_folder
from pagefarm_core.steps.publishing import (
    EARLIER_FOLDER,
    delete_copy,
    earlier_copies,
    earlier_prefix,
    read_manifest,
    stored_files,
)
from pagefarm_core.store import Store
from pagefarm_core.store.staging import Staging

_NEWEST_KEPT = 3


def keep_earlier(store: Store, coming: Manifest, place: str) -> Notice | None:
    """Copy the result at the root of `store`, if it has what `coming` lacks of the same bytes.

    `place` is what the user calls that root. A repeat makes no second copy.
    """
    present = read_manifest(store)
    if present is None or not (difference := _difference(present, coming)):
        return None
    copies = earlier_copies(found.key for found in store.list(f"{EARLIER_FOLDER}/"))
    kept = {
        n: manifest
        for n in sorted(copies)
        if (manifest := read_manifest(store, earlier_prefix(n)))
        and manifest.source.has_same_bytes(coming.source)
    }
    number = next((n for n in kept if kept[n] == present), None)
    if number is None:
        number = max(copies, default=0) + 1
        _copy_result(store, present, earlier_prefix(number))
        kept[number] = present

    # The fullest stays too, so that a few trials on single pages don't push out the whole.
    fullest = max(kept, key=lambda n: (len(kept[n].pages) - len(kept[n].failed_pages), n))
    staying = {number, fullest, *sorted(kept)[-_NEWEST_KEPT:]}
    for leaving in copies.keys() - staying:
        delete_copy(store, copies[leaving])

    pages = f"{len(present.pages):,} page{'s' * (len(present.pages) != 1)}"
    folder = f"{place.rstrip('/')}/{EARLIER_FOLDER}/{number}"
    message = f"This replaces a result of {pages} {difference}. That one is now in {folder}."
    if removed := [f"{EARLIER_FOLDER}/{n}" for n in kept if n not in staying]:
        message += f" To make room, {' and '.join(removed)} was removed."
    return Notice(code="earlier_result_kept", message=message)


def _difference(present: Manifest, coming: Manifest) -> str | None:
    """What the present result has that the coming one lacks."""
    if present.state == "failed" or not present.source.has_same_bytes(coming.source):
        return None
    was = present.options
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
