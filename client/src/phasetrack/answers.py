"""The answer to `Observe`, on the wire.

The commonest answer is to one reading of one channel, and going through NumPy's columns and protobuf's would
be a tenth of its round trip. Its bytes have a fixed form, which is filled in and read directly. They are
the same bytes that `columns` writes, and any others are left to protobuf.
"""

import struct

import numpy as np

from .columns import field, integer, read_observations, write_observations
from .observations import FORECAST, Observations
from .v1.service_pb2 import ObserveResponse

_OBSERVATIONS, _STEPS = ObserveResponse.OBSERVATIONS_FIELD_NUMBER, ObserveResponse.STEPS_FIELD_NUMBER
_SHAPE = FORECAST + 1, 1
_FORM = struct.Struct("<8sq 2sd 2sd 2sd 2sd 2s? 2s?")
"""Phase, confidence, surprise, forecast, position, change and skipped, each behind its tag and length."""
_ROW = struct.Struct("=9d")


def write_answer(out: Observations) -> bytes:
    """It is the same field in every answer to readings."""
    return field(_OBSERVATIONS, write_observations(out))


_HEADS = _FORM.unpack(write_answer(Observations(np.zeros(_SHAPE), 1)))[::2]


def write_response(out: Observations, steps: int) -> bytes:
    if out.table.shape != _SHAPE or out.dimensions != 1 or out.labels:
        return write_answer(out) + integer(_STEPS, steps)
    position, _, phase, confidence, surprise, change, _, skipped, forecast = out.table.ravel().tolist()
    a, b, c, d, e, f, g = _HEADS
    return _FORM.pack(
        a, int(phase), b, confidence, c, surprise, d, forecast, e, position, f, change, g, skipped
    ) + integer(_STEPS, steps)


def read_response(data: bytes) -> Observations:
    if len(data) < _FORM.size or (parts := _FORM.unpack_from(data))[::2] != _HEADS:
        return read_observations(ObserveResponse.FromString(data).observations)
    phase, confidence, surprise, forecast, position, change, skipped = parts[1::2]
    row = _ROW.pack(position, np.nan, phase, confidence, surprise, change, -1, skipped, forecast)
    return Observations(np.ndarray(_SHAPE, np.float64, bytearray(row)), 1)
