"""The entry points of the test engines. `spare` is the fallback of `scripted`."""

from pagefarm_core.engine_specs import EngineSpec

FACTORY = "scripted_engine:ScriptedEngine"
SCRIPTED = EngineSpec("scripted", FACTORY, 2, True, seconds_per_page=1, fallback="spare")
SPARE = EngineSpec("spare", FACTORY, 2, True, seconds_per_page=1, fallback=None)
