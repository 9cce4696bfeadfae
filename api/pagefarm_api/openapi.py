"""What FastAPI can't derive of the OpenAPI document."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from pagefarm_api.problems import Problem

_FASTAPI_ERRORS = ("HTTPValidationError", "ValidationError")


def inline_schema(model: type[BaseModel]) -> dict[str, Any]:
    """With no references, for the body of a route that reads it itself."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inlined(value: Any) -> Any:
        if isinstance(value, list):
            return [inlined(item) for item in value]
        if not isinstance(value, dict):
            return value
        named = definitions.get(value.get("$ref", "").rpartition("/")[2], {})
        fields = (named | value).items()
        return {key: inlined(item) for key, item in fields if key not in ("$ref", "discriminator")}

    return dict(inlined(schema))


def operations(document: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield f"{method.upper()} {path}", operation


def complete_openapi(app: FastAPI) -> None:
    derive = app.openapi

    @cache
    def completed() -> dict[str, Any]:
        document = derive()
        schemas = document["components"]["schemas"]
        schemas["Problem"] = Problem.model_json_schema()
        # FastAPI lists its own 422 on every route with a parameter. That one is never sent.
        for name in _FASTAPI_ERRORS:
            schemas.pop(name, None)
        for _, operation in operations(document):
            if _FASTAPI_ERRORS[0] in str(operation["responses"].get("422")):
                del operation["responses"]["422"]
        return document

    app.openapi = completed  # type: ignore[method-assign]
