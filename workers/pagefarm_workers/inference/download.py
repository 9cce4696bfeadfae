"""Fetches the fast models from their makers."""

from pathlib import Path, PurePosixPath

import pooch
import yaml

from pagefarm_core.errors import PagefarmError
from pagefarm_core.settings import Settings
from pagefarm_workers.inference.model_files import fast_folder, rapidocr_folder

_TIMEOUT_SECONDS = 60


def published_models() -> dict[str, str]:
    """The SHA-256 at each address, as the installed RapidOCR lists them."""
    listed = yaml.safe_load((rapidocr_folder() / "default_models.yaml").read_bytes())
    family = listed["onnxruntime"]["PP-OCRv6"]
    models = (family[task][f"multi_PP-OCRv6_{task}_tiny"] for task in ("det", "rec"))
    return {model["model_dir"]: model["SHA256"] for model in models}


def download_fast_models(settings: Settings) -> Path:
    """Returns their folder. A file appears there only whole, and with the right hash."""
    folder, published = fast_folder(settings), published_models()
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
                "folder from another machine. Engine `lite` works without it, more slowly.",
            ) from error
        Path(path).chmod(0o644)  # an image's workers run as another user than its build
    return folder
