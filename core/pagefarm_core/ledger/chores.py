"""Small tasks that any API replica does when they fall due."""

from dataclasses import dataclass

from pagefarm_core.ledger.script import Connection


@dataclass(frozen=True)
class Chore:
    kind: str
    subject: str
    due: str


class Chores:
    def __init__(self, connection: Connection) -> None:
        self._run = connection.run

    def schedule(
        self, kind: str, subject: str, delay: float = 0, keep_existing: bool = False
    ) -> None:
        chore = f"{kind}:{subject}"
        self._run("schedule_chore", chore=chore, delay=delay, keep_existing=keep_existing)

    def take(self, seconds: float) -> Chore | None:
        """A chore that is due. Unless it is ended, it falls due again after `seconds`."""
        taken = self._run("take_chore", seconds=seconds)
        if not taken:
            return None
        kind, _, subject = taken["chore"].partition(":")
        return Chore(kind, subject, taken["due"])

    def end(self, chore: Chore) -> None:
        self._run("end_chore", chore=f"{chore.kind}:{chore.subject}", due=chore.due)
