"""The recognisers for other scripts. Like the bundled ones, they give a line as it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pagefarm_core.model.languages import SCRIPT_OF, SCRIPTS, Script
from pagefarm_workers.engines.lite.ocr.crops import LineCrop
from pagefarm_workers.engines.lite.ocr.recogniser import Reading, Recogniser
from pagefarm_workers.engines.lite.ocr.scripts.pieces import reading_of
from pagefarm_workers.engines.lite.ocr.scripts.tesseract import TesseractRecogniser
from pagefarm_workers.inference.languages.tesseract import find_tesseract
from pagefarm_workers.inference.networks import Networks


class ScriptRecogniser(Protocol):
    @property
    def script(self) -> Script: ...

    @property
    def name(self) -> str:
        """For the manifest."""

    def read(self, crops: list[LineCrop]) -> list[Reading]:
        """A call has a cost of its own, so ask for much at once."""


@dataclass(frozen=True, eq=False)
class _ModelRecogniser:
    script: Script
    model: Recogniser

    @property
    def name(self) -> str:
        return f"pp-ocr {self.script.name}"

    def read(self, crops: list[LineCrop]) -> list[Reading]:
        found = self.model.read([crop.picture for crop in crops])
        return [reading_of(reading.characters, self.name) for reading in found]


def find_recognisers(
    networks: Networks, languages: Sequence[str]
) -> dict[str, list[ScriptRecogniser]]:
    """By script, for those languages or else for all. PP-OCR's is used in place of Tesseract."""
    tesseract, codes = find_tesseract(), languages or SCRIPT_OF
    found: dict[str, list[ScriptRecogniser]] = {}
    for name, script in SCRIPTS.items():
        if not (packs := [pack for code, pack in script.packs.items() if code in codes]):
            continue
        if name in networks.traits.alphabets:
            found[name] = [_ModelRecogniser(script, Recogniser(networks, name))]
        elif tesseract and (packs := [x for x in (*packs, name) if x in tesseract.packs]):
            found[name] = [TesseractRecogniser(script, tesseract, pack) for pack in packs]
    return found
