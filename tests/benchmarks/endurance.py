"""What takes too long for the tests: many kills, a large fleet, a restart and a long run.

Arguments choose sections by name. It reads the server's memory from /proc, so it needs Linux.
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from phasetrack_service.testing import LocalServer
from tests.benchmarks.timing import feeder, seconds_each, show
from tests.server.writers import kill_rounds


def megabytes(server, measure="VmRSS"):
    return (
        int(re.search(rf"{measure}:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1])
        * 1.024e-3
    )


def on_disk(server):
    return sum(path.stat().st_size for path in server.store.parent.iterdir()) / 1e6


def fleet_of(client, size):
    names = [f"meter-{k}" for k in range(size)]
    client.create_maps(names)
    offsets = np.random.default_rng(0).random(size)
    return feeder(lambda value: client.observe_many(names, value + offsets), 1)


def kills(server):
    show("Kills", ["Rounds", "Readings checked"], [[200, kill_rounds(server, 200)]])


def fleet(server):
    with server.client(timeout=600) as client:
        call = fleet_of(client, 100_000)
        seconds = [seconds_each(call) for _ in range(4)]
    row = [np.median(seconds), megabytes(server, "VmHWM"), on_disk(server)]
    show("100,000 maps in a budget of 1 GB", ["Seconds for a reading each", "Peak MB", "Disk MB"], [row])


def restart(server):
    rng, rows = np.random.default_rng(0), []
    with server.client() as client:
        call = fleet_of(client, 10_000)
        for how, end, rounds in (
            ("SIGTERM", server.stop, 3),
            ("A kill, under all the load it can take", server.kill, 6),
        ):
            seconds = []
            for _ in range(rounds):
                seconds_each(call, budget=rng.uniform(1, 4))
                end()
                seconds.append(np.cumsum([seconds_each(server.start), seconds_each(call)]))
            rows.append([how, *np.median(seconds, 0), np.max(seconds)])
    show("A restart with 10,000 maps", ["After", "Serving, s", "All have answered, s", "Worst"], rows)


def soak(server):
    rows = []
    with server.client() as client:
        writers = [feeder(client.map(f"meter-{k}").observe, 4096, labelled=k % 2) for k in range(100)]
        for turn in range(1, 251):
            for write in writers:
                write()
            if turn % 50 == 0 or turn == 25:
                rows.append([turn * 100 * 4096, megabytes(server), on_disk(server)])
    show("A long run on 100 maps", ["Readings", "Memory MB", "Disk MB"], rows)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (fleet, restart, soak, kills)}
    for name in sys.argv[1:] or sections:
        with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder, "maps.db")) as running:
            sections[name](running)
