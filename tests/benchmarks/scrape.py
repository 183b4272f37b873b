"""How long a scrape and the live page take with a large fleet, and what they cost ingestion.

python -m tests.benchmarks.scrape [MAPS]
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tabulate import tabulate

from phasetrack_service.testing import LocalServer
from tests.monitoring.fleet import feed, fetch

PATHS = ("metrics", "api/fleet", "api/fleet?search=77", "api/map?name=meter-000000")
ROUNDS = 20


def milliseconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - start)


def processor_time(server):
    """Milliseconds so far, on Linux: of the event loop's thread, and of all threads."""
    tasks = Path(f"/proc/{server.process.pid}/task")
    used = {int(task.name): int((task / "schedstat").read_text().split()[0]) for task in tasks.iterdir()}
    return np.array([used[server.process.pid], sum(used.values())]) / 1e6


def measure(server, meter, request):
    """Medians: alone, then while another client sends single readings as fast as it can."""
    rounds = []
    with ThreadPoolExecutor(1) as pool:
        for _ in range(ROUNDS):
            before = processor_time(server)
            alone = milliseconds(request)
            used = processor_time(server) - before
            asking, slowest = pool.submit(milliseconds, request), 0
            while not asking.done():
                slowest = max(slowest, milliseconds(meter.observe, [1.0]))
            rounds.append([alone, *used, asking.result(), slowest])
    return np.median(rounds, axis=0)


def main(count=100_000):
    names = [f"meter-{k:06}" for k in range(int(count))]
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalServer(Path(folder, "maps.db")) as server,
        server.client(timeout=600) as client,
    ):
        client.create_maps(names)
        client.observe_many(names, np.ones(len(names)), labels=np.zeros(len(names), int))
        for name in names[:250]:
            feed(client.map(name))
        requests = {"nothing, for 30 ms": lambda: time.sleep(0.03)}
        requests |= {path: lambda path=path: fetch(f"http://{server.http}/{path}").read() for path in PATHS}
        meter = client.map(names[-1])
        rows = [[title, *measure(server, meter, request)] for title, request in requests.items()]
    print(f"{len(names):,} maps; milliseconds, the median of {ROUNDS}")
    headers = "request", "alone", "loop's CPU", "all CPU", "while ingesting", "slowest reading"
    print(tabulate(rows, headers, floatfmt=".1f"))


if __name__ == "__main__":
    main(*sys.argv[1:])
