"""The map for streams that keep time: a ring of cells, one lap to a period, each with a typical value."""

import math

import numpy as np

from ..base import Reading
from ..envelope import clamp, toward
from ..jit import inner, on_stack
from ..layout import Record
from .belief import stand_at_end, update_belief
from .memory import whole_lag
from .rows import UNITS, Channels, Row, f32

_LAPS = 16  # that a cell averages over
_TURNS = 250  # that the figures shared by all cells average over


@inner
def cells_for(period: float) -> int:
    """One cell for each reading of a lap, or for each two, or three, so that there are at most 64."""
    return int(clamp(period / math.ceil(period / (UNITS + 0.5)) + 0.1, 2, UNITS))


@inner
def after(ring: Record, cell: int) -> int:
    return cell + 1 if cell + 1 < ring.cells else 0


@inner
def seed_ring(ring: Record, channels: Channels, head: int, period: float) -> None:
    """Lay the latest lap of the trace around a new ring."""
    ring.cells, ring.period, ring.progress = cells_for(period), period, 0.0
    stand_at_end(ring)
    ring.anchor, ring.confidence, ring.known, ring.broken = ring.cell, 0.5, True, False
    ring.turns = ring.still = ring.failing = ring.unsupported = ring.idle = 0
    ring.strain, ring.slips, ring.jumps = 0.0, 0.0, 0.1 / ring.cells
    for c in range(UNITS):
        ring.visits[c] = 2
    for k in range(len(channels)):
        _seed_channel(ring, channels[k], channels[k].trace[head:])


@inner
def _seed_channel(ring: Record, channel: Record, trace: Row) -> None:
    width, mean, roughness, spread = ring.period / ring.cells, 0.0, 0.0, 0.0
    for back in range(ring.cells):
        first, last = whole_lag(back * width + 1) - 1, whole_lag((back + 1) * width)
        value = 0.0
        for i in range(first, last):
            value += trace[i] / (last - first)
        _set_template(ring, channel, ring.cells - 1 - back, value)
        mean += value / ring.cells
    for c in range(ring.cells):
        roughness += abs(channel.template[c] - channel.preceding[c]) / ring.cells
        spread += abs(channel.template[c] - mean) / ring.cells
    channel.recent_mean, channel.recent_spread, channel.spread = mean, spread, spread
    channel.last, channel.gathered, channel.present = channel.preceding[0], 0, 0
    channel.plain_mean, channel.plain_scatter, channel.usual = mean, roughness, 0.3 * roughness
    for c in range(UNITS):
        channel.scatter[c] = max(channel.usual, 0.2 * abs(channel.template[c] - channel.preceding[c]))
    for i in range(2):
        channel.carry[i] = channel.plain_carry[i] = 0


@inner
def _set_template(ring: Record, channel: Record, cell: int, value: float) -> None:
    channel.template[cell] = channel.preceding[after(ring, cell)] = value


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
            _weigh(channels[k], evidence)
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
            _learn(ring, channel)
        channel.last = channel.gathered if channel.present > 0 else _expect(channel, ring.cell)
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
            error = abs(channel.gathered - _expect(channel, ring.cell))
            ratio = max(ratio, error / _tolerance(channel, ring.cell))
    ring.strangeness = toward(ring.strangeness, min(ratio, 1.5), 0.2)
    return bool(ratio > 0.6 and ring.strangeness > 0.7)


@inner
def _tolerance(channel: Record, cell: int) -> float:
    """About four usual errors."""
    return float(2 * (channel.scatter[cell] + channel.usual + _floor(channel)))


@inner
def _slope(moments: Row) -> float:
    return clamp(moments[0] / (moments[1] + f32(1e-20)), 0.0, 1.0)


@inner
def carry_of(channel: Record) -> float:
    """The share of a departure from the template that tends to remain a cell later."""
    return _slope(channel.carry)


@inner
def _expect(channel: Record, cell: int) -> float:
    """A cell's template, plus the part of the last departure from it that tends to carry over."""
    return float(channel.template[cell] + carry_of(channel) * (channel.last - channel.preceding[cell]))


@inner
def _plain_error(channel: Record) -> float:
    carried = _slope(channel.plain_carry) * (channel.last - channel.plain_mean)
    return float(channel.gathered - channel.plain_mean - carried)


@inner
def _floor(channel: Record) -> float:
    """The least scatter that is believed."""
    return float(0.02 * channel.plain_scatter + 1e-9)


