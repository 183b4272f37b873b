from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phasetrack_service import Tracker
from phasetrack_service.models.jit import kernel
from phasetrack_service.tracker.chi import PAIRS, window_chi
from tests.streams import cycle

compiled_chi = kernel(window_chi)


def chi(positions, states):
    pairs, points = PAIRS.new(), np.reshape(positions, (len(states), -1) if len(states) else (0, 1))
    pairs.count = len(states)
    pairs.position[: len(states), : points.shape[1]], pairs.label[: len(states)] = points, states
    return compiled_chi(pairs, points.shape[1])


def reference(positions, states):
    """Try every stump for every pair of states, in the order that breaks ties."""
    points, known = positions.reshape(len(states), -1), np.unique(states)
    votes = np.zeros((len(states), len(known)))
    for i, j in combinations(range(len(known)), 2):
        among = np.isin(states, known[[i, j]])
        stumps = []
        for line in points.T:
            values = np.unique(line[among])
            for below, above in ((i, j), (j, i)):
                stumps += [
                    np.where(line < cut, below, above) for cut in [-np.inf, *(values[:-1] + values[1:]) / 2]
                ]
        best = min(stumps, key=lambda guess: np.sum((known[guess] != states)[among]))
        votes[np.arange(len(states)), best] += 1
    return np.mean(known[votes.argmax(1)] != states)


@given(
    st.integers(1, 100),
    st.integers(1, 12),
    st.sampled_from([(), (2,)]),
    st.integers(2, 40),
    st.integers(0, 999),
)
def test_chi_equals_the_reference(count, classes, shape, places, seed):
    rng = np.random.default_rng(seed)
    positions, states = rng.integers(places, size=(count, *shape)) / places, rng.integers(classes, size=count)
    assert chi(positions, states) == reference(positions, states)


def test_known_cases():
    assert chi([0.1, 0.1, 0.5, 0.9], [0, 0, 1, 2]) == 0
    assert chi([0.5] * 4, [0, 0, 0, 1]) == 0.25
    assert chi([0.1, 0.5, 0.9], [0, 1, 0]) == 1 / 3
    assert np.isnan(chi([], []))


def test_a_trackers_chi_is_over_its_last_hundred_labelled_readings():
    values, states = cycle(400, noise=0.1)
    states[np.random.default_rng(0).random(400) < 0.4] = -1
    tracker = Tracker("recsom")
    positions = tracker.observe(values, labels=states).position
    assert tracker.status().chi == reference(positions[states >= 0][-100:], states[states >= 0][-100:]) > 0
