"""Real Redis and S3 servers on loopback."""

import contextlib
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import warnings

import boto3
import psutil
import redis
from botocore.config import Config

HOST = "127.0.0.1"
_ports_given = set()


def free_port():
    """Below the range that the system gives to outgoing connections, so a restart finds it free.

    Each of pytest's processes has ports of its own, since it can't see those that another keeps
    for a server that is down or not yet up.
    """
    processes = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    number = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    while True:
        port = secrets.choice(range(12_000 + number % processes, 30_000, processes))
        if port in _ports_given:  # its server may not be listening yet
            continue
        with contextlib.suppress(OSError), socket.create_server((HOST, port)):
            _ports_given.add(port)
            return port


def eventually(condition, seconds=90, what=None):
    """The first true value of `condition`. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.05)
    return value


def succeeds(call):
    try:
        call()
    except Exception:
        return False
    return True


class Process:
    """A command that writes to a log file, and dies with the test run."""

    def __init__(self, command, log, env=None, cwd=None):
        self.log = log
        tied = [sys.executable, "-m", "pagefarm_core.process.lifetime", str(os.getpid())]
        with log.open("ab") as file:
            self.popen = subprocess.Popen(
                [*tied, shutil.which(str(command[0])), *map(str, command[1:])],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                env=env,
                cwd=cwd or log.parent,
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    @property
    def alive(self):
        return self.popen.poll() is None

    def tree(self):
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self.popen.pid)
            return [root, *root.children(recursive=True)] if self.alive else []
        return []

    def freeze(self):
        """Looks again until nothing is new, since one may start a child just before it stops."""
        frozen = set()
        while running := [process for process in self.tree() if process not in frozen]:
            _each(psutil.Process.suspend, running)
            frozen.update(running)

    def resume(self):
        _each(psutil.Process.resume, self.tree())

    def kill(self):
        self.freeze()  # or one could act on another's death
        _each(psutil.Process.kill, self.tree())
        self.popen.wait()

    def stop(self):
        """SIGTERM; returns the exit status."""
        self.popen.terminate()
        return self.popen.wait(90)


def _each(action, processes):
    for process in processes:
        with contextlib.suppress(psutil.Error):
            action(process)


class RedisServer:
    def __init__(self, folder):
        assert shutil.which("redis-server"), "redis-server is not on PATH; `make test` gets it"
        self.folder, self.port = folder, free_port()
        self.url = f"redis://{HOST}:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)
        folder.mkdir(parents=True, exist_ok=True)
        self.start()

    def start(self, appendonly="yes"):
        command = ["redis-server", "--bind", HOST, "--port", self.port, "--appendonly", appendonly]
        self.process = Process([*command, "--save", ""], self.folder / "redis.log")
        eventually(lambda: succeeds(self.client.ping), what="Redis")

    def kill(self):
        self.process.kill()

    @contextlib.contextmanager
    def full(self):
        self.client.config_set("maxmemory", 1)
        try:
            yield
        finally:
            self.client.config_set("maxmemory", 0)

    @contextlib.contextmanager
    def read_only(self):
        """A replica of a loopback port that is held, but not listened on."""
        with socket.socket() as nobody:
            nobody.bind((HOST, 0))
            self.client.replicaof(*nobody.getsockname())
            try:
                yield
            finally:
                self.client.replicaof("NO", "ONE")

    def snapshot(self):
        self.client.save()
        return (self.folder / "dump.rdb").read_bytes()

    def restart_from(self, snapshot):
        self.kill()
        for log in self.folder.glob("appendonly*"):
            shutil.rmtree(log) if log.is_dir() else log.unlink()
        (self.folder / "dump.rdb").write_bytes(snapshot)
        self.start(appendonly="no")  # with it, Redis would ignore the snapshot
        self.client.config_set("appendonly", "yes")
        eventually(lambda: not self.client.info("persistence")["aof_rewrite_in_progress"])


class S3Server:
    """SeaweedFS, or moto's server where that isn't installed."""

    def __init__(self, folder):
        try:
            self._start(folder)
        except AssertionError:
            # Another process can take one of its ports before it binds them.
            self.kill()
            warnings.warn(f"Restarting the S3 server:\n{self.process.output[-2000:]}", stacklevel=1)
            self._start(folder)

    def _start(self, folder):
        self.port = free_port()
        self.env = {
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.port}",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        folder.mkdir(parents=True, exist_ok=True)
        self.process = Process(self._command(folder), folder / "s3.log", {**os.environ, **self.env})
        self.client = boto3.session.Session("test-key", "test-secret", None, "us-east-1").client(
            "s3",
            endpoint_url=self.env["AWS_ENDPOINT_URL"],
            config=Config(retries={"total_max_attempts": 1}, signature_version="s3v4"),
        )
        eventually(lambda: succeeds(self.client.list_buckets), what="the S3 server")
        # One bucket for all, since SeaweedFS gives each bucket volumes of its own.
        self.bucket = "tests"
        eventually(lambda: succeeds(lambda: self.client.create_bucket(Bucket=self.bucket)))
        eventually(lambda: succeeds(lambda: self.put(f"s3://{self.bucket}/ready", b"yes")))

    def new_prefix(self):
        return f"s3://{self.bucket}/{secrets.token_hex(6)}"

    def put(self, uri, content):
        self.client.put_object(**_address(uri), Body=content)

    def get(self, uri):
        return self.client.get_object(**_address(uri))["Body"].read()

    def keys(self, prefix):
        """Relative to the folder `prefix`."""
        at = _address(prefix.rstrip("/") + "/")
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=at["Bucket"], Prefix=at["Key"]
        )
        return [
            item["Key"][len(at["Key"]) :] for page in pages for item in page.get("Contents", [])
        ]

    def kill(self):
        self.process.kill()

    def _command(self, folder):
        if not shutil.which("weed"):
            warnings.warn("SeaweedFS is not on PATH: testing against moto's server", stacklevel=1)
            return [sys.executable, "-m", "moto.server", "-H", HOST, "-p", self.port]
        data = tempfile.mkdtemp(dir=folder)  # it records its ports there
        ports = ["s3.port.grpc"] + [
            f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        return [
            *("weed", "server", f"-dir={data}", f"-ip={HOST}", f"-ip.bind={HOST}"),
            *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256"),
            *("-volume.max=100", "-volume.preStopSeconds=0"),
            *("-s3", f"-s3.port={self.port}", "-s3.port.iceberg=0"),
            *(f"-{name}={free_port()}" for name in ports),
        ]


class Gateway:
    """A TCP relay to a local port, which can be closed to make that server look down."""

    def __init__(self, target_port):
        self.port, self._target = free_port(), target_port
        self.http_requests = 0
        self.open()

    def open(self):
        self._sockets = [socket.create_server((HOST, self.port))]
        threading.Thread(target=self._accept, args=[self._sockets], daemon=True).start()

    def close(self):
        for end in self._sockets:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def _accept(self, sockets):
        with contextlib.suppress(OSError):
            while True:
                near = sockets[0].accept()[0]
                far = socket.create_connection((HOST, self._target))
                sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, target):
        with contextlib.suppress(OSError):
            while block := source.recv(65536):
                self.http_requests += block.count(b" HTTP/1.1\r\n")
                target.sendall(block)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


def _address(uri):
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}
