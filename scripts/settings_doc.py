"""Writes docs/settings.md from the settings' own descriptions: python scripts/settings_doc.py"""

from pathlib import Path

from pydantic import BaseModel, ByteSize, SecretStr

from pagefarm_core.settings import PREFIX, Settings

PATH = Path(__file__).parents[1] / "docs" / "settings.md"
TITLES = {
    "FarmSettings": "The whole farm",
    "ApiSettings": "The API",
    "Limits": "Limits",
    "WorkerSettings": "Workers",
    "GpuSettings": "MinerU and GPUs",
    "LiteSettings": "Engine `lite`",
    "VisionSettings": "Vision engines",
    "IngestSettings": "Ingestion and webhooks",
    "ClientSettings": "Clients",
}
INTRODUCTION = """# Settings

<!-- Written by scripts/settings_doc.py; edit the descriptions in the code. -->

Flags come first, then environment variables, then a `.env` file in the current folder. Lists are
separated by commas. S3 uses the standard `AWS_*` variables, `AWS_ENDPOINT_URL` included.
"""


def shown(default: object) -> str:
    if isinstance(default, SecretStr):
        default = default.get_secret_value()
    if isinstance(default, ByteSize):
        default = default.human_readable().replace(".0", "")
    if isinstance(default, dict):
        default = ",".join(f"{key}:{value}" for key, value in default.items())
    if isinstance(default, bool):
        default = str(default).lower()
    return "" if default in (None, [], "") else f"`{default}`"


def section(group: type[BaseModel]) -> str:
    rows = [
        f"| `{PREFIX}{name.upper()}` | {shown(field.default)} | {field.description} |\n"
        for name, field in group.model_fields.items()
    ]
    heading = f"\n## {TITLES[group.__name__]}\n\n| variable | default | meaning |\n|---|---|---|\n"
    return heading + "".join(rows)


def render() -> str:
    return INTRODUCTION + "".join(map(section, Settings.__bases__[1:]))


if __name__ == "__main__":
    PATH.write_text(render(), "utf-8")
