"""The HTTP port. It only reads, and asks for the same credentials as the gRPC port."""

from collections.abc import Callable
from contextlib import suppress

from aiohttp import BasicAuth, web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from phasetrack.addresses import is_loopback
from phasetrack.errors import InvalidInputError, NotFoundError, PhasetrackError, UnauthenticatedError

from ..access import Access, bearer_token
from ..registry.backend import Backend
from .metrics import Metrics
from .page import LivePage

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def make_app(
    backend: Backend, metrics: Metrics, access: Access, insecure: bool, serving: Callable[[], bool]
) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path != "/healthz":
            _authorise(request, access, insecure)
        if not serving():
            raise web.HTTPServiceUnavailable(text="starting or stopping\n")
        try:
            return await handler(request)
        except PhasetrackError as error:
            status = (
                404
                if isinstance(error, NotFoundError)
                else 400
                if isinstance(error, InvalidInputError)
                else 503
            )
            return web.Response(status=status, text=f"{error}\n")

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def scrape(_: web.Request) -> web.Response:
        return web.Response(body=await metrics.scrape(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    app = web.Application(middlewares=[guard])
    app.add_routes([web.get("/healthz", health), web.get("/metrics", scrape), *LivePage(backend).routes()])
    app.on_response_prepare.append(_secure)
    return app


async def _secure(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def _authorise(request: web.Request, access: Access, insecure: bool) -> None:
    # With no credentials, any web page could read this port by pointing its own host name at loopback.
    if not (access.uses_tokens or access.cert or insecure or is_loopback(request.host)):
        raise web.HTTPForbidden(text="this server answers only to localhost\n")
    header = request.headers.get("Authorization", "")
    token = bearer_token(header)
    with suppress(ValueError):  # a browser sends the token as a password
        token = token or BasicAuth.decode(header).password
    try:
        access.check(token, writing=False)
    except UnauthenticatedError as error:
        raise web.HTTPUnauthorized(
            text=f"{error}\n", headers={"WWW-Authenticate": 'Basic realm="phasetrack"'}
        ) from None
