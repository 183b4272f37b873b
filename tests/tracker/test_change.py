import numpy as np
import pytest

from phasetrack_service import Tracker
from tests.models.trace.streams import dishwasher, fridge, machine, office, wave, word

NOISE = np.random.default_rng(0).normal(size=5000)
DAY = wave(24, 5000, 0.05)[0]


@pytest.mark.parametrize(
    ("before", "after", "within"),
    [
        (word("ABCDEFEDCB", 600)[0], word("ABCBAFEDEF", 5000)[0], 100),
        (word("ABCDEFEDCB", 5003, 0.05)[0], word("ABCBAFEDEF", 5000, 0.05)[0], 100),
        (word("BCDEDC", 3000, 0.05)[0], word("BDCEDC", 3000, 0.05, seed=1)[0], 250),
        (DAY, 2 * DAY, 125),
        (DAY, DAY + 3, 125),
        (DAY, wave(37, 5000, 0.05)[0], 125),
        (DAY, wave(1440, 15_000)[0], 125),
        (DAY, np.zeros(5000), 125),
        (np.zeros(5000), DAY, 100),
        (NOISE, 3 * NOISE, 100),
        (fridge(100), np.full(5000, 80.0), 250),
        (office(100)[0], office(100, seed=1)[0] * 1.5, 125),
    ],
)
def test_a_lasting_change_is_one_event(before, after, within):
    tracker = Tracker()
    tracker.observe(np.r_[before, after])
    (change,) = tracker.changes()
    assert 0 <= change.step - len(before) < within
    assert change.size >= 1


@pytest.mark.parametrize(
    "values",
    [
        NOISE,
        fridge(300),
        machine(4, 30, 20_000, 0.03)[0],
        dishwasher([700, 1300, 500, 2100, 900, 1500, 400, 1100] * 3)[0],
        *(np.r_[DAY[:at], 3 * NOISE[:24], DAY[at + 24 :]] for at in range(2400, 2568, 24)),
    ],
)
def test_ordinary_behaviour_and_a_passing_fault_are_none(values):
    assert not Tracker().observe(values).change.any()


def test_a_larger_change_has_a_larger_size():
    def size(shift):
        tracker = Tracker()
        tracker.observe(np.r_[NOISE, NOISE + shift])
        return tracker.changes()[0].size

    assert size(6) > 1.5 * size(2)


def test_surprise_is_the_error_over_the_usual_error():
    values = DAY.copy()
    values[4000] += 1
    out = Tracker().observe(values)
    errors = np.abs(values[1:] - out.forecast[:-1])
    assert out.surprise[3000:4000].mean() == pytest.approx(1, abs=0.1)
    assert out.surprise[4000] == pytest.approx(errors[3999] / errors[3000:3999].mean(), rel=0.1)


def test_surprise_and_size_are_bounded_on_a_stream_that_had_never_moved():
    tracker = Tracker()
    out = tracker.observe(np.r_[np.zeros(5000), 2000 + DAY])
    assert out.surprise.max() == 100
    assert tracker.changes()[0].size <= 100


def test_skill_is_the_share_of_the_last_values_error_that_is_avoided():
    tracker = Tracker()
    errors = np.abs(DAY[1:] - tracker.observe(DAY).forecast[:-1])
    expected = 1 - errors[-1000:].mean() / np.abs(np.diff(DAY))[-1000:].mean()
    assert tracker.status().forecast_skill == pytest.approx(expected, abs=0.03)
