"""The map for streams that keep time: a ring of cells, one lap to a period, each with a typical value."""

import math

import numpy as np

from ..base import Reading
from ..envelope import clamp, toward
from ..jit import inner, on_stack
from ..layout import Record
from .belief import stand_at_end, update_belief
from .rows import UNITS, Channels
from .template import TURNS, after, expect, learn_cell, seed_template, tolerance, vagueness, weigh

_LAPS, _TURNS = 16, 384  # the ring averages over whichever is longer


@inner
def cells_for(period: float) -> int:
    """One cell for each reading of a lap, or for each two, or three, so that there are at most 64."""
    return int(clamp(period / math.ceil(period / (UNITS + 0.5)) + 0.1, 2, UNITS))


@inner
def seed_ring(ring: Record, channels: Channels, head: int, period: float) -> None:
    """Lay the latest lap of the trace around a new ring."""
    ring.cells, ring.period, ring.progress = cells_for(period), period, 0.0
    stand_at_end(ring)
    ring.anchor, ring.known, ring.broken = ring.cell, True, False
    ring.confidence = 0.5
    ring.turns = ring.still = ring.failing = ring.unsupported = ring.idle = 0
    ring.strain, ring.slips, ring.jumps = 0.0, 0.0, 0.1 / ring.cells
    for c in range(UNITS):
        ring.visits[c] = 2
    for k in range(len(channels)):
        seed_template(ring, channels[k], channels[k].trace[head:])


@inner
def follow_ring(ring: Record, channels: Channels, reading: Reading, learn: bool) -> int:
    """Take one reading and return its cell. The ring turns once a cell has had its share of readings."""
    for k in range(len(channels)):
        if not math.isnan(reading[k]):
            channels[k].gathered += reading[k]
            channels[k].present += 1
    ring.progress += ring.cells
    if ring.progress < ring.period - 0.5:
        return after(ring, ring.cell)
    ring.progress -= ring.period
    _turn(ring, channels, learn)
    return int(ring.cell)


@inner
def _turn(ring: Record, channels: Channels, learn: bool) -> None:
    evidence = on_stack((UNITS,), np.float32)
    for c in range(UNITS):
        evidence[c] = 1
    heard = _listen(ring, channels)
    for k in range(len(channels)):
        if heard and channels[k].present > 0:
            weigh(channels[k], ring.cells, evidence)
    if heard:
        _feel_strain(ring, channels, learn)
    ring.anchor = after(ring, ring.anchor)
    fits = update_belief(ring, evidence)
    ring.known = (fits and not _strange(ring, channels)) if heard else (ring.known and not ring.idle)
    if heard and learn:
        _count_turn(ring)
    for k in range(len(channels)):
        channel = channels[k]
        if heard and learn and channel.present > 0:
            learn_cell(ring, channel)
        channel.last = channel.gathered if channel.present > 0 else expect(channel, ring.cell)
        channel.gathered = channel.present = 0


@inner
def _listen(ring: Record, channels: Channels) -> bool:
    """Turn each channel's sum into its mean. Returns whether there is anything to go by.

    A stream is idle once it has stood still for two laps, or has gone quiet where the ring is failing.
    """
    heard = moved = lively = False
    for k in range(len(channels)):
        channel, rate = channels[k], 1 / max(ring.cells, 8)
        if channel.present > 0:
            value = channel.gathered = channel.gathered / channel.present
            channel.recent_spread = toward(channel.recent_spread, abs(value - channel.recent_mean), rate)
            channel.recent_mean = toward(channel.recent_mean, value, rate)
            heard, moved = True, moved or abs(value - channel.last) > 0.25 * channel.plain_scatter
            lively |= channel.recent_spread > (0.6 if ring.idle else 0.4) * channel.spread
    if heard:
        ring.still = 0 if moved else ring.still + 1
        idle = ring.still > 2 * ring.cells or (not lively and (ring.idle or ring.failing > 8))
        if ring.idle and not idle:
            ring.failing, ring.strain = 0, ring.usual_strain
        ring.idle = idle
    return heard and not ring.idle


@inner
def _strange(ring: Record, channels: Channels) -> bool:
    """Whether this reading and those just before it are far from anything that their cells have seen."""
    ratio = 0.0
    for k in range(len(channels)):
        channel = channels[k]
        if channel.present > 0:
            error = abs(channel.gathered - expect(channel, ring.cell))
            ratio = max(ratio, error / tolerance(channel, ring.cell))
    ring.strangeness = toward(ring.strangeness, min(ratio, 1.5), 0.2)
    return bool(ratio > 0.6 and ring.strangeness > 0.7)


@inner
def _feel_strain(ring: Record, channels: Channels, learn: bool) -> None:
    """Count the turns for which a ring that used to fit closely has fitted badly, or any ring not at all."""
    error, close = 0.0, ring.failing > 0
    for k in range(len(channels)):
        channel = channels[k]
        if channel.present > 0:
            error += abs(channel.gathered - expect(channel, after(ring, ring.cell))) / max(channel.span, 1e-9)
            close |= vagueness(channel) < 0.5
    ring.error, ring.strain = error, toward(ring.strain, error, 1 / max(ring.cells, 24))
    strained = close and ring.turns > 2 * ring.cells + 48 and ring.strain > 2.2 * ring.usual_strain + 0.02
    failing = strained or not ring.known
    ring.failing = ring.failing + 1 if failing else 0
    rate = 0.0005 if failing else 1 / min(ring.turns + 1, 2 * TURNS)
    if learn:
        ring.usual_strain = toward(ring.usual_strain, error, rate)


@inner
def _count_turn(ring: Record) -> None:
    """Learn how often the stream leaves the clock, from where the belief settles."""
    moved = ring.confidence > 0.9 and ring.cell != ring.anchor
    near = ring.cell == after(ring, ring.anchor) or ring.anchor == after(ring, ring.cell)
    memory = max(_LAPS * ring.cells, _TURNS)
    ring.slips = min(toward(ring.slips, moved and near, 1 / memory), 0.2)
    ring.jumps = min(toward(ring.jumps, moved and not near, 1 / memory), 0.2)
    if moved:
        ring.anchor = ring.cell
    ring.visits[ring.cell] = min(ring.visits[ring.cell] + ring.confidence, memory / ring.cells)
    ring.turns += 1
