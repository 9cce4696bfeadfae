"""All that an engine plug-in imports.

The workers' names load on first use, so a module that only builds an `EngineSpec` also works in the
API's image, which has no engines.
"""

import importlib
from typing import TYPE_CHECKING, Any

from pagefarm_core.engine_needs import Needs
from pagefarm_core.engine_specs import EngineSpec
from pagefarm_core.errors import EngineBroken, EngineUnavailable, Notice, PagefarmError
from pagefarm_core.model import blocks
from pagefarm_core.model.blocks import RawBlock as Block
from pagefarm_core.model.doubts import Doubt
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult
from pagefarm_core.model.plan import PlannedPage
from pagefarm_core.settings import Settings

if TYPE_CHECKING:
    from pagefarm_workers.engines.base import Engine, EngineStatus, ReadRequest
    from pagefarm_workers.engines.vision.engine import VisionEngine
    from pagefarm_workers.engines.vision.page_image import ImageSize
    from pagefarm_workers.engines.vision.profiles import Profile
    from pagefarm_workers.engines.vision.replies.markdown import read_markdown
    from pagefarm_workers.engines.vision.replies.markup import Unparsable
    from pagefarm_workers.engines.vision.replies.placing import Reading
    from pagefarm_workers.slot_plan import SlotPlan

__all__ = [
    "Block",
    "Doubt",
    "Engine",
    "EngineBroken",
    "EngineSpec",
    "EngineStatus",
    "EngineUnavailable",
    "ImageSize",
    "JobOptions",
    "Needs",
    "Notice",
    "PageResult",
    "PagefarmError",
    "PlannedPage",
    "Profile",
    "ReadRequest",
    "Reading",
    "Settings",
    "SlotPlan",
    "Unparsable",
    "VisionEngine",
    "blocks",
    "read_markdown",
]

_WORKER_MODULES = {
    "Engine": "engines.base",
    "EngineStatus": "engines.base",
    "ImageSize": "engines.vision.page_image",
    "Profile": "engines.vision.profiles",
    "ReadRequest": "engines.base",
    "Reading": "engines.vision.replies.placing",
    "SlotPlan": "slot_plan",
    "Unparsable": "engines.vision.replies.markup",
    "VisionEngine": "engines.vision.engine",
    "read_markdown": "engines.vision.replies.markdown",
}


def __getattr__(name: str) -> Any:
    if name not in _WORKER_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"pagefarm_workers.{_WORKER_MODULES[name]}"), name)
