"""The scale, run as plain Python."""

import numpy as np
import pytest

from phasetrack_service.tracker.scaling import SCALE, start_scale, to_model, to_stream

CYCLE = np.resize([100.0, 150, 200, 300], 400)


def scaled(values, value_range=None, raw=False):
    scale, out = SCALE.new(), np.empty((len(values), 1))
    start_scale(scale, value_range, raw)
    for value, row in zip(values, out, strict=True):
        to_model(scale, np.array([value]), True, row)
    return out[:, 0], (to_stream(scale, 0, 0.0), to_stream(scale, 0, 1.0))


def test_a_stream_comes_to_fill_the_unit_interval():
    out, ends = scaled(np.r_[CYCLE, np.nan])
    assert out[-5:] == pytest.approx([0, 0.25, 0.5, 1, np.nan], nan_ok=True)
    assert ends == (100, 300)


def test_a_declared_range_stays_and_holds_wild_readings_near():
    out, ends = scaled([5, 1e9, -1e9, 1e9, 1e9, 1e9, 1e9], (0, 10))
    assert list(out[:3]) == [0.5, 2, -1]
    assert ends == (0, 10)


def test_a_raw_model_gets_readings_as_they_come():
    assert np.array_equal(scaled(CYCLE, raw=True)[0], CYCLE)


@pytest.mark.parametrize("at", [[0], [1], [2], [3], [200], [200, 201, 202], range(20, 400, 40)])
def test_wild_spikes_leave_the_range_alone(at):
    values = CYCLE.copy()
    values[list(at)] = 1e12
    assert scaled(values)[1] == (100, 300)


def test_the_range_takes_in_a_lasting_rise():
    assert scaled(np.r_[CYCLE, 1000 * CYCLE])[1] == (100, 300_000)


def test_a_week_of_standby_noise_is_not_blown_up():
    standby = 100 + np.random.default_rng(0).random(10_080)
    assert scaled(np.r_[CYCLE, standby])[1] == (100, 300)


def test_the_range_follows_a_stream_that_has_shrunk_for_good():
    assert scaled(np.r_[CYCLE, np.resize(CYCLE / 1000, 22_000)])[1] == pytest.approx((0.1, 0.3))
