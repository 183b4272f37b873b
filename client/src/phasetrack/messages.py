"""Between protobuf messages and the types of `phasetrack.types`, whose fields have the same names."""

from collections.abc import Mapping
from datetime import UTC
from typing import Any, TypeVar

import msgspec
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from .errors import InvalidInputError
from .types import Label
from .v1 import types_pb2 as pb

T = TypeVar("T")

SERVICE = "phasetrack.v1.PhasetrackService"
REASON_KEY = "phasetrack-reason"


def label_message(label: Label) -> pb.Label:
    return pb.Label(text=label) if isinstance(label, str) else pb.Label(number=label)


def label_of(message: pb.Label) -> Label:
    kind = message.WhichOneof("kind")
    if kind is None:
        raise InvalidInputError("a label needs a number or a text")
    return message.text if kind == "text" else message.number


def to_fields(value: Any) -> Any:
    """What a message's constructor takes for a struct, or for a list or a mapping of them."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
        if value.get("label") is not None:
            value["label"] = label_message(value["label"])
        if "state" in value:
            value["state"] = f"STATE_{value['state'].upper()}"
    if isinstance(value, Mapping):
        return {name: to_fields(field) for name, field in value.items()}
    return [to_fields(item) for item in value] if isinstance(value, list) else value


def to_plain(value: Any) -> Any:
    """A message as plain values, without the fields that are absent."""
    if isinstance(value, pb.Label):
        return label_of(value)
    if isinstance(value, Timestamp):
        return value.ToDatetime(UTC)
    if isinstance(value, Message):
        fields = {
            field.name: to_plain(getattr(value, field.name))
            for field in value.DESCRIPTOR.fields
            if not field.has_presence or value.HasField(field.name)
        }
        if isinstance(value, pb.Status):
            fields["state"] = pb.State.Name(value.state).removeprefix("STATE_").lower()
        if isinstance(value, pb.Settings) and not value.value_range:
            del fields["value_range"]
        return fields
    if isinstance(value, int | float | str):
        return value
    return dict(value) if isinstance(value, Mapping) else [to_plain(item) for item in value]


def to_struct(message: Message, kind: type[T]) -> T:
    return msgspec.convert(to_plain(message), kind)
