"""The period of a stream, read from its mismatch.

A cycle shows as a dip below the baseline, which is the mean over all shorter lags, as in the YIN pitch
detector. A dip's depth is the mismatch that is left at its bottom, and its gain the rest of the baseline.
"""

import math

from ..envelope import clamp
from ..jit import inner
from ..layout import Record
from .memory import active_share, whole_lag, window
from .rows import UNITS, Row
from .state import BLOCK, LAGS

_CALENDAR = (24, 48, 96, 144, 168, 240, 288, 336, 480, 672, 720, 1440)  # days and weeks at usual rates


@inner
def same_period(period: float, other: float) -> bool:
    return abs(period - other) < 0.04 * other + 0.5


@inner
def find_period(memory: Record, held: float) -> float:
    """The shortest period that no longer one clearly beats, or 0. The one `held` now is favoured."""
    mismatch = memory.mismatch
    best, best_gain, best_depth = 0, 0.0, 0.0
    summed, alike = float(mismatch[1]), 1
    for lag in range(2, _reach(memory)):
        here, below = mismatch[lag], summed
        summed += here
        if here * (lag - 1) > 0.95 * below or here > mismatch[lag - 1] or here >= mismatch[lag + 1]:
            continue
        base, depth = below / (lag - 1), _depth(mismatch, lag)
        while alike < lag and mismatch[alike] < 0.7 * base:
            alike += 1  # readings this close together count as one sample
        samples = active_share(memory) * min(memory.compared - lag, 2 * window(held)) / alike
        # The gain that luck could give, as a share of the base. A day is expected, so it needs less proof.
        chance = min((1.8 if _daily(lag) else 3) / math.sqrt(samples), 0.85)
        if same_period(lag, held):
            chance, depth = chance / 2, depth - 0.05 * min(depth, base - depth)
        gain, floor = base - depth, 0.03 * base
        if gain < base * (0.05 + chance) or base < 1e-7:
            continue
        if best == 0 or _beats(lag, best, gain / best_gain, (depth + floor) / (best_depth + floor), chance):
            best, best_gain, best_depth = lag, gain, depth
    return _refine(memory, best, best_gain) if best else 0.0


@inner
def _daily(lag: int) -> bool:
    return same_period(lag, 24) or same_period(lag, 48) or same_period(lag, 96)


@inner
def on_calendar(period: float) -> bool:
    near = False
    for usual in _CALENDAR:
        near |= same_period(period, usual)
    return near


@inner
def _reach(memory: Record) -> int:
    return int(min(memory.compared - 2 * BLOCK, LAGS - 1))


@inner
def _beats(lag: int, shorter: int, gain: float, depth: float, chance: float) -> bool:
    """Whether a dip displaces one at a shorter lag, given the ratios of their gains and their depths."""
    if lag < 1.25 * shorter:
        return depth < 1
    if lag <= UNITS:
        return (gain > 1.5 and depth < 1) or depth < max(0.92 - 1.5 * chance, 0.5)
    if lag > 4.5 * shorter:  # 64 cells resolve a day better than a week of days
        return gain > 3
    return gain > 1.5 or depth < 0.7


@inner
def _tip(mismatch: Row, lag: int, width: int) -> float:
    """Where a V through three points has its tip. The shortest cycles are taken to be whole."""
    before, here, after = mismatch[lag - width], mismatch[lag], mismatch[lag + width]
    offset = clamp((before - after) / (2 * (max(before, after) - here) + 1e-20), -0.5, 0.5)
    return lag + offset * width if lag > 4 else lag


@inner
def _depth(mismatch: Row, lag: int) -> float:
    """The bottom of a dip, which lies between two lags only if the dip is plainly lopsided."""
    here = float(mismatch[lag])
    if abs(_tip(mismatch, lag, 1) - lag) < 0.15:
        return here
    return clamp(here - abs(mismatch[lag - 1] - mismatch[lag + 1]) / 2, 0.0, here)


@inner
def _refine(memory: Record, lag: int, gain: float) -> float:
    """The period to a fraction of a reading, from its farthest multiple that still dips."""
    mismatch, width = memory.mismatch, 1 + lag // 32
    period, laps = _tip(mismatch, lag, min(width, LAGS - 1 - lag)), 1
    depth = first = _depth(mismatch, lag)
    while 2 * laps * period + 3 * width < _reach(memory):
        far = low = max(whole_lag(2 * laps * period) - width, width)
        for other in range(low, low + 2 * width + 1):
            far = other if mismatch[other] < mismatch[far] else far
        if far < 1.5 * laps * lag or _depth(mismatch, far) > first + 0.3 * gain:
            break
        laps, depth = 2 * laps, _depth(mismatch, far)
        period = _tip(mismatch, far, width) / laps
    return _round(mismatch, period, laps, depth + 0.4 * min(depth * depth / (depth + gain), gain))


@inner
def _round(mismatch: Row, period: float, laps: int, tolerable: float) -> float:
    """A day, a week or a whole number of readings, if that many laps of it match about as well."""
    for usual in _CALENDAR:
        if abs(usual - period) <= 0.035 * usual and mismatch[whole_lag(laps * usual)] <= tolerable:
            return float(usual)
    whole = whole_lag(period)
    fits = whole <= UNITS and mismatch[whole_lag(laps * whole)] <= tolerable
    return float(whole) if fits or abs(period - whole) * laps < 0.15 else period


@inner
def best_multiple(memory: Record, period: float) -> int:
    """The multiple of a period, such as a week of days, at which the trace matches best, or 0."""
    best = 0
    for laps in range(2, 9):
        lag = whole_lag(laps * period)
        if lag < _reach(memory) and (best == 0 or memory.mismatch[lag] < 0.97 * memory.mismatch[best]):
            best = lag
    return best


@inner
def unexplained(memory: Record, period: float) -> float:
    """The mismatch at a period, as a share of the baseline."""
    lag, summed = whole_lag(period), 1e-20
    for shorter in range(1, lag):
        summed += memory.mismatch[shorter]
    return float(memory.mismatch[lag] * (lag - 1) / summed)


@inner
def fading(memory: Record, period: float) -> float:
    """How much worse the trace matches over several laps than over one. On a clock it is about 0."""
    far, left = best_multiple(memory, period), unexplained(memory, period)
    if far == 0:
        return 0.0
    growth = memory.mismatch[far] / (memory.mismatch[whole_lag(period)] + 1e-20) - 1
    return float(growth * left / (clamp(1 - left, 0.0, left) + 0.08))
