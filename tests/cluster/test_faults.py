"""Every fault strikes under concurrent writers on two gateways, whose answers embedded trackers check."""

import re
import signal
import time

import psutil
import pytest

from phasetrack_service import Tracker
from tests.cluster.rig import signal_all
from tests.postgres import PASSWORD, eventually, query
from tests.server.writers import writing


@pytest.fixture
def under_writers(server, second, name):
    def run(fault):
        with writing(server.address, second.address, prefix=name):
            time.sleep(1.5)
            fault()
            time.sleep(1)

    return run


def replaced(cluster, shard, epoch):
    return eventually(lambda: cluster.epoch(shard) > epoch)


def readings(server):
    return float(re.search(r"^phasetrack_readings_total (.+)", server.metrics(), re.MULTILINE)[1])


def test_a_shard_is_killed(cluster, server, under_writers):
    def kill():
        counted, epoch = readings(server), cluster.epoch(0)
        cluster.owner(0)[1].kill()
        replaced(cluster, 0, epoch)
        with server.client() as client:
            list(client.list_maps())
        assert readings(server) >= counted

    under_writers(kill)


def test_a_gateway_is_killed(second, under_writers):
    under_writers(lambda: (second.kill(), second.start()))


def test_postgres_crashes(cluster, postgres, under_writers):
    before = query(cluster.url, "SELECT shard, epoch FROM phasetrack.shards ORDER BY 1")
    under_writers(lambda: (postgres.crash(), time.sleep(1), postgres.start()))
    assert query(cluster.url, "SELECT shard, epoch FROM phasetrack.shards ORDER BY 1") == before


def test_a_node_is_killed(cluster, under_writers):
    def kill():
        epoch, (node, _) = cluster.epoch(0), cluster.owner(0)
        node.kill()
        replaced(cluster, 0, epoch)
        assert cluster.owner(0)[0] is not node

    under_writers(kill)
    cluster.add_worker()


def test_a_shard_that_is_paused_replaced_and_resumed_is_fenced_off(cluster, client, name, under_writers):
    """Only the shard is resumed. Its node would learn that Ray has given it up, and end the shard first."""
    meter, twin, shard = client.map(name), Tracker(), cluster.shard_of(name)
    assert meter.observe([1, 2]) == twin.observe([1, 2])

    def pause():
        epoch, (node, old) = cluster.epoch(shard), cluster.owner(shard)
        log = next(file.path for file in old.open_files() if file.path.endswith(f"{old.pid}.err"))
        signal_all(node.processes(), signal.SIGSTOP)
        replaced(cluster, shard, epoch)
        assert meter.observe([3]) == twin.observe([3])
        old.resume()
        eventually(lambda: old.status() == psutil.STATUS_ZOMBIE)
        assert "fenced off" in (cluster.folder / log).read_text()
        assert cluster.epoch(shard) == epoch + 1
        node.kill()

    under_writers(pause)
    assert meter.export() == twin.export()
    cluster.add_worker()


def test_no_log_holds_the_password(cluster, server, second):
    logs = [path.read_text(errors="replace") for path in cluster.logs()]
    assert any('"event": "serving"' in log for log in logs)
    assert not [log for log in (*logs, *server.log, *second.log) if PASSWORD in log]
