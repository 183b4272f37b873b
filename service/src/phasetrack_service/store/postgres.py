"""One shard of a PostgreSQL store, and its one writer.

An owner holds the shard's advisory lock, which keeps strangers out, and an epoch, which every write checks.
A write is one autocommit statement, so a process that is paused holds no transaction open.
"""

import selectors
import time
import uuid
from collections.abc import Sequence
from typing import Any

import psycopg
import structlog

from phasetrack.errors import StoreError

from .base import Commit, FencedError, Records, Rows
from .tables import LOCKS, Database, connect, explained, one

_PAUSE = 0.1
"""Seconds between attempts to connect."""

_END_PREDECESSOR = """
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE (locktype, classid, objid, objsubid) = ('advisory', %s, %s, 2)
        AND datname = current_database() AND application_name = current_setting('application_name')
"""
_STANDING = "SELECT epoch, writes FROM phasetrack.shards WHERE shard = %s"
_TAKE_OVER = "UPDATE phasetrack.shards SET epoch = epoch + 1 WHERE shard = %s RETURNING epoch, writes"

# Every change below joins `owned`, which has a row only for the shard's present owner.
_OWNED = """WITH owned AS (
    UPDATE phasetrack.shards SET writes = writes + 1 WHERE shard = %(shard)s AND epoch = %(epoch)s
    RETURNING shard
)"""
_APPEND = f"""{_OWNED}
    INSERT INTO phasetrack.log
    SELECT shard, position, data
    FROM owned, unnest(%(keys)b::bigint[], %(data)b::bytea[]) AS new (position, data)
"""
_CHANGE = """
    {0}_removed AS (
        DELETE FROM phasetrack.{0}
        WHERE shard = (TABLE owned) AND name = ANY(%({0}_removed)b::text[])
    ), {0}_written AS (
        INSERT INTO phasetrack.{0}
        SELECT shard, name, data
        FROM owned, unnest(%({0}_keys)b::text[], %({0}_data)b::bytea[]) AS new (name, data)
        ON CONFLICT (shard, name) DO UPDATE SET data = excluded.data
    ),
"""
_COMMIT = f"""{_OWNED}, {"".join(map(_CHANGE.format, ("maps", "snapshots", "receipts")))}
    trimmed AS (DELETE FROM phasetrack.log WHERE shard = (TABLE owned) AND position <= %(trim_to)s)
    TABLE owned
"""

_log = structlog.get_logger()


class PostgresStore:
    embedded = False

    def __init__(self, url: str, shard: int = 0, owner: str | None = None) -> None:
        """It takes the shard from a process with the same `owner`, and is refused if another has it."""
        self._url, self._shard = url, shard
        self._application = f"phasetrack {owner or uuid.uuid4().hex}"[:63]
        self._epoch, self._writes = 0, 0
        self._failure, self._next_attempt = StoreError(), 0.0
        self._database = self._connect()

    def _connect(self) -> Database:
        database = connect(self._url, self._application)
        try:
            with explained():
                if self._epoch:  # one that was replaced must not disturb its successor
                    self._check(*one(database, _STANDING, self._shard))
                self._lock(database)
                # The lock was free, so whatever an earlier connection was doing has ended.
                epoch, writes = one(database, _STANDING if self._epoch else _TAKE_OVER, self._shard)
                if self._epoch:
                    self._check(epoch, writes)
        except BaseException:
            database.close()
            raise
        self._epoch, self._writes = epoch, writes
        return database

    def _lock(self, database: Database) -> None:
        database.execute(_END_PREDECESSOR, (LOCKS, self._shard))
        try:
            database.execute(
                f"SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_lock({LOCKS}, {self._shard:d})"
            )
        except psycopg.errors.LockNotAvailable:
            raise StoreError(f"the store in {database.info.dbname} is in use by another server") from None

    def _check(self, epoch: int, writes: int) -> None:
        if epoch != self._epoch:
            raise FencedError(f"another server has taken over shard {self._shard} of the store")
        if writes < self._writes:
            raise FencedError("the database has lost writes, as by a restore or a failover")

    def _connected(self) -> Database:
        """An idle connection with something to read has been ended by the server."""
        if not self._database.closed:
            with selectors.PollSelector() as selector:
                selector.register(self._database, selectors.EVENT_READ)
                if not selector.select(0):
                    return self._database
            self._database.close()
        if time.monotonic() < self._next_attempt:
            raise type(self._failure)(*self._failure.args)
        try:
            self._database = self._connect()
        except StoreError as error:
            self._failure, self._next_attempt = error, time.monotonic() + _PAUSE
            raise
        return self._database

    def confirm(self) -> None:
        self._check(*self._select(_STANDING)[0])

    def maps(self) -> Rows:
        return self._select("SELECT name, data FROM phasetrack.maps WHERE shard = %s")

    def receipts(self) -> Rows:
        return self._select("SELECT name, data FROM phasetrack.receipts WHERE shard = %s")

    def snapshots(self, names: Sequence[str]) -> dict[str, bytes]:
        query = "SELECT name, data FROM phasetrack.snapshots WHERE shard = %s AND name = ANY(%b::text[])"
        return dict(self._select(query, list(names)))

    def log(self, after: int, limit: int) -> Records:
        query = "SELECT position, data FROM phasetrack.log WHERE shard = %s AND position > %s"
        return self._select(f"{query} ORDER BY position LIMIT %s", after, limit)

    def _select(self, query: str, *parameters: Any) -> list[Any]:
        with explained():
            return self._connected().execute(query, (self._shard, *parameters), binary=True).fetchall()

    def append(self, records: Records) -> None:
        if records:
            self._write(_APPEND, {"keys": [key for key, _ in records], "data": [data for _, data in records]})

    def commit(self, changes: Commit) -> None:
        values: dict[str, Any] = {"trim_to": changes.trim_to}
        for table, rows, removed in changes.by_table():
            written = dict(rows)  # one statement may touch a row only once
            values[f"{table}_keys"], values[f"{table}_data"] = list(written), list(written.values())
            values[f"{table}_removed"] = [name for name in removed if name not in written]
        self._write(_COMMIT, values)

    def _write(self, statement: str, values: dict[str, Any]) -> None:
        values |= {"shard": self._shard, "epoch": self._epoch}
        database, number = self._connected(), self._writes + 1
        with explained():
            try:
                if not database.execute(statement, values, prepare=statement is _APPEND).rowcount:
                    self._check(0, 0)
                self._writes = number
            except psycopg.Error:
                if database.closed:
                    self._find_out()
                if self._writes != number:
                    raise

    def _find_out(self) -> None:
        """Wait, however long it takes, for the count of writes to say whether the latest was stored."""
        _log.warning("the connection to the store broke during a write; waiting to learn its outcome")
        while self._database.closed:
            try:
                self._database = self._connect()
            except FencedError:
                raise
            except StoreError:
                time.sleep(_PAUSE)

    def close(self) -> None:
        self._database.close()
