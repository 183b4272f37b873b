"""Surprise, forecast skill and lasting changes of dynamics.

Readings are summed up in blocks of whole cycles, so that an ordinary cycle looks the same in every block.
A change is a run of blocks that all differ from the usual block by much more than blocks usually do.
"""

import math
from typing import NamedTuple

from ..models.base import MAX_CHANNELS, Reading
from ..models.envelope import clamp, contain, toward
from ..models.jit import inlined, inner
from ..models.layout import Layout, Record, counter, flag, integer, real
from .scaling import to_stream

# What is measured of each channel in a block. The error is the model's own departure where it gives one,
# since a forecast that looks a lap back repeats a passing fault for several laps.
_LEVEL, _SPREAD, _ERROR, _FIGURES = range(4)

_SHORTEST = 16  # readings in a block
_WEEK = 7  # short blocks in a long one, which hides a weekend and so shows up a holiday
_SKIPPED = 2  # short blocks that are still settling, at the start and after a change
_MEMORY = 32  # blocks
_CALM = 1600  # readings without a change, after which what looks like one is no slow cycle
_MOST = 100.0  # for a surprise or a size: a stream that has never moved has no usual error to go by


class _Rule(NamedTuple):
    skipped: int
    settling: int  # blocks that show what is usual
    deviations: float  # a block is odd beyond this many,
    floor: float  # plus this share of the least shift that counts
    run: int  # odd blocks in a row that make a change


_SHORT, _LONG = _Rule(_SKIPPED, 8, 4.0, 1.0, 4), _Rule(0, 4, 2.0, 0.7, 2)

_SHAPE = (MAX_CHANNELS, _FIGURES)
_BLOCKS = Layout(
    count=counter(),  # since the last change
    sums=real(_SHAPE),
    usual=real(_SHAPE),
    deviation=real(_SHAPE),
    run=integer(-_SHORT.run, _SHORT.run, _SHAPE, "i1"),  # signed by the direction
)

DETECTOR = Layout(
    seen=counter(),
    error=real(),  # the forecast's usual error, in spans
    naive=real(),  # that of the last value as a forecast
    cycle=real(),  # as it was when this block began
    locked=flag(),  # likewise
    basis=real(),  # the length of the blocks that showed what is usual
    calm=counter(),  # readings since they began
    filled=counter(),  # readings in this block
    previous=real(MAX_CHANNELS),
    present=real(MAX_CHANNELS),  # values in this block
    renewed=flag(),  # the model has changed its map in this block
    short=_BLOCKS,
    long=_BLOCKS,
)


@inlined
def assess(detector: Record, scale: Record, reading: Reading, verdict: Record) -> tuple[float, float]:
    """The surprise of a reading, given the verdict before it, and the size of the change it reveals or 0."""
    error = naive = raw_error = 0.0
    ranges, heard = scale.ranges, False
    for k in range(len(reading)):
        if math.isnan(reading[k]):
            continue
        value, span = contain(ranges, k, reading[k]), ranges.high[k] - ranges.low[k]
        forecast = contain(ranges, k, to_stream(scale, k, verdict.forecast[k]))
        weight, heard = 1 / (span * len(reading) + 1e-300), True
        raw_error += abs(reading[k] - forecast) * weight
        error += abs(value - forecast) * weight
        naive += abs(value - contain(ranges, k, detector.previous[k])) * weight
        detector.previous[k] = value
        _gather(
            detector, k, value, verdict.departure * span if verdict.departure > 0 else abs(value - forecast)
        )
    if not heard:
        return 0.0, 0.0
    surprise = clamp(raw_error / (detector.error + 1e-3), 0.0, _MOST) if detector.seen > _SHORTEST else 0.0
    detector.seen += 1
    rate = 1 / min(detector.seen, 1000)
    detector.error, detector.naive = toward(detector.error, error, rate), toward(detector.naive, naive, rate)
    detector.filled += 1
    detector.calm += 1
    detector.renewed |= verdict.renewed
    if detector.filled < _SHORTEST or detector.filled < _block_length(min(detector.cycle, verdict.cycle)):
        return surprise, 0.0
    return surprise, _end_block(detector, len(reading), verdict)


@inner
def skill(detector: Record) -> float:
    """The share of the last value's error that the forecast avoids."""
    return 1 - detector.error / detector.naive if detector.naive > 0 else math.nan


@inner
def _block_length(cycle: float) -> float:
    return cycle * math.ceil(_SHORTEST / cycle) - 0.5 if cycle >= 1 else _SHORTEST


