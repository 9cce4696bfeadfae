"""Field types that the groups of settings share."""

from typing import Annotated

from pydantic import BeforeValidator, SecretStr
from pydantic_settings import NoDecode


def split_commas(value: object) -> object:
    if not isinstance(value, str):
        return value
    items = (item.strip().strip("\"'") for item in value.strip().strip("[]").split(","))
    return [item for item in items if item]


CommaList = Annotated[list[str], NoDecode, BeforeValidator(split_commas)]
SecretList = Annotated[list[SecretStr], NoDecode, BeforeValidator(split_commas)]
