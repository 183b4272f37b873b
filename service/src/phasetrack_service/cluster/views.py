"""Views over the whole fleet, merged from every shard's."""

import asyncio
import heapq
from collections.abc import Sequence
from functools import reduce
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from phasetrack.errors import UnavailableError
from phasetrack.types import Status

from ..registry.backend import Ranking
from ..registry.census import Activity, Census, Distribution
from .remote import RemoteShard

_PATIENCE = 8.0
"""Seconds. Prometheus gives a scrape 10."""


class Views:
    """A view is whole or it fails: a part of the fleet is never passed off as all of it."""

    def __init__(self, shards: Sequence[RemoteShard]) -> None:
        self._shards = shards
        self._counting = asyncio.Lock()
        self._latest: dict[str, Activity] = {}
        """By the life of a shard that reported it."""
        self._retired = Activity()
        """What shards had done before they restarted. Without it the counters' sums would fall."""

    async def _ask(self, method: str, *arguments: Any) -> list[Any]:
        calls = (asyncio.wait_for(shard.call(method, *arguments), _PATIENCE) for shard in self._shards)
        try:
            return await asyncio.gather(*calls)
        except TimeoutError:
            raise UnavailableError(f"a shard did not answer within {_PATIENCE:g} s") from None

    async def page(self, after: str, size: int, contains: str) -> list[Status]:
        pages = await self._ask("page", after, size, contains)
        return list(islice(heapq.merge(*pages, key=lambda status: status.name), size))

    async def ranking(self, size: int, contains: str) -> Ranking:
        totals, lists = zip(*await self._ask("ranking", size, contains), strict=True)
        return Ranking(sum(totals), list(islice(heapq.merge(*lists, key=lambda pair: -pair[0]), size)))

    async def census(self, cap: int, pattern: str) -> Census:
        async with self._counting:
            parts: dict[str, Census] = dict(await self._ask("census", cap, pattern))
            for life in self._latest.keys() - parts.keys():
                self._retired = _add(self._retired, replace(self._latest[life], store_failing=False))
            self._latest = {life: part.activity for life, part in parts.items()}
        whole: Census = reduce(_add, parts.values())
        first = sorted(range(len(whole.names)), key=whole.names.__getitem__)[:cap]
        columns = {k: v[first] for k, v in msgspec.structs.asdict(whole).items() if isinstance(v, np.ndarray)}
        names = [whole.names[row] for row in first]
        return replace(whole, activity=_add(self._retired, whole.activity), names=names, **columns)


def _add(one: Any, other: Any) -> Any:
    """Figures add up, and columns are joined."""
    match one:
        case Distribution():
            return one + other
        case msgspec.Struct():
            return type(one)(**_add(msgspec.structs.asdict(one), msgspec.structs.asdict(other)))
        case dict():
            return {key: _add(value, other[key]) for key, value in one.items()}
        case np.ndarray():
            return np.concatenate([one, other])
        case bool():
            return one or other
    return one + other
