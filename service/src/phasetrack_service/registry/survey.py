"""Views over the whole fleet, from its summaries alone."""

import asyncio
import copy
import fnmatch
import re
from bisect import bisect_right
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasetrack.types import Status

from ..tracker.summary import STATES, Summaries, last_heard, states_of
from .backend import Ranking
from .census import CHI, SURPRISE, Activity, Census, Distribution
from .fleet import Fleet, Slots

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
        total, slots, badness = await asyncio.to_thread(
            _rank, fleet.rows, fleet.summaries, fleet.names.copy() if contains else [], contains, size
        )
        live = fleet.rows["live"][slots]  # one may have been deleted meanwhile
        return Ranking(total, list(zip(badness[live].tolist(), fleet.statuses(slots[live]), strict=True)))

    async def census(self, cap: int, pattern: str) -> Census:
        fleet = self._fleet
        await self._catch_up()
        counts, chi, surprise = await asyncio.to_thread(_tally, fleet.rows, fleet.summaries)
        names = self._choose(cap, pattern) if cap else []
        chosen = fleet.find(names)
        fleet.refresh(chosen)
        return Census(
            activity=copy.deepcopy(self._activity),
            maps=dict(zip(STATES, counts, strict=True)),
            resident_maps=int(np.count_nonzero(fleet.rows["resident"])),
            resident_bytes=fleet.resident_bytes,
            chi=chi,
            surprise=surprise,
            names=names,
            summaries=fleet.summaries[chosen],
            states=fleet.states(chosen),
            last_heard=last_heard(fleet.summaries[chosen], fleet.rows["arrived"][chosen]),
        )

    def _choose(self, cap: int, pattern: str) -> list[str]:
        names = self._fleet.in_order()
        if self._chosen[0] is not names or self._chosen[1:3] != (cap, pattern):
            matching = filter(re.compile(fnmatch.translate(pattern)).match, names)
            self._chosen = names, cap, pattern, list(islice(matching, cap))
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


# These read whole columns on a thread while the loop goes on writing to them. Each value is an old or a
# new one, and either will do. Gathering rows first would take several times as long.


def _all_states(rows: NDArray[Any], summaries: Summaries) -> NDArray[np.intp]:
    return states_of(summaries, rows["patience"], rows["arrived"], rows["damaged"])


def _tally(rows: NDArray[Any], summaries: Summaries) -> tuple[list[int], Distribution, Distribution]:
    counts = np.bincount(_all_states(rows, summaries)[rows["live"].copy()], minlength=len(STATES))
    chi, surprise = summaries["chi"].copy(), summaries["surprise"].copy()
    return counts.tolist(), Distribution.of(CHI, chi), Distribution.of(SURPRISE, surprise)


def _rank(
    rows: NDArray[Any], summaries: Summaries, names: list[str], contains: str, size: int
) -> tuple[int, Slots, NDArray[np.float64]]:
    slots = np.flatnonzero(rows["live"].copy())
    if contains:
        slots = np.intersect1d(slots, np.flatnonzero([contains in (name or "") for name in names]), True)
    states, chi, surprise = (
        _all_states(rows, summaries)[slots],
        *(summaries[k][slots] for k in ("chi", "surprise")),
    )
    trouble = 4.0 * (states == STATES.index("damaged")) + 2.0 * (states == STATES.index("stale"))
    badness = trouble + np.nan_to_num(chi) + 0.005 * np.nan_to_num(surprise / (1 + surprise))
    worst = np.argsort(-badness, kind="stable")[:size]
    return len(slots), slots[worst], badness[worst]
