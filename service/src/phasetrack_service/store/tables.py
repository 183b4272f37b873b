"""A PostgreSQL store as a whole: its address, its tables, and which shard a map belongs to."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import psycopg
from numpy.typing import NDArray
from psycopg.conninfo import conninfo_to_dict

from phasetrack.errors import FormatError, InvalidInputError, StoreError, StoreFullError

from .base import VERSION, Rows

Database: TypeAlias = psycopg.Connection[Any]

LOCKS = int.from_bytes(b"PHTK")
"""The first key of our advisory locks. The second is a shard, or -1 while the tables are made."""

_DEFAULTS: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
# The server, too, must notice that a machine has gone, or that machine's locks would stay.
_SESSION = """
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 15000;
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
_NAME = 'name text COLLATE "C"'
_KEYS = {"maps": _NAME, "snapshots": _NAME, "receipts": _NAME, "log": "position bigint"}


class Plan(NamedTuple):
    """What is fixed when a store is made."""

    id: str
    shards: int


def shards_of(names: Sequence[str], shards: int) -> NDArray[np.int16]:
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, names)), np.uint32, len(names))
    return (hashes % shards).astype(np.int16)  # which NumPy sorts in linear time


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.DiskFull as error:
        raise StoreFullError(f"the store cannot grow, as its disk is full: {_cause(error)}") from None
    except psycopg.Error as error:
        raise StoreError(f"the PostgreSQL store failed: {_cause(error)}") from None


def _cause(error: psycopg.Error) -> str:
    return str(error).partition("\n")[0]


def _parse(url: str) -> dict[str, Any]:
    """libpq quotes what it cannot read, and takes a part of a badly escaped password for the host."""
    credentials, at, rest = url.partition("://")[2].partition("@")
    try:
        if not (at and ("@" in rest or "/" in credentials or "?" in credentials)):
            return conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        pass
    raise InvalidInputError(
        "the store's address is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE; "
        "percent-encode any @ / ? & % or space within a part"
    )


def connect(url: str, application: str = "phasetrack") -> Database:
    options: dict[str, Any] = (
        _DEFAULTS | _parse(url) | {"application_name": application, "client_encoding": "UTF8"}
    )
    with explained():
        database = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        database.execute(_SESSION)
    return database


def one(database: Database, query: str, *parameters: Any) -> Any:
    """The first row."""
    return database.execute(query, parameters).fetchone()


def settle(url: str, shards: int | None, default: int | None = None) -> Plan:
    """Find the store, and refuse it unless it has that many shards. With a default, make it if need be."""
    with explained(), connect(url) as database, database.transaction():
        if not _exists(database):
            if default is None:
                raise InvalidInputError(f"there is no store in the database {database.info.dbname}")
            _create(database, shards or default)
        (version,) = one(database, "SELECT version FROM phasetrack.store")
        if version != VERSION:
            raise FormatError(
                f"the store is in format {version}, and this release reads format {VERSION}; upgrade"
            )
        plan = Plan(*one(database, "SELECT id::text, shards FROM phasetrack.store"))
    if shards not in (None, plan.shards):
        raise InvalidInputError(
            f"the store has {plan.shards} shard(s), not {shards}: serve it with --cluster and "
            f"--shards {plan.shards}, or make another with phasetrack copy --shards {shards}"
        )
    return plan


def fill(url: str, shards: int, content: Iterable[tuple[str, Rows]]) -> None:
    """Make a store from rows for each table. It appears whole or not at all."""
    with explained(), connect(url) as database, database.transaction():
        if _exists(database):
            raise InvalidInputError(f"the database {database.info.dbname} holds a store already")
        _create(database, shards)
        for table, rows in content:
            homes = shards_of([name for name, _ in rows], shards).tolist()
            with database.cursor().copy(f"COPY phasetrack.{table} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["int4", "text", "bytea"])
                for home, row in zip(homes, rows, strict=True):
                    # A receipt does not say which maps its call was for.
                    for shard in range(shards) if table == "receipts" else [home]:
                        copy.write_row((shard, *row))


def _exists(database: Database) -> bool:
    """The answer holds until the transaction ends."""
    database.execute("SELECT pg_advisory_xact_lock(%s, -1)", (LOCKS,))
    query = "SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = ('phasetrack', 'store')"
    return one(database, query) is not None


def _create(database: Database, shards: int) -> None:
    if (encoding := database.info.parameter_status("server_encoding")) != "UTF8":
        raise InvalidInputError(f"the database's encoding is {encoding}, and maps' names need UTF8")
    database.execute(f"""
        CREATE SCHEMA phasetrack;
        CREATE TABLE phasetrack.store AS
            SELECT {VERSION} AS version, gen_random_uuid() AS id, {shards:d} AS shards;
        CREATE TABLE phasetrack.shards (shard int PRIMARY KEY, epoch bigint NOT NULL, writes bigint NOT NULL);
        INSERT INTO phasetrack.shards SELECT generate_series(0, {shards - 1:d}), 0, 0
    """)
    for table, key in _KEYS.items():
        database.execute(f"""
            CREATE TABLE phasetrack.{table} (
                shard int, {key}, data bytea NOT NULL, PRIMARY KEY (shard, {key.split()[0]})
            );
            ALTER TABLE phasetrack.{table} ALTER data SET STORAGE EXTERNAL
        """)
    # EXTERNAL is uncompressed, as PostgreSQL's own method takes longer than it saves. LZ4 halves a snapshot.
    if one(database, "SELECT 1 FROM pg_settings WHERE 'lz4' = ANY(enumvals)"):
        database.execute(
            "ALTER TABLE phasetrack.snapshots ALTER data SET STORAGE EXTENDED, ALTER data SET COMPRESSION lz4"
        )
