"""A Redis that answers and takes writes, but can't run the ledger."""

import pytest
from redis import Redis

from pagefarm.local.doctor.services import check_redis
from pagefarm_core.connections.health import Health
from pagefarm_core.errors import Outage
from pagefarm_core.ledger import Ledger
from pagefarm_core.settings import Settings
from pagefarm_core.store import FolderStore
from tests.support.servers import HOST, Process, eventually, free_port, succeeds

# A key outside the user's patterns is refused inside the script, as an undeclared one would be.
RULES = {"no-scripts": ["~*", "+@all", "-@scripting"], "few-keys": ["~pf:probe", "+@all"]}


@pytest.mark.parametrize("user", RULES)
def test_doctor_and_readiness_run_the_ledgers_script(redis_server, tmp_path, user):
    redis_server.client.execute_command("ACL", "SETUSER", user, "on", ">secret", *RULES[user])
    url = redis_server.url.replace("//", f"//{user}:secret@")

    check = check_redis(Settings(redis_url=url))

    assert (check.status, check.code) == ("fault", "redis_refuses_script")
    assert "not declared" in check.remedy
    with pytest.raises(Outage, match="refuses the ledger's script"):
        Health(Ledger(url), FolderStore(tmp_path), 30).require()


def test_the_check_leaves_nothing_in_a_redis_that_suits(redis_server):
    assert check_redis(Settings(redis_url=redis_server.url)).status == "ok"
    assert set(redis_server.client.keys()) <= {"pf:probe"}


def test_cluster_mode_is_a_fault(tmp_path):
    port, bus = free_port(), free_port()
    flags = ["--bind", HOST, "--port", port, "--cluster-enabled", "yes", "--cluster-port", bus]
    server = Process(["redis-server", *flags], tmp_path / "redis.log")
    try:
        eventually(lambda: succeeds(Redis(HOST, port).ping))
        check = check_redis(Settings(redis_url=f"redis://{HOST}:{port}"))
    finally:
        server.kill()

    assert (check.status, check.code) == ("fault", "redis_cluster")
