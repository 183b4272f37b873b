"""A registry on a store that another process can take over."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

import structlog

from phasetrack.errors import PhasetrackError, StoreError

from ..store.base import FencedError
from .census import Census
from .registry import Registry

_HEARTBEAT, _LATE = 1.0, 5.0

_log = structlog.get_logger()


class Fenced:
    """A `Backend` that answers from memory only once the store confirms that it is still the owner.

    When it is not, the process ends: its maps are out of date, and all that it acknowledged is stored.
    """

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._heartbeat: asyncio.Task[None] | None = None
        self._confirmed = 0.0

    async def open(self) -> None:
        await self._registry.open()
        await self._confirm()
        self._heartbeat = asyncio.create_task(self._beat())

    async def close(self) -> None:
        if self._heartbeat:
            self._heartbeat.cancel()
        await self._registry.close()

    async def census(self, cap: int, pattern: str) -> Census:
        """This does not wait for the store, since it is how an outage gets reported."""
        census = await self._registry.census(cap, pattern)
        census.activity.store_failing |= time.monotonic() - self._confirmed > _LATE
        return census

    def observe_now(self, *_: Any) -> None:
        """Every answer waits for the database."""

    def __getattr__(self, method: str) -> Callable[..., Coroutine[Any, Any, Any]]:
        return partial(self._call, method)

    async def _call(self, method: str, *arguments: Any) -> Any:
        try:
            result = await getattr(self._registry, method)(*arguments)
        except PhasetrackError:
            await self._confirm()  # a refusal can be out of date too
            raise
        if _may_be_outdated(method, result):
            await self._confirm()
        return result

    async def _confirm(self) -> None:
        try:
            await asyncio.shield(self._registry.confirm())
        except FencedError as error:
            _log.error("fenced off", cause=str(error))
            os._exit(1)
        self._confirmed = time.monotonic()

    async def _beat(self) -> None:
        """This also takes the store's lock again soon after the database restarts."""
        while True:
            await asyncio.sleep(_HEARTBEAT)
            with suppress(StoreError):
                await self._confirm()


def _may_be_outdated(method: str, result: Any) -> bool:
    """Not if it was written, which checks the epoch, or is about to be, or tells of what was."""
    match method:
        case "observe":
            return not len(result.observations)
        case "create":
            return not result
        case "poll":
            return any(not len(update.batch) for update in result)
    return method not in ("update", "delete", "restore", "save", "vet", "recall")
