"""The phasetrack client, and the types that it shares with the embedded tracker."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import (
    AlreadyExistsError,
    DamagedMapError,
    DeadlineError,
    FormatError,
    InvalidInputError,
    LimitError,
    NotFoundError,
    OverloadedError,
    PartlyAppliedError,
    PermissionDeniedError,
    PhasetrackError,
    ProducerError,
    SequenceError,
    SettingsMismatchError,
    StoreError,
    StoreFullError,
    UnauthenticatedError,
    UnavailableError,
)
from .types import Change, History, Phase, Settings, Status, Successor

if TYPE_CHECKING:
    from .aio import AsyncClient, AsyncMap
    from .blocking import Client, Map
    from .observations import Observations

__version__ = "0.1.0"

__all__ = [
    "AlreadyExistsError",
    "AsyncClient",
    "AsyncMap",
    "Change",
    "Client",
    "DamagedMapError",
    "DeadlineError",
    "FormatError",
    "History",
    "InvalidInputError",
    "LimitError",
    "Map",
    "NotFoundError",
    "Observations",
    "OverloadedError",
    "PartlyAppliedError",
    "PermissionDeniedError",
    "Phase",
    "PhasetrackError",
    "ProducerError",
    "SequenceError",
    "Settings",
    "SettingsMismatchError",
    "Status",
    "StoreError",
    "StoreFullError",
    "Successor",
    "UnauthenticatedError",
    "UnavailableError",
]

_ON_FIRST_USE = {
    "AsyncClient": ".aio",
    "AsyncMap": ".aio",
    "Client": ".blocking",
    "Map": ".blocking",
    "Observations": ".observations",
}


def __getattr__(name: str) -> Any:
    """Import gRPC and NumPy on first use: embedded trackers and command-line help do without."""
    if name in _ON_FIRST_USE:
        return getattr(import_module(_ON_FIRST_USE[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
