"""Unpacks a zip or a mail, with those inside it. Like the split, it runs in a child process."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from pagefarm_core.errors import DocumentError
from pagefarm_core.model.names import new_token
from pagefarm_core.model.plan import CONTAINER_TYPES, Member
from pagefarm_core.office.containers import check_members, entries_of, too_much_inside
from pagefarm_core.pdf.file_type import detect_type
from pagefarm_core.process.child_main import report_progress
from pagefarm_core.settings.limits import Limits

DEEPEST_CONTAINER = 8  # levels, enough for a mail that was forwarded as an attachment many times


def unpack_members(source: Path, name: str, limits: Limits, folder: Path) -> list[Member]:
    """The limits hold for all levels together. Any other document has no members."""
    members: list[Member] = []
    size = 0

    def unpack(container: Path, prefix: str, depth: int) -> None:
        nonlocal size
        with ExitStack() as stack:
            try:
                if (kind := detect_type(container, prefix[:-1] or name)) not in CONTAINER_TYPES:
                    return
                entries = stack.enter_context(entries_of(container, name, kind))
            except DocumentError:  # It fails alone, when its own turn comes.
                return
            for entry in (x for x in entries if x.is_document):
                report_progress(0)
                size += entry.size
                check_members(name, len(members) + 1, size, limits)
                if depth > DEEPEST_CONTAINER:
                    raise too_much_inside(name, f"more than {DEEPEST_CONTAINER} levels of files")
                folder.mkdir(parents=True, exist_ok=True)
                member = Member(name=prefix + entry.name, path=folder / new_token())
                with entry.open() as packed, member.path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
                members.append(member)
                unpack(member.path, f"{member.name}/", depth + 1)

    unpack(source, "", 1)
    return members
