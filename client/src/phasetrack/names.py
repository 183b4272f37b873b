"""What a map may be called."""

from collections.abc import Iterable
from typing import Any

from .errors import InvalidInputError, LimitError
from .limits import MAX_NAME_LENGTH


def check_name(name: Any) -> str:
    if not isinstance(name, str) or not name or not name.isprintable():
        raise InvalidInputError(f"a map's name is printable text, not {name!r:.60}")
    if len(name) > MAX_NAME_LENGTH:
        raise LimitError(f"a map's name has at most {MAX_NAME_LENGTH} characters, not {len(name)}")
    return name


def as_names(names: Iterable[str]) -> list[str]:
    """A list that protobuf can send. The server checks each name, or looks it up."""
    try:
        if isinstance(names, str):
            raise TypeError("got one string")
        listed: list[str] = names.tolist() if hasattr(names, "tolist") else list(names)
        "".join(listed).encode()
    except (TypeError, UnicodeError) as error:
        raise InvalidInputError(f"names must be a sequence of strings: {error}") from None
    return listed
