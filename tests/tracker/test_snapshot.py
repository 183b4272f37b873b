import stat
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasetrack import FormatError
from phasetrack_service import Tracker
from phasetrack_service.models import DEFAULT_MODEL, MODELS
from phasetrack_service.tracker.state import head_layout
from tests.streams import eventful
from tests.tracker.saved import altered, column_at, fields_of


@cache
def saved(model="trace"):
    tracker = Tracker(model, timezone="Europe/Paris", cumulative=True)
    values, times, labels = eventful(300)
    tracker.observe(np.nancumsum(values), times, labels)
    return tracker.export()


def fields(model):
    """The tracker's own are the same for every model, so one model covers them."""
    return [
        field for field in fields_of(head_layout(model)) if model == DEFAULT_MODEL or field[0][0] == "model"
    ]


def test_save_and_load(tmp_path):
    Tracker.from_bytes(saved()).save(tmp_path / "meter.map")
    assert Tracker.load(tmp_path / "meter.map").export() == saved()
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()] == [0o600]


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(FormatError, match="in format 7, and this release reads format 1"):
        Tracker.from_bytes(saved()[:8] + (7).to_bytes(4, "little") + saved()[12:])


@given(st.data())
def test_any_flipped_bit_or_cut_is_noticed(data):
    damaged = bytearray(saved())
    place = data.draw(st.integers(0, 24) | st.integers(0, len(damaged) - 1))
    damaged[place] ^= 1 << data.draw(st.integers(0, 7))
    for bad in (bytes(damaged), saved()[:place]):
        with pytest.raises(FormatError):
            Tracker.from_bytes(bad)


@pytest.mark.parametrize(
    "change",
    [
        {"channels": 2},
        {"channels": -1},
        {"labels": []},
        {"labels": ["b", "a"]},
        {"more": 1},
        {"settings": {"model": "x"}},
    ],
    ids=str,
)
def test_a_header_that_does_not_fit_is_refused(change):
    with pytest.raises(FormatError, match="invalid"):
        Tracker.from_bytes(altered(saved(), lambda header, *_: header.update(change)))


@pytest.mark.parametrize("model", MODELS)
def test_every_field_is_checked(model):
    checked = 0
    for path, field in fields(model):
        kind = field.dtype.base

        def spoil(_header, head, _content, path=path, field=field, kind=kind):
            column = column_at(head, path)
            column[...] = (
                column == 0 if field.bounds is None else np.nan if kind.kind == "f" else field.bounds[1] + 1
            )

        if path[-1] != "zone" and not (
            field.bounds and kind.kind in "iu" and field.bounds[1] == np.iinfo(kind).max
        ):
            checked += 1
            with pytest.raises(FormatError, match=".".join(path)):
                Tracker.from_bytes(altered(saved(model), spoil))
    assert checked > 10


@pytest.mark.parametrize("model", MODELS)
def test_a_state_that_passes_the_checks_is_safe_to_run(model):
    """Each field in turn takes its extremes. A kernel that left its arrays would crash, or never end."""
    values, _, labels = eventful(340)
    ran = 0
    for path, field in fields(model):
        for extreme in (*field.bounds, 0) if field.bounds else ():

            def strain(_header, head, _content, path=path, extreme=extreme):
                column_at(head, path)[...] = extreme

            with suppress(FormatError), np.errstate(all="ignore"):
                tracker = Tracker.from_bytes(altered(saved(model), strain))
                tracker.observe(values[-5:], labels=labels[-5:])
                assert tracker.status().steps > 0
                tracker.phases(), tracker.changes(), tracker.history(), tracker.forecast(2)
                ran += 1
    assert ran > 10
