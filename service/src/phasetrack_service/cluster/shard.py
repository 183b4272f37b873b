"""The Ray actor: a registry on one shard of the store."""

import asyncio
import gc
import pickle
import uuid
from typing import Any, NamedTuple

import structlog

from phasetrack import __version__
from phasetrack.errors import PhasetrackError, StoreError, UnavailableError

from ..registry.fenced import Fenced
from ..registry.registry import Registry
from ..server.logs import start_logging
from ..store.postgres import PostgresStore

_UNLIMITED = 2**62
"""Gateways count the maps of all shards together."""

_log = structlog.get_logger()


def pack(value: Any) -> bytes:
    """Calls and results travel as plain bytes, since Ray would make arrays read-only and wrap errors."""
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


class Terms(NamedTuple):
    """What a gateway and its shards must agree on."""

    release: str
    memory: int


class Shard:
    """Ray makes it again, with the same arguments, wherever there is room after it is lost."""

    def __init__(self, url: str, shard: int, cluster: str, memory: int) -> None:
        start_logging("info", "json")
        self._url, self._shard, self._cluster, self._memory = url, shard, cluster, memory
        self._life = uuid.uuid4().hex
        self._opening = asyncio.ensure_future(self._open())

    async def _open(self) -> Fenced:
        try:
            store = await asyncio.to_thread(PostgresStore, self._url, self._shard, self._cluster)
            registry = Fenced(Registry(store, self._memory, _UNLIMITED))
            try:
                await registry.open()
            except Exception:
                await registry.close()
                raise
        except PhasetrackError as error:
            _log.error("the shard cannot start", shard=self._shard, cause=str(error))
            if isinstance(error, StoreError):
                asyncio.get_running_loop().call_later(0.5, self._try_again)
                raise UnavailableError(f"shard {self._shard} cannot start yet: {error}") from None
            raise
        gc.freeze()
        _log.info("serving", shard=self._shard)
        return registry

    def _try_again(self) -> None:
        self._opening = asyncio.ensure_future(self._open())

    async def call(self, method: str, arguments: bytes) -> bytes:
        try:
            result = await self._answer(await self._opening, method, pickle.loads(arguments))
        except PhasetrackError as error:
            result = error.with_traceback(None)
        return pack(result)

    async def _answer(self, registry: Fenced, method: str, arguments: tuple[Any, ...]) -> Any:
        if method == "terms":
            return Terms(__version__, self._memory)
        result = await getattr(registry, method)(*arguments)
        return (self._life, result) if method == "census" else result
