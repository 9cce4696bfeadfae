"""The ways in which a request goes wrong."""

import re

_LOADING = re.compile(r"(?i)\b(loading|starting)\b")
_OVERLOADED = re.compile(r"(?i)overloaded|high demand|capacity")
_CONTEXT = re.compile(
    r"(?i)context[ _](size|length|window)|max(imum)?[ _]model[ _]len|max_\w*tokens.* too large"
)
_REPLY_LIMIT = re.compile(r"(?i)could not finish the message")
_MODERATION = re.compile(
    r"(?i)moderation|flagged|guardrail|content[ _](filter|policy|management)|safety system|"
    r"usage polic|ResponsibleAI|data_inspection_failed"
)
# Not the word "quota" alone: Gemini says that of a limit per minute.
_NO_CREDIT = re.compile(r"(?i)insufficient[ _](quota|credit|balance)|credit balance|billing_")
_BAD_KEY = re.compile(r"(?i)API_KEY_INVALID|API key (not valid|expired)|a valid API key")


class PageFault(Exception):
    """This attempt at this page failed, though the server is healthy."""

    def __init__(
        self, code: str, why: str, remedy: str | None = None, is_final: bool = False
    ) -> None:
        super().__init__(why)
        self.code = code
        self.remedy = remedy
        self.is_final = is_final
        """Another attempt would end in the same way."""


class WireFault(Exception):
    """Its text says what happened, and holds no secret."""

    reached_the_model = True


class Unreachable(WireFault):
    """The request never got to the server."""

    reached_the_model = False


class Interrupted(WireFault):
    """The reply broke off."""


class Silent(Interrupted):
    """The server kept the connection open and said nothing."""


class Refused(WireFault):
    """The server answered with an error: as the response, or as an event in its stream."""

    def __init__(
        self, status: int, text: str, labels: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(f"HTTP {status}: {text}" if text else f"HTTP {status}")
        self.status = status
        self.retry_after = retry_after
        self._said = f"{text} {labels}"
        self.reached_the_model = status == 408 or (status >= 500 and status not in (503, 529))

    def mentions(self, pattern: str | re.Pattern[str]) -> bool:
        """Searches its message, and the codes and field names that came with that."""
        return bool(re.search(pattern, self._said))

    @property
    def is_loading(self) -> bool:
        return self.status == 503 and self.mentions(_LOADING)

    @property
    def is_busy(self) -> bool:
        return self.status in (429, 503, 529) and not (self.is_loading or self.is_out_of_credit)

    @property
    def may_be_a_crash(self) -> bool:
        """A proxy answers with a bare 503 when the server behind it has died."""
        return self.status == 503 and not (self.retry_after or self.mentions(_OVERLOADED))

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or (self.status < 500 and self.mentions(_NO_CREDIT))

    @property
    def is_moderation(self) -> bool:
        return self.status in (400, 403, 422, 451) and self.mentions(_MODERATION)

    @property
    def is_about_key(self) -> bool:
        is_denied = self.status in (401, 403) and not self.is_moderation
        return is_denied or (self.status == 400 and self.mentions(_BAD_KEY))

    @property
    def is_about_context(self) -> bool:
        return self.mentions(_CONTEXT)

    @property
    def is_about_reply_limit(self) -> bool:
        """OpenAI's error for a model that spent all of `max_tokens` on reasoning."""
        return self.mentions(_REPLY_LIMIT)

    @property
    def is_bad_request(self) -> bool:
        is_about_account = self.is_about_key or self.is_out_of_credit
        return self.status in (400, 413, 415, 422, 451) and not is_about_account
