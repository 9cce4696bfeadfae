"""Fetches the fast models, and the recognisers for other scripts, from their makers."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import pooch
import yaml

from pagefarm_core.errors import PagefarmError
from pagefarm_core.model.languages import SCRIPT_OF
from pagefarm_core.settings import Settings
from pagefarm_workers.inference.languages.installed import install_command
from pagefarm_workers.inference.model_files import fast_folder, rapidocr_folder, script_folder

_TIMEOUT_SECONDS = 60
_MAKERS_NAMES = {
    "Arabic": "arabic",
    "Cyrillic": "cyrillic",
    "Devanagari": "devanagari",
    "Greek": "el",
    "Hangul": "korean",
    "Tamil": "ta",
    "Telugu": "te",
    "Thai": "th",
}


def published_models(script: str | None = None) -> dict[str, str]:
    """The SHA-256 at each address, as RapidOCR lists them: of the fast models, or for a script."""
    listed = yaml.safe_load((rapidocr_folder() / "default_models.yaml").read_bytes())["onnxruntime"]
    if script:
        models = [listed["PP-OCRv5"]["rec"][f"{_MAKERS_NAMES[script]}_PP-OCRv5_rec_mobile"]]
    else:
        models = [listed["PP-OCRv6"][x][f"multi_PP-OCRv6_{x}_tiny"] for x in ("det", "rec")]
    return {model["model_dir"]: model["SHA256"] for model in models}


def download_fast_models(settings: Settings) -> Path:
    """Returns their folder."""
    return _download(published_models(), fast_folder(settings))


def download_script_models(settings: Settings, languages: Iterable[str]) -> dict[str, Path]:
    """Returns the folder for each script of those languages. Bundled ones need none."""
    scripts = {code: SCRIPT_OF[code].name for code in languages if code in SCRIPT_OF}
    if lacking := [code for code, script in scripts.items() if script not in _MAKERS_NAMES]:
        raise PagefarmError(
            "download_failed",
            f"PP-OCR has no recogniser for {', '.join(lacking)}.",
            f"Leave that out, and run `{install_command(lacking)}`.",
        )
    return {
        script: _download(published_models(script), script_folder(settings, script))
        for script in dict.fromkeys(scripts.values())
    }


def _download(published: dict[str, str], folder: Path) -> Path:
    """A file appears in the folder only whole, and with the right hash."""
    names = {url: PurePosixPath(url).name for url in published}
    present = {path.name for pattern in ("*.onnx", "*.txt") for path in folder.glob(pattern)}
    if others := present - set(names.values()):
        raise PagefarmError(
            "download_failed",
            f"{folder} already holds other models: {', '.join(sorted(others))}.",
            "Move them away first, or keep using them.",
        )
    pooch.get_logger().disabled = True
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    for url, sha256 in published.items():
        try:
            path = pooch.retrieve(url, f"sha256:{sha256}", names[url], folder, None, downloader)
        except (OSError, ValueError) as error:
            cause = " ".join(str(error).split())[:300].rstrip(".")
            raise PagefarmError(
                "download_failed",
                f"{url} could not be downloaded into {folder}: {cause}.",
                "Check the network and that the folder is writable, then try again; or copy the "
                "folder from another machine. Engine `lite` works without it.",
            ) from error
        Path(path).chmod(0o644)  # an image's workers run as another user than its build
    return folder
