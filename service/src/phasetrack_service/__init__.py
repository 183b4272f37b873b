"""The phasetrack service, and `Tracker`, which is the same thing embedded."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .tracker import Tracker

__all__ = ["Tracker"]


def __getattr__(name: str) -> Any:
    """Import numba on first use, so that the command line's help does not wait for it."""
    if name == "Tracker":
        from .tracker import Tracker

        return Tracker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
