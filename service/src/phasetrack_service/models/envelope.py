"""The range of each channel, learned so that neither a wild spike nor a long idle spell spoils it."""

from .base import MAX_CHANNELS
from .jit import inner
from .layout import Layout, Record, counter, integer, real

_WINDOW = 2048
_STRAYS, _APART = 13, 128  # this many far readings, at most so far apart, or 4 in a row, are no glitch
_PATIENCE = 8  # idle windows before the range shrinks; each lively window adds one, up to 8 times as many

ENVELOPES = Layout(
    low=real(MAX_CHANNELS),
    high=real(MAX_CHANNELS),
    seen=counter(MAX_CHANNELS),
    stray=real(MAX_CHANNELS),  # the last far reading
    stray_seen=counter(MAX_CHANNELS),  # and when it came
    strays=counter(MAX_CHANNELS),
    window_low=real(MAX_CHANNELS),
    window_high=real(MAX_CHANNELS),
    patience=integer(-_PATIENCE, 7 * _PATIENCE, MAX_CHANNELS),
)


@inner
def clamp(value: float, low: float, high: float) -> float:
    """The nearest value within bounds; `low` for NaN."""
    return min(value, high) if value > low else low


@inner
def toward(value: float, target: float, rate: float) -> float:
    """One step of a running mean. It ends on its target, and so never reaches a denormal."""
    return value + rate * (target - value) if abs(target - value) > 1e-18 else target


@inner
def contain(ranges: Record, k: int, value: float) -> float:
    """The value, held within one span of the range."""
    span = ranges.high[k] - ranges.low[k]
    return clamp(value, ranges.low[k] - span, ranges.high[k] + span)


@inner
def widen(ranges: Record, k: int, value: float) -> None:
    """Learn from one reading. One far outside the range counts only if others follow it."""
    value = clamp(value, -1e300, 1e300)
    ranges.seen[k] += 1
    if ranges.seen[k] <= 3:
        _begin(ranges, k, value)
        return
    near = contain(ranges, k, value)
    if near != value:
        near = _admit_stray(ranges, k, value, near)
    ranges.low[k], ranges.high[k] = min(ranges.low[k], near), max(ranges.high[k], near)
    ranges.window_low[k] = min(ranges.window_low[k], near)
    ranges.window_high[k] = max(ranges.window_high[k], near)
    if ranges.seen[k] % _WINDOW == 0:
        _narrow(ranges, k)
        ranges.window_low[k] = ranges.window_high[k] = near


@inner
def _begin(ranges: Record, k: int, value: float) -> None:
    """Start from the median of the first three readings."""
    if ranges.seen[k] == 2:
        ranges.stray[k] = value
        return
    if ranges.seen[k] == 3:
        value = clamp(value, min(ranges.low[k], ranges.stray[k]), max(ranges.low[k], ranges.stray[k]))
    ranges.low[k] = ranges.high[k] = ranges.window_low[k] = ranges.window_high[k] = ranges.stray[k] = value


@inner
def _admit_stray(ranges: Record, k: int, value: float, near: float) -> float:
    """How far a far reading may stretch the range. A constant stream takes the nearer of two."""
    previous, ranges.stray[k] = ranges.stray[k], value
    if ranges.high[k] == ranges.low[k]:
        return value if abs(value - near) < abs(previous - near) else float(previous)
    apart, ranges.stray_seen[k] = ranges.seen[k] - ranges.stray_seen[k], ranges.seen[k]
    ranges.strays[k] = ranges.strays[k] + (4 if apart == 1 else 1) if apart <= _APART else 1
    if ranges.strays[k] < _STRAYS:
        return clamp(ranges.window_low[k], ranges.low[k], ranges.high[k])
    ranges.patience[k] = 0
    return near


@inner
def _narrow(ranges: Record, k: int) -> None:
    """Move toward the range of the last window, unless the stream was idle in it."""
    used = ranges.window_high[k] - ranges.window_low[k]
    lively = 4 * used > ranges.high[k] - ranges.low[k]
    ranges.patience[k] = min(max(ranges.patience[k] + (1 if lively else -1), -_PATIENCE), 7 * _PATIENCE)
    if lively or (used > 0 and ranges.patience[k] == -_PATIENCE):
        rate = 0.25 if lively else 1.0
        ranges.low[k] += rate * (ranges.window_low[k] - ranges.low[k])
        ranges.high[k] += rate * (ranges.window_high[k] - ranges.high[k])
