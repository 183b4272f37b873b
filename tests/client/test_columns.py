import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phasetrack import Observations
from phasetrack.batch import Batch
from phasetrack.columns import read_observations, read_readings, write_observations, write_readings
from phasetrack.observations import CHANGE, FORECAST, LABEL, PHASE, POSITION, SKIPPED
from phasetrack.v1 import types_pb2 as pb

SHAPES = st.integers(0, 300), st.integers(1, 8), st.integers(0, 99)


@given(*SHAPES)
def test_readings_are_the_bytes_that_protobuf_would_parse(count, channels, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(np.array([None, 0, -7, "0", "é"], object), count)
    batch = Batch.of(rng.random((count, channels)), rng.integers(-(10**9), 10**9, count), labels)
    message = pb.Readings.FromString(write_readings(batch))
    assert (list(message.values), list(message.timestamps)) == (
        batch.values.ravel().tolist(),
        batch.times.tolist(),
    )
    back = read_readings(message, count)
    assert np.array_equal(back.values, batch.values)
    assert [[*back.labels, None][code] for code in back.codes] == (labels.tolist() if batch.labels else [])


def random_answers(count, channels, seed, dimensions, labels):
    rng = np.random.default_rng(seed)
    table = rng.random((FORECAST + channels, count))
    table[[CHANGE, SKIPPED]] = rng.integers(2, size=(2, count))
    table[[PHASE, LABEL]] = rng.choice([-1, 1, 3], (2, count))
    table[POSITION + dimensions : POSITION + 2] = np.nan
    if not labels:
        table[LABEL] = -1
    return Observations(table, dimensions, labels)


@given(*SHAPES, st.integers(1, 2))
def test_observations_come_back_equal(count, channels, seed, dimensions):
    out = random_answers(count, channels, seed, dimensions, ["unused", 5, "also unused", "on"])
    back = read_observations(pb.Observations.FromString(write_observations(out)))
    assert back == out
    assert set(back.labels) <= {5, "on"}
    assert back.to_dataframe().equals(out.to_dataframe())


def test_unpacked_values_are_read():
    message = pb.Readings.FromString((b"\x09" + np.float64(2.5).tobytes()) * 2)
    assert read_readings(message, 2).values.tolist() == [[2.5]] * 2
