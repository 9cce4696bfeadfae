"""Invented wording. No text comes twice in a document, so each can be found in a result."""

from collections.abc import Callable
from random import Random

_ADJECTIVES = """annual regional accrued deferred current prepaid foreign technical general written
    quarterly standard external initial pending secured operating mutual routine domestic"""
_NOUNS = """service lease inventory licence warranty payment delivery equipment contract budget
    pension freight interest supply review storage training repair deposit network permit audit
    schedule insurance software property royalty transfer inspection account"""
_PLURALS = """costs assets charges fees records terms reserves expenses parts duties rights claims
    receipts notices limits results materials credits orders reports"""
_ACTORS = (
    "the supplier,the customer,each party,the board,our team,the operator,the council,a tenant"
)
_VERBS = """shall review,may approve,will record,must keep,has reduced,can request,should check,
    has agreed to cover,does not include,expects to renew"""
_TAILS = """within # days,before the end of the year,at its own expense,unless agreed otherwise,
    for at least # months,in line with the policy,as soon as is practical,by about # percent"""
_NAMES = "Alder Brightwater Corvane Dunmore Eastlake Fenwick Galloway Harrow Ingram Juniper Kestrel"


class Words:
    def __init__(self, random: Random) -> None:
        self.random = random
        self._used: list[str] = []

    def label(self, is_long: bool = False) -> str:
        def text() -> str:
            tail = f", net of {self._thing()} and {self._thing()}" if is_long else ""
            return (self._thing() + tail).capitalize()

        return self._new(text)

    def title(self) -> str:
        return self._new(lambda: f"{self._word(_NOUNS)} and {self._thing()}".capitalize())

    def term(self) -> str:
        return self._word(_NOUNS).capitalize()

    def sentence(self) -> str:
        def text() -> str:
            clauses = [self._clause() for _ in range(self.random.choice([1, 1, 2]))]
            return ", and ".join(clauses).capitalize() + "."

        return self._new(text)

    def paragraph(self, least: int = 2, most: int = 4) -> str:
        return " ".join(self.sentence() for _ in range(self.random.randint(least, most)))

    def company(self) -> str:
        return self._new(lambda: f"{self._word(_NAMES)} {self.term()} {self._word('Ltd Inc. LLC')}")

    def address(self) -> str:
        street = f"{self.random.randint(2, 980)} {self._word(_NAMES)} {self._word('Road Street')}"
        town = f"{self._word(_NAMES)}ton {self.random.randint(10000, 99999)}"
        return f"{self.company()}\n{street}\n{town}"

    def date(self) -> str:
        month = self._word("January March April June August October December")
        return f"{month} {self.random.randint(1, 28)}, {self.random.randint(2019, 2026)}"

    def _thing(self) -> str:
        return " ".join(map(self._word, (_ADJECTIVES, _NOUNS, _PLURALS)))

    def _clause(self) -> str:
        actor, verb, tail = (
            self.random.choice(phrases.split(",")).strip() for phrases in (_ACTORS, _VERBS, _TAILS)
        )
        tail = tail.replace("#", str(self.random.randint(2, 90)))
        return f"{actor} {verb} the {self._thing()} {tail}"

    def _word(self, words: str) -> str:
        return self.random.choice(words.split())

    def _new(self, make: Callable[[], str]) -> str:
        while True:
            text = make()
            if not any(text.lower() in used for used in self._used):
                self._used.append(text.lower())
                return text
