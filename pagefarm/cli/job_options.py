"""The job options that several commands share."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

JobFields = dict[str, Any]
"""The options that were given, named as the API names them."""


def _option(help_text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help_text, metavar=metavar, rich_help_panel="Job options")


def _job_fields(
    engine: Annotated[
        str | None, _option("auto, lite, mineru, olmocr, surya, vlm or a plug-in's name.")
    ] = None,
    tier: Annotated[str | None, _option("MinerU's: flash, basic, standard or advanced.")] = None,
    ocr: Annotated[str | None, _option("auto, always (ignore text layers) or never.")] = None,
    languages: Annotated[
        str | None, _option("The languages of scans; by default, detected.", metavar="ru,ar")
    ] = None,
    pages: Annotated[str | None, _option("Only these pages.", metavar="1-5,9")] = None,
    chunk_pages: Annotated[int | None, _option("Pages in one task.")] = None,
    escalate: Annotated[
        str | None, _option("A second engine for doubtful pages, or none.", metavar="ENGINE")
    ] = None,
    escalate_doubts: Annotated[
        str | None, _option("The doubts that send a page to it; by default, all.", metavar="A,B")
    ] = None,
    escalate_max_pages: Annotated[int | None, _option("The most pages to send to it.")] = None,
    formats: Annotated[
        list[str] | None, _option("More files to make.", metavar="passages,tables,pdf")
    ] = None,
    passage_chars: Annotated[
        int | None, _option("The most characters in a passage; by default 2000.")
    ] = None,
    metadata: Annotated[
        str | None, _option("Your own object, for the manifest and each passage.", metavar="JSON")
    ] = None,
    password: Annotated[str | None, _option("Opens encrypted PDFs.")] = None,
    password_file: Annotated[Path | None, _option("A file with the password, or -.")] = None,
    page_markers: Annotated[
        bool, _option("Mark where each page starts.", "--page-markers")
    ] = False,
    no_images: Annotated[bool, _option("Leave figures out.", "--no-images")] = False,
    prompt: Annotated[str | None, _option("The prompt of engine vlm.")] = None,
    describe_figures: Annotated[
        bool, _option("Have engine vlm describe figures.", "--describe-figures")
    ] = False,
    priority: Annotated[str | None, _option("On a farm: low, normal or high.")] = None,
    batch: Annotated[str | None, _option("On a farm: total the jobs under this name.")] = None,
    webhook: Annotated[str | None, _option("On a farm: POST here when a job ends.")] = None,
    force: Annotated[bool, _option("Convert again what is done already.", "--force")] = False,
) -> JobFields:
    fields = {
        name: value for name, value in locals().items() if value is not None and value is not False
    }
    if formats:
        fields["formats"] = ",".join(formats)
    if fields.pop("no_images", False):
        fields["images"] = False
    if fields.pop("password_file", None):
        assert password_file
        if password is not None:
            raise typer.BadParameter("give --password or --password-file, not both")
        fields["password"] = _read_password(password_file)
    return fields


def _read_password(path: Path) -> str:
    try:
        text = sys.stdin.readline() if str(path) == "-" else path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise typer.BadParameter(f"--password-file can't be read: {error}") from None
    return text.partition("\n")[0].removesuffix("\r")


def takes_job_options(
    command: Callable[..., None], without: tuple[str, ...] = ()
) -> Callable[..., None]:
    """Gives a command the flags above; it gets their values as its `fields` argument."""
    own = [p for name, p in inspect.signature(command).parameters.items() if name != "fields"]
    # A command's own flag takes the place of one with the same name.
    taken = {*without, *(p.name for p in own)}
    shared = {n: p for n, p in inspect.signature(_job_fields).parameters.items() if n not in taken}

    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        fields = _job_fields(**{name: given.pop(name) for name in shared})
        command(fields=fields, **given)

    parameters = [*own, *shared.values()]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_options
