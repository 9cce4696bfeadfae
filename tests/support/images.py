"""Follows a Dockerfile's first stage on this machine, with no Docker engine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def stages(dockerfile):
    """Each stage's instructions, as pairs of a keyword and the rest."""
    found = []
    for line in (ROOT / dockerfile).read_text().replace("\\\n", "").splitlines():
        keyword, _, rest = line.partition(" ")
        if keyword == "FROM":
            found.append([])
        if keyword.isupper():
            found[-1].append((keyword, rest))
    return found


def build_context():
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    return [line.removeprefix("!") for line in lines if line.startswith("!")]


def install_like(dockerfile, folder):
    """Runs the stage's COPY and RUN lines. Returns the `bin` folder of what they install."""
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
