"""On start, each logged record is applied to the maps whose snapshots are older than it."""

from itertools import repeat

import numpy as np
from msgspec.structs import replace

from phasetrack.errors import FormatError

from .fleet import Fleet
from .ingest import RECORD_SECONDS, Ingest
from .journal import Journal
from .keeper import Keeper
from .records import read_entry, unseal
from .turns import Turns


class Replay:
    def __init__(self, fleet: Fleet, turns: Turns, keeper: Keeper, ingest: Ingest) -> None:
        self._fleet, self._turns, self._keeper, self._ingest = fleet, turns, keeper, ingest

    async def run(self, journal: Journal) -> None:
        seconds = 0.0
        while records := await journal.read(journal.store.log, journal.position, 64):
            for position, data in records:
                seconds += await self._record(position, data)
                journal.position = position
        journal.position = int(self._fleet.rows["position"].max(initial=journal.position))
        self._keeper.logged(seconds)  # or the log would grow with every crash

    async def _record(self, position: int, data: bytes) -> float:
        """Return the estimated seconds that it took."""
        fleet = self._fleet
        try:
            names = unseal(data, list[str])
        except FormatError:
            raise FormatError(
                f"log record {position} is too damaged to say whose it is; restore a backup"
            ) from None
        slots = np.fromiter(map(fleet.slots.get, names, repeat(-1)), np.intp, len(names))
        due = np.flatnonzero(slots >= 0)
        due = due[fleet.rows["position"][slots[due]] < position]
        if not len(due):
            return RECORD_SECONDS
        async with self._turns.take(names):
            try:
                entry = read_entry(data)
                await self._keeper.fetch(slots[due], may_refuse=False)
            except FormatError:
                for slot in np.unique(slots[due]).tolist():
                    fleet.set_aside(slot, "readings that it took are damaged in the log")
            damaged = fleet.rows["damaged"][slots[due]]
            fleet.rows["changed"][slots[due[damaged]]] = fleet.tick()  # the damage is stored before a trim
            due = due[~damaged]
            if not len(due):
                return RECORD_SECONDS
            if len(due) < len(names):
                # Its receipt went to the store with the other maps' snapshots.
                entry = replace(
                    entry, names=[names[row] for row in due.tolist()], batch=entry.batch[due], token=None
                )
            return await self._ingest.reapply(entry, slots[due])
