"""Callers' options, as checked plain values."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import msgspec
import numpy as np

from .errors import InvalidInputError, SettingsMismatchError
from .types import Settings


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, with their types checked. What they mean is the tracker's to check."""
    try:
        plain = {name: _in_seconds(value) for name, value in options.items() if value is not None}
        plain = msgspec.to_builtins(plain, enc_hook=_plain)
        settings = msgspec.convert({"model": "", **plain}, Settings)
    except (msgspec.ValidationError, TypeError) as error:
        raise InvalidInputError(f"bad settings: {error}") from None
    if not 0 <= settings.seed < 2**63:
        raise InvalidInputError(f"seed must be from 0 to 2**63 - 1, not {settings.seed}")
    return {name: getattr(settings, name) for name in plain}


def check_settings(name: str, settings: Settings, wanted: Mapping[str, Any]) -> None:
    """Refuse options, as `given` returns them, that differ from an existing map's settings."""
    has, wants = msgspec.structs.asdict(settings) | settings.parameters, dict(wanted)
    wants |= wants.pop("parameters", {})
    if differing := [
        f"{k}={has.get(k)!r}, not {value!r}" for k, value in wants.items() if has.get(k) != value
    ]:
        raise SettingsMismatchError(f"map {name!r} exists with {'; '.join(differing)}")


def _in_seconds(value: Any) -> Any:
    if isinstance(value, np.timedelta64):
        return value / np.timedelta64(1, "s")
    return value.total_seconds() if isinstance(value, timedelta) else value


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a setting cannot be a {type(value).__name__}")
