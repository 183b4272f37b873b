"""What the registry relies on, of every store."""

from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from phasetrack import StoreError
from phasetrack_service.store import Commit, open_store

NAMES = ["a", "A", "NULL", "x'); --", 'é "{,}" \\ %s', "😀" * 200]


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "maps.db")
    return request.getfixturevalue("postgres").database()


@pytest.fixture
def store(location):
    with closing(open_store(location)) as opened:
        yield opened


def content(store):
    return dict(store.maps()), store.snapshots(NAMES), dict(store.receipts()), store.log(0, 10**6)


def test_a_new_store_is_empty(store):
    store.confirm()
    store.append([])
    store.commit(Commit())
    assert content(store) == ({}, {}, {}, [])
    assert store.snapshots([]) == {}


def test_what_was_written_is_there_for_the_next_owner(location):
    large = bytes(range(256)) * 20_000
    with closing(open_store(location)) as store:
        store.append([(2**40, large)])
        store.commit(Commit(maps=[("a", b"\0")], snapshots=[("a", large)], receipts=[("w", b"")]))
    with closing(open_store(location)) as store:
        assert content(store) == ({"a": b"\0"}, {"a": large}, {"w": b""}, [(2**40, large)])


def test_the_log_is_read_in_order_and_trimmed(store):
    records = [(position, bytes([position])) for position in range(1, 13)]
    store.append(records[:1])
    store.append(records[1:])
    assert store.log(7, 3) == records[7:10]
    store.commit(Commit(trim_to=9))
    assert store.log(0, 100) == records[9:]


def test_a_write_that_raises_leaves_nothing(store):
    store.append([(2, b"first")])
    with pytest.raises(StoreError):
        store.append([(1, b"new"), (2, b"clash")])
    with pytest.raises(StoreError):
        store.commit(Commit(maps=[("a", b"card")], receipts=[("w", None)], trim_to=2))
    store.append([(3, b"next")])
    assert content(store) == ({}, {}, {}, [(2, b"first"), (3, b"next")])


def test_a_second_owner_is_refused_and_the_first_goes_on(location, store):
    with pytest.raises(StoreError, match="in use by another server"):
        open_store(location)
    store.confirm()
    store.append([(1, b"")])


ROWS = st.lists(st.tuples(st.sampled_from(NAMES), st.binary(max_size=4)), max_size=4)
KEYS = st.lists(st.sampled_from(NAMES), max_size=3)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.differing_executors])
@given(st.builds(Commit, maps=ROWS, snapshots=ROWS, receipts=ROWS, deleted=KEYS, forgotten=KEYS))
def test_a_commit_removes_and_then_replaces(store, changes):
    def changed(table, removed, rows):
        return {name: data for name, data in table.items() if name not in removed} | dict(rows)

    maps, snapshots, receipts, log = content(store)
    store.commit(changes)
    assert content(store) == (
        changed(maps, changes.deleted, changes.maps),
        changed(snapshots, changes.deleted, changes.snapshots),
        changed(receipts, changes.forgotten, changes.receipts),
        log,
    )
