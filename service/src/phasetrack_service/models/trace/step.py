"""One reading through `trace`: scale it, place it on the ring or among the levels, and forecast."""

import math

import numpy as np

from ..base import MAX_CHANNELS, Reading, Weights
from ..envelope import clamp, contain, widen
from ..jit import array_at, inner, on_stack
from ..layout import Record
from .forecast import coast, learn_echoes, learn_gains, predict, reset_gains
from .levels import commonest, follow_levels
from .memory import make_room, whole_lag
from .review import review
from .ring import follow_ring
from .rows import UNITS, Channels
from .state import BLOCK, CHANNEL
from .stopwatch import STAGES, next_stage, stage, time_reading
from .template import after, carry_of
from .units import clear_levels

WARM_UP = 128
"""Readings before the levels are reported. A short cycle has its ring sooner."""

_REACH = 1e5  # how far a range may move from its unit before float32 serves it badly
_CHANNEL = CHANNEL.dtype


@inner
def step(state: Record, weights: Weights, reading: Reading, learn: bool, verdict: Record) -> None:
    channels = array_at(weights.ctypes.data, (state.channels,), _CHANNEL)
    verdict.born = verdict.renewed = False
    if learn and state.steps % BLOCK == 0 and state.memory.fresh:
        state.memory.fresh = False
        if review(state, channels):
            _start_afresh(state, channels, verdict)
    if learn and _learn_ranges(state, channels, reading):
        _forget(state, weights)
        _start_afresh(state, channels, verdict)
    scaled = on_stack((MAX_CHANNELS,), np.float64)[: len(channels)]
    present, wild = _take(state, channels, reading, learn, scaled)
    learn = learn and present
    state.steps += 1
    state.learned += learn
    state.memory.fresh |= learn
    low, high = state.ranges.low[0], state.ranges.high[0]
    height = math.nan if wild else (reading[0] - low) / (high - low + 1e-300)
    time_reading(state.stopwatch, height, channels[0].span, learn)
    if state.ring.cells:
        _on_ring(state, channels, scaled, learn, verdict)
    else:
        _on_levels(state, channels, scaled, present, learn and not wild, verdict)
    if wild or verdict.slot < 0:
        verdict.slot, verdict.confidence = -1, 0.0
    _report_forecast(state, channels, verdict)


@inner
def _start_afresh(state: Record, channels: Channels, verdict: Record) -> None:
    verdict.renewed, verdict.slot = True, -1
    if state.ring.cells == 0:  # under a ring they still tell whether the stream is discrete
        clear_levels(state.levels)
    for k in range(len(channels)):
        reset_gains(channels[k])


@inner
def _take(
    state: Record, channels: Channels, reading: Reading, learn: bool, scaled: Reading
) -> tuple[bool, bool]:
    """Scale a reading and add it to the trace, where the forecast stands in for a missing value.

    Returns whether it has any value, and whether one lies far outside its channel's range.
    """
    make_room(state.memory, channels)
    head, present, wild = state.memory.head, False, False
    for k in range(len(channels)):
        channel, value = channels[k], reading[k]
        scaled[k], channel.trace[head] = math.nan, channel.forecast
        if math.isnan(value):
            continue
        near = contain(state.ranges, k, value)
        present, wild = True, wild or near != value
        channel.trace[head] = _inward(state, k, near)
        scaled[k] = channel.trace[head]
        if learn and near == value:
            learn_gains(channel, scaled[k])
    return present, wild


@inner
def _learn_ranges(state: Record, channels: Channels, reading: Reading) -> bool:
    """Widen the ranges. Returns whether one has outgrown its unit, so that the map must start again."""
    outgrown = False
    for k in range(len(channels)):
        if math.isnan(reading[k]):
            continue
        widen(state.ranges, k, reading[k])
        low, span = state.ranges.low[k], state.ranges.high[k] - state.ranges.low[k]
        unit = state.unit[k]
        if unit == 0 or span > _REACH * unit or abs(low - state.origin[k]) + unit > _REACH * span:
            outgrown |= unit > 0
            state.origin[k], state.unit[k] = low, span
            if span > 0 and state.ring.cells == 0:
                state.memory.compared = -BLOCK  # the trace is flat or clipped until the range has opened
        channels[k].span = clamp(span / state.unit[k], 0.0, _REACH)
    return outgrown


