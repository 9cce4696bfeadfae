"""What outside programs can use of the Pagefarm that is installed, as names and their features.

It also runs in the environment of the release that is being recorded.
"""

import inspect
import pkgutil
import re
import tempfile

from pydantic import BaseModel
from typer.main import get_command

from pagefarm import plugin
from pagefarm.cli.app import app
from pagefarm_api.app import create_app
from pagefarm_core.model.batch_status import BatchStatus
from pagefarm_core.model.manifest import Manifest
from pagefarm_core.model.status import JobStatus, QueueStatus, WorkerStatus
from pagefarm_core.settings import Settings

IMPORTS = {
    "pagefarm": "convert AsyncClient Client Result PagefarmError",
    "pagefarm.plugin": " ".join(plugin.__all__),
    # The manual of 0.1.0 showed these paths.
    "pagefarm_core.engine_specs": "EngineSpec",
    "pagefarm_workers.engines.base": "Engine",
    "pagefarm_workers.engines.vision.engine": "VisionEngine",
    "pagefarm_workers.engines.vision.page_image": "ImageSize",
    "pagefarm_workers.engines.vision.profiles": "Profile",
    "pagefarm_workers.engines.vision.replies.markdown": "read_markdown",
}
RETURNED = (BatchStatus, JobStatus, Manifest, QueueStatus, WorkerStatus)
"""Programs read the fields of these, but never import them, so their modules may move."""
REQUIRED = "required: "
"""Starts a feature that callers must supply. Those may go, but none may be added."""


def surface():
    found = [*_routes(), *_commands(get_command(app), "pagefarm"), *_imports()]
    return {name: sorted(features) for name, features in found}


def shown_in(checkout, found):
    """Leaves out the Python names that the checkout's manual doesn't show, which may change."""
    pages = [checkout / "README.md", *checkout.glob("docs/**/*.md")]
    manual = "".join(page.read_text("utf-8") for page in pages if page.parent.name != "design")
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    words = {*re.findall(r"\w+", code), *re.findall(r"\w[\w.]*\w", code)}

    def is_shown(feature):
        return feature.startswith((REQUIRED, "*")) or feature.partition(" ")[0] in words

    kept = {}
    for name, features in found.items():
        module, is_python, path = name.partition(":")
        if not is_python or " " in module:
            kept[name] = features
        elif module == "returned" or {module, *path.split(".")} <= words:
            is_class = "." not in path and path[0].isupper()
            kept[name] = [*filter(is_shown, features)] if is_class else features
    return kept


def _routes():
    with tempfile.TemporaryDirectory() as store:
        document = create_app(Settings(store=store)).openapi()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            features = {f"answers {status}" for status in operation["responses"] if status < "300"}
            for parameter in operation.get("parameters", []):
                features |= _supplied(parameter["name"], parameter.get("required"))
            for kind, media in operation.get("requestBody", {}).get("content", {}).items():
                name = media.get("schema", {}).get("$ref", "").rpartition("/")[2]
                schema = document["components"]["schemas"].get(name) or media.get("schema", {})
                features.add(kind)
                for field in schema.get("properties", {}):
                    features |= _supplied(field, field in schema.get("required", []))
            yield f"{method.upper()} {path}", features


def _commands(command, name):
    features = set()
    for place, parameter in enumerate(command.params):
        is_flag = parameter.param_type_name == "option"
        flags = [*parameter.opts, *parameter.secondary_opts]
        if not is_flag:
            place = sum(each.param_type_name != "option" for each in command.params[:place])
        for word in flags if is_flag else [f"argument {place + 1}"]:
            features |= _supplied(word, parameter.required)
    yield name, features
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(subcommand, f"{name} {word}")


def _imports():
    yield (
        "settings",
        {f"{Settings.model_config['env_prefix']}{n}".upper() for n in Settings.model_fields},
    )
    for model in RETURNED:
        properties = (n for n, member in vars(model).items() if isinstance(member, property))
        yield f"returned:{model.__name__}", {*model.model_fields, *properties}
    for module, names in IMPORTS.items():
        for name in names.split():
            path = f"{module}:{name}"
            value = pkgutil.resolve_name(path)
            if inspect.isclass(value):
                yield from _class(path, value)
            else:
                yield path, _arguments(value) if inspect.isroutine(value) else set()


def _class(path, value):
    if issubclass(value, BaseModel):
        fields = value.model_fields.items()
        yield (
            path,
            {each for name, field in fields for each in _supplied(name, field.is_required())},
        )
    else:
        abstract = getattr(value, "__abstractmethods__", ())
        yield path, _arguments(value) | {f"{REQUIRED}method {name}" for name in abstract}
    own = [base for base in value.__mro__ if base.__module__.startswith("pagefarm")]
    for name in sorted({name for base in own for name in vars(base)}):
        if not name.startswith(("_", "model_")):
            member = getattr(value, name)
            yield (
                f"{path}.{name}",
                _arguments(member) if inspect.isroutine(member) and callable(member) else set(),
            )


def _arguments(function):
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # a class whose constructor is built in
        return set()
    features = set()
    for place, each in enumerate(parameters.values()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            features.add("**" if each.kind is each.VAR_KEYWORD else "*")
            continue
        features |= _supplied(each.name, each.default is each.empty)
        if each.kind is not each.KEYWORD_ONLY:
            features.add(f"{each.name} at {place}")
    return features


def _supplied(name, is_required):
    return {name, REQUIRED + name} if is_required else {name}
