"""Time zones as tables that a kernel can read."""

from bisect import bisect_left
from datetime import datetime
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from phasetrack.times import DAY, SECOND, zone_named

from ..models.jit import array_at, inner

_SCAN = range(0, 130 * 365 * 86_400, 5 * 86_400)  # 1970 to 2100; no zone changes twice in five days
_TABLES: dict[str, NDArray[np.int64]] = {}


def zone_table(name: str) -> NDArray[np.int64]:
    """Trackers hold its address, so it is never replaced, as `functools.cache` would when threads race."""
    return _TABLES[name] if name in _TABLES else _TABLES.setdefault(name, _scan(name))


def _scan(name: str) -> NDArray[np.int64]:
    """The number of periods, the UTC start of each, then the offset of each, in microseconds."""
    zone = zone_named(name)

    def offset(second: int) -> int:
        shift = datetime.fromtimestamp(second, zone).utcoffset()
        return round(shift.total_seconds()) if shift else 0

    starts = [0]
    for (early, before), (late, after) in pairwise((second, offset(second)) for second in _SCAN):
        if before != after:
            starts.append(early + bisect_left(range(early, late), True, key=lambda s: offset(s) == after))
    return np.array([len(starts), *(SECOND * s for s in starts), *(SECOND * offset(s) for s in starts)])


@inner
def offset_at(zone: int, time: int) -> int:
    """What to add to a UTC time for the clock time. `zone` is a table's address, or 0 for UTC."""
    if zone == 0:
        return 0
    periods = array_at(zone, (1,), np.int64)[0]
    table = array_at(zone + 8, (2, periods), np.int64)
    low, high = 0, periods
    while high - low > 1:
        middle = (low + high) // 2
        if table[0, middle] <= time:
            low = middle
        else:
            high = middle
    return int(table[1, low])


@inner
def to_utc(zone: int, clock_time: int, latest: int) -> int:
    """A clock time in the repeated autumn hour is its first occurrence, unless `latest` has passed that."""
    before, after = offset_at(zone, clock_time - DAY), offset_at(zone, clock_time + DAY)
    first, second = clock_time - before, clock_time - after
    if offset_at(zone, second) == after and (offset_at(zone, first) != before or first <= latest):
        return second
    return first