@inner
def _forget(state: Record, weights: Weights) -> None:
    for i in range(len(weights)):
        weights[i] = 0
    state.ring.cells = state.free = state.memory.compared = 0
    state.memory.centre = state.stopwatch.span = 0.0


@inner
def _inward(state: Record, k: int, value: float) -> float:
    return clamp((value - state.origin[k]) / state.unit[k], -1e9, 1e9) if state.unit[k] > 0 else 0.0


@inner
def _on_ring(state: Record, channels: Channels, scaled: Reading, learn: bool, verdict: Record) -> None:
    ring, memory = state.ring, state.memory
    cell = follow_ring(ring, channels, scaled, learn)
    verdict.slot = cell if ring.known else -1
    verdict.confidence = clamp(ring.confidence - 0.4 * ring.astray[1 + ring.cell], 0.0, 1.0)
    verdict.position[0], verdict.departure = cell / ring.cells, ring.error + 1e-9  # 0 would mean none
    verdict.cycle, verdict.locked = ring.period, ring.unsupported <= 64 and not ring.idle
    lags = whole_lag(ring.period), memory.long_lag
    for k in range(len(channels)):
        channel, trace = channels[k], channels[k].trace[memory.head :]
        this, coming = channel.template[cell], channel.template[after(ring, ring.cell)]
        if math.isnan(scaled[k]):
            carry = 1 - (1 - carry_of(channel)) * ring.cells / ring.period
            channel.forecast = coast(channel, trace, this, coming, lags, carry)
            continue
        if learn and state.steps % 5 == 0:  # two slow figures need no more
            learn_echoes(channel, trace, this, lags)
        if ring.idle:
            channel.forecast = predict(channel, trace, (trace[0], trace[0], trace[0]), (0, 0))
            continue
        last = channel.preceding[cell] if cell == ring.cell and ring.period < UNITS + 1 else this
        channel.forecast = predict(channel, trace, (last, this, coming), lags)


@inner
def _on_levels(
    state: Record, channels: Channels, scaled: Reading, present: bool, learn: bool, verdict: Record
) -> None:
    watch, levels, now = state.stopwatch, state.levels, stage(state.stopwatch)
    if present:
        follow_levels(state, channels, scaled, now, learn, verdict)
    elif now < STAGES or (verdict.slot >= 0 and levels.stage[verdict.slot] < STAGES):
        verdict.slot, verdict.confidence = commonest(levels, now)
    else:
        verdict.confidence = max(0.95 * verdict.confidence, 0.01)
    unit = coming = verdict.slot
    if next_stage(watch, not present) != now:
        coming = commonest(levels, next_stage(watch, not present))[0]
    for k in range(len(channels)):
        channel, trace = channels[k], channels[k].trace[state.memory.head :]
        this = channel.level[unit] if unit >= 0 else trace[0]
        then = channel.level[coming] if coming >= 0 else this
        channel.forecast = predict(channel, trace, (this, this, then), (0, 0)) if present else then
    verdict.slot = unit if state.learned >= WARM_UP else -1
    verdict.position[0], verdict.departure = unit / UNITS if unit >= 0 else 1.0, 0.0
    lap = max(watch.interval.mean, watch.rest) if watch.interval.count else 0.0
    verdict.cycle = max(lap, 2 * levels.dwell if levels.dwell > 32 else 0.0)  # a long stay is no change
    verdict.locked = False


@inner
def _report_forecast(state: Record, channels: Channels, verdict: Record) -> None:
    """Keep the forecast near the range, so that coasting on it cannot run away."""
    for k in range(len(channels)):
        low, high = state.ranges.low[k], state.ranges.high[k]
        forecast, margin = state.origin[k] + state.unit[k] * channels[k].forecast, 0.02 * (high - low)
        verdict.forecast[k] = clamp(forecast, low - margin, high + margin)
        if verdict.forecast[k] != forecast:
            channels[k].forecast = _inward(state, k, verdict.forecast[k])
