"""The values that the registry stores, other than snapshots. docs/format.md specifies them."""

import struct
from functools import lru_cache
from typing import TypeVar

import msgspec
import numpy as np
from zlib_ng.zlib_ng import crc32

from phasetrack.batch import Batch
from phasetrack.errors import FormatError
from phasetrack.observations import Observations
from phasetrack.types import Label, Settings
from phasetrack.writers import Token

from .backend import Answer

T = TypeVar("T")

_FRAME = struct.Struct("<II")  # length, checksum
_pack = msgspec.msgpack.Encoder().encode


def seal(value: object) -> bytes:
    content = _pack(value)
    return _FRAME.pack(len(content), crc32(content)) + content


def unseal(data: bytes | memoryview, kind: type[T]) -> T:
    """The value in the first frame."""
    content = memoryview(data)[_FRAME.size : _frame_end(data)]
    if not content or crc32(content) != _FRAME.unpack_from(data)[1]:
        raise FormatError("its checksum does not match")
    return msgspec.msgpack.decode(content, type=kind)


def _frame_end(data: bytes | memoryview) -> int:
    return _FRAME.size + int.from_bytes(data[:4], "little")


class Card(msgspec.Struct, array_like=True):
    """What is known of a map without loading it."""

    settings: bytes
    position: int
    """Every log record up to here is in the snapshot."""
    has_snapshot: bool
    channels: int
    summary: bytes
    label: Label | None
    arrived: float
    damage: str


def pack_settings(settings: Settings) -> bytes:
    return _pack(settings)


@lru_cache(1024)  # a fleet shares a few, which then take no memory for each map
def unpack_settings(data: bytes) -> Settings:
    return msgspec.msgpack.decode(data, type=Settings)


class _Columns(msgspec.Struct, array_like=True):
    channels: int
    values: memoryview
    times: memoryview
    local: bool
    codes: memoryview
    labels: list[Label]


class Entry(msgspec.Struct, gc=False):
    """One call's readings in the log. The names have a frame of their own, so that damage can be placed."""

    names: list[str]
    batch: Batch
    token: Token | None
    arrived: float
    fingerprint: int
    """Tells a retry from another call under the same token."""
    data: bytes


def write_entry(names: list[str], batch: Batch, token: Token | None, arrived: float) -> Entry:
    values, times, codes = batch.values, batch.times, batch.codes
    columns = values.shape[1], values.tobytes(), times.tobytes(), batch.local, codes.tobytes(), batch.labels
    first, second = seal(names), seal(columns)
    data = b"".join((first, second, seal((token, arrived))))
    return Entry(names, batch, token, arrived, _fingerprint(first, second), data)


def _fingerprint(names: bytes, columns: bytes | memoryview) -> int:
    """The checksums of those two frames."""
    return int.from_bytes(names[4:8] + columns[4:8])


def read_entry(data: bytes) -> Entry:
    second = memoryview(data)[_frame_end(data) :]
    columns = unseal(second, _Columns)
    batch = Batch(
        np.frombuffer(columns.values, np.float64).reshape(-1, columns.channels).copy(),
        np.frombuffer(columns.times, np.int64).copy(),
        columns.local,
        np.frombuffer(columns.codes, np.int32).copy(),
        columns.labels,
    )
    token, arrived = unseal(second[_frame_end(second) :], tuple[Token | None, float])
    return Entry(unseal(data, list[str]), batch, token, arrived, _fingerprint(data, second), data)


class _Answer(msgspec.Struct, array_like=True):
    rows: int
    table: memoryview
    dimensions: int
    labels: list[Label]
    steps: int


class _Receipt(msgspec.Struct, array_like=True):
    sequence: int
    fingerprint: int
    time: float
    answer: _Answer | None


class Receipt(msgspec.Struct, gc=False):
    """A writer's latest call."""

    sequence: int
    fingerprint: int
    time: float
    answer: Answer | None


def write_receipt(receipt: Receipt) -> bytes:
    answer = None
    if receipt.answer:
        out, steps = receipt.answer.observations, receipt.answer.steps
        answer = _Answer(len(out.table), out.table.data, out.dimensions, list(out.labels), steps)
    return seal(_Receipt(receipt.sequence, receipt.fingerprint, receipt.time, answer))


def read_receipt(data: bytes) -> Receipt:
    stored, answer = unseal(data, _Receipt), None
    if kept := stored.answer:
        table = np.frombuffer(kept.table, np.float64).reshape(kept.rows, -1).copy()
        answer = Answer(Observations(table, kept.dimensions, kept.labels), kept.steps)
    return Receipt(stored.sequence, stored.fingerprint, stored.time, answer)
