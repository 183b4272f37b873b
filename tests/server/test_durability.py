import resource
import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest

from phasetrack import DamagedMapError, Observations, StoreFullError, UnavailableError
from phasetrack.v1 import service_pb2 as pb
from phasetrack_service import Tracker
from tests.server.raw import refused, stub_for
from tests.server.writers import kill_rounds
from tests.streams import cycle

VALUES, _ = cycle(200, noise=0.02)


def sql(store, statement, *parameters):
    with closing(sqlite3.connect(store)) as database, database:
        return database.execute(statement, parameters).fetchall()


def flip_last_byte(store, table, where):
    ((data,),) = sql(store, f"SELECT data FROM {table} WHERE {where}")
    sql(store, f"UPDATE {table} SET data = ? WHERE {where}", data[:-1] + bytes([data[-1] ^ 1]))


@pytest.mark.parametrize("memory", ["1GB", "1MB"])
def test_kills_lose_nothing_and_double_nothing(serve, memory):
    assert kill_rounds(serve("--memory", memory), rounds=3) > 1000


def test_a_retry_gets_its_first_answer_whatever_happened_since(serve):
    server = serve()
    request = pb.ObserveRequest(name="meter", readings={"values": VALUES}, writer={"id": "w", "sequence": 5})
    with server.client() as client, stub_for(server) as stub:
        meter = client.map("meter")
        first = stub.Observe(request)
        for end in (server.kill, server.stop):
            meter.observe(VALUES)
            end()
            server.start()
            assert stub.Observe(request, wait_for_ready=True, timeout=60) == first
        request.readings.values[0] += 1
        with refused("ABORTED", "OUT_OF_SEQUENCE"):
            stub.Observe(request)
        request.writer.sequence = 4
        with refused("ABORTED", "OUT_OF_SEQUENCE"):
            stub.Observe(request)
        assert meter.status().steps == 600


def test_sigterm_leaves_snapshots_and_an_empty_log(serve):
    server = serve()
    with server.client() as client, client.map("meter").watch():
        client.map("meter").observe(VALUES)
        assert server.stop() == 0
    assert sql(server.store, "SELECT (SELECT count(*) FROM log), (SELECT count(*) FROM snapshots)") == [
        (0, 1)
    ]


def test_the_log_is_trimmed_while_serving(serve):
    server, values = serve(), np.resize(VALUES, 2000)
    with server.client() as client:
        meter, calls = client.map("meter", model="multimap"), 0
        while (
            not sql(server.store, "SELECT name FROM snapshots")
            or len(sql(server.store, "SELECT 1 FROM log")) > 1
        ):
            meter.observe(values)
            calls += 1
            assert calls < 30


@pytest.mark.parametrize(
    ("table", "where"), [("snapshots", "name = 'bad'"), ("maps", "name = 'bad'"), ("log", "position = 2")]
)
def test_a_damaged_map_is_set_aside_and_the_others_are_served(serve, table, where):
    server, twin = serve(), Tracker()
    twin.observe(VALUES)
    with server.client() as client:
        good, bad = client.map("good"), client.map("bad")
        good.observe(VALUES), bad.observe(VALUES)
        server.kill() if table == "log" else server.stop()
        flip_last_byte(server.store, table, where)
        for _ in range(2 if table == "log" else 1):  # the damage must outlive the log that showed it
            server.stop()
            server.start()
            with pytest.raises(DamagedMapError, match="'bad' is set aside"):
                bad.observe(VALUES)
            assert bad.status().state == "damaged"
            assert good.observe(VALUES) == twin.observe(VALUES)
        client.delete_map("bad")
        assert client.map("bad").status().state == "new"
        server.stop()
        assert any("damaged" in line and '"bad"' in line for line in server.log)


def test_a_full_disk_refuses_writes_until_there_is_room(serve):
    server, twin = serve(), Tracker()
    with server.client() as client:
        meter = client.map("meter")
        assert meter.observe(VALUES) == twin.observe(VALUES)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        for write in (lambda: meter.observe(VALUES), meter.freeze, lambda: client.map("other")):
            with pytest.raises(StoreFullError, match="disk is full"):
                write()
        assert meter.export() == twin.export()
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert meter.observe(VALUES) == twin.observe(VALUES)
        server.kill()
        server.start()
        assert [status.name for status in client.list_maps()] == ["meter"]
        assert meter.export() == twin.export()


def test_a_store_is_private_and_has_one_server(serve, tmp_path):
    store = tmp_path / "new" / "maps.db"
    serve(store=store)
    assert {
        stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (store.parent, *store.parent.iterdir())
    } == {0}
    with pytest.raises(UnavailableError, match="in use by another server"):
        serve(store=store)


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        (["PRAGMA application_id = 1346917451", "PRAGMA user_version = 9"], "in format 9"),
        ([], "not a phasetrack store"),
    ],
)
def test_a_newer_or_foreign_store_is_refused_untouched(serve, tmp_path, statements, cause):
    for statement in ("CREATE TABLE theirs (x)", *statements):
        sql(tmp_path / "maps.db", statement)
    before = (tmp_path / "maps.db").read_bytes()
    with pytest.raises(UnavailableError, match=cause):
        serve()
    assert (tmp_path / "maps.db").read_bytes() == before


def test_a_live_store_is_backed_up_and_restored(serve, phasetrack, tmp_path):
    server = serve()
    with server.client() as client:
        client.map("meter").observe(VALUES)
        phasetrack("backup", tmp_path / "copy.db", "--store", server.store)
        with serve(store=tmp_path / "copy.db").client() as restored:
            assert restored.get_map("meter").export() == client.get_map("meter").export()
    assert (
        "exists already"
        in phasetrack("backup", tmp_path / "copy.db", "--store", server.store, status=1).stderr
    )


def test_a_fleet_larger_than_memory_takes_one_call(serve):
    server, names, twin = serve("--memory", "4MB"), [f"meter-{k}" for k in range(2500)], Tracker()
    with server.client() as client:
        client.create_maps(names)
        for value in VALUES[:3]:
            expected = Observations.join([twin.observe(value)] * len(names))
            assert client.observe_many(names, np.full(len(names), value)) == expected
        server.kill()
        server.start()
        assert {status.steps for status in client.list_maps()} == {3}
        assert client.get_map(names[0]).export() == client.get_map(names[-1]).export() == twin.export()
