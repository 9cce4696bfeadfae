"""`pagefarm.plugin`. The docs' plug-in and `scripted` run through it."""

import pkgutil
import subprocess
import sys

from pagefarm import plugin
from tests.support import surface


def test_every_name_is_there_and_is_the_object_of_its_released_path():
    offered = {name: getattr(plugin, name) for name in plugin.__all__}
    released = {name: module for module, x in surface.IMPORTS.items() for name in x.split()}
    assert {name for name in released if "workers" in released[name]} <= offered.keys()
    for name in offered.keys() & released.keys():
        assert offered[name] is pkgutil.resolve_name(f"{released[name]}:{name}")


def test_a_spec_needs_nothing_that_the_apis_image_lacks():
    absent = ["pagefarm_workers", "mineru", "docvortex", "rapidocr", "onnxruntime", "torch", "cv2"]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
        "from pagefarm.plugin import EngineSpec, Needs, PagefarmError, Settings\n"
        "print(EngineSpec('acme', 'acme:Engine', needs=lambda settings: Needs(slots=1)).name)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "acme\n", done.stderr
