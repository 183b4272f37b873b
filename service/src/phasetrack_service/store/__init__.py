"""Where maps are kept."""

from pathlib import Path

from phasetrack.errors import InvalidInputError

from .base import Commit, Store
from .sqlite import SqliteStore

__all__ = ["Commit", "Store", "open_store"]


def open_store(location: str) -> Store:
    """Open, or create, the store at an address or a path. A folder stands for `maps.db` inside it."""
    if is_postgres(location):
        from .postgres import PostgresStore
        from .tables import settle

        settle(location, 1, default=1)
        return PostgresStore(location)
    if "://" in location:
        raise InvalidInputError(f"no store is known for {location.partition('://')[0]}:// addresses")
    return SqliteStore(store_file(location))


def is_postgres(location: str) -> bool:
    return location.startswith(("postgresql://", "postgres://"))


def store_file(location: str) -> Path:
    path = Path(location).expanduser()
    return path / "maps.db" if path.is_dir() else path
