"""The messages of `Observe`, on the wire.

A call with one reading of one channel is common, and going through protobuf and NumPy's columns would be a
tenth of its round trip. So the bytes that `columns` writes for it are filled in and read directly. Any
other bytes are left to protobuf.
"""

import re
import struct
from math import nan
from typing import TypeAlias

import numpy as np

from .batch import Batch
from .columns import field, integer, read_observations, read_readings, write_observations, write_readings
from .limits import MAX_BATCH
from .observations import FORECAST, Observations
from .v1.service_pb2 import ObserveRequest, ObserveResponse
from .writers import Token, read_token

Request: TypeAlias = tuple[str, Batch, Token | None, int | None]
"""A map's name, the readings, the writer's token, and the steps expected."""

_READINGS, _WRITER = ObserveRequest.READINGS_FIELD_NUMBER, ObserveRequest.WRITER_FIELD_NUMBER
_OBSERVATIONS, _STEPS = ObserveResponse.OBSERVATIONS_FIELD_NUMBER, ObserveResponse.STEPS_FIELD_NUMBER


def write_batch(batch: Batch) -> bytes:
    """It is the same field in every request that has readings."""
    return field(_READINGS, write_readings(batch))


_ONE_VALUE = write_batch(Batch(np.zeros((1, 1))))[:-8]
_ONE_REQUEST = re.compile(
    re.escape(_ONE_VALUE) + rb"(.{7}[\0-\x45\x80-\xc5])"  # below 2**97, so within MAX_MAGNITUDE
    rb"\x1a(.)\n\x20(\w{32})\x10([\x80-\xff]{0,8}[\0-\x7f])"  # the writer's length, id and sequence number
    rb"\n([\0-\x7f])([ -~]*)",  # the name's length, and the name
    re.DOTALL,
)


def write_request(batch: Batch, writer: bytes, rest: bytes) -> bytes:
    """`rest` is the other fields, already written."""
    plain = batch.values.size == 1 and not batch.labels and not len(batch.times)
    readings = _ONE_VALUE + batch.values.tobytes() if plain else write_batch(batch)
    return readings + field(_WRITER, writer) + rest


def read_request(data: bytes) -> Request:
    if found := _ONE_REQUEST.fullmatch(data):
        value, writer_length, writer, varint, name_length, name = found.groups()
        if writer_length[0] == 35 + len(varint) and name_length[0] == len(name):
            sequence = 0
            for byte in varint[::-1]:
                sequence = sequence << 7 | byte & 127
            batch = Batch(np.ndarray((1, 1), np.float64, bytearray(value)))
            return name.decode(), batch, Token(writer.decode(), sequence), None
    request = ObserveRequest.FromString(data)
    batch, expected = read_readings(request.readings, MAX_BATCH), request.HasField("expected_steps")
    steps = request.expected_steps if expected else None
    return request.name, batch, read_token(request.writer), steps


def write_answer(out: Observations) -> bytes:
    """It is the same field in every answer to readings."""
    return field(_OBSERVATIONS, write_observations(out))


_SHAPE, _ROW = (FORECAST + 1, 1), struct.Struct("=9d")
_ONE_ANSWER = struct.Struct("<8sq 2sd 2sd 2sd 2sd 2s? 2s?")
"""Phase, confidence, surprise, forecast, position, change and skipped, each behind its tag and length."""
_HEADS = _ONE_ANSWER.unpack(write_answer(Observations(np.zeros(_SHAPE), 1)))[::2]


def write_response(out: Observations, steps: int) -> bytes:
    if out.table.shape != _SHAPE or out.dimensions != 1 or out.labels:
        return write_answer(out) + integer(_STEPS, steps)
    position, _, phase, confidence, surprise, change, _, skipped, forecast = out.table.ravel().tolist()
    a, b, c, d, e, f, g = _HEADS
    return _ONE_ANSWER.pack(
        a, int(phase), b, confidence, c, surprise, d, forecast, e, position, f, change, g, skipped
    ) + integer(_STEPS, steps)


def read_response(data: bytes) -> Observations:
    if len(data) < _ONE_ANSWER.size or (parts := _ONE_ANSWER.unpack_from(data))[::2] != _HEADS:
        return read_observations(ObserveResponse.FromString(data).observations)
    phase, confidence, surprise, forecast, position, change, skipped = parts[1::2]
    row = _ROW.pack(position, nan, phase, confidence, surprise, change, -1, skipped, forecast)
    return Observations(np.ndarray(_SHAPE, np.float64, bytearray(row)), 1)
