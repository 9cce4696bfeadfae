"""Finds the scripts of one page by trying recognisers on a few lines, and reads its lines in them.

Nothing is carried from page to page, so the size of chunks changes no result.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from statistics import mean

from pagefarm_core.model.languages import SCRIPT_OF, SCRIPTS, Script
from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, ReadLine, Recogniser
from pagefarm_workers.engines.lite.ocr.scripts import signs
from pagefarm_workers.engines.lite.ocr.scripts.mixed_lines import read_mixed
from pagefarm_workers.engines.lite.ocr.scripts.pieces import HEADROOM, with_headroom
from pagefarm_workers.engines.lite.ocr.scripts.recognisers import ScriptRecogniser, find_recognisers
from pagefarm_workers.inference.networks import Networks
from pagefarm_workers.page.box_index import index_of_boxes
from pagefarm_workers.page.geometry import Pixels
from pagefarm_workers.page.wording import is_number

SAMPLES = 3  # lines in a round
MOST_ROUNDS = 4
LEAST_LETTERS = 4  # of a script, in a sample that shows it
# Scores, which are on the scale of confidences.
SETTLED, FOUND, LEGIBLE = 0.97, 0.88, 0.65
OVERRULING = 0.95  # beats any first reading, which may be sure of look-alikes
LEAD = 0.005  # by which a rarer language must beat the usual one of its script
RARER_LEAD = 0.04  # for two letters in each sample that the usual one lacks
LETTERS_PER_SIGN = 50  # at most, in the usual language
WIDESPREAD = 0.2  # of the length of a page's lines
LATIN_PRINT = 0.7  # the least confidence that a first reading has in Vietnamese

_Lines = dict[int, ReadLine]


class ScriptReader:
    """`languages` are the only ones to try, on every line. Without them, all are tried on a few."""

    def __init__(self, networks: Networks, languages: Sequence[str] = ()) -> None:
        self._networks, self._languages = networks, languages
        self._likely: list[str] = []
        self._chosen: dict[str, ScriptRecogniser] = {}
        self._readings: dict[tuple[ScriptRecogniser, bytes], Reading] = {}

    def read(self, given: list[ReadLine], page: Pixels | None = None) -> list[ReadLine]:
        """Returns each line with its best reading. `page` is the picture that they are cut from."""
        suspects = signs.suspects(given)
        if not (self._languages or signs.are_telling(suspects.values())) or not self._recognisers:
            return given
        to_beat = self._scores_to_beat(given, suspects)
        lines = {n: given[n] for n in to_beat}
        if page is not None:
            lines = {n: (with_headroom(crop, page), first) for n, (crop, first) in lines.items()}
        foreign, best = {n: lines[n] for n in lines if n in suspects}, list(given)
        for _ in range(1 if self._languages else MOST_ROUNDS):
            samples = [lines[n] for n in _samples(foreign or lines)]
            found = self._named(samples) if self._languages else self._identify(samples)
            for recogniser in found:
                numbers = [n for n, score in to_beat.items() if score < SETTLED]
                scored = self._read(recogniser, [lines[n] for n in numbers])
                for n, (reading, score) in zip(numbers, scored, strict=True):
                    is_other = signs.named_script(given[n][1]) not in (None, recogniser.script.name)
                    if score > max(to_beat[n], SETTLED * is_other):
                        best[n], to_beat[n] = (given[n][0], reading), score
            tried = _samples(foreign)
            foreign = {n: x for n, x in foreign.items() if to_beat[n] < FOUND and n not in tried}
            if not (found and signs.are_telling(foreign.values())):
                break
        return best if page is None else _without_stray_marks(best)

    def scores(self, crops: list[LineCrop]) -> list[float]:
        """How well they are read in the script that suits any of them best."""
        best = [0.0] * len(crops)
        for name in self._in_order([]):
            recogniser, script = self._recognisers[name][0], SCRIPTS[name]
            lines = zip(crops, recogniser.read(crops), strict=True)
            scores = [_as_sample(line[1], _score(line, script), script) for line in lines]
            if max(scores) > max(best):
                best, self._likely = scores, [name]
            if max(best) >= SETTLED:
                break
        return best

    def tries(self, script: Script) -> bool:
        return script.name in self._recognisers

    @property
    def lacking_languages(self) -> list[str]:
        """Those that were named and have no recogniser here."""
        return [x for x in self._languages if x in SCRIPT_OF and not self.tries(SCRIPT_OF[x])]

    @cached_property
    def covered_scripts(self) -> set[str]:
        """Those that a user's own recogniser reads well, though they look foreign."""
        alphabet = self._networks.traits.alphabets["careful"]
        return {name for name, letter in signs.LACKED_LETTERS.items() if letter in alphabet}

    @cached_property
    def _recognisers(self) -> dict[str, list[ScriptRecogniser]]:
        found = find_recognisers(self._networks, self._languages)
        return {name: x for name, x in found.items() if name not in self.covered_scripts}

    def _scores_to_beat(self, given: list[ReadLine], suspects: _Lines) -> dict[int, float]:
        """For each line that is to be read again: on a page in another script, all with words."""
        worded = {n: x for n, x in enumerate(given) if not _is_plain(x)}
        is_widespread = signs.length(suspects.values()) > WIDESPREAD * signs.length(worded.values())
        scores: dict[int, float] = {}
        for n, line in worded.items():
            if line[0].undetected:  # it may be any smudge
                scores |= {n: FOUND} if is_widespread else {}
            elif n in suspects or (sureness := signs.sureness(line)) < signs.PRINTED:
                scores[n] = LEGIBLE if is_widespread or n in suspects else FOUND
            elif is_widespread or self._languages:
                scores[n] = min(sureness, OVERRULING)
        return scores

    def _named(self, samples: list[ReadLine]) -> list[ScriptRecogniser]:
        return [self._best_of(recognisers, samples) for recognisers in self._recognisers.values()]

    def _identify(self, samples: list[ReadLine]) -> list[ScriptRecogniser]:
        """The recognisers that read any of the samples well. One speaks for each script."""
        best = [(0.0, "")] * len(samples)
        for name in self._in_order(samples) if samples else ():
            numbers = [n for n, (score, _) in enumerate(best) if score < SETTLED]
            found = self._read(self._recognisers[name][0], [samples[n] for n in numbers])
            for n, (reading, score) in zip(numbers, found, strict=True):
                best[n] = max(best[n], (_as_sample(reading, score, SCRIPTS[name]), name))
            # The others are likely to be the same script, less well printed.
            if max(best)[0] >= SETTLED and min(best)[0] >= FOUND:
                break
        shown: dict[str, list[ReadLine]] = {}
        for sample, (score, name) in zip(samples, best, strict=True):
            if score >= FOUND:
                shown.setdefault(name, []).append(sample)
        return [self._best_of(self._recognisers[name], own) for name, own in shown.items()]

    def _best_of(
        self, recognisers: list[ScriptRecogniser], samples: list[ReadLine]
    ) -> ScriptRecogniser:
        """Chooses among the languages of one script, once, since later samples are poorer."""
        usual, *others = recognisers
        if not (others and samples):
            return usual

        def merit(recogniser: ScriptRecogniser) -> float:
            found = self._read(recogniser, samples)
            readings, script = [reading for reading, _ in found], recogniser.script
            if recogniser is usual:
                lead = -RARER_LEAD if _lack_usual_signs(readings, script) else LEAD
            else:
                rarer = sum(_rarer_letters(reading, script) for reading in readings)
                lead = RARER_LEAD * min(rarer / len(found) / 2, 1)
            return mean(score for _, score in found) + lead

        if (name := usual.script.name) not in self._chosen:
            self._chosen[name] = max(recognisers, key=merit) if merit(usual) < 1 else usual
        return self._chosen[name]

    def _in_order(self, samples: list[ReadLine]) -> list[str]:
        likely = [*self._likely, *(signs.named_script(x) for _, x in samples), *SCRIPTS]
        return [name for name in dict.fromkeys(likely) if name and name in self._recognisers]

    def _read(
        self, recogniser: ScriptRecogniser, lines: list[ReadLine]
    ) -> list[tuple[Reading, float]]:
        """Each line's reading and its score. It reads no picture twice."""
        script = recogniser.script
        least = LATIN_PRINT if script.name == "Vietnamese" else 0
        keys = [(recogniser, crop.picture.tobytes()) for crop, _ in lines]
        new = {
            key: crop
            for key, (crop, first) in zip(keys, lines, strict=True)
            if key not in self._readings and first.confidence >= least
        }
        found = read_mixed([*new.values()], recogniser, Recogniser(self._networks, "careful"))
        self._readings.update(zip(new, found, strict=True))
        best = [(x[0], self._readings.get(key, x[1])) for key, x in zip(keys, lines, strict=True)]
        return [(line[1], 0 if line[1].is_first else _score(line, script)) for line in best]


