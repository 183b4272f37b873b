"""The live page: static files, and two JSON views that it polls. It keeps no history of its own."""

import asyncio
import subprocess
import sys
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
from aiohttp import web

from phasetrack.errors import InvalidInputError
from phasetrack.limits import MAX_PAGE
from phasetrack.types import Description, Status

from ..figures.figure import Figure
from ..figures.graph import describe
from ..figures.maps import map_figures
from ..figures.palette import Palette
from ..figures.papers import Weights
from ..registry.backend import Backend

PAGE_SIZE = 25

_OWN, _SHARED = files("phasetrack_service.monitoring") / "web", files("phasetrack_service.figures") / "web"
_FILES = {
    "/": (_OWN / "index.html", "text/html"),
    "/live.css": (_OWN / "live.css", "text/css"),
    "/live.js": (_OWN / "live.js", "text/javascript"),
    "/page.css": (_SHARED / "page.css", "text/css"),
    "/draw.js": (_SHARED / "draw.js", "text/javascript"),
}
_BUNDLE = (
    "import sys, phasetrack_service.figures.figure as f; sys.stdout.buffer.write(f.vega_script().encode())"
)


class LivePage:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # However many people watch, one view is built at a time.
        self._viewing, self._bundling = asyncio.Lock(), asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        views = {"/vega.js": self._vega, "/api/fleet": self._fleet, "/api/map": self._map}
        return [web.get(path, handler) for path, handler in (dict.fromkeys(_FILES, _static) | views).items()]

    async def _vega(self, _: web.Request) -> web.Response:
        async with self._bundling:
            script = await asyncio.to_thread(_vega_script)
        headers = {"Cache-Control": "private, max-age=3600"}
        return web.Response(body=script, content_type="text/javascript", charset="utf-8", headers=headers)

    async def _fleet(self, request: web.Request) -> web.Response:
        page, last = request.query.get("page", "1"), MAX_PAGE // PAGE_SIZE
        if page not in map(str, range(1, last + 1)):
            raise InvalidInputError(f"a page is a number from 1 to {last}; search to reach further")
        end = int(page) * PAGE_SIZE
        async with self._viewing:
            ranking = await self._backend.ranking(end, request.query.get("search", ""))
            census = await self._backend.census(0, "")
        view = {
            "states": census.maps,
            "total": ranking.total,
            "first": end - PAGE_SIZE + 1,
            "more": end < min(ranking.total, MAX_PAGE),
            "maps": [_with_text_label(status) for _, status in ranking.worst[end - PAGE_SIZE :]],
        }
        return web.Response(body=msgspec.json.encode(view), content_type="application/json")

    async def _map(self, request: web.Request) -> web.Response:
        name = request.query.get("name", "")
        description, weights = await self._backend.describe(name), await self._backend.weights(name)
        async with self._viewing:
            body = await asyncio.to_thread(_map_view, description, weights)
        return web.Response(body=body, content_type="application/json")


async def _static(request: web.Request) -> web.Response:
    file, kind = _FILES[request.path]
    return web.Response(body=file.read_bytes(), content_type=kind, charset="utf-8")


@cache
def _vega_script() -> bytes:
    """From a process of its own, as the bundler holds the GIL for a second and never frees its memory."""
    return subprocess.run([sys.executable, "-P", "-c", _BUNDLE], stdout=subprocess.PIPE, check=True).stdout


def _map_view(description: Description, weights: Weights) -> bytes:
    status, phases = description.status, description.phases
    figures = map_figures(status, phases, description.history, weights)
    view: dict[str, Any] = {
        "status": _with_text_label(status),
        "phases": describe(phases, Palette.of_map(phases), status.interval),
        "changes": description.changes[::-1],
        "figures": {name: Figure(spec).spec for name, spec in figures.items()},
    }
    return msgspec.json.encode(view)


def _with_text_label(status: Status) -> Status:
    """JavaScript would round a large integer."""
    return status if status.label is None else msgspec.structs.replace(status, label=str(status.label))
