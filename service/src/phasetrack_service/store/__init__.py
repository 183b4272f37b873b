"""Where maps are kept."""

from pathlib import Path

from phasetrack.errors import InvalidInputError

from .base import Commit, Store
from .sqlite import SqliteStore

__all__ = ["Commit", "Store", "open_store"]


def open_store(location: str) -> Store:
    """Open, or create, the store at a path. A folder stands for `maps.db` inside it."""
    if "://" in location:
        raise InvalidInputError(f"no store is known for {location.partition('://')[0]}:// addresses")
    return SqliteStore(store_file(location))


def store_file(location: str) -> Path:
    path = Path(location).expanduser()
    return path / "maps.db" if path.is_dir() else path
