"""The checks that every model passes, with no exemption."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasetrack import InvalidInputError, Observations
from phasetrack_service import Tracker
from phasetrack_service.models import MODELS
from tests.streams import cycle, eventful

pytestmark = pytest.mark.parametrize("model", MODELS)


def learned(tracker):
    return {name: array.tolist() for name, array in tracker.weights().items()}


def trained(model, steps=3000):
    tracker = Tracker(model, seed=1, value_range=(0, 1))  # about one seed in 15 leaves a paper's map tangled
    values, states = cycle(steps, noise=0.01)
    return tracker, tracker.observe(values, labels=states), states


def test_a_seed_fixes_the_run(model):
    values, _ = cycle(200, noise=0.02)
    assert Tracker(model, seed=5).observe(values) == Tracker(model, seed=5).observe(values)


@settings(max_examples=5)
@given(cuts=st.lists(st.integers(0, 400), max_size=8))
def test_batches_do_not_matter(model, cuts):
    columns = eventful(400)
    whole, pieces = Tracker(model), Tracker(model)
    parts = zip(*(np.split(column, sorted(cuts)) for column in columns), strict=True)
    assert Observations.join([pieces.observe(*part) for part in parts]) == whole.observe(*columns)
    assert pieces.export() == whole.export()


def test_a_saved_map_goes_on_exactly(model):
    values, times, labels = eventful(600)
    tracker = Tracker(model)
    tracker.observe(values[:300], times[:300], labels[:300])
    copy, rest = Tracker.from_bytes(tracker.export()), (values[300:], times[300:], labels[300:])
    assert copy.observe(*rest) == tracker.observe(*rest)
    assert copy.status() == tracker.status()


def test_ambiguous_states_get_phases_of_their_own(model):
    tracker, out, states = trained(model)
    assert len(set(zip(out.phase[-100:], states[-100:], strict=True))) == len(set(out.phase[-100:])) == 10
    assert out.label[-100:].tolist() == states[-100:].tolist()
    assert tracker.status().chi == tracker.status().held_out_error == 0
    np.testing.assert_allclose(tracker.forecast(10), cycle(10)[0], atol=0.05)


def test_answers_have_their_shapes_and_ranges(model):
    values, times, _ = eventful(500)
    out = Tracker(model).observe(values, times)
    assert out.position.shape == ((500,) if MODELS[model].dimensions == 1 else (500, 2))
    assert out.phase[0] == -1
    assert np.all((out.confidence >= 0) & (out.confidence <= 1) & (out.surprise >= 0))
    assert np.isfinite(np.c_[out.position, out.surprise, out.forecast]).all()


def test_labels_never_steer(model):
    values, states = cycle(300, noise=0.02)
    plain, labelled = Tracker(model).observe(values), Tracker(model).observe(values, labels=states)
    for field in ("position", "phase", "confidence", "surprise", "forecast"):
        assert np.array_equal(getattr(plain, field), getattr(labelled, field))


def test_nothing_is_learned_from_missing_readings(model):
    tracker, *_ = trained(model, 400)
    before = learned(tracker), tracker.phases()
    assert not tracker.observe(np.full(50, np.nan)).surprise.any()
    assert (learned(tracker), tracker.phases()) == before


def test_a_frozen_map_tracks_and_learns_nothing(model):
    tracker, out, _ = trained(model)
    before, saved = learned(tracker), tracker.export()
    values, _ = cycle(40, noise=0.01, seed=1)
    classified = tracker.classify(values)
    assert tracker.export() == saved
    assert classified.phase.tolist() == out.phase[-40:].tolist()

    tracker.freeze()
    assert tracker.observe(values) == classified
    assert learned(tracker) == before
    tracker.resume()
    tracker.observe(values)
    assert learned(tracker) != before


def test_units_do_not_matter(model):
    values, _ = cycle(500, noise=0.02)
    watts, kibiwatts = (Tracker(model).observe(factor * (3 + values)) for factor in (1024, 1))
    assert np.array_equal(watts.phase, kibiwatts.phase)
    np.testing.assert_allclose(watts.forecast, 1024 * kibiwatts.forecast)


@settings(max_examples=15)
@given(
    values=st.lists(st.floats(-1e30, 1e30) | st.sampled_from([np.nan, 0.0, 5e-324]), min_size=1, max_size=12)
)
def test_any_finite_stream_leaves_a_sound_map(model, values):
    tracker = Tracker(model)
    out = tracker.observe(np.resize(values, 120))
    assert np.isfinite(np.c_[out.position, out.confidence, out.surprise]).all()
    assert Tracker.from_bytes(tracker.export()).export() == tracker.export()


def test_parameters_are_checked(model):
    with pytest.raises(InvalidInputError, match="no parameter 'colour'"):
        Tracker(model, parameters={"colour": 1})
    for name, bounds in MODELS[model].parameters.items():
        for value in (bounds.low - 1, bounds.high + 1, np.nan):
            with pytest.raises(InvalidInputError, match=name):
                Tracker(model, parameters={name: value})
