"""What settings mean: their defaults and their bounds."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from phasetrack.errors import InvalidInputError
from phasetrack.limits import MAX_MAGNITUDE
from phasetrack.settings import given
from phasetrack.types import Settings

from ..models import DEFAULT_MODEL, MODELS
from ..models.base import Model
from .zones import zone_table

_SHORTEST, _LONGEST = 1e-6, 1e9
_ON_CHANGE_INTERVAL = 60.0


def resolve(options: Mapping[str, Any]) -> Settings:
    """Checked settings with every default filled in, so that a later release's defaults change no map."""
    settings = Settings(**{"model": DEFAULT_MODEL, **given(options)})
    if settings.model not in MODELS:
        raise InvalidInputError(f"unknown model {settings.model!r:.40}; choose from {', '.join(MODELS)}")
    if settings.value_range:
        low, high = settings.value_range
        if not -MAX_MAGNITUDE <= low < high <= MAX_MAGNITUDE:
            raise InvalidInputError(f"value_range must be finite and rising, not ({low}, {high})")
    for name in ("interval", "stale_after"):
        seconds = getattr(settings, name)
        if seconds is not None and not _SHORTEST <= seconds <= _LONGEST:
            raise InvalidInputError(f"{name} must be {_SHORTEST:g} to {_LONGEST:g} seconds, not {seconds}")
    if settings.timezone is not None:
        zone_table(settings.timezone)
    if settings.on_change and settings.interval is None:
        settings = replace(settings, interval=_ON_CHANGE_INTERVAL)
    return replace(settings, parameters=_parameters(MODELS[settings.model], settings.parameters))


def _parameters(model: Model, chosen: Mapping[str, float]) -> dict[str, float]:
    for name, value in chosen.items():
        bounds = model.parameters.get(name)
        if bounds is None:
            known = ", ".join(model.parameters) or "none"
            raise InvalidInputError(f"{model.name} has no parameter {name!r:.40}; it has {known}")
        if not bounds.low <= value <= bounds.high or (bounds.whole and value % 1):
            kind = "a whole number" if bounds.whole else "a number"
            raise InvalidInputError(
                f"{name} must be {kind} from {bounds.low:g} to {bounds.high:g}, not {value}"
            )
    return {name: float(chosen.get(name, bounds.default)) for name, bounds in model.parameters.items()}
