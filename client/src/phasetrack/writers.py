"""Writers number their calls, so that a server can tell a retry from a new call."""

import uuid

import msgspec

from .columns import integer
from .errors import InvalidInputError
from .v1.types_pb2 import Writer

_SEQUENCE = Writer.SEQUENCE_FIELD_NUMBER


class Token(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A writer and its number for one call. A call that repeats it gets the first answer."""

    writer: str
    sequence: int


def read_token(message: Writer) -> Token | None:
    writer, sequence = message.id, message.sequence
    if not writer and not sequence:
        return None
    if not 0 < len(writer) <= 64 or not writer.isprintable():
        raise InvalidInputError("a writer's id is 1 to 64 printable characters")
    return Token(writer, sequence)


class Lease:
    """Gives a `Writer` message with its next number, and is idle again when the block ends."""

    def __init__(self, idle: list["Lease"]) -> None:
        self._idle, self._id, self._sequence = idle, Writer(id=uuid.uuid4().hex).SerializeToString(), 0

    def __enter__(self) -> bytes:
        self._sequence += 1
        return self._id + integer(_SEQUENCE, self._sequence)

    def __exit__(self, _kind: object, _error: object, _traceback: object) -> None:
        self._idle.append(self)
