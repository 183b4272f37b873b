"""A backend that holds no maps: it sends each call to the shards that do."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from phasetrack.batch import Batch
from phasetrack.errors import LimitError, NotFoundError, PhasetrackError, SequenceError
from phasetrack.observations import Observations
from phasetrack.types import Description, Status
from phasetrack.writers import Token

from ..registry.backend import Answer, Ranking, Update
from ..registry.census import Census
from ..registry.ingest import partly_applied
from ..registry.turns import Turns
from ..store.tables import shards_of
from .remote import RemoteShard
from .shard import pack
from .views import Views

_SAVING = 10.0
"""Seconds that a stopping gateway waits for snapshots. The shards finish them in any case."""


class _Part(NamedTuple):
    """A shard's share of a call on many maps."""

    shard: RemoteShard
    rows: NDArray[np.intp]
    names: list[str]


class Gateway:
    """A `Backend`. Ray may reorder calls, so one on a map is sent when the one before has been answered."""

    def __init__(self, shards: Sequence[RemoteShard], max_maps: int) -> None:
        self._shards, self._max_maps = shards, max_maps
        self._turns, self._adding, self._views = Turns(), asyncio.Lock(), Views(shards)

    async def open(self) -> None:
        await asyncio.gather(*(shard.open() for shard in self._shards))

    async def close(self) -> None:
        """The shards go on, for other gateways. After the last has stopped, no log is left to replay."""
        with suppress(TimeoutError):
            await asyncio.wait_for(_outcomes(shard.call("save") for shard in self._shards), _SAVING)

    def _home(self, name: str) -> RemoteShard:
        return self._shards[int(shards_of([name], len(self._shards))[0])]

    async def _call(self, method: str, name: str, *arguments: Any) -> Any:
        async with self._turns.take([name]):
            return await self._home(name).call(method, name, *arguments)

    def _split(self, names: list[str]) -> list[_Part]:
        """The first part has the first name."""
        homes, column = shards_of(names, len(self._shards)), np.array(names, object)
        order = homes.argsort(kind="stable")
        shares = np.split(order, np.flatnonzero(np.diff(homes[order])) + 1) if names else []
        shares.sort(key=lambda rows: rows[0])
        return [_Part(self._shards[homes[rows[0]]], rows, column[rows].tolist()) for rows in shares]

    async def create(self, names: list[str], options: Mapping[str, Any]) -> int:
        async with self._turns.take(names):
            parts = self._split(names)
            counts = _all(await _outcomes(part.shard.call("count", part.names, options) for part in parts))
            if not (new := sum(missing for missing, _ in counts)):
                return 0
            async with self._adding:
                await self._check_room(new)
                created = await _outcomes(part.shard.call("create", part.names, options) for part in parts)
            return sum(_all(created, "other shards' new maps"))

    async def _check_room(self, new: int) -> None:
        counts = _all(await _outcomes(shard.call("count", [], {}) for shard in self._shards))
        if sum(present for _, present in counts) + new > self._max_maps:
            raise LimitError(f"this cluster holds at most {self._max_maps:,} maps")

    async def restore(self, name: str, data: bytes, token: Token | None) -> None:
        async with self._turns.take([name]), self._adding:
            try:
                await self._home(name).call("status", name)  # if it exists, this may be a retry
            except NotFoundError:
                await self._check_room(1)
            await self._home(name).call("restore", name, data, token)

    async def observe(
        self, names: list[str], batch: Batch, token: Token | None, expected_steps: int | None = None
    ) -> Answer:
        async with self._turns.take(names):
            if len(names) > 1 and len(parts := self._split(names)) > 1:
                try:
                    return await _observe_parts(parts, batch, token)
                except SequenceError:
                    # It may have been applied whole, before the store was copied into shards.
                    with suppress(SequenceError):
                        if first := await parts[0].shard.call("recall", names, batch, token):
                            return cast(Answer, first)
                    raise
            return cast(
                Answer, await self._home(names[0]).call("observe", names, batch, token, expected_steps)
            )

    def observe_now(self, *_: Any, **__: Any) -> None:
        """Every answer waits for a shard."""

    async def status(self, name: str) -> Status:
        status: Status = await self._call("status", name)
        return status

    async def describe(self, name: str) -> Description:
        description: Description = await self._call("describe", name)
        return description

    async def update(self, name: str, learning: bool | None, stale_after: float | None) -> Status:
        status: Status = await self._call("update", name, learning, stale_after)
        return status

    async def delete(self, name: str, token: Token | None) -> None:
        await self._call("delete", name, token)

    async def classify(self, name: str, batch: Batch) -> Observations:
        out: Observations = await self._call("classify", name, batch)
        return out

    async def forecast(self, name: str, horizon: int) -> NDArray[np.float64]:
        return np.asarray(await self._call("forecast", name, horizon))

    async def weights(self, name: str) -> dict[str, NDArray[np.float64]]:
        return dict(await self._call("weights", name))

    async def export(self, name: str) -> bytes:
        return bytes(await self._call("export", name))

    async def poll(self, name: str, step: int | None) -> list[Update]:
        return list(await self._home(name).call("poll", name, step))

    async def page(self, after: str, size: int, contains: str) -> list[Status]:
        return await self._views.page(after, size, contains)

    async def ranking(self, size: int, contains: str) -> Ranking:
        return await self._views.ranking(size, contains)

    async def census(self, cap: int, pattern: str) -> Census:
        return await self._views.census(cap, pattern)


async def _observe_parts(parts: list[_Part], batch: Batch, token: Token | None) -> Answer:
    """No shard applies its part until all have accepted theirs. Each keeps its own receipt for the token."""
    calls = [(part.shard, pack((part.names, batch[part.rows], token))) for part in parts]
    applied = await _outcomes(shard.send("vet", arguments) for shard, arguments in calls)
    retried = True in applied and not any(isinstance(outcome, SequenceError) for outcome in applied)
    _all(applied, "other shards' readings" if retried else "")
    outcomes = await _outcomes(shard.send("observe", arguments) for shard, arguments in calls)
    answers: list[Answer] = _all(outcomes, "other shards' readings")
    places = np.empty(len(batch), np.intp)
    places[np.concatenate([part.rows for part in parts])] = np.arange(len(batch))
    out = Observations.join([answer.observations for answer in answers])
    return Answer(Observations(out.table.take(places, 1), out.dimensions, out.labels), answers[0].steps)


async def _outcomes(calls: Iterable[Awaitable[Any]]) -> list[Any]:
    """Each call's result or error, once all have ended."""
    return await asyncio.gather(*calls, return_exceptions=True)


def _all(outcomes: list[Any], applied: str = "") -> list[Any]:
    """The results, if there is no error. `applied` names what the calls that succeeded have changed."""
    errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    if not errors:
        return outcomes
    # A shard that did not answer may have applied its part, so no other's refusal is the last word.
    error = max(errors, key=lambda error: getattr(error, "code", "") == "UNAVAILABLE")
    if applied and len(errors) < len(outcomes) and isinstance(error, PhasetrackError):
        raise partly_applied(error, applied)
    raise error
