"""Each part of the kernel against plain NumPy, one step at a time from the kernel's own state."""

import numpy as np
import pytest

from phasetrack_service import Tracker
from phasetrack_service.models.trace.belief import FIND, JUMP, RETURN, SLIP, STRAY
from phasetrack_service.models.trace.state import BLOCK, CHANNEL, LAGS
from phasetrack_service.models.trace.stopwatch import stage

from .streams import machine, office, word


def inside(tracker):
    """Copies of the model's record and of its first channel's."""
    state = tracker._stream.state
    return state.head.model.copy(), state.weights.copy().view(CHANNEL.dtype)[0]


def steps_of(values, start):
    """For each reading from `start` on: its value in the model's unit, and the insides before and after."""
    tracker = Tracker()
    tracker.observe(values[:start])
    for value in values[start:]:
        before = inside(tracker)
        out = tracker.observe([value])
        yield (value - before[0].origin[0]) / before[0].unit[0], before, inside(tracker), out


def density(error, width):
    return 1 / (width * (3 + (error / width) ** 2) ** 2)


def slope(moments):
    return np.clip(moments[0] / moments[1], 0, 1)


def evidence(channel, cells, value):
    template, floor = channel.template[:cells], 0.02 * channel.plain_scatter
    expected = template + slope(channel.carry) * (channel.last - np.roll(template, 1))
    own = density(value - expected, 0.85 * channel.scatter[:cells] + 0.15 * channel.usual + floor)
    plain = channel.plain_mean + slope(channel.plain_carry) * (channel.last - channel.plain_mean)
    ratio = own / density(value - plain, channel.plain_scatter + floor)
    bound = 0.45 * min(channel.usual / channel.plain_scatter, 1) + 1e-3
    return (ratio + bound) / (1 + bound * ratio)


def belief(ring):
    return np.r_[ring.fitting[2 : 2 + ring.cells], ring.astray[1 : 1 + ring.cells], ring.lost]


def transitions(ring):
    """From row to column, over the fitting cells, the astray cells and "lost"."""
    n, slip, jump = ring.cells, SLIP + ring.slips / 2, JUMP + ring.jumps
    stay, on, skip = (np.roll(np.eye(n), cells, 1) for cells in range(3))
    leave = np.full((n, 1), jump)
    return np.block(
        [
            [(1 - STRAY - 2 * slip - jump) * on + slip * (stay + skip), STRAY * on, leave],
            [RETURN * on, (1 - RETURN - jump) * on, leave],
            [np.full((1, n), FIND / n), np.zeros((1, n)), np.array([[1 - FIND]])],
        ]
    )


RINGS = [office(60)[0], np.delete(word("BCDEDC", 1440, 0.05)[0], [1380, 1381])]


@pytest.mark.parametrize("values", RINGS)
def test_the_belief_is_a_forward_filter(values):
    for value, (model, channel), (after, _), out in steps_of(values, 1340):
        cells = model.ring.cells
        expected = belief(model.ring) @ transitions(model.ring)
        expected[:cells] *= evidence(channel, cells, value)
        expected /= expected.sum()
        assert belief(after.ring) == pytest.approx(expected, rel=2e-3, abs=1e-8)
        assert out.position[0] == (expected[:cells] + expected[cells:-1]).argmax() / cells


@pytest.mark.parametrize("values", RINGS)
def test_only_the_likeliest_cell_learns(values):
    for value, (_, channel), (model, after), _ in steps_of(values, 1340):
        ring, expected = model.ring, channel.template.copy()
        carried = slope(channel.carry) * (channel.last - expected[(ring.cell - 1) % ring.cells])
        limit = 2 * (channel.scatter[ring.cell] + channel.usual + 0.02 * channel.plain_scatter)
        error = np.clip(value - expected[ring.cell] - carried, -limit, limit)
        expected[ring.cell] += ring.confidence / ring.visits[ring.cell] * (carried + error)
        assert after.template == pytest.approx(expected, rel=1e-5, abs=1e-5)


def test_the_forecast_is_a_weighted_sum_learned_by_least_mean_squares():
    values = office(60)[0]
    for t, (value, (_, before), (model, after), out) in enumerate(steps_of(values, 1340), 1340):
        x, week = (values[t::-1] - model.origin[0]) / model.unit[0], model.memory.long_lag
        last, this, coming = after.template[(model.ring.cell + np.arange(-1, 2)) % 24]
        terms = [this - x[0], coming - this, this - last, x[0] - x[1], x[1] - x[2]]
        for lag in (24, week):
            terms += [x[lag - 1] - x[lag], x[lag] - x[lag + 1], x[lag] - x[0]]
        terms.append(x[2 * week - 1] - x[2 * week])
        error = np.clip(value - before.forecast, -after.error, after.error)
        gains = before.gains + 0.08 * error * before.terms / (after.energy + before.terms @ before.terms)
        assert week == 168
        assert out.forecast[0] == pytest.approx(values[t] + model.unit[0] * (gains @ terms), rel=1e-5)


def test_the_mismatch_is_the_mean_distance_at_each_lag():
    values = np.r_[np.tile([0.0, 1.0], 8), np.random.default_rng(0).random(3000 - 8)]
    tracker = Tracker()
    tracker.observe(np.r_[values, 0.5])  # a block is compared when the next reading comes
    memory = inside(tracker)[0].memory
    for lag in (1, 2, 15, 16, 17, 700, LAGS - 1):
        count = memory.compared - BLOCK - lag // BLOCK * BLOCK
        expected = np.abs(values[lag:] - values[:-lag])[-count:].mean()
        assert memory.mismatch[lag] == pytest.approx(expected, rel=1e-3)


def test_a_level_is_the_nearest_unit_and_the_mean_of_its_readings():
    for value, (model, channel), (later, after), out in steps_of(machine(4, 5, 3100, 0.02)[0], 3000):
        in_use = (model.levels.visits > 0) & (model.levels.stage == stage(later.stopwatch))
        unit = np.where(in_use, np.abs(channel.level - value), np.inf).argmin()
        assert out.position[0] == unit / 64
        assert after.level[unit] == pytest.approx(0.98 * channel.level[unit] + 0.02 * value, rel=1e-5)
