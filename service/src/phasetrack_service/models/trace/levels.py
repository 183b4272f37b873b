"""The map for streams with no clock: a unit is a level, at one stage of the stopwatch."""

import math

import numpy as np

from ..base import Reading
from ..envelope import clamp, toward
from ..jit import inner, on_stack
from ..layout import Record
from ..simd import LANES, load, splat, total
from .rows import UNITS, Channels, Row, f32, peak

SETTLED = 3
"""Visits after which a unit is a phase."""

_MATURE = 50  # visits that a unit averages over
_KEEP = 256  # readings for which each visit, up to 64, keeps an unused phase from being replaced


@inner
def clear_levels(levels: Record) -> None:
    levels.crowding = 0.0
    for unit in range(UNITS):
        levels.visits[unit] = levels.used[unit] = 0


@inner
def _radius(levels: Record, channel: Record) -> float:
    """Levels closer than this are one."""
    radius = clamp(5 * channel.noise, channel.span / 24, channel.span / 7)
    return float(min(radius * (1 + levels.crowding), channel.span / 3) + 1e-9)


@inner
def _match(levels: Record, channels: Channels, reading: Reading, stage: int, closeness: Row) -> None:
    """1 / (1 + d²) for each unit of this stage, with d in radii; 0 for the others."""
    for unit in range(UNITS):
        closeness[unit] = 1
    for k in range(len(channels)):
        if not math.isnan(reading[k]):
            level, value = channels[k].level, f32(reading[k])
            scale = f32(1 / (_radius(levels, channels[k]) * math.sqrt(math.sqrt(len(channels)))))
            for unit in range(UNITS):
                distance = (value - level[unit]) * scale
                closeness[unit] += min(distance * distance, f32(1e4))
    for unit in range(UNITS):
        closeness[unit] = (
            f32((levels.stage[unit] == f32(stage)) & (levels.visits[unit] > 0)) / closeness[unit]
        )


@inner
def follow_levels(
    state: Record, channels: Channels, reading: Reading, stage: int, learn: bool, verdict: Record
) -> None:
    """Put the unit that holds a reading in the verdict. A reading that none holds starts a new one."""
    levels, closeness = state.levels, on_stack((UNITS,), np.float32)
    _match(levels, channels, reading, stage, closeness)
    unit, verdict.slot = peak(closeness, UNITS), -1
    best, closeness[unit] = closeness[unit], 0
    if not best >= 0.5:
        if learn:
            _add(state, channels, reading, stage)
        return
    rival = peak(closeness, UNITS)
    if learn:
        if closeness[rival] > 0.5 and _twins(levels, channels, unit, rival):
            unit, rival = (unit, rival) if levels.visits[unit] >= levels.visits[rival] else (rival, unit)
            levels.visits[rival] = levels.used[rival] = closeness[rival] = 0
        _visit(state, channels, reading, unit)
        verdict.born = levels.visits[unit] == SETTLED
    if levels.visits[unit] >= SETTLED:
        odds = closeness[rival] / best
        verdict.slot, verdict.confidence = unit, clamp(1 / (1 + odds**8), 0.0, 1.0)


@inner
def _visit(state: Record, channels: Channels, reading: Reading, unit: int) -> None:
    levels = state.levels
    levels.used[unit], levels.visits[unit] = state.steps, min(levels.visits[unit] + 1, 1e4)
    for k in range(len(channels)):
        if not math.isnan(reading[k]):
            level = channels[k].level
            level[unit] = toward(level[unit], reading[k], 1 / min(levels.visits[unit], _MATURE))


@inner
def _twins(levels: Record, channels: Channels, unit: int, other: int) -> bool:
    for k in range(len(channels)):
        if abs(channels[k].level[unit] - channels[k].level[other]) > 0.7 * _radius(levels, channels[k]):
            return False
    return True


@inner
def _add(state: Record, channels: Channels, reading: Reading, stage: int) -> None:
    """Put a unit on the reading, in place of the one longest out of use, if any can be spared."""
    levels, spare, earliest = state.levels, -1, state.steps
    for unit in range(UNITS):
        due = levels.used[unit] + int(_KEEP * clamp(levels.visits[unit] - SETTLED + 1, 0, 64))
        if due < earliest:
            spare, earliest = unit, due
    crowded = spare < 0 or (levels.visits[spare] > 0 and state.steps - levels.used[spare] < 4 * _KEEP)
    levels.crowding = toward(levels.crowding, 8 * crowded, 0.004 if crowded else 0.001)
    if spare >= 0:
        levels.stage[spare], levels.visits[spare], levels.used[spare] = stage, 1, state.steps
        for k in range(len(channels)):
            channels[k].level[spare] = channels[k].forecast if math.isnan(reading[k]) else reading[k]


@inner
def commonest(levels: Record, stage: int) -> tuple[int, float]:
    """The phase most often seen at a stage, or -1, and its share of the visits."""
    visits = on_stack((UNITS,), np.float32)
    for unit in range(UNITS):
        visits[unit] = levels.visits[unit] * f32(levels.stage[unit] == f32(stage))
    unit, summed = peak(visits, UNITS), splat(f32(0))
    for at in range(0, UNITS, LANES):
        summed = summed + load(visits, at)
    return (unit, clamp(visits[unit] / total(summed), 0.0, 1.0)) if visits[unit] >= SETTLED else (-1, 0.0)


@inner
def learn_noise(channel: Record, step: float) -> None:
    """Follow the median step between readings, which ignores the jumps between levels."""
    if abs(step) > channel.noise:
        channel.noise = max(channel.noise * 1.02, channel.span * 1e-3)
    else:
        channel.noise = max(channel.noise / 1.02, 1e-9)