@inlined
def _gather(detector: Record, k: int, value: float, error: float) -> None:
    sums = detector.short.sums
    sums[k, _LEVEL] += value
    sums[k, _SPREAD] += abs(value - detector.short.usual[k, _LEVEL])
    sums[k, _ERROR] += error * error
    detector.present[k] += 1


@inner
def _end_block(detector: Record, channels: int, verdict: Record) -> float:
    """The size of the change that this block completes, or 0."""
    short, long = detector.short, detector.long
    _average(detector, channels)
    size = _judge(short, channels, _SHORT)
    if short.count > _SKIPPED and short.count % _WEEK == _SKIPPED:
        size = max(size, _judge(long, channels, _LONG))
    if detector.renewed and detector.locked and detector.calm > _CALM:
        stretch = abs(verdict.cycle - detector.cycle) / (0.2 * detector.cycle + 1e-9)
        size = max(size, clamp(stretch, 0.0, _MOST) if stretch > 1 and verdict.locked else 0.0)
    trusted = (detector.locked and verdict.locked) or detector.calm > _CALM
    length = _block_length(verdict.cycle)
    if size > 0 or detector.renewed or not 0.4 * length < detector.basis < 2.5 * length:
        short.count = long.count = detector.calm = 0
        detector.basis = length
    detector.cycle, detector.locked = verdict.cycle, verdict.locked
    detector.filled, detector.renewed = 0, False
    return size if trusted else 0.0


@inner
def _average(detector: Record, channels: int) -> None:
    """Turn the short block's sums into means, and add them to the long block."""
    short, long = detector.short, detector.long
    for k in range(channels):
        present, detector.present[k] = detector.present[k], 0
        for figure in range(_FIGURES):
            mean = short.sums[k, figure] / present if present > 0 else short.usual[k, figure]
            if figure == _ERROR and present > 0:  # a root mean square shows a few wrong readings in a lap
                mean = math.sqrt(abs(mean))
            short.sums[k, figure] = mean
            if short.count >= _SKIPPED + _SHORT.settling:  # one bad day must not make a bad week
                usual, limit = short.usual[k, figure], _limit(short, k, figure, _SHORT)
                mean = clamp(mean, usual - limit, usual + limit)
            long.sums[k, figure] = long.sums[k, figure] + mean / _WEEK if short.count >= _SKIPPED else 0.0


@inner
def _judge(blocks: Record, channels: int, rule: _Rule) -> float:
    """Weigh a block's means against the usual ones and learn from them. Returns a change's size, or 0."""
    size, learned = 0.0, blocks.count - rule.skipped
    for k in range(channels):
        for figure in range(_FIGURES):
            deviation = blocks.deviation[k, figure]
            shift, blocks.sums[k, figure] = blocks.sums[k, figure] - blocks.usual[k, figure], 0.0
            limit = _limit(blocks, k, figure, rule)
            # An error that falls is the model learning, not a change.
            odd = learned >= rule.settling and (shift > limit or (shift < -limit and figure < _ERROR))
            if _extend_run(blocks.run[k], figure, shift if odd else 0.0) >= rule.run:
                size = max(size, clamp(abs(shift) / limit, 1.0, _MOST))
            if odd:
                shift = math.copysign(limit / 4, shift)
            usual = blocks.usual[k, figure]
            blocks.usual[k, figure] = toward(usual, usual + shift, 1 / min(max(learned, 0) + 1, _MEMORY))
            rate = 1 / min(max(learned, 1), _MEMORY)
            blocks.deviation[k, figure] = toward(deviation, abs(shift), rate) if learned > 0 else 0.0
    blocks.count += 1
    return size


@inner
def _limit(blocks: Record, k: int, figure: int, rule: _Rule) -> float:
    """The shift that makes a block odd. Part of it is what is too small to count, however steady a stream."""
    usual = blocks.usual[k]
    spread = usual[_SPREAD] + 1e-9 * abs(usual[_LEVEL])
    least = 0.3 * spread if figure < _ERROR else 0.2 * usual[figure] + 0.03 * spread
    deviations = rule.deviations if figure < _ERROR else _SHORT.deviations  # errors come in bursts
    caution = 1 + 1 / max(blocks.count - rule.skipped, 1)  # a few blocks may well have been too alike
    return float(caution * deviations * blocks.deviation[k, figure] + rule.floor * least)


@inner
def _extend_run(runs: Record, figure: int, shift: float) -> int:
    side = int(shift > 0) - int(shift < 0)
    length = min(max(runs[figure] * side, 0) + 1, _SHORT.run) if side else 0
    runs[figure] = side * length
    return int(length)
