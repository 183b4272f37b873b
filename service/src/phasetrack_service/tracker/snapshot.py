"""The format of a saved map. docs/format.md specifies it."""

import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache

import msgspec

from phasetrack.errors import FormatError, InvalidInputError
from phasetrack.labels import check_label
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


def label_order(label: Label) -> tuple[bool, Label]:
    return isinstance(label, str), label


def encode(state: State, channels: int, labels: Sequence[Label]) -> bytes:
    header, content = msgspec.json.encode(_Header(state.settings, channels, tuple(labels))), state.dump()
    checksum = zlib.crc32(content, zlib.crc32(header))
    return b"".join((_PREFIX.pack(_MAGIC, VERSION, checksum, len(header)), header, content))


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
    if zlib.crc32(rest) != checksum:
        raise FormatError("the saved map is damaged: its checksum does not match")
    try:
        text = bytes(rest[:length])
        header = _read_header(text) if trusted else _checked(_read_header.__wrapped__(text))
        if len(rest) - length != size_of(header.settings, header.channels):
            raise InvalidInputError("its size does not fit its settings")
        state = State(header.settings, header.channels, rest[length:])
        if not trusted and (fault := state.fault(header.channels, len(header.labels))):
            raise InvalidInputError(fault)
    except (msgspec.DecodeError, UnicodeError, InvalidInputError) as error:
        raise FormatError(f"the saved map is invalid: {error}") from None
    return state, header.channels, header.labels


@lru_cache(16)  # a fleet's maps share a few
def _read_header(text: bytes) -> _Header:
    return msgspec.json.decode(text, type=_Header)


def _checked(header: _Header) -> _Header:
    if resolve(msgspec.structs.asdict(header.settings)) != header.settings:
        raise InvalidInputError("its settings are incomplete")
    for label in header.labels:
        check_label(label)
    expected = range(24) if header.settings.label_hours else sorted(set(header.labels), key=label_order)
    if len(header.labels) > MAX_LABELS or header.labels != tuple(expected):
        raise InvalidInputError("its labels are too many, repeated or out of order")
    return header
