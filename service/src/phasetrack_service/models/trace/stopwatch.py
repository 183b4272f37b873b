"""The time since an appliance last started, for cycles that keep no fixed period."""

import math

from ..envelope import clamp, toward
from ..jit import inner
from ..layout import Record

STAGES = 18
"""The stopwatch shows 0 at a start and this once the cycle should be long over."""

_ON_OFF = 0.08  # a stream that is either on or off has fewer readings than this in between


@inner
def time_reading(watch: Record, height: float, span: float, learn: bool) -> None:
    """Take a reading's height in its range. A start is a high reading after a rest; a pause is shorter."""
    watch.age += 1
    if math.isnan(height):
        _coast(watch)
        return
    if learn:
        watch.between = toward(watch.between, 0.25 < height < 0.5, 1 / (50 + 4 * watch.interval.mean))
        if span > 5 * watch.span:  # what was timed so far was noise
            watch.span, watch.rest = span, 0.0
    if height < (0.45 if watch.rested else 0.3):
        watch.rested += 1
    elif watch.rested:
        started = watch.rested > _longest_pause(watch)
        if learn and started:
            _learn(watch)
        elif learn:
            watch.rest *= 0.98  # so that a cycle that has become quicker is noticed in the end
        watch.age, watch.rested = 0 if started else watch.age, 0


@inner
def _longest_pause(watch: Record) -> float:
    """A pause is short beside the usual rest, and not long beside the run that it interrupts."""
    if watch.run.regular:
        return float(0.5 * min(watch.rest, math.sqrt(watch.rest * watch.run.mean)))
    return float(min(0.5 * watch.rest, 3 * (watch.age - watch.rested)))


@inner
def _coast(watch: Record) -> None:
    """With no reading to go by, a regular cycle starts again on time."""
    watch.rested += watch.rested > 0
    if _due(watch, watch.age):
        watch.age = watch.rested = 0


@inner
def _due(watch: Record, age: int) -> bool:
    return bool(watch.interval.regular and watch.interval.mean <= age + 0.5 < 2 * watch.interval.mean)


@inner
def _learn(watch: Record) -> None:
    if watch.rest == 0 or (watch.run.count < 4 and watch.rested > 4 * watch.rest):  # those were pauses
        watch.rest = watch.rested
        watch.interval.count = watch.interval.regular = watch.run.count = watch.run.regular = 0
        return
    # A lap through many levels adds up many durations, which makes it look more regular than they are.
    limit = 0.12 if watch.between < _ON_OFF else 0.06
    _measure(watch.interval, watch.age, limit)
    _measure(watch.run, watch.age - watch.rested, limit)
    watch.rest = toward(watch.rest, min(watch.rested, 3 * watch.rest), 0.2)


@inner
def _measure(length: Record, steps: int, limit: float) -> None:
    """A length is regular if its deviation is within the limit, and far within it while there are few."""
    length.count += 1
    if length.count == 1:
        length.mean = steps
        return
    error = clamp(steps - length.mean, -0.7 * length.mean, 0.7 * length.mean)
    length.mean += error / min(length.count, 8)
    length.deviation = toward(
        length.deviation, abs(error) / (length.mean + 1e-9), 1 / min(length.count - 1, 32)
    )
    limit *= (1.4 if length.regular else 1.0) * (length.count - 1) / (length.count + 1)
    length.regular = length.mean > 4 and length.deviation < limit


@inner
def _horizon(watch: Record) -> float:
    """For how long after a start the time says something about the stream; 0 if it says nothing."""
    if watch.interval.regular:
        return float(1.25 * watch.interval.mean)
    return float(1.5 * watch.run.mean) if watch.run.regular else 0.0


@inner
def _stage_at(watch: Record, age: int) -> int:
    reach = _horizon(watch)
    return int(clamp(age * STAGES / max(reach, STAGES), 0, STAGES)) if reach > 0 else STAGES


@inner
def stage(watch: Record) -> int:
    return _stage_at(watch, watch.age)


@inner
def next_stage(watch: Record, coasting: bool) -> int:
    return _stage_at(watch, 0 if coasting and _due(watch, watch.age + 1) else watch.age + 1)


@inner
def switches(watch: Record) -> bool:
    """Whether the stream switches on and off at regular intervals, as a thermostat does."""
    return bool(
        watch.interval.regular
        and watch.interval.mean > 11
        and watch.between < _ON_OFF
        and watch.interval.deviation > 0.005
    )
