"""A gateway's throughput beside a single server's, and the time to serve again after a loss.

tests/cluster/isolated.sh .venv/bin/python -m tests.benchmarks.cluster [SHARDS]
"""

import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial

import numpy as np

from phasetrack_service.testing import LocalServer
from tests.benchmarks.timing import feeder, show, side_by_side
from tests.cluster.rig import Cluster, signal_all
from tests.postgres import Postgres

FLEET = [f"meter-{k:05}" for k in range(10_000)]


def throughput(clients):
    for client in clients.values():
        client.create_maps(FLEET)
    calls = {
        f"{size:,} for one map": (size, [feeder(c.map("meter").observe, size) for c in clients.values()])
        for size in (1, 4096, 16_384)
    }
    calls["1 each for 10,000 maps"] = (
        len(FLEET),
        [feeder(partial(client.observe_many, FLEET), len(FLEET)) for client in clients.values()],
    )
    rates = {
        title: size / np.array(side_by_side(*runs, budget=5.0 if size == len(FLEET) else 2.0))
        for title, (size, runs) in calls.items()
    }  # the turns are long enough to take in snapshots
    rows = [(title, *each, each[-1] / each[0]) for title, each in rates.items()]
    show("Readings a second from one client", ["In a call", *clients, "Gateway / SQLite"], rows)


def recovery(cluster, gateway, client):
    meter = client.map("meter")

    def outage(lose):
        gateway.stop()  # so that every loss finds the same log: two readings for each map
        gateway.start()
        for _ in range(2):
            client.observe_many(FLEET, np.zeros(len(FLEET)))
        node, shard = cluster.owner(cluster.shard_of(meter.name))
        start = time.perf_counter()
        lose(node, shard)
        meter.observe([0])
        seconds = time.perf_counter() - start
        if lose is not losses["Its process is killed"]:
            node.kill()
            cluster.add_worker()
        return seconds

    losses = {
        "Its process is killed": lambda _, shard: shard.kill(),
        "Its node is killed": lambda node, _: node.kill(),
        "Its node falls silent": lambda node, _: signal_all(node.processes(), signal.SIGSTOP),
    }
    rows = [(title, outage(lose), outage(lose)) for title, lose in losses.items()]
    show("Seconds until a lost shard takes a reading again", ["Loss", "First", "Second"], rows)


def main(shards=2):
    with ExitStack() as stack:
        folder, postgres = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(Postgres())
        cluster = stack.enter_context(Cluster(postgres.database(), int(shards)))
        servers = {
            "SQLite": stack.enter_context(LocalServer(folder)),
            "PostgreSQL": stack.enter_context(LocalServer(postgres.database())),
            "Gateway": cluster.gateway(),
        }
        clients = {
            title: stack.enter_context(server.client(timeout=120)) for title, server in servers.items()
        }
        throughput(clients)
        recovery(cluster, servers["Gateway"], clients["Gateway"])


if __name__ == "__main__":
    main(*sys.argv[1:])
