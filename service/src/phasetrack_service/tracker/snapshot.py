"""The format of a saved map. docs/format.md specifies it."""

import struct
from collections.abc import Sequence
from functools import lru_cache

import msgspec
from zlib_ng.zlib_ng import crc32

from phasetrack.errors import FormatError, InvalidInputError
from phasetrack.labels import check_label, in_order
from phasetrack.limits import MAX_LABELS
from phasetrack.types import Label, Settings

from .settings import resolve
from .state import State, size_of

VERSION = 1
_MAGIC = b"PHASETRK"
_PREFIX = struct.Struct("<8sIII")  # magic, version, checksum of all that follows the prefix, header length


class _Header(msgspec.Struct, forbid_unknown_fields=True):
    settings: Settings
    channels: int
    labels: tuple[Label, ...]


_read_header = msgspec.json.Decoder(_Header).decode
_shared_header = lru_cache(16)(_read_header)  # a fleet shares a few, which then take no memory for each map


def encode(state: State, channels: int, labels: Sequence[Label]) -> bytes:
    header, checksum = msgspec.json.encode(_Header(state.settings, channels, tuple(labels))), 0
    parts = header, *state.dump()
    for part in parts:
        checksum = crc32(part, checksum)
    return b"".join((_PREFIX.pack(_MAGIC, VERSION, checksum, len(header)), *parts))


def decode(data: bytes, trusted: bool) -> tuple[State, int, tuple[Label, ...]]:
    """The state, its channels and its labels. What is not `trusted` has every field checked."""
    if len(data) < _PREFIX.size or not data.startswith(_MAGIC):
        raise FormatError("this is not a saved phasetrack map")
    _, version, checksum, length = _PREFIX.unpack_from(data)
    if version != VERSION:
        raise FormatError(
            f"this map is in format {version}, and this release reads format {VERSION}; upgrade"
        )
    rest = memoryview(data)[_PREFIX.size :]
    if crc32(rest) != checksum:
        raise FormatError("the saved map is damaged: its checksum does not match")
    try:
        text = bytes(rest[:length])
        header = _shared_header(text) if trusted else _checked(_read_header(text))
        if len(rest) - length != size_of(header.settings, header.channels):
            raise InvalidInputError("its size does not fit its settings")
        state = State(header.settings, header.channels, rest[length:])
        if not trusted and (fault := state.fault(header.channels, len(header.labels))):
            raise InvalidInputError(fault)
    except (msgspec.DecodeError, UnicodeError, InvalidInputError) as error:
        raise FormatError(f"the saved map is invalid: {error}") from None
    return state, header.channels, header.labels


def _checked(header: _Header) -> _Header:
    if resolve(msgspec.structs.asdict(header.settings)) != header.settings:
        raise InvalidInputError("its settings are incomplete")
    for label in header.labels:
        check_label(label)
    expected = range(24) if header.settings.label_hours else in_order(set(header.labels))
    if len(header.labels) > MAX_LABELS or header.labels != tuple(expected):
        raise InvalidInputError("its labels are too many, repeated or out of order")
    return header
