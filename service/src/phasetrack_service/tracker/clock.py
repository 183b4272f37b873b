"""From timestamps to steps: gaps, duplicates, late readings and sensors that publish on change."""

import numpy as np

from phasetrack.times import DAY, EARLIEST, LATEST

from ..models.jit import inlined, inner
from ..models.layout import Field, Layout, Record, counter, fixed, integer
from .zones import to_utc

MAX_GAP = 4096
"""The most steps that one reading can stand for. It bounds the cost of a reading."""

NO_TIME = EARLIEST - 2 * DAY
SKIP = -1
_SPACINGS = 9
_LONGEST = LATEST + 2 * DAY - NO_TIME


def moment(shape: int | tuple[int, ...] = ()) -> Field:
    return integer(NO_TIME, NO_TIME + _LONGEST, shape)


CLOCK = Layout(
    zone=fixed(np.int64),  # the address of its table; stored as 0
    declared=fixed(np.bool_),  # the interval was given
    on_change=fixed(np.bool_),
    interval=integer(0, _LONGEST),  # 0 until known
    last=moment(),
    before_leap=moment(),  # the time before `last`, if `last` came more than MAX_GAP steps later
    untimed=counter(),  # readings without a timestamp since `last`
    seen=counter(),
    spacings=integer(0, _LONGEST, _SPACINGS),
)


@inlined
def tick(clock: Record, stamp: int, local: bool) -> int:
    """Move on to a reading. Return the steps that it stands for, its own being the last, or SKIP.

    A sensor that publishes on change can return 0: the value is held for the next step.
    """
    if stamp == NO_TIME:
        clock.untimed += 1
        return 1
    time = to_utc(clock.zone, stamp, clock.last) if local else stamp
    if time <= clock.last:
        # One stamp far in the future would make every true reading late. The next one exposes it.
        resumes = 0 < time - clock.before_leap < min(MAX_GAP * float(clock.interval), clock.last - time)
        if clock.before_leap == NO_TIME or not resumes:
            return SKIP
        clock.last = clock.before_leap
    steps = 1 if clock.last == NO_TIME else _steps_to(clock, time)
    clock.before_leap = clock.last if steps > MAX_GAP else NO_TIME
    clock.last, clock.untimed = time, 0
    return min(steps, MAX_GAP)


@inner
def _steps_to(clock: Record, time: int) -> int:
    interval, spacing = clock.interval, time - clock.last
    if clock.on_change:
        return int(time // max(interval, 1) - clock.last // max(interval, 1))
    if not clock.declared:
        _learn_interval(clock, spacing)
    if interval == 0 or 2 * spacing < 3 * interval:
        return 1
    return int(max(1, (spacing + interval // 2) // interval - clock.untimed))


@inner
def _learn_interval(clock: Record, spacing: int) -> None:
    """The median of the latest spacings, which a gap does not move and a new rate soon does."""
    clock.spacings[clock.seen % _SPACINGS] = spacing
    clock.seen += 1
    if spacing == clock.interval:
        return
    count = min(clock.seen, _SPACINGS)
    median = _LONGEST
    for candidate in clock.spacings[:count]:
        within = 0
        for other in clock.spacings[:count]:
            within += other <= candidate
        if 2 * within >= count:
            median = min(median, candidate)
    clock.interval = median
