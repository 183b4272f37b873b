from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from phasetrack import InvalidInputError
from phasetrack.batch import Batch
from phasetrack_service import Tracker
from phasetrack_service.tracker.clock import MAX_GAP
from phasetrack_service.tracker.settings import resolve
from phasetrack_service.tracker.stream import Stream
from phasetrack_service.tracker.work import work_for
from phasetrack_service.tracker.zones import zone_table
from tests.streams import cycle, minutes


def followed(tracker):
    """The latest values that the model was given."""
    return [None if np.isnan(value) else value for value in tracker.history().values]


def test_a_gap_is_coasted_through_like_missing_readings():
    values, _ = cycle(1000)
    kept = np.r_[0:900, 913:1000]
    with_gap = Tracker().observe(values[kept], minutes(kept))
    values[900:913] = np.nan
    assert with_gap == Tracker().observe(values)[kept]
    assert with_gap.phase[900] == with_gap.phase[893]


def test_jitter_is_no_gap():
    values, _ = cycle(500)
    jittered = 60 * np.arange(500) + np.random.default_rng(0).uniform(-5, 5, 500)
    assert Tracker().observe(values, jittered) == Tracker().observe(values)


def test_the_interval_follows_a_new_rate_unless_declared():
    times = minutes(range(20), range(20, 320, 15))
    learned, declared = Tracker(), Tracker(interval=timedelta(minutes=1))
    for tracker in (learned, declared):
        tracker.observe(np.ones(len(times)), times)
    assert (learned.status().interval, declared.status().interval) == (900, 60)
    assert followed(learned)[-3:] == [1, 1, 1]
    assert followed(declared)[-3:] == [None, None, 1]


def test_duplicates_and_late_readings_are_skipped():
    tracker = Tracker()
    out = tracker.observe([1, 2, 9, 9, 3], minutes(0, 1, 1, 0, 2), ["a", "a", "b", "b", "a"])
    assert out.skipped.tolist() == [False, False, True, True, False]
    assert out[~out.skipped] == Tracker().observe([1, 2, 3], minutes(0, 1, 2), ["a"] * 3)
    assert out.forecast[1] == out.forecast[2] == out.forecast[3]
    assert (tracker.status().steps, tracker.status().skipped) == (3, 2)


def test_one_timestamp_far_in_the_future_does_not_block_the_stream():
    out = Tracker().observe(np.ones(13), minutes(range(10), 10**7, 11, 12))
    assert not out.skipped.any()


def test_a_long_outage_does_not_let_old_readings_in_again():
    tracker, times = Tracker(), minutes(range(10), 2 * MAX_GAP)
    tracker.observe(np.ones(11), times)
    assert tracker.observe(np.ones(11), times).skipped.all()


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Paris", "2024-03-30"),
        ("Europe/Paris", "2024-10-26"),
        ("America/New_York", "2024-11-02"),
        ("Australia/Lord_Howe", "2024-04-05"),
    ],
)
def test_clock_times_across_daylight_saving_equal_true_times(zone, day):
    true = pd.date_range(day, periods=300, freq="15min", tz=zone)
    values, _ = cycle(300)
    by_clock, by_true = Tracker(timezone=zone, label_hours=True), Tracker(timezone=zone)
    out = by_clock.observe(values, true.tz_localize(None))
    assert out == by_true.observe(values, true, true.hour)
    assert not out.skipped.any()
    assert by_clock.status().last_time == true[-1]
    assert by_clock.status().chi == by_true.status().chi is not None


def test_threads_that_meet_a_new_zone_together_share_its_table():
    with ThreadPoolExecutor(4) as threads:
        tables = list(threads.map(zone_table, ["Pacific/Chatham"] * 4))
    assert all(table is zone_table("Pacific/Chatham") for table in tables)


def test_hour_labels_need_times_and_exclude_others():
    with pytest.raises(InvalidInputError, match="needs timestamps"):
        Tracker(label_hours=True).observe([1])
    with pytest.raises(InvalidInputError, match="no other labels"):
        Tracker(label_hours=True).observe([1], [0], ["on"])


def test_a_sensor_that_publishes_on_change_holds_its_value():
    tracker = Tracker(on_change=True)
    out = tracker.observe([5, 6, 7, np.nan, 8], [0, 190, 200, 370, 490])
    assert followed(tracker) == [5, 5, 5, 6, 7, 7, None, None, 8]
    assert not out.skipped.any()


def test_a_silent_stream_is_stale():
    now, tracker = datetime.now(UTC), Tracker()
    tracker.observe([1, 2], [now - timedelta(hours=4), now - timedelta(hours=3)])
    assert not tracker.status().stale
    assert tracker.update(stale_after=3600).stale
    tracker.observe([3], [now])
    assert not tracker.status().stale

    tracker = Tracker()
    tracker.observe([1, 2], minutes(0, 1))
    assert tracker.status().stale


@pytest.mark.parametrize(
    ("levels", "increases"),
    [
        ([100, 101, 103], [None, 1, 2]),
        ([100, np.nan, np.nan, 106], [None, None, None, 2]),
        ([100, 102, 0, 3], [None, 2, None, 3]),
        ([100, 102, 0, 106], [None, 2, None, 2]),
    ],
    ids=["plain", "missing", "reset", "glitch"],
)
def test_a_register_is_followed_by_its_increase(levels, increases):
    tracker = Tracker(cumulative=True)
    tracker.observe(levels)
    assert followed(tracker) == increases


def test_a_register_is_forecast_in_its_own_units():
    increases = 1 + cycle(1005)[0]
    levels, tracker = 5000 + increases.cumsum(), Tracker(cumulative=True)
    tracker.observe(levels[:1000])
    np.testing.assert_allclose(tracker.forecast(5), levels[1000:], atol=0.05)


def test_estimates_count_the_steps_that_are_then_taken_and_change_nothing():
    stream = Stream.new(resolve({}))
    batch = Batch.of(np.ones(200), 60 * np.random.default_rng(0).choice([1, 1, 1, 7, 9000], 200).cumsum())
    before = stream.to_bytes()
    estimates = stream.seconds_for(batch), work_for([stream], batch, ["a"]).seconds
    assert stream.to_bytes() == before
    stream.observe(batch)
    assert estimates == pytest.approx([stream.state.tracker.steps * stream.kind.step_cost] * 2)
