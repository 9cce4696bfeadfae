"""Runs docker-compose.yml's own commands, variables and health checks on loopback."""

import json
import os
import re
import shutil
import subprocess
import time

import httpx

from tests.support.images import ROOT
from tests.support.programs import program
from tests.support.servers import HOST, Process, eventually, free_port, succeeds

_WEED_INNER_PORTS = ["s3.port.grpc"] + [
    f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
]


def copy_project(folder):
    for name in ("docker-compose.yml", ".env.example"):
        shutil.copy(ROOT / name, folder)
    return folder


def make_env(folder):
    subprocess.run(["sh", ROOT / "scripts/make_env.sh"], cwd=folder, check=True)
    return dict(re.findall(r"^(\w+)=(.*)$", (folder / ".env").read_text(), re.MULTILINE))


def compose_config(folder, *flags):
    command = [program("docker-compose"), *flags, "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def compose_services(folder, *flags):
    done = compose_config(folder, *flags)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


class LocalCompose:
    """Every address becomes loopback, every port a free one, and every volume a folder.

    `images` has one for each Dockerfile. Redis and SeaweedFS are this machine's programs.
    """

    def __init__(self, folder, images):
        self.folder, self.services, self.processes = folder, compose_services(folder), {}
        self.ports = {port: str(free_port()) for port in ("6379", "8333", "8000", "8001")}
        self._images = images

    def up(self):
        for name in self.services:
            self.start(name)
        for name, service in self.services.items():
            if "healthcheck" in service:
                self._await_health(name)

    def start(self, name):
        if name in self.processes:
            return
        for other, need in self.services[name].get("depends_on", {}).items():
            self.start(other)
            if need["condition"] == "service_healthy":
                self._await_health(other)
            else:
                assert self.processes[other].popen.wait(120) == 0, self.processes[other].output
        workdir = self.folder / name
        workdir.mkdir(exist_ok=True)
        command, env = self._launch(name, self._command(name))
        self.processes[name] = Process(command, workdir / "log", env, workdir)

    def environment(self, name):
        variables = self.services[name].get("environment", {})
        return {key: self._local(value, name) for key, value in variables.items()}

    def is_healthy(self, name):
        test = [self._local(word, name) for word in self.services[name]["healthcheck"]["test"][1:]]
        if test[0] == "wget":  # which this machine may lack
            return succeeds(lambda: httpx.get(test[-1]).raise_for_status())
        command, env = self._launch(name, test)
        return subprocess.run(command, env=env, capture_output=True).returncode == 0

    def close(self):
        for name, process in self.processes.items():
            process.kill()
            print(f"--- {name}\n{process.output[-5000:]}")

    def _await_health(self, name):
        process = self.processes[name]

        def settled():
            time.sleep(0.3)  # each check starts a process
            return not process.alive or self.is_healthy(name)

        eventually(settled, 240, f"{name} to be healthy")
        assert process.alive, process.output

    def _command(self, name):
        service = self.services[name]
        words = [self._local(word, name) for word in service["command"]]
        if "build" in service:
            slots = ["--slots", "1"] if "cpus" in service else []  # no limit holds it here
            return [*self._image(name).entrypoint, *words, *slots]
        if "seaweedfs" in service["image"]:
            return [program("weed"), *words, *(f"-{p}={free_port()}" for p in _WEED_INNER_PORTS)]
        return words

    def _local(self, text, name):
        hosts = "|".join(self.services)
        text = re.sub(rf"(?<=[/@])({hosts})(?=:\d)|0\.0\.0\.0", HOST, text)
        text = re.sub(r"\b\d{4}\b", lambda found: self.ports.get(found[0], found[0]), text)
        if not getattr(self._image(name), "is_container", False):
            for target, folder in self._mounts(name).items():
                if text == target or text.endswith(f"={target}"):
                    text = text.replace(target, str(folder))
        return text

    def _image(self, name):
        return self._images.get(self.services[name].get("build", {}).get("dockerfile"))

    def _mounts(self, name):
        volumes = self.services[name].get("volumes", [])
        mounts = {each["target"]: self.folder / "volumes" / each["source"] for each in volumes}
        for folder in mounts.values():
            folder.mkdir(parents=True, exist_ok=True)
        return mounts

    def _launch(self, name, words):
        """The command that runs `words` in the service, and that command's environment."""
        image, variables = self._image(name), self.environment(name)
        command = image.command(words, variables, self._mounts(name)) if image else words
        if image and image.is_container:
            # Buildah leaves its temporary files behind when it is killed.
            return command, os.environ | {"TMPDIR": str(self.folder)}
        return command, {"PATH": os.environ["PATH"], "HOME": str(self.folder / name), **variables}