def _score(line: ReadLine, script: Script) -> float:
    """The confidence in the script's own letters, lowered by the share of ink that gave none."""
    crop, reading = line
    own = [sure for letter, _, sure in reading.characters if script.count(letter)]
    confidence = min(mean(own), reading.confidence) if own else 0
    return signs.sureness((crop, reading._replace(confidence=confidence)))


def _as_sample(reading: Reading, score: float, script: Script) -> float:
    """A few letters may be read well by chance."""
    return score if script.count(reading.text) >= LEAST_LETTERS else 0


def _rarer_letters(reading: Reading, script: Script) -> int:
    sure = "".join(letter for letter, _, sure in reading.characters if sure >= FOUND)
    return len(re.findall(f"[{script.rarer_letters}]", sure)) if script.rarer_letters else 0


def _lack_usual_signs(readings: list[Reading], script: Script) -> bool:
    """The Arabic pack is sure of its wrong letters in Persian, so its confidence can't tell."""
    text = " ".join(reading.text for reading in readings)
    wanted = script.count(text) // LETTERS_PER_SIGN
    return bool(script.usual_signs) and len(re.findall(script.usual_signs, text)) < wanted


def _is_plain(line: ReadLine) -> bool:
    """A sure number, or a mark that was known by its shape."""
    if not (reading := line[1]).probabilities:
        return reading.confidence == 1
    return is_number(reading.text) and min(reading.least, signs.sureness(line)) > OVERRULING


def _samples(lines: _Lines) -> list[int]:
    """The numbers of a few of the longer lines."""
    longest = sorted(lines, key=lambda n: -signs.length([lines[n]]))
    return longest[:: max(1, len(longest) // (2 * SAMPLES))][:SAMPLES]


def _without_stray_marks(lines: list[ReadLine]) -> list[ReadLine]:
    """A vowel or tone mark may have been found as a line of its own, and read with its line too."""
    boxes = (crop.place.box for crop, reading in lines if not reading.is_first)
    foreign = index_of_boxes(box.grown(0, HEADROOM * box.height) for box in boxes)

    def is_stray(crop: LineCrop) -> bool:
        box = crop.place.box
        return any(
            x.holds(box) and 2 * max(box.width, box.height) < x.height for x in foreign.near(box)
        )

    return [(crop, reading) for crop, reading in lines if not is_stray(crop)]
