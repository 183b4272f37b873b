"""Named maps on one store: the unit that a cluster shards."""

import asyncio
import time
import zlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from phasetrack.batch import Batch
from phasetrack.errors import (
    AlreadyExistsError,
    FormatError,
    LimitError,
    NotFoundError,
)
from phasetrack.names import check_name
from phasetrack.observations import Observations
from phasetrack.settings import check_settings, given
from phasetrack.types import Description, Status
from phasetrack.writers import Token

from ..models import DEFAULT_MODEL
from ..store import Commit, Store
from ..tracker.settings import resolve
from ..tracker.state import size_of
from ..tracker.stream import Stream
from .backend import Answer, Ranking, Update
from .census import Activity, Census
from .feeds import Feeds
from .fleet import Fleet, card_of, new_card
from .ingest import Ingest, plan
from .journal import Journal
from .keeper import Keeper
from .receipts import Receipts
from .records import Card, Receipt, seal, unseal
from .replay import Replay
from .survey import Survey
from .turns import Turns
from .workers import Workers

T = TypeVar("T")

MAPS_SHARE = 0.6
"""Of the memory budget. The rest is for the interpreter, the fleet's table, queued calls and answers."""


class Registry:
    """A `Backend`. Make it inside the event loop that will use it."""

    def __init__(self, store: Store, memory: int, max_maps: int) -> None:
        activity, self._max_maps, self._creating = Activity(), max_maps, 0
        self._fleet, self._turns, self._receipts, self._feeds = Fleet(), Turns(), Receipts(), Feeds()
        self._journal, self._workers = Journal(store, activity), Workers()
        shared = self._fleet, self._turns, self._receipts, self._journal, self._workers, activity
        self._keeper = Keeper(*shared, budget=int(memory * MAPS_SHARE))
        self._ingest = Ingest(*shared, self._keeper, self._feeds)
        self.observe_now = self._ingest.observe_now
        self._survey = Survey(self._fleet, activity)
        self._opened = False

    async def open(self) -> None:
        journal, compiled = self._journal, asyncio.ensure_future(self._workers.compile(DEFAULT_MODEL))
        for name, data in await journal.read(journal.store.maps):
            try:
                card = unseal(data, Card)
            except FormatError:
                card = new_card(resolve({}), 0)
                card.damage = "its stored settings are damaged"
            self._fleet.add(name, card)
        self._receipts.load(await journal.read(journal.store.receipts))
        await compiled
        await Replay(self._fleet, self._turns, self._keeper, self._ingest).run(journal)
        self._opened = True

    async def close(self) -> None:
        if self._opened:  # a log that was not replayed to its end must not be trimmed
            await self._keeper.close()
        await self._journal.close()
        self._workers.close()

    async def save(self) -> None:
        """Snapshot every map that has changed, and trim the log."""
        await self._keeper.close()

    async def confirm(self) -> None:
        await self._journal.read(self._journal.store.confirm)

    async def count(self, names: list[str], options: Mapping[str, Any]) -> tuple[int, int]:
        """Refuse what `create` would. Return the maps that it would add, and those there are."""
        return len(self._missing(names, options)), len(self._fleet.slots) + self._creating

    async def create(self, names: list[str], options: Mapping[str, Any]) -> int:
        async with self._turns.take(names):
            new = self._missing(names, options)
            if new:
                card = new_card(resolve(options), self._journal.position)
                await self._add(new, card, Commit(maps=list(dict.fromkeys(new, seal(card)).items())))
        return len(new)

    def _missing(self, names: list[str], options: Mapping[str, Any]) -> list[str]:
        """The names that are free. The others' maps must agree with the options."""
        fleet, wanted = self._fleet, given(options)
        existing = {id(fleet.settings[fleet.slots[name]]): name for name in names if name in fleet.slots}
        for name in existing.values():
            check_settings(name, fleet.settings[fleet.slots[name]], wanted)
        new = [check_name(name) for name in dict.fromkeys(names) if name not in fleet.slots]
        if new:
            size_of(resolve(options), 1)
        return new

    async def _add(self, names: list[str], card: Card, changes: Commit, token: Token | None = None) -> None:
        if len(self._fleet.slots) + self._creating + len(names) > self._max_maps:
            raise LimitError(f"this server holds at most {self._max_maps:,} maps")
        self._creating += len(names)
        try:
            await self._commit_once(changes, token, _fingerprint("import", names[0]))
            for count, name in enumerate(names, 1):
                self._fleet.add(name, card)
                if count % 2048 == 0:
                    await asyncio.sleep(0)
        finally:
            self._creating -= len(names)

    async def _commit_once(self, changes: Commit, token: Token | None, fingerprint: int) -> None:
        receipts = {token.writer: Receipt(token.sequence, fingerprint, time.time(), None)} if token else {}
        await self._keeper.commit(changes, receipts)
        for writer, receipt in receipts.items():
            self._receipts.keep(writer, receipt)

    async def restore(self, name: str, data: bytes, token: Token | None) -> None:
        async with self._turns.take([check_name(name)]):
            if self._receipts.is_retry(token, _fingerprint("import", name)):
                return
            if name in self._fleet.slots:
                raise AlreadyExistsError(f"a map named {name!r} exists already")
            stream = await self._workers.call(Stream.from_bytes, data)
            card = card_of(stream, self._journal.position, time.time())
            await self._add([name], card, Commit(maps=[(name, seal(card))], snapshots=[(name, data)]), token)

    async def update(self, name: str, learning: bool | None, stale_after: float | None) -> Status:
        fleet = self._fleet
        async with self._turns.take([name]):
            stream = (await self._load(name)).copy(learning, stale_after)
            card = card_of(stream, self._journal.position, float(fleet.rows["arrived"][fleet.slots[name]]))
            await self._keeper.commit(
                Commit(maps=[(name, seal(card))], snapshots=[(name, stream.to_bytes())])
            )
            fleet.remove(name)
            fleet.add(name, card)
            fleet.place(fleet.slots[name], stream)
            return self._status(name)

    async def delete(self, name: str, token: Token | None) -> None:
        async with self._turns.take([name]):
            if not self._receipts.is_retry(token, _fingerprint("delete", name)):
                self._fleet.find([name])
                await self._commit_once(Commit(deleted=[name]), token, _fingerprint("delete", name))
                self._fleet.remove(name)
                self._feeds.end(name)

    async def observe(
        self, names: list[str], batch: Batch, token: Token | None, expected_steps: int | None = None
    ) -> Answer:
        return await self._ingest.observe(names, batch, token, expected_steps)

    async def vet(self, names: list[str], batch: Batch, token: Token | None) -> bool:
        return await self._ingest.vet(names, batch, token)

    async def recall(self, names: list[str], batch: Batch, token: Token) -> Answer | None:
        """The answer to this very call, if it was applied."""
        return self._receipts.answer(token) if self._ingest.was_applied(names, batch, token) else None

    async def _load(self, name: str) -> Stream:
        return (await self._keeper.load(self._fleet.find([name])))[0]

    async def _read(self, name: str, function: Callable[[Stream], T]) -> T:
        async with self._turns.take([name]):
            return await self._workers.call(function, await self._load(name))

    def _status(self, name: str) -> Status:
        return self._fleet.statuses(self._fleet.find([name]))[0]

    async def status(self, name: str) -> Status:
        async with self._turns.take([name]):
            return self._status(name)

    async def describe(self, name: str) -> Description:
        async with self._turns.take([name]):
            stream = await self._load(name)
            phases = await self._workers.call(stream.phases)
            return Description(
                status=self._status(name), phases=phases, changes=stream.changes(), history=stream.history()
            )

    async def classify(self, name: str, batch: Batch) -> Observations:
        frozen = await self._read(name, lambda stream: stream.copy(learning=False))
        return await self._workers.do(plan([frozen], batch, [name])) if len(batch) else frozen.observe(batch)

    async def forecast(self, name: str, horizon: int) -> NDArray[np.float64]:
        copy = await self._read(name, Stream.copy)
        return await self._workers.call(copy.forecast, horizon, step_cost=copy.kind.step_cost)

    async def weights(self, name: str) -> dict[str, NDArray[np.float64]]:
        return await self._read(name, Stream.weights)

    async def export(self, name: str) -> bytes:
        return await self._read(name, Stream.to_bytes)

    async def poll(self, name: str, step: int | None) -> list[Update]:
        if step is None or self._feeds.steps(name) is None:
            opening = await asyncio.shield(self._watch(name))
            if step is None:
                return [opening]
        steps = self._feeds.steps(name)
        if steps is None or step > steps:
            raise NotFoundError(f"map {name!r} has not reached step {step}; it may have been replaced")
        return await self._feeds.poll(name, step)

    async def _watch(self, name: str) -> Update:
        async with self._turns.take([name]):
            stream = await self._load(name)
            self._feeds.start(name, stream.steps)
            nothing = Batch(np.empty((0, stream.channels)))
            return Update(stream.steps, nothing, stream.observe(nothing))

    async def page(self, after: str, size: int, contains: str) -> list[Status]:
        return self._survey.page(after, size, contains)

    async def ranking(self, size: int, contains: str) -> Ranking:
        return await self._survey.ranking(size, contains)

    async def census(self, cap: int, pattern: str) -> Census:
        return await self._survey.census(cap, pattern)


def _fingerprint(action: str, name: str) -> int:
    return zlib.crc32(f"{action} {name}".encode())
