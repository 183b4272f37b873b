"""Columns on the wire.

Filling a repeated field costs about 40 ns a number. A packed field of fixed-width numbers is just the
array's bytes behind a tag and a length, and concatenated messages merge, so columns are written directly.
They are always parsed by protobuf itself, which also accepts the unpacked form.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from google.protobuf.message import Message

from .batch import Batch
from .errors import InvalidInputError, LimitError
from .labels import FIRST, check_label_count
from .limits import MAX_LABELS
from .messages import label_message, label_of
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
from .types import Label
from .v1 import types_pb2 as pb

_R, _O = pb.Readings, pb.Observations
_BYTES = [bytes([byte]) for byte in range(256)]


def field(number: int, content: bytes) -> bytes:
    """A length-delimited field, numbered below 16: a packed column or a nested message."""
    return _head(number, len(content)) + content


def integer(number: int, value: int, wire_type: int = 0) -> bytes:
    """A field, numbered below 16, that holds a count."""
    data = _BYTES[number << 3 | wire_type]
    while value > 127:
        data += _BYTES[value & 127 | 128]
        value >>= 7
    return data + _BYTES[value]


@lru_cache(256)
def _head(number: int, length: int) -> bytes:
    return integer(number, length, wire_type=2)


@lru_cache(256)
def _written(kind: type[Message], **fields: Any) -> bytes:
    """The scalars of a message, which seldom differ from one call to the next."""
    return kind(**fields).SerializeToString()


@lru_cache(2 * MAX_LABELS)
def _label_field(number: int, label: Label) -> bytes:
    return field(number, label_message(label).SerializeToString())


def _column(repeated: Any) -> Any:
    """What NumPy converts soonest. protobuf's own conversion takes 3 µs, however short the column."""
    return repeated[:] if len(repeated) < 32 else repeated


def write_readings(batch: Batch) -> bytes:
    data = _written(_R, channels=batch.values.shape[1], local_time=batch.local)
    data += field(_R.VALUES_FIELD_NUMBER, batch.values.tobytes())
    if len(batch.times):
        data += field(_R.TIMESTAMPS_FIELD_NUMBER, batch.times.tobytes())
    if batch.labels:
        data += b"".join([_label_field(_R.LABELS_FIELD_NUMBER, label) for label in batch.labels])
        data += field(_R.LABEL_INDEXES_FIELD_NUMBER, batch.codes.tobytes())
    return data


def read_readings(message: pb.Readings, limit: int) -> Batch:
    given, channels = message.values, message.channels or 1
    count, spare = divmod(len(given), channels)
    if count > limit:
        raise LimitError(f"the readings in one message must be from 0 to {limit:,}, not {count:,}")
    if spare:
        raise InvalidInputError(f"{len(given)} values do not make whole readings of {channels} channels")
    batch = Batch(np.array(_column(given), np.float64).reshape(count, channels), local=message.local_time)
    if times := message.timestamps:
        batch.times = np.array(_column(times), np.int64)
    codes, labels = message.label_indexes, message.labels
    if codes or labels:
        check_label_count(len(labels))  # before the slow conversion
        batch.labels = tuple(map(label_of, labels))
        lone = len(labels) == 1 == len(codes) and codes[0] == 0
        batch.codes = FIRST if lone else np.array(_column(codes), np.int32)
    return batch.checked()


def write_observations(out: Observations) -> bytes:
    table = out.table
    flags = table[CHANGE : SKIPPED + 1].astype(np.bool_)
    parts = [
        _written(_O, channels=len(table) - FORECAST, dimensions=out.dimensions),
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
        parts += [_label_field(_O.LABELS_FIELD_NUMBER, out.labels[k]) for k in used[1:].nonzero()[0].tolist()]
        parts.append(field(_O.LABEL_INDEXES_FIELD_NUMBER, (used.cumsum(dtype=np.int32) - 2)[codes].tobytes()))
    return b"".join(parts)


def read_observations(message: pb.Observations) -> Observations:
    count, channels = len(message.phase), message.channels
    table = np.empty((FORECAST + channels, count))
    table[POSITION + 1], table[LABEL] = np.nan, -1
    columns: tuple[tuple[int, int, Any], ...] = (
        (POSITION, message.dimensions, message.position),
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
    return Observations(table, message.dimensions, list(map(label_of, message.labels)))
