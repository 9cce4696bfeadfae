"""The web console's files, and what its upload form needs to know."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from pagefarm_api.http.owners import named_owner, owner_names
from pagefarm_api.http.problems import problems
from pagefarm_api.jobs.offer import configured_queues, offered_queues
from pagefarm_api.routes.dependencies import TheCaller, TheService
from pagefarm_core import __version__
from pagefarm_core.model.names import ACCEPTED_TYPES, DOCUMENT_SUFFIXES, digest
from pagefarm_core.model.status import with_example

router = APIRouter(tags=["operations"])

_FOLDER = Path(__file__).parents[1] / "console"
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {
    path.relative_to(_FOLDER).as_posix(): path
    for path in _FOLDER.rglob("*")
    if path.suffix in _MEDIA_TYPES
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # No string can become markup, except in the inert document of inert.js.
    "require-trusted-types-for 'script'",
    "trusted-types inert",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_DOCS_PAGE = """<!doctype html>
<html lang="en"><title>Pagefarm's API</title>
<p>The API is described in <a href="openapi.json">openapi.json</a>. See also the
<a href="./">console</a>.</p></html>
"""


class Owner(BaseModel):
    id: str = Field(description="The same for all the keys of one owner.")
    name: str | None = Field(description="From `PAGEFARM_KEY_OWNERS`.")
    is_admin: bool


class Offer(BaseModel):
    model_config = with_example(
        {
            "version": __version__,
            "engines": ["mineru.basic", "lite"],
            "default_engine": "mineru.basic",
            "suffixes": [".pdf", ".png"],
            "max_bytes": 2 * 1024**3,
            "max_pages": 10_000,
            "needs_key": True,
        }
    )

    version: str
    engines: list[str] = Field(
        description="What a job may ask for. `mineru.basic` is engine `mineru`, tier `basic`."
    )
    default_engine: str
    default_escalate: str | None = Field(None, description="The default second engine.")
    suffixes: list[str] = Field(description="How the documents in a folder are told by name.")
    types: str = Field("", description="The same, in words.")
    max_bytes: int = Field(description="The largest document.")
    max_pages: int = Field(description="The most pages in a document.")
    needs_key: bool = Field(description="Whether the API has keys.")
    owner: Owner | None = Field(None, description="Whose the caller's key is.")


@router.get("/v1/offer", summary="Get engines and limits", responses=problems(401, 403, 503))
def get_offer(service: TheService, caller: TheCaller) -> Offer:
    """The engines that a job may name, the default among them, and the limits on a document."""
    names = {named_owner(name): name for name in owner_names(service.settings.key_owners)}
    owner = Owner(id=caller.owner, name=names.get(caller.owner), is_admin=caller.admin)
    return Offer(
        version=__version__,
        engines=offered_queues(service.farm),
        default_engine=configured_queues(service.farm)[0],
        default_escalate=None if service.settings.escalate == "none" else service.settings.escalate,
        suffixes=[*DOCUMENT_SUFFIXES],
        types=ACCEPTED_TYPES,
        max_bytes=service.settings.max_bytes,
        max_pages=service.settings.max_pages,
        needs_key=service.access.has_keys,
        owner=owner if service.access.has_keys else None,
    )


@router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
def get_console(request: Request) -> Response:
    return _file(request, _FILES["index.html"])


@router.api_route("/docs", methods=["GET", "HEAD"], include_in_schema=False)
def get_docs() -> Response:
    """Dify takes an address for a MinerU server only if this answers 200."""
    return Response(_DOCS_PAGE, 200, _HEADERS, "text/html")


@router.get("/console/{path:path}", include_in_schema=False)
def get_console_file(request: Request, path: str) -> Response:
    if path not in _FILES:
        raise HTTPException(404)
    return _file(request, _FILES[path])


def _file(request: Request, path: Path) -> Response:
    text = path.read_text(encoding="utf-8")
    headers = _HEADERS | {"ETag": f'"{digest(text)}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(None, 304, headers)
    return Response(text, 200, headers, _MEDIA_TYPES[path.suffix])
