"""What the registry needs of a database. Every value is opaque bytes, with its own checksum."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

import msgspec

from phasetrack.errors import StoreError

Rows: TypeAlias = Sequence[tuple[str, bytes]]
Records: TypeAlias = Sequence[tuple[int, bytes]]

VERSION = 1
"""Of the tables, and of the values that the registry keeps in them."""


class Commit(msgspec.Struct, kw_only=True):
    """Changes that are stored together or not at all. A row replaces any with the same key."""

    maps: Rows = ()
    snapshots: Rows = ()
    deleted: Sequence[str] = ()
    """Maps to remove, with their snapshots."""
    receipts: Rows = ()
    forgotten: Sequence[str] = ()
    """Receipts to remove."""
    trim_to: int = 0
    """Remove the log up to this position, inclusive."""

    def by_table(self) -> tuple[tuple[str, Rows, Sequence[str]], ...]:
        """Each table, the rows to write there, and the keys to remove before that."""
        return (
            ("maps", self.maps, self.deleted),
            ("snapshots", self.snapshots, self.deleted),
            ("receipts", self.receipts, self.forgotten),
        )


class FencedError(StoreError):
    """The store is no longer this owner's, and never will be again."""


class Store(Protocol):
    """One owner uses a store, from one thread at a time.

    A write that returns is durable. One that raises `StoreError` is undone by the time a later write
    succeeds, so the registry can go on as if it had never been tried.
    """

    embedded: bool
    """Whether it is in this process, so that a write never waits for a network."""

    def confirm(self) -> None:
        """Raise `FencedError` if another owner has taken over."""

    def maps(self) -> Rows: ...

    def receipts(self) -> Rows: ...

    def snapshots(self, names: Sequence[str]) -> dict[str, bytes]:
        """A snapshot that is absent or unreadable is left out."""

    def log(self, after: int, limit: int) -> Records:
        """The next records, in order."""

    def append(self, records: Records) -> None: ...

    def commit(self, changes: Commit) -> None: ...

    def close(self) -> None: ...
