"""Get programs: from PATH, else from conda-forge into .tools/, else as system packages."""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(__file__).absolute().parent.parent / ".tools"
CONDA_CLIENTS = ("micromamba", "mamba", "conda")
SYSTEM_INSTALL = {
    "brew": ["install"],
    "apt-get": ["install", "--yes", "--no-install-recommends"],
    "dnf": ["install", "--assumeyes"],
    "pacman": ["--sync", "--noconfirm"],
}


@dataclass(frozen=True)
class Program:
    conda: str | None
    system: dict[str, str]
    without_it: str = "the tests that need it are skipped"
    debian_archives: tuple[str, ...] = ()
    """Packages to unpack into .tools/, since installing one would start a server."""
    companions: tuple[str, ...] = ()


PACKS = ("ara", "ell", "fas", "heb", "hin", "kor", "rus", "tha", "ukr", "vie")


def with_packs(packages: str, prefix: str) -> str:
    return " ".join([packages, *(prefix + pack for pack in PACKS)])


PROGRAMS = {
    "redis-server": Program(
        "redis-server",
        {"brew": "redis", "apt-get": "redis-server", "dnf": "redis", "pacman": "valkey"},
        companions=("redis-cli",),
    ),
    "weed": Program(
        "seaweedfs", {"brew": "seaweedfs"}, "the tests use moto's S3 server, not SeaweedFS"
    ),
    "minio": Program("minio-server", {}),
    "helm": Program("kubernetes-helm", {"brew": "helm", "dnf": "helm", "pacman": "helm"}),
    "docker-compose": Program("docker-compose", {"brew": "docker-compose"}),
    "promtool": Program(None, {"brew": "prometheus"}, debian_archives=("promtool", "prometheus")),
    "llama-server": Program("llama.cpp", {"brew": "llama.cpp"}),
    "buildah": Program(None, {"apt-get": "buildah", "dnf": "buildah", "pacman": "buildah"}),
    "pdftotext": Program(
        None,
        {
            "brew": "poppler",
            "apt-get": "poppler-utils",
            "dnf": "poppler-utils",
            "pacman": "poppler",
        },
    ),
    # The tests draw their pages in FreeSerif, which has most of these scripts.
    "tesseract": Program(
        None,
        {
            "brew": "tesseract tesseract-lang",
            "apt-get": with_packs("tesseract-ocr fonts-freefont-ttf", "tesseract-ocr-"),
            "dnf": with_packs(
                "tesseract tesseract-osd gnu-free-serif-fonts", "tesseract-langpack-"
            ),
            "pacman": with_packs("tesseract gnu-free-fonts", "tesseract-data-"),
        },
    ),
    "chromium": Program(None, {"apt-get": "chromium", "dnf": "chromium", "pacman": "chromium"}),
    "pdflatex": Program(None, {"apt-get": "texlive-latex-base texlive-fonts-recommended lmodern"}),
}


def is_installed(name: str) -> bool:
    found = shutil.which(name) or shutil.which(name, path=TOOLS / "bin")
    if not found or name != "tesseract":
        return bool(found)
    listed = subprocess.run([found, "--list-langs"], capture_output=True, text=True)
    return {*PACKS, "osd"} <= set(listed.stdout.split())


def get(name: str, required: bool) -> bool:
    if is_installed(name):
        return True
    return from_conda_forge(name) or from_debian_archive(name) or from_the_system(name, required)


def from_conda_forge(name: str) -> bool:
    package = PROGRAMS[name].conda
    client = next(filter(shutil.which, CONDA_CLIENTS), None)
    if not (package and client):
        return False
    print(f"Installing {package} from conda-forge into .tools/", flush=True)
    prefix = TOOLS / package
    shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted run left
    channel = ["--override-channels", "--channel", "conda-forge"]
    made = run(client, "create", "--yes", "--quiet", "--prefix", str(prefix), *channel, package)
    return made and all(link(prefix / "bin" / each) for each in (name, *PROGRAMS[name].companions))


def from_debian_archive(name: str) -> bool:
    packages = PROGRAMS[name].debian_archives
    if not (packages and shutil.which("apt-get")):
        return False
    print(f"Unpacking {name} from the system's packages into .tools/", flush=True)
    if os.geteuid() == 0:
        run("apt-get", "update")
    folder = TOOLS / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for package in packages:  # which one has the program depends on the release
        subprocess.run(["apt-get", "download", package], cwd=folder, capture_output=True)
        for archive in folder.glob(f"{package}_*.deb"):
            run("dpkg-deb", "--extract", str(archive), str(folder))
            archive.unlink()
        if link(folder / "usr" / "bin" / name):
            return True
    return False


def from_the_system(name: str, may_prompt: bool) -> bool:
    packages = PROGRAMS[name].system
    manager = next(filter(shutil.which, packages), None)
    if manager is None:
        return False
    sudo = []
    if manager != "brew" and os.geteuid() != 0:
        sudo = ["sudo"] if may_prompt else ["sudo", "--non-interactive"]
        if not (shutil.which("sudo") and run(*sudo, "true")):
            return False
    print(f"Installing {packages[manager]} with {manager}", flush=True)
    if manager == "apt-get":
        run(*sudo, manager, "update")
    run(*sudo, manager, *SYSTEM_INSTALL[manager], *packages[manager].split())
    return is_installed(name)


def link(program: Path) -> bool:
    if not program.exists():
        return False
    shortcut = TOOLS / "bin" / program.name
    shortcut.parent.mkdir(exist_ok=True)
    shortcut.unlink(missing_ok=True)
    shortcut.symlink_to(".." / program.relative_to(TOOLS))
    return True


def run(*command: str) -> bool:
    """Quiet unless it fails."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        print(*(done.stdout + done.stderr).splitlines()[-5:], sep="\n", file=sys.stderr)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("required", nargs="+", choices=PROGRAMS)
    parser.add_argument(
        "--optional", nargs="+", choices=PROGRAMS, default=[], help="required too where CI=true"
    )
    arguments = parser.parse_args()
    status = 0
    for name in [*arguments.required, *arguments.optional]:
        required = name in arguments.required or os.environ.get("CI") == "true"
        if get(name, required):
            continue
        if required:
            remedy = "Put it on PATH, or install micromamba and run this again."
            print(f"error: {name} could not be installed. {remedy}", file=sys.stderr)
            status = 2
        else:
            print(f"{name} could not be installed, so {PROGRAMS[name].without_it}.")
    return status


if __name__ == "__main__":
    sys.exit(main())
