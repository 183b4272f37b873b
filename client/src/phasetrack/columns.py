"""Columns on the wire.

Filling a repeated field costs about 40 ns a number. A packed field of fixed-width numbers is just the
array's bytes behind a tag and a length, and concatenated messages merge, so columns are written directly.
They are always parsed by protobuf itself, which also accepts the unpacked form.
"""

from typing import Any

import numpy as np

from .batch import Batch, check_label_count
from .errors import InvalidInputError
from .messages import label_message, to_plain
from .observations import (
    CHANGE,
    CONFIDENCE,
    FORECAST,
    LABEL,
    PHASE,
    POSITION,
    SKIPPED,
    SURPRISE,
    Observations,
)
from .v1 import types_pb2 as pb

_R, _O = pb.Readings, pb.Observations


def field(number: int, content: bytes) -> bytes:
    """A length-delimited field, numbered below 16: a packed column or a nested message."""
    head, length = [number << 3 | 2], len(content)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes((*head, length)) + content


def _column(repeated: Any) -> Any:
    """What NumPy converts soonest. protobuf's own conversion takes 3 µs, however short the column."""
    return repeated[:] if len(repeated) < 32 else repeated


def write_readings(batch: Batch) -> bytes:
    labels = [label_message(label) for label in batch.labels]
    parts = [
        _R(channels=batch.values.shape[1], local_time=batch.local, labels=labels).SerializeToString(),
        field(_R.VALUES_FIELD_NUMBER, batch.values.tobytes()),
    ]
    if len(batch.times):
        parts.append(field(_R.TIMESTAMPS_FIELD_NUMBER, batch.times.tobytes()))
    if labels:
        parts.append(field(_R.LABEL_INDEXES_FIELD_NUMBER, batch.codes.tobytes()))
    return b"".join(parts)


def read_readings(message: pb.Readings) -> Batch:
    values, channels = np.array(_column(message.values), np.float64), message.channels or 1
    if len(values) % channels:
        raise InvalidInputError(f"{len(values)} values do not make whole readings of {channels} channels")
    batch = Batch(values.reshape(-1, channels), local=message.local_time)
    if message.timestamps:
        batch.times = np.array(_column(message.timestamps), np.int64)
    if message.label_indexes or message.labels:
        check_label_count(len(message.labels))  # before the slow conversion
        batch.codes, batch.labels = (
            np.array(_column(message.label_indexes), np.int32),
            to_plain(message.labels),
        )
    return batch.checked()


def write_observations(out: Observations) -> bytes:
    table = out.table
    flags = table[CHANGE : SKIPPED + 1].astype(np.bool_)
    parts = [
        _O(channels=len(table) - FORECAST, dimensions=out.dimensions).SerializeToString(),
        field(_O.PHASE_FIELD_NUMBER, table[PHASE].astype(np.int64).tobytes()),
        field(_O.CONFIDENCE_FIELD_NUMBER, table[CONFIDENCE].tobytes()),
        field(_O.SURPRISE_FIELD_NUMBER, table[SURPRISE].tobytes()),
        field(_O.FORECAST_FIELD_NUMBER, out.forecast.tobytes()),
        field(_O.POSITION_FIELD_NUMBER, out.position.tobytes()),
        field(_O.CHANGE_FIELD_NUMBER, flags[0].tobytes()),
        field(_O.SKIPPED_FIELD_NUMBER, flags[-1].tobytes()),
    ]
    if out.labels:
        # Only the labels in use travel. Shifted by one, "no label" is always the first of them.
        codes = table[LABEL].astype(np.intp) + 1
        used = np.zeros(len(out.labels) + 1, np.bool_)
        used[codes] = used[0] = True
        labels = [label_message(out.labels[code]) for code in np.flatnonzero(used[1:]).tolist()]
        parts.append(_O(labels=labels).SerializeToString())
        parts.append(field(_O.LABEL_INDEXES_FIELD_NUMBER, (used.cumsum(dtype=np.int32) - 2)[codes].tobytes()))
    return b"".join(parts)


def read_observations(message: pb.Observations) -> Observations:
    count, channels, dimensions = len(message.phase), message.channels, message.dimensions
    table = np.empty((FORECAST + channels, count))
    table[POSITION + 1], table[LABEL] = np.nan, -1
    columns: tuple[tuple[int, int, Any], ...] = (
        (POSITION, dimensions, message.position),
        (PHASE, 1, message.phase),
        (CONFIDENCE, 1, message.confidence),
        (SURPRISE, 1, message.surprise),
        (CHANGE, 1, message.change),
        (LABEL, 1, message.label_indexes),
        (SKIPPED, 1, message.skipped),
        (FORECAST, channels, message.forecast),
    )
    for row, width, repeated in columns:
        if repeated and width == 1:
            table[row] = _column(repeated)
        elif repeated:
            table[row : row + width] = np.reshape(_column(repeated), (count, width)).T
    return Observations(table, dimensions, to_plain(message.labels) if message.labels else ())
