"""What a user of `trace` gets, with its one set of defaults, on generated streams."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasetrack_service import Tracker
from tests.benchmarks.measures import countdown_error, forecast_ratio, lap_errors, pairing_error, start_times

from .streams import OFF, PAUSE, chain, dishwasher, fridge, office, wave, word


def phases(values):
    return Tracker().observe(values).phase


def hours_wrong(found, hour, per_day=24):
    return 24 * lap_errors(found, hour / 24, 28 * per_day)[50 * per_day :].mean()


@pytest.mark.parametrize("noise", [0, 0.04])
@pytest.mark.parametrize("letters", ["AF", "ACF", "ABCDEFEDCB", "ABABABAC", "A" * 39 + "F", "AAAABBBBCCCC"])
def test_a_discrete_cycle_gets_one_phase_for_each_state(letters, noise):
    values, states = word(letters, 6000, noise)
    out = Tracker().observe(values)
    assert pairing_error(out.phase, states) == 0
    assert not out.change.any()


@given(st.text("ABCDEF", min_size=3, max_size=64).filter(lambda text: text not in (text + text)[1:-1]))
def test_any_word_has_no_more_phases_than_letters(letters):
    found = phases(word(letters, 4000)[0])[-1000:]
    assert found.min() >= 0
    assert len(set(found)) <= len(letters)
    assert np.array_equal(found[len(letters) :], found[: -len(letters)])


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("period", [24.4, 48, 96, 131, 500, 1440])
def test_a_continuous_cycle_is_told_to_a_fiftieth_of_a_lap(period, noise):
    values, place = wave(period, int(max(16 * period, 4000)), noise)
    out = Tracker().observe(values)
    late = slice(3 * len(values) // 4, None)
    assert lap_errors(out.phase, place, len(values))[late].mean() < 0.02
    assert len(set(out.phase[late])) <= 64
    assert not out.change.any()


@pytest.mark.parametrize("per_day", [24, 96])
def test_a_load_curve_tells_the_time_through_its_weekends(per_day):
    values, hour = office(120, per_day)
    out = Tracker().observe(values)
    assert hours_wrong(out.phase, hour, per_day) < 0.4
    assert forecast_ratio(out.forecast, values, 50 * per_day) < 0.9


def test_the_clock_is_found_again_after_unannounced_cuts():
    values, hour = office(200)
    kept = np.arange(len(values)) % 247 >= 7
    assert (
        hours_wrong(phases(values[kept]), hour[kept]) < 1.4
    )  # a clock that ignored the cuts would be 6 hours out


def test_missing_readings_are_coasted_through():
    values, hour = office(120)
    values[np.random.default_rng(0).random(len(values)) < 0.3] = np.nan
    values[2000:2040] = np.nan
    assert hours_wrong(phases(values), hour) < 0.3


def interrupted(seed):
    rng, runs = np.random.default_rng(seed), []
    for _ in range(250):
        runs += [(rng.integers(10) + np.arange(rng.geometric(0.03))) % 10, np.full(rng.geometric(0.1), -1)]
    states = np.concatenate(runs)
    return np.where(states < 0, rng.random(len(states)), word("ABCDEFEDCB", 10)[0][states]), states


@pytest.mark.parametrize("seed", range(5))
def test_an_interrupted_cycle_is_picked_up_at_once(seed):
    values, states = interrupted(seed)
    assert pairing_error(phases(values), states) < 0.1


def test_confidence_is_about_the_chance_of_being_right():
    values, states = interrupted(0)
    out = Tracker().observe(values)
    found, sure, states = out.phase[3000:], out.confidence[3000:], states[3000:]
    meaning = {phase: np.bincount(states[found == phase] + 1).argmax() - 1 for phase in set(found)}
    right = np.array([meaning[phase] for phase in found]) == states
    assert right[sure > 0.9].mean() > 0.97
    assert right[(found >= 0) & (sure < 0.5)].mean() < 0.5
    assert np.all(sure[found < 0] == 0)


@pytest.mark.parametrize("branching", [False, True])
@pytest.mark.parametrize(("stay", "noise"), [(0.5, 0.1), (0.9, 0.25), (0.99, 0.15)])
@pytest.mark.parametrize("count", [2, 3, 5, 8])
def test_a_markov_chain_gets_one_phase_for_each_state(count, stay, noise, branching):
    values, states = chain(range(count), stay, 16_000, noise, branching)
    out = Tracker().observe(values)
    assert pairing_error(out.phase, states, 8000) < 0.03
    assert not out.change.any()


@pytest.mark.parametrize("stay", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("levels", [[0, 1, 2, 1], [0, 1, 3, 1, 2], [0, 1, 2, 3, 2, 1]])
def test_a_level_that_leads_to_different_places_is_split_by_what_came_before(levels, stay):
    values, states = chain(levels, stay, 20_000, 0.1)
    assert pairing_error(phases(values), states, 6000) < 0.01


def test_a_level_that_leads_to_one_place_is_one_phase_whatever_came_before():
    rng = np.random.default_rng(0)
    visits = np.ravel([(0, way, 3) for way in rng.integers(1, 3, 1000)])
    states = np.repeat(visits, rng.geometric(0.2, len(visits)))
    assert pairing_error(phases(states + rng.normal(0, 0.1, len(states))), states) < 0.01


@pytest.mark.parametrize("dwell", [(1, 4), (3, 15), (20, 60)])
def test_loosely_regular_durations_are_not_cut_into_stages(dwell):
    rng = np.random.default_rng(0)
    states = np.repeat(np.arange(6000) % 3, rng.integers(*dwell, 6000))[:10_000]
    assert pairing_error(phases(states + rng.normal(0, 0.06, len(states))), states) < 0.01


def test_a_phases_duration_counts_a_visit_that_has_not_ended():
    tracker = Tracker()
    last = tracker.observe(np.r_[chain([0, 1], 0.8, 2000, 0.02)[0], np.zeros(5000)]).phase[-1]
    assert next(phase.duration for phase in tracker.phases() if phase.id == last) > 100


def test_a_stream_that_has_stopped_is_forecast_to_stay_so():
    out = Tracker().observe(np.r_[np.maximum(wave(24, 2000, 0.05)[0], 0), np.zeros(300)])
    assert np.abs(out.forecast[-150:]).max() < 1e-6


def test_a_fridges_phase_tells_the_time_until_it_starts():
    values = fridge(300)
    starts = start_times(values)
    assert countdown_error(phases(values), starts) < 0.4 * countdown_error(values > 40, starts)


def test_a_dishwashers_programme_is_known_after_a_week_and_its_pause_is_not_off():
    values, states = dishwasher([700, 1300, 500, 2100, 900, 1500, 400, 1100, 10_080])
    out = Tracker().observe(values)
    idle, last = out.phase[-10_000:-62], out.phase[-62:]
    assert len(set(idle)) == 1
    assert set(last) <= set(out.phase[:-10_000]) - {-1}
    assert idle[0] not in last[states[-62:] == PAUSE]
    assert np.all(states[out.phase == idle[0]][-5000:] == OFF)


@pytest.mark.parametrize("standby", [0, 0.01])
def test_a_cycle_keeps_its_ids_through_a_long_stop(standby):
    values = word("BCDEDC", 3000, 0.03)[0]
    found = phases(np.r_[values, np.random.default_rng(0).normal(0, standby, 10_080), values])
    assert np.all(found[4000:13_000] == -1)
    assert np.array_equal(found[-2000:], found[1000:3000])


def test_ids_keep_their_meaning_while_the_stream_drifts():
    values, states = word("ABCDEFEDCB", 20_000, 0.02)
    ramp = np.linspace(0, 1, len(values))
    found = phases(values * (1 + ramp) + ramp)
    assert np.mean(found[1000:] == found[990:1000][states[1000:]]) > 0.999


def test_a_new_cycle_gets_new_ids_and_the_old_ones_are_no_longer_listed():
    (before, _), (after, states) = word("ABCDEFEDCB", 3000), word("AFBECD", 1000)
    tracker = Tracker()
    old, new = tracker.observe(before).phase, tracker.observe(after).phase
    assert pairing_error(new, states, 600) == 0
    assert {phase.id for phase in tracker.phases()} == set(new[-600:])
    assert not set(old) & set(new[-600:])


def test_warm_up_and_unfamiliar_readings_are_unknown():
    values = word("BCDEDC", 2000, 0.03)[0]
    found = phases(np.r_[values, 1.2 + np.random.default_rng(0).random(30), values[30:100]])
    assert np.all(found[:50] == -1)
    assert np.mean(found[2000:2030] == -1) > 0.9
    assert np.array_equal(found[-50:], found[1148:1198])


def test_a_constant_stream_is_one_phase():
    out = Tracker().observe(np.full(5000, 230.0))
    assert set(out.phase[200:]) == {0}
    assert np.all(out.forecast == 230)
    assert not out.change.any()


STREAMS = [office(100)[0], fridge(100), word("BCDEDC", 3000, 0.05)[0]]


@pytest.mark.parametrize("values", STREAMS)
@pytest.mark.parametrize(("unit", "offset"), [(1e-6, 0), (1e3, 0), (1, 1e7)])
def test_units_and_offsets_change_nothing(values, unit, offset):
    assert np.mean(phases(values * unit + offset) == phases(values)) > 0.999


@pytest.mark.parametrize("values", STREAMS)
@pytest.mark.parametrize("at", [0, 1, 1500])
def test_one_wild_spike_damages_nothing(values, at):
    spiked = values.copy()
    spiked[at] = 1e15
    clean, out = Tracker().observe(values), Tracker().observe(spiked)
    assert out.phase[at] == -1
    assert len(set(out.phase[-800:])) <= len(set(clean.phase[-800:])) + 2
    assert forecast_ratio(out.forecast, values, 1900) < 1.1 * forecast_ratio(clean.forecast, values, 1900)
    assert not out.change.any()


def test_a_stream_that_outgrows_its_first_range_starts_again():
    values, states = word("ABCDEFEDCB", 4000)
    assert pairing_error(phases(np.r_[1e-9 * values[:500], 1e6 * values[500:]]), states) == 0


def test_channels_together_tell_what_neither_does_alone():
    values = np.c_[2000 * word("AF", 3000, 0.03)[0], 20 + word("AFC", 3000, 0.03, seed=1)[0]]
    values[np.random.default_rng(0).random(3000) < 0.1, 1] = np.nan
    assert pairing_error(phases(values), np.arange(3000) % 6) < 0.005


@pytest.mark.parametrize("period", [10, 96, 1440])
def test_the_forecast_carries_a_cycle_forward_for_a_lap(period):
    steps = max(16 * period, 3000)
    tracker = Tracker()
    tracker.observe(wave(period, steps, 0.05)[0])
    assert np.abs(tracker.forecast(period) - wave(period, steps + period)[0][steps:]).mean() < 0.03


def test_a_frozen_map_follows_the_stream_and_keeps_its_weights():
    values, states = word("BCDEDC", 4000, 0.05)
    tracker = Tracker()
    tracker.observe(values[:2000])
    tracker.freeze()
    before = tracker.weights()["input"]
    assert pairing_error(tracker.observe(values[2002:]).phase, states[2002:], 1900) == 0
    assert np.array_equal(tracker.weights()["input"], before)
    assert np.allclose(np.sort(before), [0.2, 0.4, 0.4, 0.6, 0.6, 0.8], atol=0.03)


def test_chi_has_no_seam_on_a_ring():
    values, states = word("ABCDEFEDCB", 1000)
    for shift in range(10):
        tracker = Tracker()
        tracker.observe(values, labels=(states + shift) % 10 // 5)
        assert tracker.status().chi == 0
    tracker.observe(values, labels=np.arange(1000) // 10 % 2)
    assert tracker.status().chi == 0.5


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=40))
def test_any_readings_leave_a_state_that_can_be_restored(values):
    tracker = Tracker()
    out = tracker.observe(np.tile(np.clip(values, -1e30, 1e30), 30))
    assert np.all((out.confidence >= 0) & (out.confidence <= 1) & np.isfinite(out.surprise))
    assert Tracker.from_bytes(tracker.export()).export() == tracker.export()
