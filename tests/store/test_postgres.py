import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest

from phasetrack import (
    FormatError,
    InvalidInputError,
    PhasetrackError,
    StoreError,
    StoreFullError,
    UnavailableError,
)
from phasetrack_service import Tracker
from phasetrack_service.store import Commit, open_store
from phasetrack_service.store.base import FencedError
from phasetrack_service.store.postgres import PostgresStore
from phasetrack_service.store.tables import settle
from tests.postgres import PASSWORD, eventually, query
from tests.server.writers import writing
from tests.store.relay import Relay


@pytest.fixture
def url(postgres):
    return postgres.database()


def test_a_replaced_owner_writes_nothing_and_leaves_its_successor_alone(url):
    settle(url, 2, default=2)
    old, neighbour = PostgresStore(url, 0, "cluster"), PostgresStore(url, 1, "cluster")
    old.append([(1, b"old")])
    neighbour.append([(1, b"other shard")])
    new = PostgresStore(url, 0, "cluster")
    for attempt in (lambda: old.append([(2, b"")]), lambda: old.commit(Commit(trim_to=9)), old.confirm):
        with pytest.raises(StoreError):
            attempt()
    with pytest.raises(FencedError):
        old.confirm()
    new.append([(2, b"new")])
    assert (new.log(0, 9), neighbour.log(0, 9)) == ([(1, b"old"), (2, b"new")], [(1, b"other shard")])


def test_every_write_checks_the_epoch_itself(url):
    store, rows = open_store(url), [("a", b"kept")]
    store.append([(1, b"kept")])
    store.commit(Commit(maps=rows, snapshots=rows, receipts=rows))
    query(url, "UPDATE phasetrack.shards SET epoch = epoch + 1")
    late = [("b", b"late")]
    with pytest.raises(FencedError):
        store.append([(2, b"late")])
    with pytest.raises(FencedError):
        store.commit(Commit(maps=late, snapshots=late, receipts=late, deleted="a", forgotten="a", trim_to=1))
    assert store.maps() == store.receipts() == list(store.snapshots("ab").items()) == rows
    assert store.log(0, 9) == [(1, b"kept")]


def test_a_database_that_went_back_in_time_is_noticed(url):
    store = open_store(url)
    store.append([(1, b"")])
    query(url, "UPDATE phasetrack.shards SET writes = 0")
    with pytest.raises(FencedError, match="lost writes"):
        store.confirm()


@pytest.mark.parametrize("lost", ["request", "reply"])
def test_a_write_whose_connection_breaks_says_what_happened(postgres, url, lost):
    with Relay(postgres.port) as relay, closing(open_store(relay.through(url))) as store:
        store.append([(1, b"")])
        for write, stored in (
            (lambda: store.append([(2, b"")]), lambda: store.log(1, 9)),
            (lambda: store.commit(Commit(maps=[("a", b"")])), store.maps),
        ):
            relay.lose, returned = lost, False
            with suppress(StoreError):
                write()
                returned = True
            assert returned == bool(stored()) == (lost == "reply")


def test_a_full_disk_is_named(url):
    store = open_store(url)
    query(
        url,
        """CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_room BEFORE INSERT ON phasetrack.log EXECUTE FUNCTION fail()""",
    )
    with pytest.raises(StoreFullError):
        store.append([(1, b"")])
    query(url, "DROP TRIGGER no_room ON phasetrack.log")
    store.append([(1, b"")])


def test_a_store_that_cannot_be_served_is_refused_by_name(postgres, url):
    settle(url, 4, default=4)
    with pytest.raises(InvalidInputError, match=r"has 4 shard\(s\), not 1"):
        open_store(url)
    query(url, "UPDATE phasetrack.store SET version = 9")
    with pytest.raises(FormatError, match="in format 9"):
        open_store(url)
    with pytest.raises(InvalidInputError, match="encoding is LATIN1"):
        open_store(postgres.database("ENCODING LATIN1 TEMPLATE template0"))


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://tester:hunter2@{host}/postgres",
        "postgresql://tester:x@hunter2@{host}/postgres",
        "postgresql://tester:hunter2/x@{host}/postgres",
        "postgresql://tester:hunter2%zz@{host}/postgres",
        "postgresql://tester:hunter2 x@{host}/postgres",
        "postgresql://tester:hunter2@[{host}/postgres",
        "postgresql://tester@{host}/postgres?password=x&hunter2",
        "postgresql+psycopg://tester:hunter2@{host}/postgres",
    ],
)
def test_an_error_never_quotes_the_password(postgres, address):
    with pytest.raises(PhasetrackError) as caught:
        open_store(address.format(host=f"127.0.0.1:{postgres.port}"))
    assert "hunter2" not in str(caught.value)


def test_a_single_server_loses_nothing_when_it_or_the_database_crashes(postgres, url, serve):
    server = serve(store=url)
    with writing(server.address):
        time.sleep(1)
        postgres.crash()
        postgres.start()
        time.sleep(1)
        server.kill()
        server.start()
    with pytest.raises(UnavailableError, match="in use by another server"):
        serve(store=url)
    assert server.stop() == 0
    assert query(url, "SELECT count(*) FROM phasetrack.log") == [(0,)]
    assert PASSWORD not in "".join(server.log)


def test_a_server_that_is_fenced_off_answers_no_read_and_ends(url, serve):
    server = serve(store=url)
    with server.client(timeout=0.5) as client:
        meter = client.map("meter")
        query(url, "UPDATE phasetrack.shards SET epoch = epoch + 1")
        with pytest.raises(UnavailableError):
            meter.status()
    assert server.process.wait(30) == 1


def test_sigterm_ends_a_server_whose_write_is_in_doubt(postgres, url, serve):
    server = serve("--grace", 0.5, store=url)
    with server.client(timeout=5) as client, ThreadPoolExecutor() as pool:
        meter = client.map("meter")
        meter.observe([1])
        with closing(psycopg.connect(url)) as obstacle:
            obstacle.execute("LOCK phasetrack.log")
            write = pool.submit(meter.observe, [2])
            eventually(lambda: query(url, "SELECT 1 FROM pg_locks WHERE NOT granted"))
            postgres.crash()
        try:
            eventually(lambda: "waiting to learn" in "".join(server.log))
            assert server.stop() == 1
        finally:
            postgres.start()
        server.start()
        twin = Tracker()
        twin.observe([1] if write.exception() and meter.status().steps == 1 else [1, 2])
        assert meter.export() == twin.export()
