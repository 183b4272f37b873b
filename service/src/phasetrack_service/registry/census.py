"""Figures about a registry, in a form that adds up over the shards of a cluster."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..tracker.summary import Summaries

SECONDS = (0.0002, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0)
CHI = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)
SURPRISE = (0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 30.0)


class Distribution(msgspec.Struct):
    bounds: Sequence[float]
    counts: list[int]
    """Of values up to each bound and above the one before, then of those above the last."""
    total: float

    @classmethod
    def of(cls, bounds: Sequence[float], values: Any = ()) -> Self:
        """NaN is left out."""
        known = np.asarray(values)[~np.isnan(values)]
        counts = np.bincount(np.searchsorted(bounds, known), minlength=len(bounds) + 1)
        return cls(bounds, counts.tolist(), float(known.sum()))

    def add(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.total += value

    def __add__(self, other: Self) -> Self:
        return type(self)(self.bounds, np.add(self.counts, other.counts).tolist(), self.total + other.total)


class Activity(msgspec.Struct):
    """What a registry has done since it started."""

    readings: int = 0
    evictions: int = 0
    store_failures: int = 0
    store_failing: bool = False
    """The latest write failed."""
    commit_seconds: Distribution = msgspec.field(default_factory=lambda: Distribution.of(SECONDS))
    snapshot_seconds: Distribution = msgspec.field(default_factory=lambda: Distribution.of(SECONDS))


class Census(msgspec.Struct, kw_only=True):
    activity: Activity
    maps: dict[str, int]
    """By state."""
    resident_maps: int
    resident_bytes: int
    chi: Distribution
    surprise: Distribution

    names: list[str]
    """The maps that get series of their own. The arrays below match it."""
    summaries: Summaries
    states: NDArray[np.intp]
    """Indexes into `STATES`."""
    last_heard: NDArray[np.float64]
