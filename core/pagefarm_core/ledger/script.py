"""The connection to Redis, and the script that makes each step atomic."""

import contextlib
import json
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from pagefarm_core.errors import Outage
from pagefarm_core.ledger.redis_faults import is_from_a_replica, redis_outage
from pagefarm_core.ledger.redis_url import redis_options

_LUA_FILES = (
    "keys",
    "turns",
    "listings",
    "tasks",
    "escalation",
    "jobs",
    "scheduled_tasks",
    "fleet",
)
_ENTRY = "return cjson.encode(ops[ARGV[1]](cjson.decode(ARGV[2])))"


def key(*parts: str) -> str:
    return ":".join(("pf", *parts))


class Connection:
    def __init__(self, url: str) -> None:
        defaults: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 5}
        fixed: dict[str, Any] = {
            "decode_responses": True,
            # Once more on a new socket: this one may be stale, or lead to a demoted primary.
            # Longer waits are the caller's.
            "retry": Retry(NoBackoff(), 1),
            "retry_on_error": [redis.ReadOnlyError],
        }
        self._pool = redis.ConnectionPool(**defaults | redis_options(url) | fixed)
        self._client: Any = redis.Redis.from_pool(self._pool)
        folder = files(__package__) / "lua"
        sources = [(folder / f"{name}.lua").read_text("utf-8") for name in _LUA_FILES]
        self._script = self._client.register_script("\n".join([*sources, _ENTRY]))

    @contextlib.contextmanager
    def redis(self) -> Iterator[Any]:
        """The client, with its connection faults turned into `Outage`."""
        try:
            yield self._client
        except redis.RedisError as error:
            if is_from_a_replica(error):  # after a failover, only new sockets reach the primary
                self._pool.disconnect(inuse_connections=False)
            if outage := redis_outage(error):
                raise outage from error
            raise

    def check_script(self) -> None:
        """The script makes its keys' names itself, which some servers don't allow."""
        try:
            self.run("retire_slot", id="none")  # reads and writes such keys, and changes nothing
        except redis.ResponseError as error:
            raise Outage(
                "redis_refuses_script",
                f"Redis refuses the ledger's script: {str(error).rstrip('.')}.",
                "Use a single primary of Redis or Valkey, where a script may use keys that it has "
                "not declared, and let its user run scripts. See docs/how-to/operations.md.",
            ) from error

    def run(self, operation: str, **arguments: Any) -> Any:
        """Arguments that are None are left out, and so are nil in Lua."""
        given = {name: value for name, value in arguments.items() if value is not None}
        with self.redis():
            return json.loads(self._script(args=[operation, json.dumps(given)]))
