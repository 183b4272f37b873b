"""The map for streams with no clock: a unit is a level, at one stage of the stopwatch.

The nearest unit learns from a reading. The one reported is the likeliest, given that levels tend to last.
"""

import math

import numpy as np

from ..base import Reading
from ..envelope import clamp, toward
from ..jit import inner, on_stack
from ..layout import Record
from .routes import follow_route
from .rows import UNITS, Channels, Row, f32, peak, row_sum
from .stopwatch import STAGES
from .units import SETTLED, claim, release, touch

_MATURE = 50  # visits that a unit averages over
_LISTEN = 24  # readings that only show the noise, before there is a second unit
# In widths: a reading this far from every unit starts a new one, and units this close are one.
_FAR, _TWINS = 4.5, 2.5
_BROAD = 1.9  # a mean squared distance that shows two levels in one unit


@inner
def _width(levels: Record, channel: Record) -> float:
    """The standard deviation of the readings of one level."""
    width = max(channel.noise, channel.span / 108) * (1 + levels.crowding)
    return float(min(width, channel.span / 7) + 1e-9)


@inner
def _match(levels: Record, channels: Channels, reading: Reading, stage: int, closeness: Row) -> None:
    """1 / (1 + d² / 32) for each unit of this stage, with d in widths; 0 for the others."""
    for unit in range(UNITS):
        closeness[unit] = 1
    for k in range(len(channels)):
        if not math.isnan(reading[k]):
            level, value = channels[k].level, f32(reading[k])
            scale = f32(1 / (_width(levels, channels[k]) * math.sqrt(32 * math.sqrt(len(channels)))))
            for unit in range(UNITS):
                distance = (value - level[unit]) * scale
                closeness[unit] += min(distance * distance, f32(1e4))
    for unit in range(UNITS):
        closeness[unit] = (
            f32((levels.stage[unit] == f32(stage)) & (levels.visits[unit] > 0)) / closeness[unit]
        )


@inner
def _within(closeness: float, widths: float) -> bool:
    return closeness * (32 + widths * widths) >= 32


@inner
def follow_levels(
    state: Record, channels: Channels, reading: Reading, stage: int, learn: bool, verdict: Record
) -> None:
    """Put the unit that holds a reading in the verdict."""
    levels, closeness = state.levels, on_stack((UNITS,), np.float32)
    _match(levels, channels, reading, stage, closeness)
    if learn:
        _learn(state, channels, reading, stage, closeness)
    unit, verdict.confidence = _believe(levels, closeness)
    if not (_within(closeness[unit], _FAR) and levels.visits[unit] >= SETTLED):
        verdict.slot = -1
        return
    if learn:
        levels.moves = toward(levels.moves, unit != levels.unit, _rate(levels))
    levels.unit = unit
    if stage == STAGES:
        unit = follow_route(state, channels, unit, verdict.confidence, learn)
    verdict.slot, verdict.born = unit, not levels.reported[unit]
    levels.reported[unit] = True


@inner
def _rate(levels: Record) -> float:
    return float(1 / min(levels.age + 1, 400))


@inner
def _believe(levels: Record, closeness: Row) -> tuple[int, float]:
    """A forward filter in which a level stays or moves to any other. Returns its peak and its height."""
    belief, moves = levels.belief[:], clamp(levels.moves, 0.004, 1.0)
    stay, enter = f32(1 - moves), f32(moves / 3)
    for unit in range(UNITS):
        fit = max(closeness[unit], f32(0.1))
        for _ in range(4):  # the 16th power is close to a Gaussian
            fit *= fit
        settled = f32((levels.visits[unit] >= SETTLED) & (closeness[unit] > 0))
        proven = min(levels.visits[unit], f32(_MATURE)) * f32(1 / _MATURE)
        belief[unit] = (stay * belief[unit] + enter * proven) * fit * settled
    scale = f32(1) / (row_sum(belief) + f32(1e-30))
    for unit in range(UNITS):
        belief[unit] = min(belief[unit] * scale, f32(1))
    unit = peak(belief, UNITS)
    return unit, clamp(belief[unit], 0.0, 1.0)


