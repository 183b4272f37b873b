"""The messages of `Observe`, on the wire.

A call with one reading of one channel is common, and going through protobuf and NumPy's columns would be a
tenth of its round trip. So the bytes that `columns` writes for it are filled in and read directly. Any
other bytes, such as those of a request with a label, are left to protobuf.
"""

import re
import struct
from collections.abc import Sequence
from functools import lru_cache
from math import nan
from typing import TypeAlias

import numpy as np

from .batch import Batch
from .columns import field, integer, read_observations, read_readings, write_observations, write_readings
from .limits import MAX_BATCH, MAX_LABELS
from .messages import label_of
from .observations import FORECAST, LABEL, Observations
from .times import check_times
from .types import Label
from .v1 import types_pb2
from .v1.service_pb2 import ObserveRequest, ObserveResponse
from .writers import Token, read_token

Request: TypeAlias = tuple[str, Batch, Token | None, int | None]
"""A map's name, the readings, the writer's token, and the steps expected."""

_READINGS, _WRITER = ObserveRequest.READINGS_FIELD_NUMBER, ObserveRequest.WRITER_FIELD_NUMBER
_OBSERVATIONS, _STEPS = ObserveResponse.OBSERVATIONS_FIELD_NUMBER, ObserveResponse.STEPS_FIELD_NUMBER


def write_batch(batch: Batch) -> bytes:
    """It is the same field in every request that has readings."""
    return field(_READINGS, write_readings(batch))


# The heads: what comes before the 8 bytes of the value and the 10 of a timestamp's field.
_UNTIMED = write_batch(Batch.of([0]))[:-8]
_UTC, _LOCAL = (write_batch(Batch.of([0], [time]))[:-18] for time in (0, "2000-01-01"))
_ONE_REQUEST = re.compile(
    rb"(?:%b|(%b|%b))"
    rb"(.{7}[\0-\x45\x80-\xc5])"  # a value below 2**97, and so within MAX_MAGNITUDE
    rb"(?(1)\x1a\x08(.{8}))"  # a timestamp, if the head says so
    rb"\x1a(.)\n\x20(\w{32})\x10([\x80-\xff]{0,8}[\0-\x7f])"  # the writer's length, id and sequence number
    rb"\n([\0-\x7f])([ -~]*)"  # the name's length, and the name
    % (re.escape(_UNTIMED), re.escape(_UTC), re.escape(_LOCAL)),
    re.DOTALL,
)


def write_request(batch: Batch, writer: bytes, rest: bytes) -> bytes:
    """`rest` is the other fields, already written."""
    plain = batch.values.size == 1 and not batch.labels and not len(batch.times)
    readings = _UNTIMED + batch.values.tobytes() if plain else write_batch(batch)
    return readings + field(_WRITER, writer) + rest


def read_request(data: bytes) -> Request:
    if found := _ONE_REQUEST.fullmatch(data):
        timed, value, time, writer_length, writer, varint, name_length, name = found.groups()
        if writer_length[0] == 35 + len(varint) and name_length[0] == len(name):
            sequence = 0
            for byte in varint[::-1]:
                sequence = sequence << 7 | byte & 127
            batch = Batch(np.ndarray((1, 1), np.float64, bytearray(value)))
            if timed:
                batch.times, batch.local = np.ndarray(1, np.int64, bytearray(time)), timed == _LOCAL
                check_times(batch.times)
            return name.decode(), batch, Token(writer.decode(), sequence), None
    request = ObserveRequest.FromString(data)
    batch, expected = read_readings(request.readings, MAX_BATCH), request.HasField("expected_steps")
    steps = request.expected_steps if expected else None
    return request.name, batch, read_token(request.writer), steps


def write_answer(out: Observations) -> bytes:
    """It is the same field in every answer to readings."""
    return field(_OBSERVATIONS, write_observations(out))


_SHAPE, _ROW = (FORECAST + 1, 1), struct.Struct("=9d")
_ONE_ANSWER = struct.Struct("<6sq 2sd 2sd 2sd 2sd 2s? 2s?")
"""Phase, confidence, surprise, forecast, position, change and skipped, each behind its tag and length."""
_HEADS = _ONE_ANSWER.unpack(write_observations(Observations(np.zeros(_SHAPE), 1)))[::2]
_UNLABELLED = field(_OBSERVATIONS, bytes(_ONE_ANSWER.size))[:2]
_FIXED = 2 + _ONE_ANSWER.size
"""Where the label begins, in an answer so short that its length takes one byte."""


def write_response(out: Observations, steps: int) -> bytes:
    if out.table.shape != _SHAPE or out.dimensions != 1:
        return write_answer(out) + integer(_STEPS, steps)
    position, _, phase, confidence, surprise, change, code, skipped, forecast = out.table.ravel().tolist()
    a, b, c, d, e, f, g = _HEADS
    answer = _ONE_ANSWER.pack(
        a, int(phase), b, confidence, c, surprise, d, forecast, e, position, f, change, g, skipped
    )
    if not out.labels:
        return _UNLABELLED + answer + integer(_STEPS, steps)
    label = _write_label(out.labels[int(code)] if code >= 0 else None)
    return field(_OBSERVATIONS, answer + label) + integer(_STEPS, steps)


@lru_cache(MAX_LABELS)
def _write_label(label: Label | None) -> bytes:
    out = Observations(np.zeros(_SHAPE), 1, [0 if label is None else label])
    out.table[LABEL] = -1 if label is None else 0
    return write_observations(out)[_ONE_ANSWER.size :]


def read_response(data: bytes) -> Observations:
    if len(data) < _FIXED or (parts := _ONE_ANSWER.unpack_from(data, 2))[::2] != _HEADS:
        return read_observations(ObserveResponse.FromString(data).observations)
    phase, confidence, surprise, forecast, position, change, skipped = parts[1::2]
    labels = _read_label(data[_FIXED : 2 + data[1]]) if data[1] > _ONE_ANSWER.size else ()
    row = _ROW.pack(position, nan, phase, confidence, surprise, change, len(labels) - 1, skipped, forecast)
    return Observations(np.ndarray(_SHAPE, np.float64, bytearray(row)), 1, labels)


@lru_cache(MAX_LABELS)
def _read_label(data: bytes) -> Sequence[Label]:
    """Only a label that is in use travels, so there is one or none."""
    return tuple(map(label_of, types_pb2.Observations.FromString(data).labels))
