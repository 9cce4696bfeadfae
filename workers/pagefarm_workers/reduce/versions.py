"""What shapes the reducer's output. Known without importing it."""

from functools import cache
from importlib.metadata import version

from pagefarm_core import __version__


@cache
def reducer_versions() -> dict[str, str]:
    return {"pagefarm": __version__, "docvortex": version("docvortex")}