@inner
def _learn(state: Record, channels: Channels, reading: Reading, stage: int, closeness: Row) -> None:
    """Move the nearest unit, merge it with its twin or split it. A reading that none holds starts a unit."""
    levels, unit = state.levels, peak(closeness, UNITS)
    best, closeness[unit] = closeness[unit], 0
    rival = peak(closeness, UNITS)
    second, closeness[unit] = closeness[rival] * (rival != unit), best
    if best > 0:
        _learn_noise(state, channels, reading, unit)
        between = second > 0 and 1 / second - 1 < 4 * (1 / best - 1)
        levels.between = toward(levels.between, between, _rate(levels))
        levels.age += 1
        if levels.age < _LISTEN:
            return
    if not _within(best, _FAR):
        _add(state, channels, reading, stage)
        return
    if _within(second, _FAR) and _twins(levels, channels, unit, rival):
        unit, rival = (unit, rival) if levels.visits[unit] >= levels.visits[rival] else (rival, unit)
        release(levels, rival)
    touch(state, unit)
    broad = levels.scatter[unit] > _BROAD and not _within(best, 1.5)
    # A broad unit leaves the reading to a new one, and steps back from it.
    _move(levels, channels, reading, unit, -0.6 if broad else 1 / min(levels.visits[unit], _MATURE))
    if broad:
        levels.scatter[unit] = 0
        _add(state, channels, reading, stage)


@inner
def _move(levels: Record, channels: Channels, reading: Reading, unit: int, rate: float) -> None:
    most = 0.0
    for k in range(len(channels)):
        if not math.isnan(reading[k]):
            channel = channels[k]
            distance = (reading[k] - channel.level[unit]) / max(_width(levels, channel), channel.span / 48)
            most = max(most, distance * distance)
            channel.level[unit] = toward(channel.level[unit], reading[k], rate)
    levels.scatter[unit] = toward(levels.scatter[unit], most / math.sqrt(len(channels)), 0.5 / _MATURE)


@inner
def _twins(levels: Record, channels: Channels, unit: int, other: int) -> bool:
    for k in range(len(channels)):
        if abs(channels[k].level[unit] - channels[k].level[other]) > _TWINS * _width(levels, channels[k]):
            return False
    return True


@inner
def _add(state: Record, channels: Channels, reading: Reading, stage: int) -> None:
    unit = claim(state, stage, stage == STAGES)
    if unit >= 0:
        for k in range(len(channels)):
            channels[k].level[unit] = channels[k].forecast if math.isnan(reading[k]) else reading[k]


@inner
def _learn_noise(state: Record, channels: Channels, reading: Reading, unit: int) -> None:
    """Follow the size that three steps in ten are below, which is 0.545 standard deviations.

    Most weight is on the steps of the distance from the nearest unit, which jumps do not inflate. The
    rest is on the reading's own steps, or a level that is cut into many units would seem quiet, and stay so.
    """
    age = state.levels.age
    for k in range(len(channels)):
        if math.isnan(reading[k]):
            continue
        channel, residue = channels[k], reading[k] - channels[k].level[unit]
        step, limit = reading[k] - channel.trace[state.memory.head + 1], 0.545 * channel.noise
        small = 0.7 * (abs(residue - channel.residue) < limit) + 0.3 * (abs(step) < limit)
        noise = channel.noise * (1 + max(4 / (age + 8), 0.008) * (0.3 - small))
        if age < 4 or age == _LISTEN:  # a first guess; later, jumps have counted as noise in a lone unit
            noise = channel.span / 8 if age < 4 else noise / 2
        channel.noise, channel.residue = clamp(noise, channel.span / 200, channel.span), residue


@inner
def commonest(levels: Record, stage: int) -> tuple[int, float]:
    """The phase most often seen at a stage, or -1, and its share of the visits."""
    visits = on_stack((UNITS,), np.float32)
    for unit in range(UNITS):
        visits[unit] = levels.visits[unit] * f32((levels.stage[unit] == f32(stage)) & levels.reported[unit])
    unit = peak(visits, UNITS)
    return (unit, clamp(visits[unit] / row_sum(visits), 0.0, 1.0)) if visits[unit] >= SETTLED else (-1, 0.0)


@inner
def discrete(levels: Record, channel: Record) -> bool:
    """Whether the stream stays on narrow levels, with few readings between them."""
    narrow = levels.age > _LISTEN and channel.noise < channel.span / 12
    return bool(narrow and levels.between < 0.12 and levels.moves < 0.6)
