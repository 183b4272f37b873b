"""Moves maps between memory and the store: loading, eviction, snapshots and trimming the log."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import cast

import numpy as np

from phasetrack.errors import FormatError, OverloadedError, StoreError
from phasetrack.types import Settings

from ..store import Commit
from ..tracker.stream import Stream
from .census import Activity
from .fleet import Fleet, Slots
from .journal import Journal
from .receipts import Receipts, as_rows
from .records import Receipt, seal
from .turns import Turns
from .workers import Workers

_CHUNK = 8 << 20
"""Bytes of maps loaded or saved at once. An append waits for one chunk at most."""
_SLACK = 64 << 20
"""How far maps that are in use may exceed the budget."""
_REPLAY_SECONDS = 1.0
"""The log is trimmed when replaying it would take about this long."""


class Keeper:
    def __init__(
        self,
        fleet: Fleet,
        turns: Turns,
        receipts: Receipts,
        journal: Journal,
        workers: Workers,
        activity: Activity,
        budget: int,
    ) -> None:
        self._fleet, self._turns, self._receipts = fleet, turns, receipts
        self._journal, self._workers, self._activity = journal, workers, activity
        self._budget, self._arriving = budget, 0
        self._evicting = asyncio.Lock()
        self._replay_seconds = 0.0
        self._trimming: asyncio.Task[None] | None = None
        self.at_once = max(budget * 2 // 3, _SLACK // 2)
        """Bytes of maps that one call may use together."""

    async def load(self, slots: Slots) -> list[Stream]:
        """The streams of maps whose turn the caller holds."""
        fleet = self._fleet
        fleet.check_sound(slots)
        fleet.rows["used"][slots] = fleet.tick()
        streams = list(map(fleet.streams.__getitem__, slots.tolist()))
        if None in streams:
            await self.fetch(slots, may_refuse=True)
            return await self.load(slots)
        return cast(list[Stream], streams)

    async def fetch(self, slots: Slots, may_refuse: bool) -> None:
        """Bring maps into memory, or set them aside."""
        fleet = self._fleet
        absent = np.unique(slots[(fleet.rows["resident"][slots] == 0) & ~fleet.rows["damaged"][slots]])
        for model in {fleet.settings[slot].model for slot in absent.tolist()}:
            await self._workers.compile(model)
        for chunk in self._chunks(absent):
            await self._fetch_chunk(chunk, may_refuse)

    async def _fetch_chunk(self, chunk: Slots, may_refuse: bool) -> None:
        fleet, slots = self._fleet, chunk.tolist()
        size = int(fleet.rows["nominal"][chunk].sum())
        await self._make_room(size)
        if may_refuse and fleet.resident_bytes + self._arriving + size > self._budget + _SLACK:
            raise OverloadedError("the maps in use fill the server's memory budget")
        self._arriving += size
        try:
            saved = {slot: fleet.names[slot] for slot in chunk[fleet.rows["has_snapshot"][chunk]].tolist()}
            read = self._journal.store.snapshots
            stored = await self._journal.read(read, list(saved.values())) if saved else {}
            sources = [
                stored.get(saved[slot], b"") if slot in saved else fleet.settings[slot] for slot in slots
            ]
            built = await self._workers.call(_build, sources)
        finally:
            self._arriving -= size
        for slot, stream in zip(slots, built, strict=True):
            if isinstance(stream, Stream):
                fleet.place(slot, stream)
            else:
                fleet.set_aside(slot, str(stream))

    def _chunks(self, slots: Slots) -> Iterator[Slots]:
        chunk_of = self._fleet.rows["nominal"][slots].cumsum() // _CHUNK
        return iter(np.split(slots, np.flatnonzero(np.diff(chunk_of)) + 1) if len(slots) else ())

    async def _make_room(self, size: int) -> None:
        """Evict the maps that have been idle longest, and a little more so that this is not needed often."""
        fleet, busy = self._fleet, self._turns.last
        async with self._evicting:
            excess = fleet.resident_bytes + self._arriving + size - self._budget
            if excess <= 0:
                return
            resident = np.flatnonzero(fleet.rows["resident"])
            by_age = resident[fleet.rows["used"][resident].argsort()].tolist()
            idle = np.array([slot for slot in by_age if fleet.names[slot] not in busy], np.intp)
            victims = idle[
                : fleet.rows["resident"][idle].cumsum().searchsorted(excess + self._budget // 32) + 1
            ]
            for chunk in self._chunks(victims):
                await self._save([name for name in self._unsaved(chunk) if name not in busy])
                for slot in chunk.tolist():
                    row = fleet.rows[slot]
                    if row["resident"] and row["saved"] == row["changed"] and fleet.names[slot] not in busy:
                        fleet.place(slot, None)
                        self._activity.evictions += 1

    def _unsaved(self, slots: Slots) -> list[str]:
        rows = self._fleet.rows[slots]
        return [self._fleet.names[slot] for slot in slots[rows["saved"] != rows["changed"]].tolist()]

    async def _save(self, names: Sequence[str]) -> None:
        """Snapshot maps. They are held while they are copied, not while the copy is written."""
        if not names:
            return
        fleet = self._fleet
        async with self._turns.take(names):
            names = self._unsaved(fleet.find([name for name in names if name in fleet.slots]))
            slots = fleet.find(names)
            fleet.refresh(slots)
            ticks, position = fleet.rows["changed"][slots], self._journal.position
            cards = [(name, seal(fleet.card(fleet.slots[name], position))) for name in names]
            streams = {name: stream for name in names if (stream := fleet.streams[fleet.slots[name]])}
            snapshots = await self._workers.call(lambda: [(n, s.to_bytes()) for n, s in streams.items()])
            written = self.commit(Commit(maps=cards, snapshots=snapshots))
        await written
        same = slots[fleet.rows["changed"][slots] == ticks]
        fleet.rows["saved"][same] = fleet.rows["changed"][same]
        fleet.rows["has_snapshot"][same[fleet.rows["resident"][same] > 0]] = True

    def commit(self, changes: Commit, also: dict[str, Receipt] | None = None) -> "asyncio.Future[None]":
        """Store changes with every receipt so far: once a snapshot covers a call, no replay can answer it."""
        receipts = self._receipts.unsaved()
        changes.receipts, changes.forgotten = as_rows(receipts | (also or {}))
        written = self._journal.commit(changes)
        written.add_done_callback(lambda done: self._receipts.saved({} if done.exception() else receipts))
        return written

    def logged(self, seconds: float) -> None:
        """Note what a new log record would cost to replay."""
        self._replay_seconds += seconds
        if self._replay_seconds > _REPLAY_SECONDS and not self._trimming:
            self._trimming = asyncio.create_task(self._trim_in_background())

    async def _trim_in_background(self) -> None:
        while self._replay_seconds > _REPLAY_SECONDS:
            try:
                await self._trim()
            except StoreError:  # the journal has reported it; the next write starts another try
                await asyncio.sleep(1)
                break
        self._trimming = None

    async def _trim(self) -> None:
        """A map counts as changed before its record is appended, so this saves all that the log holds."""
        fleet, last = self._fleet, self._turns.last
        covered, seconds = self._journal.position, self._replay_seconds
        for chunk in self._chunks(np.flatnonzero(fleet.rows["saved"] != fleet.rows["changed"])):
            names = self._unsaved(chunk)
            while names:
                # Only maps that wait for the same call go together, so that a slow one holds up no other.
                behind = last.get(names[0])
                together = [name for name in names if last.get(name) is behind]
                names = [name for name in names if last.get(name) is not behind]
                await self._save(together)
        await self.commit(Commit(trim_to=covered))
        self._replay_seconds = max(self._replay_seconds - seconds, 0)  # two trims may overlap

    async def close(self) -> None:
        """Save everything. If the store refuses, the log still holds it."""
        if self._trimming:
            await self._trimming
        with suppress(StoreError):
            await self._trim()


def _build(sources: Sequence[bytes | Settings]) -> list[Stream | FormatError]:
    """From snapshots or, for maps that have none yet, from settings."""
    built: list[Stream | FormatError] = []
    fresh: Stream | None = None
    for source in sources:
        if isinstance(source, Settings):
            fresh = fresh.copy() if fresh and fresh.settings is source else Stream.new(source)
            built.append(fresh)
        else:
            try:
                built.append(Stream.from_bytes(source, trusted=True))
            except FormatError as error:
                built.append(error)
    return built
