"""On PYTHONPATH, this gives any process that loads MinerU's models the stand-in networks."""

import sys
from importlib.machinery import PathFinder


class AfterImport:
    def find_spec(self, name, path, target=None):
        if name != "mineru.model.runtime.hybrid":
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_patch(module):
            execute(module)
            from tests.support import mineru_stand_ins

            mineru_stand_ins.install_from_environment()

        spec.loader.exec_module = execute_and_patch
        return spec


sys.meta_path.insert(0, AfterImport())
