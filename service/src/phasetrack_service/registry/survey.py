"""Views over the whole fleet, from its summaries alone."""

import asyncio
import copy
from bisect import bisect_right
from fnmatch import fnmatchcase
from itertools import islice

import numpy as np

from phasetrack.types import Status

from ..tracker.summary import STATES, last_heard
from .backend import Ranking
from .census import CHI, SURPRISE, Activity, Census, Distribution
from .fleet import Fleet

_PATIENCE = 0.02
"""Seconds that a view waits for summaries to catch up. A large, busy fleet's may be one view behind."""
_AT_ONCE = 128


class Survey:
    def __init__(self, fleet: Fleet, activity: Activity) -> None:
        self._fleet, self._activity = fleet, activity
        self._refreshing: asyncio.Task[None] | None = None
        self._chosen: tuple[list[str], int, str, list[str]] = ([], 0, "", [])

    def page(self, after: str, size: int, contains: str) -> list[Status]:
        names = self._fleet.in_order()
        rest = (names[k] for k in range(bisect_right(names, after), len(names)))
        return self._fleet.statuses(self._fleet.find(list(islice((n for n in rest if contains in n), size))))

    async def ranking(self, size: int, contains: str) -> Ranking:
        """Damaged maps, then stale ones, then by χ and, among equals, by surprise."""
        fleet = self._fleet
        await self._catch_up()
        slots = (
            fleet.find([n for n in fleet.slots if contains in n])
            if contains
            else np.flatnonzero(fleet.rows["live"])
        )
        states, chi, surprise = fleet.states(slots), *(fleet.summaries[k][slots] for k in ("chi", "surprise"))
        trouble = 4.0 * (states == STATES.index("damaged")) + 2.0 * (states == STATES.index("stale"))
        badness = trouble + np.nan_to_num(chi) + 0.005 * np.nan_to_num(surprise / (1 + surprise))
        worst = np.argsort(-badness, kind="stable")[:size]
        return Ranking(
            len(slots), list(zip(badness[worst].tolist(), fleet.statuses(slots[worst]), strict=True))
        )

    async def census(self, cap: int, pattern: str) -> Census:
        fleet = self._fleet
        await self._catch_up()
        names = self._choose(cap, pattern)
        chosen, live = fleet.find(names), np.flatnonzero(fleet.rows["live"])
        fleet.refresh(chosen)
        counts = np.bincount(fleet.states(live), minlength=len(STATES))
        return Census(
            activity=copy.deepcopy(self._activity),
            maps=dict(zip(STATES, counts.tolist(), strict=True)),
            resident_maps=int(np.count_nonzero(fleet.rows["resident"])),
            resident_bytes=fleet.resident_bytes,
            chi=Distribution.of(CHI, fleet.summaries["chi"]),
            surprise=Distribution.of(SURPRISE, fleet.summaries["surprise"]),
            names=names,
            summaries=fleet.summaries[chosen],
            states=fleet.states(chosen),
            last_heard=last_heard(fleet.summaries[chosen], fleet.rows["arrived"][chosen]),
        )

    def _choose(self, cap: int, pattern: str) -> list[str]:
        names = self._fleet.in_order()
        if self._chosen[0] is not names or self._chosen[1:3] != (cap, pattern):
            self._chosen = (
                names,
                cap,
                pattern,
                list(islice((n for n in names if fnmatchcase(n, pattern)), cap)),
            )
        return self._chosen[3]

    async def _catch_up(self) -> None:
        if not self._refreshing or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._refresh())
        await asyncio.wait([self._refreshing], timeout=_PATIENCE)

    async def _refresh(self) -> None:
        """A few at a time, so that calls are served in between."""
        slots = self._fleet.outdated(np.flatnonzero(self._fleet.rows["resident"]))
        for start in range(0, len(slots), _AT_ONCE):
            self._fleet.refresh(slots[start : start + _AT_ONCE])
            await asyncio.sleep(0)
