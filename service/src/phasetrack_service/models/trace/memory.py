"""The trace of recent readings, and how well it matches itself at each lag.

`mismatch[lag]` is the running mean of |x(t) - x(t - lag)|, in spans, over all channels.
"""

from ..envelope import clamp, toward
from ..jit import inner
from ..layout import Record
from .rows import Channels, Row, f32
from .state import BLOCK, KEPT, LAGS, SLACK

MATURE = 4096
"""After this many readings have been compared, the search for other periods can take its time."""


@inner
def make_room(memory: Record, channels: Channels) -> None:
    """Age the trace by one reading."""
    if memory.head == 0:
        for k in range(len(channels)):
            trace = channels[k].trace
            for start in range(KEPT - SLACK, -1, -SLACK):
                source, target = trace[start : start + SLACK], trace[start + SLACK : start + 2 * SLACK]
                for i in range(SLACK):
                    target[i] = source[i]
        memory.head = SLACK
    memory.head -= 1


@inner
def window(period: float) -> float:
    """The number of readings that `mismatch` averages over, given the period in use or 0."""
    return clamp(64 * period, 1024, 16384) if period > 0 else 16384


@inner
def whole_lag(period: float) -> int:
    return int(clamp(period + 0.5, 1, LAGS - 1))


@inner
def compare(memory: Record, channels: Channels, period: float) -> None:
    """Fold the last `BLOCK` readings into the mismatch.

    Once a period is in use, lags beyond eight of it get only one block in eight, chosen by a hash so
    that the choice keeps step with no cycle.
    """
    reach = min(memory.compared, LAGS)
    if period > 0 and memory.compared > MATURE and (memory.compared // BLOCK % 4096 * 2531) % 4096 >= 512:
        reach = min(reach, whole_lag(8 * period + 32) | 31)
    seen, longest = f32(memory.compared + BLOCK), f32(window(period))
    mismatch = memory.mismatch
    for k in range(len(channels)):
        trace = channels[k].trace[memory.head :]
        weight, forget = f32(1 / (len(channels) * BLOCK * max(channels[k].span, 1e-9))), f32(k == 0)
        for lag in range(reach):
            gap = f32(1e-9)  # keeps a constant stream clear of denormals
            for i in range(BLOCK):
                gap += abs(trace[i] - trace[lag + i])
            rate = f32(BLOCK) / min(seen - f32(lag & -BLOCK) - f32(BLOCK), longest)
            mismatch[lag] += rate * (weight * gap - forget * mismatch[lag])
    memory.compared += BLOCK
    _note_activity(
        memory, channels[0].trace[memory.head :], BLOCK / clamp(memory.compared, BLOCK, window(period))
    )


@inner
def _note_activity(memory: Record, trace: Row, rate: float) -> None:
    mean = distance = 0.0
    for i in range(BLOCK):
        mean += trace[i] / BLOCK
        distance += abs(trace[i] - memory.centre) / BLOCK
    memory.centre = toward(memory.centre, mean, rate)
    memory.activity[0] = toward(memory.activity[0], distance, rate)
    memory.activity[1] = toward(memory.activity[1], distance * distance, rate)


@inner
def active_share(memory: Record) -> float:
    """Roughly the share of the time in which the stream does anything: a tenth for a dishwasher."""
    return clamp((memory.activity[0] * memory.activity[0] + 1e-12) / (memory.activity[1] + 1e-12), 0.01, 1.0)


@inner
def echo(memory: Record, channels: Channels, period: float) -> tuple[float, float]:
    """The mismatch of the latest lap alone: at the period, and at shorter lags spread over it.

    The second is 0 if the lap itself holds nothing but noise.
    """
    lag = whole_lag(period)
    count = min(max(lag, 32), KEPT - lag)
    at_period = elsewhere = within = 0.0
    for k in range(len(channels)):
        trace, weight = channels[k].trace[memory.head :], 1 / (count * max(channels[k].span, 1e-9))
        for i in range(count):
            at_period += weight * abs(trace[i] - trace[i + lag])
            elsewhere += weight * abs(trace[i] - trace[i + 1 + 7919 * i % max(lag - 1, 1)])
            within += weight * abs(trace[i] - trace[(7919 * i + 1) % count])
    return at_period, elsewhere if within > 1.1 * at_period else 0.0
