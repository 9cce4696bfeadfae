"""Checks Redis and the store."""

import uuid

from redis import RedisError

from pagefarm.local.doctor.report import Check
from pagefarm_core.connections.identity import Identity
from pagefarm_core.errors import Outage, PagefarmError, disk_fault
from pagefarm_core.ledger import Ledger
from pagefarm_core.settings import Settings
from pagefarm_core.store import Store, open_farm_store

_ONLY_FOR_A_FARM = "Only `api` and `worker` need it: `convert` and `up` bring their own."


def is_farm(settings: Settings) -> bool:
    """Whether the settings point at services that someone else runs."""
    return bool({"redis_url", "store"} & settings.model_fields_set)


def check_redis(settings: Settings) -> Check:
    try:
        ledger = Ledger(settings.redis_url.get_secret_value())
        with ledger.connection.redis() as redis:
            info = redis.info()
        if info.get("cluster_enabled"):
            why = "Redis runs in cluster mode, but the ledger needs all its keys on one server."
            raise Outage("redis_cluster", why, "Use a single primary, with cluster mode off.")
        if is_farm(settings):  # otherwise that Redis belongs to another program
            ledger.check()
            ledger.connection.check_script()
    except RedisError as error:
        remedy = "Check the database number in PAGEFARM_REDIS_URL, and what its user may do."
        refusal = Outage("redis_refused", f"Redis refused a command: {error}.", remedy)
        return _failed("redis", refusal, settings)
    except PagefarmError as error:
        return _failed("redis", error, settings)
    server = f"Redis {info.get('redis_version', '')}".strip()
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        return Check(
            name="redis",
            status="fault",
            code="redis_evicts",
            message=f"{server} may drop jobs when it is full: its policy is {policy}.",
            remedy="Set `maxmemory-policy noeviction`.",
        )
    if not info.get("aof_enabled", True):
        return Check(
            name="redis",
            status="warning",
            code="redis_forgets",
            message=f"{server} keeps no append-only file, so a restart loses its latest changes.",
            remedy="Set `appendonly yes`.",
        )
    return Check(name="redis", message=f"{server} answers, persists and evicts nothing.")


def check_store(settings: Settings) -> Check:
    key = f"doctor-{uuid.uuid4().hex}"
    try:
        store = open_farm_store(settings.store)
        store.check()
        store.put(key, key.encode())
        try:
            store.get(key)
        finally:
            store.delete([key])
        _check_with_redis(settings, store)
    except (OSError, PagefarmError) as error:
        fault = disk_fault(error) if isinstance(error, OSError) else error
        if fault.code == "disk_error":
            fault.remedy = "Point PAGEFARM_STORE at a folder with room that this user may write to."
        return _failed("store", fault, settings)
    return Check(name="store", message=f"{settings.store} can be listed, written, read and erased.")


def _check_with_redis(settings: Settings, store: Store) -> None:
    """Check that Redis and the store belong to one farm, and that the store isn't full."""
    if "redis_url" not in settings.model_fields_set:  # `up` starts its own Redis
        return
    try:
        ledger = Ledger(settings.redis_url.get_secret_value())
        fault = ledger.faults.of_farm()
    except (PagefarmError, RedisError):  # the check of Redis says why
        return
    Identity(ledger, store, settings.store or "").check()
    if fault:
        raise Outage(fault.code, fault.message, fault.remedy)


def _failed(name: str, error: PagefarmError, settings: Settings) -> Check:
    check = Check.failed(name, error, is_farm(settings))
    if not is_farm(settings):
        check.remedy = f"{check.remedy} {_ONLY_FOR_A_FARM}"
    return check
