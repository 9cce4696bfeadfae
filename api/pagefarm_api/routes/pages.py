"""A job's pages: their states, pictures of them, and what was read from them."""

from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Path, Query, Response

from pagefarm_api.http.openapi import BINARY, answers
from pagefarm_api.http.problems import problems
from pagefarm_api.jobs.page_states import PageRanges, page_ranges
from pagefarm_api.results import views
from pagefarm_api.results.stored import StoredResult
from pagefarm_api.results.whole_blocks import WholeBlock, whole_block
from pagefarm_api.routes.dependencies import TheJob, TheService
from pagefarm_api.routes.files import INERT_HEADERS

router = APIRouter(tags=["jobs"], responses=problems(401, 403, 404, 422, 503))
_JPEG = {"schema": BINARY, "example": "...JFIF..."}
Page = Annotated[
    int, Path(ge=1, le=10**9, description="Its number in the source, from 1.", examples=[3])
]
_EXAMPLE = {
    "ranges": [
        {"first_page": 1, "last_page": 16, "state": "done", "route": "text", "worker": "gpu-1"},
        {"first_page": 17, "last_page": 20, "state": "waiting", "route": "ocr", "worker": None},
    ]
}


@router.get(
    "/v1/jobs/{job_id}/pages", summary="Get the state of each page", responses=answers(_EXAMPLE)
)
def get_pages(service: TheService, entry: TheJob) -> PageRanges:
    """The selected pages, as ranges of neighbours with the same state, route and worker."""
    return page_ranges(service.farm, entry)


@router.get(
    "/v1/jobs/{job_id}/pages/{page}/image",
    summary="Get a picture of a source page",
    response_class=Response,
    responses={200: {"description": "The page.", "content": {"image/jpeg": _JPEG}}},
)
async def get_page_image(
    service: TheService,
    entry: TheJob,
    page: Page,
    width: Annotated[
        int, Query(ge=64, le=2400, description="In pixels; less for a very tall page.")
    ] = 1200,
) -> Response:
    """The page as it is shown, which is what the boxes in `content.json` refer to.

    It works in any state of the job. An `s3://` source must still be there, unchanged.
    """
    previews = service.previews
    jpeg = await to_thread.run_sync(previews.jpeg, entry.job, page, width, limiter=previews.threads)
    return Response(jpeg, 200, {**INERT_HEADERS, "Cache-Control": "no-store"}, "image/jpeg")


@router.get("/v1/jobs/{job_id}/pages/{page}/matches", summary="Find phrases on a source page")
async def get_page_matches(
    service: TheService,
    entry: TheJob,
    page: Page,
    q: Annotated[list[str], Query(max_length=20, description="A phrase; it may be repeated.")],
) -> views.BoxList:
    """Where they stand in the page's picture, going by the source's own text layer."""
    previews = service.previews
    find = partial(previews.phrase_boxes, entry.job, page, q)
    return views.BoxList(boxes=await to_thread.run_sync(find, limiter=previews.threads))


@router.get("/v1/jobs/{job_id}/blocks", summary="Get some pages' blocks", responses=problems(409))
def get_blocks(
    service: TheService,
    entry: TheJob,
    page: Annotated[int, Query(ge=1, le=10**9, description="The first page, from 1.")] = 1,
    count: Annotated[int, Query(ge=1, le=100, description="How many pages.")] = 1,
    q: Annotated[str, Query(max_length=500, description="A phrase to find in them.")] = "",
) -> views.BlockList:
    """Their blocks from `content.json`, each with its Markdown and its formulas as MathML."""
    return views.block_list(StoredResult.of(entry, service.farm.store), page, page + count - 1, q)


@router.get(
    "/v1/jobs/{job_id}/blocks/{index}", summary="Get a block whole", responses=problems(409)
)
def get_whole_block(
    service: TheService,
    entry: TheJob,
    index: Annotated[int, Path(ge=0, description="Its place in `content.json`.", examples=[41])],
) -> WholeBlock:
    """Its Markdown, and a table's CSV, with the pieces from other columns and pages joined."""
    return whole_block(StoredResult.of(entry, service.farm.store), index)


@router.get("/v1/jobs/{job_id}/search", summary="Search a result", responses=problems(409))
def search_result(
    service: TheService,
    entry: TheJob,
    q: Annotated[str, Query(min_length=1, max_length=500, description="The phrase.")],
    offset: Annotated[int, Query(ge=0, description="Hits to skip.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most hits to list.")] = 100,
) -> views.HitList:
    """In reading order. Case, accents, spacing and the kind of quotation mark don't matter."""
    return views.hit_list(StoredResult.of(entry, service.farm.store), q, offset, limit)


@router.get("/v1/jobs/{job_id}/outline", summary="Get a result's outline", responses=problems(409))
def get_outline(service: TheService, entry: TheJob) -> views.Outline:
    """Its headings in reading order, each with its level and its page."""
    return views.outline(StoredResult.of(entry, service.farm.store))
