"""Only `pagefarm_workers.vendor` uses private names of MinerU or docvortex, and all still exist."""

import ast
import pkgutil
import re
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from docvortex.public_api import PUBLIC_API

from pagefarm_workers.vendor import mineru_internals

ROOT = Path(__file__).parents[2]
VENDOR = ROOT / "workers/pagefarm_workers/vendor"
LIBRARIES = ("mineru", "docvortex")
NAMED_IN_A_STRING = re.compile(r"(mineru|docvortex)(\.\w+)+:\w+")


def names_used(path):
    """As `module:name`: what the file imports of the libraries, and the attributes of those."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    imported = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] in LIBRARIES:
            imported |= {x.asname or x.name: f"{node.module}:{x.name}" for x in node.names}
        elif isinstance(node, ast.Import):
            imported |= {x.name: f"{x.name}:" for x in node.names if x.name.startswith(LIBRARIES)}
    yield from imported.values()
    for node in nodes:
        if isinstance(node, ast.Constant) and NAMED_IN_A_STRING.fullmatch(str(node.value)):
            yield node.value
        elif isinstance(node, ast.Attribute) and path.is_relative_to(VENDOR):
            owner = imported.get(getattr(node.value, "id", None))
            if owner and node.attr.startswith("_"):
                yield f"{owner}.{node.attr}"


def is_public(name):
    module, _, attribute = name.partition(":")
    return attribute in PUBLIC_API.get(module, ())


def test_other_modules_use_only_what_docvortex_declares_public():
    sources = [
        x for top in ("pagefarm", "api", "workers", "core") for x in (ROOT / top).rglob("*.py")
    ]
    used = {(x, name) for x in sources if not x.is_relative_to(VENDOR) for name in names_used(x)}
    assert used
    assert [f"{path.name}: {name}" for path, name in used if not is_public(name)] == []


@pytest.mark.parametrize("path", sorted(VENDOR.glob("[!_]*.py")), ids=lambda path: path.stem)
def test_every_name_that_vendor_uses_is_still_there(path):
    names = set(names_used(path))
    assert names
    for name in names:
        pkgutil.resolve_name(name.replace(":", ".").rstrip("."))


def test_minerus_steps_still_look_up_the_names_that_are_replaced(monkeypatch):
    mineru_internals.check()
    monkeypatch.delattr("mineru.backend.analysis.pdf.pipeline.analyze_pdf")
    with pytest.raises(mineru_internals.EngineBroken, match="analyze_pdf"):
        mineru_internals.check()


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_installed_release_is_the_one_that_is_pinned(library):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert f"{library}=={version(library)}" in project["dependencies"]
