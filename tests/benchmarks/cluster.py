"""A gateway's throughput beside a single server's, and the time to serve again after a loss.

tests/cluster/isolated.sh .venv/bin/python -m tests.benchmarks.cluster [SHARDS]
"""

import signal
import sys
import tempfile
import time
from contextlib import ExitStack

import numpy as np

from phasetrack_service.testing import LocalServer
from tests.cluster.rig import Cluster, signal_all
from tests.postgres import Postgres
from tests.streams import cycle

ROUNDS, SECONDS = 7, 1.0
VALUES, _ = cycle(16_384, noise=0.02)
FLEET = [f"meter-{k:05}" for k in range(10_000)]
CALLS = {
    "1 reading": lambda _, meter: meter.observe(VALUES[:1]),
    "4,096 readings": lambda _, meter: meter.observe(VALUES[:4096]),
    "16,384 readings": lambda _, meter: meter.observe(VALUES),
    "10,000 maps × 1": lambda client, _: client.observe_many(FLEET, VALUES[:10_000]),
}


def rate(call, client):
    meter, readings, start = client.map("meter"), 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS:
        readings += len(call(client, meter))
    return readings / elapsed


def throughput(clients):
    """The servers take turns, so that a busy spell slows them alike."""
    for client in clients.values():
        client.create_maps(FLEET)
        client.observe_many(FLEET, np.zeros(len(FLEET)))
    print(f"readings a second from one client, as the median of {ROUNDS} runs of {SECONDS:g} s")
    print(f"{'a call of':18}{''.join(f'{title:>14}' for title in clients)}{'gateway/SQLite':>16}")
    for title, call in CALLS.items():
        rates = np.median(
            [[rate(call, client) for client in clients.values()] for _ in range(ROUNDS)], axis=0
        )
        print(f"{title:18}{''.join(f'{each:14,.0f}' for each in rates)}{rates[-1] / rates[0]:16.2f}")


def recovery(cluster, client):
    meter = client.map("meter")
    losses = {
        "shard killed": lambda _, shard: shard.kill(),
        "node killed": lambda node, _: node.kill(),
        "node silent": lambda node, _: signal_all(node.processes(), signal.SIGSTOP),
    }
    print("seconds from a loss until the lost shard's map takes a reading")
    for title, lose in losses.items():
        seconds = []
        for _ in range(3):
            node, shard = cluster.owner(cluster.shard_of(meter.name))
            start = time.perf_counter()
            lose(node, shard)
            meter.observe(VALUES[:1])
            seconds.append(time.perf_counter() - start)
            if title != "shard killed":
                node.kill()
                cluster.add_worker()
            client.observe_many(FLEET, np.zeros(len(FLEET)))
        print(f"{title:18}{''.join(f'{each:8.1f}' for each in seconds)}")


def main(shards=2):
    with ExitStack() as stack:
        folder, postgres = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(Postgres())
        cluster = stack.enter_context(Cluster(postgres.database(), int(shards)))
        servers = {
            "SQLite": stack.enter_context(LocalServer(folder)),
            "PostgreSQL": stack.enter_context(LocalServer(postgres.database())),
            "gateway": cluster.gateway(),
        }
        clients = {
            title: stack.enter_context(server.client(timeout=120)) for title, server in servers.items()
        }
        throughput(clients)
        recovery(cluster, clients["gateway"])


if __name__ == "__main__":
    main(*sys.argv[1:])
