import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from phasetrack import InvalidInputError, LimitError
from phasetrack.limits import MAX_LABELS
from phasetrack_service import Tracker
from tests.streams import cycle, minutes


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2, np.inf],), "value 2 is inf"),
        ((-np.inf,), "value 0 is -inf"),
        (([1, 1e200],), "beyond"),
        ((["a"],), "must be numbers"),
        (([[1, 2], [3]],), "must be numbers"),
        (([[1, 2]],), r"1 channel\(s\), not 2"),
        ((np.zeros((1, 9)),), "1 to 8 channels"),
        (([1, 2], [0]), "2 values and 1 timestamps"),
        (([1, 2], []), "2 values and 0 timestamps"),
        (([1, 2], None, ["a"]), "2 values and 1 labels"),
        (([1], None, [0.5]), "integer or a string"),
        (([1], None, ["x" * 129]), "128 characters"),
        (([1], ["yesterday"]), "ISO 8601"),
        (([1], [1.7e12]), "seconds since 1970"),
        (([1], np.array(["NaT"], "M8[s]")), "timestamp 0 is missing"),
        (([1, 2], ["2024-01-01T00:00", "2024-01-01T01:00Z"]), "some have a time zone"),
    ],
)
def test_a_bad_batch_changes_nothing(arguments, cause):
    tracker = Tracker()
    tracker.observe(cycle(50)[0])
    before = tracker.export()
    with pytest.raises(InvalidInputError, match=cause):
        tracker.observe(*arguments)
    assert tracker.export() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "som"}, "unknown model 'som'"),
        ({"seed": -1}, "seed"),
        ({"seed": "one"}, "seed"),
        ({"value_range": (1, 1)}, "value_range"),
        ({"value_range": (0, np.inf)}, "value_range"),
        ({"timezone": "Mars/Olympus"}, "unknown time zone"),
        ({"timezone": "../../etc/passwd"}, "unknown time zone"),
        ({"interval": 0}, "interval"),
        ({"period": 24}, "period"),
    ],
)
def test_bad_settings_are_named(options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        Tracker(**options)


def test_lists_arrays_and_series_are_alike():
    plain, times = [1.0, None, 3.0, 4.0], minutes(range(4))
    expected = Tracker().observe(plain, times, [7, None, 8, None])
    frozen = np.array(plain, float)
    frozen.flags.writeable = False
    index = pd.DatetimeIndex(times)
    for values, stamps, labels in (
        (frozen, times.astype(str), np.array([7, -1, 8, -1])),
        (pd.Series(plain, dtype="Float64"), index, pd.Series([7, None, 8, None], dtype="Int64")),
        (
            pd.DataFrame({"kW": plain}),
            pd.Series(index.tz_localize("UTC").tz_convert("Asia/Tokyo")),
            [7.0, np.nan, 8, ""],
        ),
        (
            np.ma.masked_equal([1, 0, 3, 4], 0),
            times.astype("M8[s]").astype(int),
            pd.Series([7, None, 8, None]),
        ),
    ):
        tracker = Tracker()
        assert tracker.observe(values, stamps, labels) == expected
        assert tracker.status().last_time.isoformat() == "2024-03-01T00:03:00+00:00"


def test_a_new_map_knows_nothing():
    tracker = Tracker()
    assert len(tracker.observe([])) == 0
    status = tracker.status()
    assert (status.state, status.steps, status.phase, status.chi, status.confidence) == (
        "new",
        0,
        -1,
        None,
        None,
    )
    assert tracker.phases() == tracker.changes() == []
    assert np.isnan(tracker.forecast(2)).all()


def test_chi_is_absent_without_labels():
    tracker = Tracker()
    tracker.observe(cycle(300)[0], labels=[None] * 300)
    assert tracker.status().chi is tracker.status().held_out_error is None


def test_a_few_labels_name_later_readings():
    tracker, (values, states) = Tracker(), cycle(1200, noise=0.02)
    labels = np.full(1200, None)
    labels[1000:1010] = [
        "heating" if 0 < state < 5 else "cooling" if state > 5 else None for state in range(10)
    ]
    out = tracker.observe(values, labels=labels)
    assert not out.label[:1010].any()
    assert out.label[1010:].tolist() == labels[1000 + states[1010:]].tolist()
    assert (
        sorted(phase.label or "" for phase in tracker.phases())
        == [""] * 2 + ["cooling"] * 4 + ["heating"] * 4
    )


def test_labels_are_limited_over_a_maps_life():
    tracker = Tracker()
    tracker.observe(np.zeros(MAX_LABELS), labels=np.arange(MAX_LABELS))
    with pytest.raises(LimitError, match="distinct labels"):
        tracker.observe([0], labels=["one more"])
    assert tracker.status().steps == MAX_LABELS


def test_phases_are_described():
    tracker = Tracker()
    out = tracker.observe(4000 * cycle(2003, "ACEC", noise=0.005)[0])
    phases, status = {phase.id: phase for phase in tracker.phases()}, tracker.status()
    assert len(phases) == status.phase_count == 4
    for now, following, value in zip(out.phase[-7:-3], out.phase[-6:-2], [0, 1600, 3200, 1600], strict=True):
        assert phases[now].value == pytest.approx(value, abs=20)
        assert phases[now].duration == pytest.approx(1)
        assert phases[now].successors[0].phase == following
    assert (status.phase, status.next_phase, status.steps_in_phase) == (out.phase[-1], out.phase[-4], 1)
    assert status.steps_until_next == pytest.approx(1)
    assert tracker.forecast(1)[0] == out.forecast[-1]


def test_a_change_event_says_when():
    tracker, times = Tracker(), minutes(range(8000))
    out = tracker.observe(np.r_[cycle(5000)[0], cycle(3000, "ABCBAFEDEF")[0]], times)
    (change,) = tracker.changes()
    assert np.flatnonzero(out.change).tolist() == [change.step]
    assert np.datetime64(change.time.replace(tzinfo=None)) == times[change.step]
    assert change.size > 1


def test_the_first_reading_decides_the_channels():
    tracker, rows = Tracker(), np.c_[cycle(500)[0], 20 + cycle(500, "AF")[0]]
    assert tracker.observe(rows).forecast.shape == (500, 2)
    np.testing.assert_allclose(tracker.forecast(3), rows[:3], atol=0.05)
    assert list(tracker.classify(rows).to_dataframe().filter(like="forecast")) == ["forecast_0", "forecast_1"]
    with pytest.raises(InvalidInputError, match="at most 1 channel"):
        Tracker("recsom").observe(rows)


def test_history_is_bounded_and_latest():
    tracker, (values, states) = Tracker(), cycle(30_000)
    out, history = tracker.observe(values, labels=states), tracker.history()
    assert history.phases == out.phase[-len(history.phases) :].tolist()
    assert 32 <= len(history.chi) < 64
    assert len(set(np.diff(history.chi_steps))) == 1


def test_copies_are_independent():
    tracker, (values, _) = Tracker(timezone="Europe/Paris"), cycle(300)
    tracker.observe(values)
    copies = copy.copy(tracker), copy.deepcopy(tracker), pickle.loads(pickle.dumps(tracker))
    expected = tracker.observe(values)
    assert all(other.observe(values) == expected for other in copies)


def test_threads_may_share_a_tracker():
    shared, alone, (values, _) = Tracker(), Tracker(), cycle(5000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.observe, [values] * 8))
    alone.observe(np.tile(values, 8))
    assert shared.export() == alone.export()
