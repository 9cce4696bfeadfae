"""`lite` with a real model server, on the CPU or a card, and faults to put into that server."""

import os
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from pagefarm_core.engine_specs import engine_specs
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.lite.engine import LiteEngine
from pagefarm_workers.gpu.cards import visible_cards
from pagefarm_workers.inference.supervisor import ModelServers
from pagefarm_workers.runtime.slot_planning import plan_slots

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs torch; a CPU build will do")
needs_card = pytest.mark.skipif(not visible_cards(), reason="needs a CUDA card")
DEVICES = ["cpu", pytest.param("cuda", marks=[pytest.mark.gpu, needs_card])]


def server_processes(root):
    """Those under a `psutil.Process` that have loaded torch."""

    def has_torch(process):
        try:
            return "libtorch" in Path(f"/proc/{process.pid}/maps").read_text()
        except OSError:
            return False

    return [process for process in root.children(recursive=True) if has_torch(process)]


class Served:
    def __init__(self, settings, servers, folder):
        self.settings, self.servers, self._folder = settings, servers, folder

    def engine(self):
        engine = LiteEngine("lite", self.settings, self.servers.plans[0])
        engine.warm_up()
        return engine

    def fail_next_batch(self, fault):
        """`fault` names a function of `faulty_server`."""
        (self._folder / "new").write_text(fault)
        (self._folder / "new").rename(self._folder / "fault")

    @property
    def starts(self):
        return len((self._folder / "starts").read_text())

    @property
    def process(self):
        return psutil.Process(int((self._folder / "pid").read_text()))


@contextmanager
def served_lite(folder, env=None, **given):
    settings = Settings(lite_backend="torch", **given)
    spec = engine_specs()["lite"]
    needs = replace(spec.needs(settings), model_server="tests.support.faulty_server")
    [plan, *_] = plan_slots(settings, ["lite"], slots=1)
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    plan.env |= {"PYTHONPATH": os.pathsep.join(paths), "FAULTS": str(folder), **(env or {})}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(engine_specs(), "lite", replace(spec, needs=lambda _: needs))
        servers = ModelServers(settings, [plan])
    with servers:
        servers.start()
        yield Served(settings, servers, folder)
