"""Settings: flags, then `PAGEFARM_*` variables, then `.env`."""

from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from pagefarm_core.errors import SettingsError
from pagefarm_core.options import describe_invalid
from pagefarm_core.settings.farm import ApiSettings, ClientSettings, FarmSettings, WorkerSettings
from pagefarm_core.settings.gpu import GpuSettings
from pagefarm_core.settings.ingest import IngestSettings
from pagefarm_core.settings.limits import Limits
from pagefarm_core.settings.lite import LiteSettings
from pagefarm_core.settings.vision import VisionSettings

PREFIX = "PAGEFARM_"


class Settings(
    BaseSettings,
    FarmSettings,
    ApiSettings,
    Limits,
    WorkerSettings,
    GpuSettings,
    LiteSettings,
    VisionSettings,
    IngestSettings,
    ClientSettings,
):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, extra="ignore")


def load_settings(**flags: Any) -> Settings:
    """Flags that are None were not given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise SettingsError(
            "invalid_settings", describe_invalid(error, PREFIX), "See docs/settings.md."
        ) from None
