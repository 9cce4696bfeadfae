"""Finds the OCR model files to load. It downloads nothing."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING

from pagefarm_core.errors import EngineBroken
from pagefarm_core.model.languages import SCRIPTS
from pagefarm_core.settings import Settings
from pagefarm_workers.inference.languages.tesseract import find_tesseract

if TYPE_CHECKING:  # it loads NumPy, which `convert` needs only in its readers
    from pagefarm_workers.inference.networks import Pace

REMEDY = "Correct or unset PAGEFARM_LITE_MODEL_DIR; see docs/reference/engines.md for its files."


@dataclass(frozen=True)
class RecogniserFiles:
    model: Path
    alphabet: Path | None = None
    """One character a line, for a model that doesn't carry its own."""


@dataclass(frozen=True)
class ModelFiles:
    detector: Path
    careful: RecogniserFiles
    fast: RecogniserFiles | None
    """None beside a user's own recogniser, which may be for any script and so reads it all."""
    fast_detector: Path | None = None
    scripts: dict[str, RecogniserFiles] = field(default_factory=dict)
    """The recognisers for other scripts, by the script's name."""

    @property
    def detectors(self) -> "dict[Pace, Path]":
        found: dict[Pace, Path | None] = {"careful": self.detector, "fast": self.fast_detector}
        return {pace: path for pace, path in found.items() if path}

    @property
    def paths(self) -> list[Path]:
        recognisers = filter(None, (self.careful, self.fast, *self.scripts.values()))
        files = [path for x in recognisers for path in (x.model, x.alphabet) if path]
        return list(dict.fromkeys([*self.detectors.values(), *files]))

    @property
    def lacks_fast_models(self) -> bool:
        """Whether the bundled recogniser makes the first reading too."""
        return self.fast == self.careful

    def fingerprint(self) -> str:
        return _digest(tuple((x, x.stat().st_size, x.stat().st_mtime_ns) for x in self.paths))


@cache
def _digest(files: tuple[tuple[Path, int, int], ...]) -> str:
    """Each file comes with its size and time, so that a changed one is read again."""
    digest = hashlib.sha256()
    for path, _, _ in files:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def rapidocr_folder() -> Path:
    return Path(str(distribution("rapidocr").locate_file("rapidocr")))


def bundled_models() -> ModelFiles:
    folder = rapidocr_folder() / "models"
    recogniser = RecogniserFiles(folder / "PP-OCRv6_rec_small.onnx")
    files = ModelFiles(folder / "PP-OCRv6_det_small.onnx", recogniser, recogniser)
    if not all(map(Path.is_file, files.paths)):
        raise EngineBroken(
            "lite_models_missing",
            f"RapidOCR's own models are missing from {folder}.",
            "Reinstall the rapidocr package.",
        )
    return files


def fast_folder(settings: Settings) -> Path:
    return (settings.lite_model_dir or settings.model_dir / "lite").expanduser() / "fast"


def script_folder(settings: Settings, script: str) -> Path:
    return fast_folder(settings).with_name("scripts") / script.lower()


def find_models(settings: Settings) -> ModelFiles:
    """The user's models, and RapidOCR's own for those that the user lacks."""
    files, fast = bundled_models(), fast_folder(settings)
    scripts = {name: x for name in SCRIPTS if (x := _models_in(script_folder(settings, name))[1])}
    if settings.lite_model_dir:
        folder = fast.parent
        if not folder.is_dir():
            raise EngineBroken("bad_lite_models", f"The model folder {folder} is missing.", REMEDY)
        detector, recogniser = _models_in(folder)
        if not (detector or recogniser or scripts or fast.is_dir()):
            message = f"{folder} holds no file named like *det*.onnx or *rec*.onnx, and no fast/."
            raise EngineBroken("bad_lite_models", message, REMEDY)
        files = replace(files, detector=detector or files.detector)
        if recogniser:
            files = replace(files, careful=recogniser, fast=None)
    detector, recogniser = _models_in(fast)
    return replace(files, fast=recogniser or files.fast, fast_detector=detector, scripts=scripts)


def ocr_version(settings: Settings) -> str:
    """The models and settings that shape OCR's text. A result made with others is not reused."""
    models = find_models(settings).fingerprint()
    version = f"{models} {settings.lite_precision} {settings.lite_min_confidence}"
    tesseract = find_tesseract()
    return f"{version} {tesseract.version}" if tesseract and tesseract.packs else version


def _models_in(folder: Path) -> tuple[Path | None, RecogniserFiles | None]:
    recogniser = _only(folder, "*rec*.onnx")
    files = RecogniserFiles(recogniser, _only(folder, "*.txt")) if recogniser else None
    return _only(folder, "*det*.onnx"), files


def _only(folder: Path, pattern: str) -> Path | None:
    found = sorted(folder.glob(pattern))
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        message = f"{folder} holds more than one {pattern}: {names}."
        raise EngineBroken("bad_lite_models", message, REMEDY)
    return found[0] if found else None
