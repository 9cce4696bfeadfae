"""Callers of the routes that `PAGEFARM_KEYLESS_NETWORKS` opens."""

from typing import Annotated

from fastapi import Depends, Request

from pagefarm_api.http.access import KEYLESS, Caller
from pagefarm_api.http.proxies import is_proxied
from pagefarm_api.routes.dependencies import Bearer, TheService, identify_caller
from pagefarm_core.errors import Unauthorized


async def admit_caller(request: Request, service: TheService, bearer: Bearer) -> Caller:
    try:
        return await identify_caller(request, service, bearer)
    except Unauthorized as refusal:
        if bearer:
            raise
        # Behind a proxy the address is the proxy's. With an Origin, a web page is calling.
        is_direct = not is_proxied(request) and "origin" not in request.headers
        if is_direct and request.client and service.access.admits_keyless(request.client.host):
            return KEYLESS
        raise Unauthorized(
            refusal.code,
            refusal.message,
            "Send one as `Authorization: Bearer <key>`. For a program that can't, the operator "
            "can list its address in PAGEFARM_KEYLESS_NETWORKS; it must not call through a proxy.",
        ) from None


AdmittedCaller = Annotated[Caller, Depends(admit_caller)]
"""For the routes that send a document and fetch its result. None of them lists or erases."""
