"""What the ring knows of one channel: a typical value and a scatter for each cell."""

from ..envelope import clamp, toward
from ..jit import inner
from ..layout import Record
from ..simd import LANES, Vector, load, smaller, splat, store
from .memory import whole_lag
from .rows import UNITS, Row, f32

TURNS = 250
"""That the figures shared by all cells average over."""


@inner
def after(ring: Record, cell: int) -> int:
    return cell + 1 if cell + 1 < ring.cells else 0


@inner
def seed_template(ring: Record, channel: Record, trace: Row) -> None:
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
def _slope(moments: Row) -> float:
    return clamp(moments[0] / (moments[1] + f32(1e-20)), 0.0, 1.0)


@inner
def carry_of(channel: Record) -> float:
    """The share of a departure from the template that tends to remain a cell later."""
    return _slope(channel.carry)


@inner
def expect(channel: Record, cell: int) -> float:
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
def tolerance(channel: Record, cell: int) -> float:
    """About four usual errors."""
    return float(2 * (channel.scatter[cell] + channel.usual + _floor(channel)))


@inner
def vagueness(channel: Record) -> float:
    """The share of a channel's movement that the ring leaves unexplained."""
    return clamp(channel.usual / (channel.plain_scatter + f32(1e-9)), 0.0, 1.0)


@inner
def _rarity(error: Vector, width: Vector) -> Vector:
    """The reciprocal of the density of Student's t with 3 degrees of freedom, up to a constant."""
    z = error / width
    tail = splat(f32(3)) + smaller(z * z, splat(f32(1e6)))
    rarity: Vector = width * tail * tail
    return rarity


@inner
def weigh(channel: Record, cells: int, evidence: Row) -> None:
    """Multiply in how much likelier the reading is in each cell than with no ring.

    The vaguer the ring, the more tightly the ratio is bounded, so that one odd day cannot turn it.
    """
    carry, floor = carry_of(channel), _floor(channel)
    plain = _rarity(splat(f32(_plain_error(channel))), splat(f32(channel.plain_scatter + floor)))
    value, shared = (
        splat(f32(channel.gathered - carry * channel.last)),
        splat(f32(0.15 * channel.usual + floor)),
    )
    bound = splat(f32(0.45 * vagueness(channel) + 1e-3))
    for c in range(0, cells, LANES):
        error = value - load(channel.template[:], c) + splat(f32(carry)) * load(channel.preceding[:], c)
        own = _rarity(error, splat(f32(0.85)) * load(channel.scatter[:], c) + shared)
        store(evidence, c, load(evidence, c) * (plain + bound * own) / (own + bound * plain))


@inner
def learn_cell(ring: Record, channel: Record) -> None:
    """Move the likeliest cell toward the reading. An outlier counts as a moderate error."""
    cell, value = ring.cell, channel.gathered
    error, plain_error = value - expect(channel, cell), _plain_error(channel)
    limit = tolerance(channel, cell)
    moderate = clamp(error, -limit, limit)
    target, template = value - error + moderate, channel.template[cell]
    rate, slow = ring.confidence / ring.visits[cell], 1 / min(ring.turns + 4 * ring.cells, TURNS)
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
