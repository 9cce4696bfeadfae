"""What shapes the reducer's output. Known without importing it."""

from pagefarm_core import __version__


def reducer_versions() -> dict[str, str]:
    return {"pagefarm": __version__}
