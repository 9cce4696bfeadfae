"""Pagefarm's images, or stand-ins for them, with no Docker engine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.programs import program

ROOT = Path(__file__).parents[2]


class StandIn:
    """A virtual environment in the place of an image. The caller sets variables and folders."""

    is_container = False
    entrypoint = ("pagefarm",)

    def __init__(self, bin_folder):
        self._bin = bin_folder

    def command(self, words, variables=None, mounts=None):
        return [self._bin / words[0], *words[1:]]

    def close(self):
        pass


class Container:
    """An image that `make images` built. Buildah runs it in a chroot, on this machine's network."""

    is_container = True

    def __init__(self, image):
        self._name = _buildah("from", "--pull-never", image)
        self.entrypoint = json.loads(_buildah("inspect", self._name))["OCIv1"]["config"][
            "Entrypoint"
        ]

    def command(self, words, variables=None, mounts=None):
        flags = [f"--env={name}={value}" for name, value in (variables or {}).items()]
        flags += [f"--volume={folder}:{target}" for target, folder in (mounts or {}).items()]
        return ["buildah", "run", "--isolation=chroot", *flags, self._name, "--", *words]

    def close(self):
        _buildah("rm", self._name)


def _buildah(*arguments):
    done = subprocess.run([program("buildah"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def stages(dockerfile):
    """Each stage's instructions, as pairs of a keyword and the rest."""
    found = []
    for line in (ROOT / dockerfile).read_text().replace("\\\n", "").splitlines():
        keyword, _, rest = line.partition(" ")
        if keyword == "FROM":
            found.append([])
        if keyword.isupper() and found:
            found[-1].append((keyword, rest))
    return found


def build_context():
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    return [line.removeprefix("!") for line in lines if line.startswith("!")]


def install_like(dockerfile, folder):
    """Runs the first stage's COPY and RUN lines. Returns the `bin` folder that they fill."""
    venv, workdir = folder / "venv", folder / "src"
    workdir.mkdir()
    path = os.pathsep.join([str(venv / "bin"), str(Path(sys.executable).parent), os.defpath])
    env = os.environ | {"PATH": path, "PYTHONPATH": "", "PIP_COMPILE": "0"}
    for keyword, rest in stages(dockerfile)[0]:
        if keyword == "COPY":
            sources = rest.split()[:-1]
            for name in build_context() if sources == ["."] else sources:
                assert name in build_context(), f".dockerignore hides {name}"
                (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
                    ROOT / name, workdir / name
                )
        elif keyword == "RUN":
            command = rest.replace("/opt/pagefarm", str(venv))
            done = subprocess.run(
                command, shell=True, cwd=workdir, env=env, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{rest}\n{done.stderr[-3000:]}"
    shutil.rmtree(workdir)
    return venv / "bin"