@inner
def _vagueness(channel: Record) -> float:
    """The share of a channel's movement that the ring leaves unexplained."""
    return clamp(channel.usual / (channel.plain_scatter + f32(1e-9)), 0.0, 1.0)


@inner
def _rarity(error: float, width: float) -> float:
    """The reciprocal of the density of Student's t with 3 degrees of freedom, up to a constant."""
    z = error / width
    tail = f32(3) + np.minimum(z * z, f32(1e6))
    return float(width * tail * tail)


@inner
def _weigh(channel: Record, evidence: Row) -> None:
    """Multiply in how much likelier the reading is in each cell than with no ring.

    The vaguer the ring, the more tightly the ratio is bounded, so that one odd day cannot turn it.
    """
    carry, floor = f32(carry_of(channel)), _floor(channel)
    plain = f32(_rarity(_plain_error(channel), channel.plain_scatter + floor))
    value, shared = channel.gathered - carry * channel.last, f32(0.15 * channel.usual + floor)
    bound = f32(0.45 * _vagueness(channel) + 1e-3)
    for c in range(UNITS):
        error = value - channel.template[c] + carry * channel.preceding[c]
        own = f32(_rarity(error, f32(0.85) * channel.scatter[c] + shared))
        evidence[c] *= (plain + bound * own) / (own + bound * plain)


@inner
def _feel_strain(ring: Record, channels: Channels, learn: bool) -> None:
    """Count the turns for which a ring that used to fit closely has fitted badly, or any ring not at all."""
    error, close = 0.0, ring.failing > 0
    for k in range(len(channels)):
        channel = channels[k]
        if channel.present > 0:
            error += abs(channel.gathered - _expect(channel, after(ring, ring.cell))) / max(
                channel.span, 1e-9
            )
            close |= _vagueness(channel) < 0.5
    ring.error, ring.strain = error, toward(ring.strain, error, 1 / max(ring.cells, 24))
    strained = close and ring.turns > 2 * ring.cells + 48 and ring.strain > 2.2 * ring.usual_strain + 0.02
    failing = strained or not ring.known
    ring.failing = ring.failing + 1 if failing else 0
    rate = 0.0005 if failing else 1 / min(ring.turns + 1, 2 * _TURNS)
    if learn:
        ring.usual_strain = toward(ring.usual_strain, error, rate)


@inner
def _count_turn(ring: Record) -> None:
    """Learn how often the stream leaves the clock, from where the belief settles."""
    moved = ring.confidence > 0.9 and ring.cell != ring.anchor
    near = ring.cell == after(ring, ring.anchor) or ring.anchor == after(ring, ring.cell)
    rate = 1 / max(_LAPS * ring.cells, 400)
    ring.slips = min(toward(ring.slips, moved and near, rate), 0.2)
    ring.jumps = min(toward(ring.jumps, moved and not near, rate), 0.2)
    if moved:
        ring.anchor = ring.cell
    ring.visits[ring.cell] = min(ring.visits[ring.cell] + ring.confidence, _LAPS)
    ring.turns += 1


@inner
def _learn(ring: Record, channel: Record) -> None:
    """Move the likeliest cell toward the reading. An outlier counts as a moderate error."""
    cell, value = ring.cell, channel.gathered
    error, plain_error = value - _expect(channel, cell), _plain_error(channel)
    limit = _tolerance(channel, cell)
    moderate = clamp(error, -limit, limit)
    target, template = value - error + moderate, channel.template[cell]
    rate, slow = ring.confidence / ring.visits[cell], 1 / min(ring.turns + 4 * ring.cells, _TURNS)
    _regress(channel.carry, channel.last - channel.preceding[cell], target - template, slow * ring.confidence)
    _set_template(ring, channel, cell, toward(template, target, rate))
    channel.scatter[cell] = toward(channel.scatter[cell], abs(moderate), rate)
    channel.usual = toward(channel.usual, abs(moderate), slow * ring.confidence)
    _regress(channel.plain_carry, channel.last - channel.plain_mean, value - channel.plain_mean, slow)
    channel.spread = toward(channel.spread, abs(value - channel.plain_mean), slow / 4)
    channel.plain_mean = toward(channel.plain_mean, value, slow)
    channel.plain_scatter = toward(channel.plain_scatter, abs(plain_error), slow)


@inner
def _regress(moments: Row, x: float, y: float, rate: float) -> None:
    moments[0], moments[1] = toward(moments[0], x * y, rate), toward(moments[1], x * x, rate)
