"""The embedded store: one SQLite file, private to its owner."""

import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import filelock
import lz4.block
from msgspec.structs import replace

from phasetrack.errors import FormatError, InvalidInputError, StoreError, StoreFullError

from .base import VERSION, Commit, Records, Rows

_APPLICATION_ID = int.from_bytes(b"PHTK")
_SCHEMA = f"""
    PRAGMA page_size = 4096;
    BEGIN;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    CREATE TABLE maps (name TEXT PRIMARY KEY, data BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE snapshots (name TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE receipts (name TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE log (position INTEGER PRIMARY KEY, data BLOB NOT NULL);
    COMMIT;
"""
_SETTINGS = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = FAST;
    PRAGMA journal_size_limit = 67108864;
"""


def _failure(error: sqlite3.Error, path: Path) -> StoreError:
    # A quota or a limit on file size shows as a failed write.
    if getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
        return StoreFullError(f"the store cannot grow, as its disk is full or failing: {error}")
    return StoreError(f"the store {path.name} failed: {error}")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise _failure(error, path) from None


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise FormatError(f"{path} is not a phasetrack store")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version != VERSION:
        raise FormatError(f"{path} is in format {version}, and this release reads format {VERSION}; upgrade")


class SqliteStore:
    embedded = True

    def __init__(self, path: Path) -> None:
        self._path = path = path.resolve()
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # A lock of SQLite's own would also keep backups out.
        self._owner = filelock.FileLock(f"{path}.lock", blocking=False, mode=0o600, thread_local=False)
        try:
            self._owner.acquire()
        except filelock.Timeout:
            raise StoreError(f"the store {path} is in use by another server") from None
        path.touch(0o600)  # SQLite gives its other files the same mode
        self._database = database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._appending = database.cursor()
        try:
            with _explained(self._path):
                if database.execute("SELECT count(*) FROM sqlite_schema").fetchone() == (0,):
                    database.executescript(_SCHEMA)
                _check_format(database, path)
                path.chmod(0o600)
                database.executescript(_SETTINGS)
        except BaseException:
            self.close()
            raise

    def confirm(self) -> None:
        """Nobody can take the lock from a living owner."""

    def maps(self) -> Rows:
        return self._select("SELECT name, CAST(data AS BLOB) FROM maps")

    def receipts(self) -> Rows:
        return self._select("SELECT name, CAST(data AS BLOB) FROM receipts")

    def log(self, after: int, limit: int) -> Records:
        query = "SELECT position, CAST(data AS BLOB) FROM log WHERE position > ? ORDER BY position LIMIT ?"
        return self._select(query, after, limit)

    def _select(self, query: str, *parameters: int) -> list[Any]:
        with _explained(self._path):
            return self._database.execute(query, parameters).fetchall()

    def snapshots(self, names: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        query = "SELECT CAST(data AS BLOB) FROM snapshots WHERE name = ?"
        with _explained(self._path):
            for name in names:
                try:
                    for (data,) in self._database.execute(query, (name,)):
                        found[name] = lz4.block.decompress(data)
                except (lz4.block.LZ4BlockError, ValueError):
                    continue
                except sqlite3.DatabaseError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_CORRUPT:
                        raise
        return found

    def append(self, records: Records) -> None:
        insert = "INSERT INTO log VALUES (?, ?)"
        if len(records) == 1:  # one statement is its own transaction
            try:
                self._appending.execute(insert, records[0])
            except sqlite3.Error as error:
                raise _failure(error, self._path) from None
        else:
            with self._transaction() as database:
                database.executemany(insert, records)

    def commit(self, changes: Commit) -> None:
        # Snapshots are most of what is written, and the disk is slower than LZ4.
        changes = replace(
            changes, snapshots=[(name, lz4.block.compress(data)) for name, data in changes.snapshots]
        )
        with self._transaction() as database:
            for table, rows, removed in changes.by_table():
                database.executemany(f"DELETE FROM {table} WHERE name = ?", zip(removed))
                # An update of equal size rewrites only the pages that differ.
                upsert = (
                    f"INSERT INTO {table} VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET data = excluded.data"
                )
                database.executemany(upsert, rows)
            database.execute("DELETE FROM log WHERE position <= ?", (changes.trim_to,))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with _explained(self._path), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield self._database

    def close(self) -> None:
        self._database.close()
        self._owner.release()


def back_up(store: Path, target: Path) -> None:
    """Copy a store as it is at one moment, whether or not a server is using it."""
    if not store.is_file():
        raise InvalidInputError(f"there is no store at {store}")
    if target.exists():
        raise InvalidInputError(f"{target} exists already")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder, _explained(store):
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with closing(sqlite3.connect(store)) as database, closing(sqlite3.connect(draft)) as copy:
            _check_format(database, store)
            database.backup(copy)
        draft.replace(target)
