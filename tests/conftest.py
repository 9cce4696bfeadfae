import os
from collections import Counter

import pytest
import structlog

from tests.support.farm import Farm
from tests.support.servers import RedisServer, S3Server

for name in [name for name in os.environ if name.startswith(("PAGEFARM_", "AWS_"))]:
    del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true", HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1"
)


def pytest_addoption(parser):
    parser.addoption("--images", action="store_true", help="run Compose's farm from the images")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Starts the longest files first, so that no process is left with one at the end."""
    seconds = Counter()
    for item in items:
        seconds[item.path] += _rough_seconds(item)
    items.sort(key=lambda item: (-seconds[item.path], item.path))


def _rough_seconds(item):
    """A test that needs more than the usual time limit takes about a tenth of its own."""
    if limit := item.get_closest_marker("timeout"):
        return limit.args[0] / 10
    return 5 if item.get_closest_marker("slow") else 0.3


@pytest.fixture(autouse=True)
def default_logs():
    """`convert` quietens its process, which would hide what a later test expects to be logged."""
    yield
    structlog.reset_defaults()


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    server = S3Server(tmp_path_factory.mktemp("s3"))
    os.environ.update(server.env)
    yield server
    server.kill()


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.kill()


def _farms(tmp_path_factory, s3):
    farms = []

    def make(**settings):
        farms.append(Farm(tmp_path_factory.mktemp("farm"), s3, **settings))
        return farms[-1]

    yield make
    for farm in farms:
        farm.close()
        print(farm.logs()[-20_000:])  # pytest shows this only for a test that failed


@pytest.fixture
def make_farm(tmp_path_factory, s3):
    """Makes a `Farm` with Redis running; the test starts its APIs and workers."""
    yield from _farms(tmp_path_factory, s3)


@pytest.fixture(scope="module")
def make_module_farm(tmp_path_factory, s3):
    yield from _farms(tmp_path_factory, s3)
