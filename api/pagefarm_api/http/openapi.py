"""What FastAPI can't derive of the OpenAPI document."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from pagefarm_api.http.problems import Problem

_FASTAPI_ERRORS = ("HTTPValidationError", "ValidationError")
BINARY = {"type": "string", "format": "binary"}


def request_body(content: dict[str, Any], required: bool = True) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads its body itself, to bound it or to stream it."""
    return {"requestBody": {"required": required, "content": content}}


def json_body(schema: dict[str, Any], example: Any, required: bool = True) -> dict[str, Any]:
    return request_body({"application/json": {"schema": schema, "example": example}}, required)


def answers(example: dict[str, Any], status: int = 200) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that answers like this."""
    return {status: {"content": {"application/json": {"example": example}}}}


def inline_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The model's schema without `$ref`, for a route that parses its own body."""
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


def _named(schema: dict[str, Any], schemas: dict[str, Any]) -> dict[str, Any]:
    schema = next((each for each in schema.get("anyOf", []) if "$ref" in each), schema)
    return dict(schemas.get(schema.get("$ref", "").rpartition("/")[2], schema))


def _show_example(media: dict[str, Any], schemas: dict[str, Any]) -> None:
    """The route's own example, else its model's, else one made of its fields' examples."""
    model = _named(media.get("schema", {}), schemas)
    fields = model.get("properties", {}).items()
    of_fields = {name: field["examples"][0] for name, field in fields if "examples" in field}
    found = [media.get("example"), *model.get("examples", []), of_fields]
    if example := next(filter(None, found), None):
        media["example"] = _completed(example, model, schemas)


def _completed(example: Any, schema: dict[str, Any], schemas: dict[str, Any]) -> Any:
    """Add the required fields that an example lacks: FastAPI drops those that are null."""
    schema = _named(schema, schemas)
    if isinstance(example, list):
        return [_completed(item, schema.get("items", {}), schemas) for item in example]
    if not isinstance(example, dict):
        return example
    fields = schema.get("properties", {})
    given = {
        name: _completed(item, fields.get(name, {}), schemas) for name, item in example.items()
    }
    missing = [name for name in schema.get("required", []) if name not in given]
    return given | {
        name: False if fields[name].get("type") == "boolean" else None for name in missing
    }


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
            for body in (operation.get("requestBody", {}), *operation["responses"].values()):
                for media in body.get("content", {}).values():
                    _show_example(media, schemas)
        return document

    app.openapi = completed  # type: ignore[method-assign]
