"""Finds Tesseract and its language packs, and runs it. It is optional, and is never downloaded."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from pagefarm_core.errors import EngineBroken
from pagefarm_core.model.languages import SCRIPTS

SCRIPT_DETECTOR = "osd"
# Where Homebrew, conda and Arch, Fedora, Debian, and the Windows installer put the packs.
_PACK_FOLDERS = (
    "share/tessdata",
    "share/tesseract/tessdata",
    "share/tesseract-ocr/*/tessdata",
    "*/tessdata",
)


@dataclass(frozen=True)
class Tesseract:
    program: str
    packs: dict[str, Path]
    """The useful files, by the name of a language, of a whole script or of the detector."""

    @cached_property
    def release(self) -> str:
        """Such as `tesseract 5.3.0`."""
        done = self._call("--version")
        return (done.stdout or done.stderr).decode(errors="replace").partition("\n")[0].strip()

    @property
    def version(self) -> str:
        """The release and the packs. Sizes tell the makers' editions of a pack apart."""
        sizes = [path.stat().st_size for _, path in sorted(self.packs.items())]
        digest = hashlib.sha256(repr(sizes).encode()).hexdigest()[:8]
        return f"{self.release} {'+'.join(sorted(self.packs))} {digest}"

    def run(self, pack: str, picture: bytes, mode: int, **variables: int) -> str:
        """`mode` is a page segmentation mode. A TIFF may have many pictures."""
        arguments = ["--tessdata-dir", str(self.packs[pack].parent), "-l", pack, "--psm", str(mode)]
        arguments += [x for name, value in variables.items() for x in ("-c", f"{name}={value}")]
        done = self._call("stdin", "stdout", *arguments, given=picture)
        complaint = " ".join(done.stderr.decode(errors="replace").split())
        if "Failed loading language" in complaint:
            raise _broken(f"Tesseract can't load {self.packs[pack]}.")
        if done.returncode and pack != SCRIPT_DETECTOR:  # which fails on too few letters
            raise RuntimeError(f"Tesseract failed with its pack {pack}: {complaint[-300:]}")
        return done.stdout.decode(errors="replace")

    def _call(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        # Its threads would fight the other slots for their cores.
        environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
        try:
            command = [self.program, *arguments]
            return subprocess.run(command, input=given, capture_output=True, env=environment)
        except OSError as error:
            raise _broken(f"{self.program} can't be run: {error}.") from error


def find_tesseract() -> Tesseract | None:
    """A process looks once, so that its versions stay true to what it reads with."""
    return _found(os.environ.get("PATH"), os.environ.get("TESSDATA_PREFIX"))


@cache
def _found(search_path: str | None, pack_folder: str | None) -> Tesseract | None:
    """It doesn't ask the program, whose start would slow down jobs that have no scans."""
    if not (program := shutil.which("tesseract", path=search_path)):
        return None
    prefixes = [Path(program).parent.parent, Path(program).resolve().parent.parent]
    usual = (x for y in prefixes for z in _PACK_FOLDERS for x in sorted(y.glob(z), reverse=True))
    folder = Path(pack_folder) if pack_folder else next(usual, None)
    files = [*folder.glob("*.traineddata"), *folder.glob("script/*.traineddata")] if folder else []
    wanted = {SCRIPT_DETECTOR, *SCRIPTS, *(x for y in SCRIPTS.values() for x in y.packs.values())}
    return Tesseract(program, {x.stem: x for x in files if x.stem in wanted and x.is_file()})


def _broken(message: str) -> EngineBroken:
    return EngineBroken("bad_lite_models", message, "Reinstall Tesseract and its language packs.")
