"""Hands a queue's notifications to the API, and deletes each once its jobs are in the store."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pagefarm.client.transport import FarmError
from pagefarm.feed.feeder import LONGEST_PAUSE_SECONDS, Feeder, is_transient
from pagefarm.feed.sqs import MOST_AT_ONCE, Message, Queue
from pagefarm_core.requests.ingest_request import Verdict

_HIDDEN_SECONDS = 3 * LONGEST_PAUSE_SECONDS
_BAD_MESSAGE_CODES = ("malformed_event", "too_large")
_QUOTED_CHARACTERS = 500


class Consumer:
    def __init__(self, feeder: Feeder, queue: Queue) -> None:
        self.malformed = 0
        self._feeder = feeder
        self._queue = queue
        self._keeps_malformed = True

    def run(self) -> None:
        feeder = self._feeder
        # A test event reports wrong options now, and not at the first document.
        feeder.retried(partial(feeder.ask, event={"Event": "s3:TestEvent"}, dry_run=True))
        self._keeps_malformed = feeder.retried(self._queue.has_dead_letter_queue)
        feeder.note("Reading the queue.")
        while feeder.jobs_left != 0:
            most = min(feeder.jobs_left or MOST_AT_ONCE, MOST_AT_ONCE)
            messages = feeder.retried(partial(self._queue.receive, most))
            feeder.retried(partial(self._process, messages))

    def _process(self, messages: list[Message]) -> None:
        """Messages that must wait stay in `messages`, hidden, and are not received again:
        SQS counts every receive towards moving a message to the dead-letter queue."""
        with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
            ends = dict(zip(messages, pool.map(self._forward, messages), strict=True))
        faults = {message: end for message, end in ends.items() if isinstance(end, FarmError)}
        messages[:] = faults
        for code in self._queue.delete([message for message, end in ends.items() if end is True]):
            self._feeder.note(f"A message was not deleted ({code}); its return does no harm.")
        if faults:
            error = min(faults.values(), key=is_transient)
            if is_transient(error):
                self._queue.keep_hidden(messages, _HIDDEN_SECONDS)
            raise error

    def _forward(self, message: Message) -> bool | FarmError:
        """Returns whether to delete the message, or the farm's error if it must wait."""
        event = _json_object(message.body)
        if event is None:
            return self._reject(message)
        try:
            report = self._feeder.ask(event=event)
        except FarmError as error:
            if error.code == "internal_error":  # this message may be the cause, so go on
                self._feeder.note(f"Message {message.id} stays in the queue: {error}")
                return False
            return self._reject(message) if error.code in _BAD_MESSAGE_CODES else error
        self._feeder.count(report)
        return Verdict.REFUSED not in report.counts

    def _reject(self, message: Message) -> bool:
        self.malformed += 1
        fate = "is left for the dead-letter queue" if self._keeps_malformed else "is deleted"
        quoted = message.body[:_QUOTED_CHARACTERS]
        self._feeder.note(f"Message {message.id} is malformed, and {fate}: {quoted}")
        return not self._keeps_malformed


def _json_object(text: str) -> dict[str, object] | None:
    try:
        value = json.loads(text)
        # This raises if it can't be forwarded.
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
