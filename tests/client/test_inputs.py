from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from phasetrack import InvalidInputError
from phasetrack.batch import Batch
from phasetrack.settings import given

DAYS = pd.date_range("2024-01-01", periods=2, tz="Europe/Paris")


@pytest.mark.parametrize(
    ("column", "text"),
    [
        (DAYS, "T00:00+01:00"),
        (list(DAYS), "T00:00+01:00"),
        (pl.Series(list(DAYS.to_pydatetime())), "T00:00+01:00"),
        (pl.Series(list(DAYS.tz_localize(None).to_pydatetime())), "T00:00"),
        ([date(2024, 1, 1), date(2024, 1, 2)], "T00:00"),
    ],
)
def test_a_column_of_times_keeps_its_zone_or_its_lack_of_one(column, text):
    got, wanted = Batch.of([1, 2], column), Batch.of([1, 2], [f"2024-01-0{day}{text}" for day in (1, 2)])
    assert (got.times.tolist(), got.local) == (wanted.times.tolist(), wanted.local)


@pytest.mark.parametrize("column", [pd.Categorical, pd.array, pd.Series, pl.Series])
@pytest.mark.parametrize("label", ["on", 2**60 + 1])
def test_labels_may_be_any_kind_of_column(column, label):
    batch = Batch.of([1, 2], labels=column([label, label]))
    assert (batch.codes.tolist(), batch.labels) == ([0, 0], (label,))
    assert Batch.of([1, 2], labels=column([None, label])).codes.tolist() == [-1, 0]


@pytest.mark.parametrize("span", [timedelta(seconds=1), np.timedelta64(10**9, "ns"), np.timedelta64(1, "s")])
def test_a_span_of_time_is_read_in_seconds(span):
    assert given({"interval": span}) == {"interval": 1.0}


def test_odd_arguments_raise_a_typed_error(client, name):
    meter = client.map(name)
    for call in (
        lambda: meter.observe([1], labels=pd.DataFrame({"state": ["on"]})),
        lambda: meter.observe([1], timestamps=[pd.NaT]),
        lambda: meter.observe([1], timestamps=[10**30]),
        lambda: meter.forecast(10**30),
        lambda: list(meter.generate({"transition": [[1]]}, 10)),
    ):
        with pytest.raises(InvalidInputError):
            call()
    assert client.import_map(f"{name}-copy", bytearray(meter.export())).status().steps == 0


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int64, np.uint32])
def test_seconds_give_the_same_time_alone_and_in_a_column(kind):
    seconds = np.random.default_rng(0).uniform(0, 4e9, 200).astype(kind)
    alone = [Batch.of([1], [second]).times.item() for second in seconds]
    assert alone == Batch.of(np.ones(200), seconds).times.tolist()


@pytest.mark.parametrize(("masked", "labels"), [(True, ()), (False, (3,))])
def test_a_lone_masked_label_is_no_label(masked, labels):
    assert Batch.of([1], labels=np.ma.array([3], mask=[masked])).labels == labels
