"""Concurrent writers, whose every answer is checked against embedded trackers, while faults strike."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from phasetrack import AsyncClient, Client, Observations
from phasetrack_service import Tracker
from tests.streams import cycle, eventful, minutes

_PATIENCE = {"timeout": 120}


def _batches(seed, stop):
    """Endless readings with times and labels, in batches of every size."""
    rng, (values, times, labels) = np.random.default_rng(seed), eventful(12_000, seed)
    while True:
        start = 0
        while start < len(values):
            if stop.is_set():
                return
            part = slice(start, start := start + int(rng.choice([1, 7, 300, 4000])))
            yield values[part], times[part], labels[part]
        times = times + (times[-1] - times[0]) + np.timedelta64(60, "s")


def _unary(address, name, stop, model="trace", streaming=False):
    with Client(address, **_PATIENCE) as client:
        meter, twin = client.map(name, model=model), Tracker(model)
        with meter.stream() if streaming else meter as writer:
            for batch in _batches(len(name), stop):
                assert writer.observe(*batch) == twin.observe(*batch)
        assert meter.export() == twin.export()
        return twin.status().steps


def _streaming(address, name, stop):
    return _unary(address, name, stop, "recsom", streaming=True)


def _asynchronous(address, name, stop):
    async def write():
        async with AsyncClient(address, **_PATIENCE) as client, (await client.map(name)).stream() as meter:
            twin = Tracker()
            for batch in _batches(len(name), stop):
                assert await meter.observe(*batch) == twin.observe(*batch)
            assert await meter.export() == twin.export()
            return twin.status().steps

    return asyncio.run(write())


def _many(address, name, stop):
    twins, rng, step = {f"{name}-{k}": Tracker() for k in range(40)}, np.random.default_rng(0), 0
    with Client(address, **_PATIENCE) as client:
        client.create_maps(twins)
        while not stop.is_set():
            names = rng.permutation(list(twins))[:30].tolist()
            rows = rng.random(30) + step % 6, minutes([step] * 30), rng.choice(["on", "off"], 30)
            expected = [
                twins[n].observe(*(column[k : k + 1] for column in rows)) for k, n in enumerate(names)
            ]
            assert client.observe_many(names, *rows) == Observations.join(expected)
            step += 1
        assert all(client.get_map(n).export() == twin.export() for n, twin in twins.items())
    return 30 * step


def _two_on_one_map(address, name, stop):
    """The batches are all alike, so the map's state says how many were applied, in whatever order."""
    values, _ = cycle(50, noise=0.02)

    def write(_):
        with Client(address, **_PATIENCE) as client:
            meter, answers = client.map(name), []
            while not stop.is_set():
                answers.append(hash(meter.observe(values).table.tobytes()))
            return answers

    with ThreadPoolExecutor(2) as pool:
        answers = [answer for each in pool.map(write, range(2)) for answer in each]
    twin = Tracker()
    assert sorted(answers) == sorted(hash(twin.observe(values).table.tobytes()) for _ in answers)
    with Client(address, **_PATIENCE) as client:
        assert client.map(name).export() == twin.export()
    return twin.status().steps


def _managing(address, name, stop):
    """Creates, freezes, clones and deletes."""
    (values, _), rounds = cycle(30, noise=0.02), 0
    with Client(address, **_PATIENCE) as client:
        while not stop.is_set():
            meter, twin = client.map(name, seed=rounds), Tracker(seed=rounds)
            assert meter.observe(values) == twin.observe(values)
            meter.freeze(), twin.freeze()
            assert meter.observe(values) == twin.observe(values)
            clone = meter.clone(f"{name}-clone")
            client.delete_map(name)
            assert clone.observe(values) == twin.observe(values)
            client.delete_map(clone.name)
            rounds += 1
    return 90 * rounds


@contextmanager
def writing(*addresses, prefix="writer"):
    """Write for as long as the block runs, then check every map. The list gets each writer's readings."""
    stop, counts = threading.Event(), []
    writers = (_unary, _streaming, _asynchronous, _many, _two_on_one_map, _managing)
    with ThreadPoolExecutor(len(writers)) as pool:
        running = [
            pool.submit(writer, addresses[k % len(addresses)], prefix + writer.__name__, stop)
            for k, writer in enumerate(writers)
        ]
        try:
            yield counts
        finally:
            stop.set()
        counts += [writer.result() for writer in running]
    assert all(counts)


def kill_rounds(server, rounds, seed=0):
    """Kill the server at random moments, under writers. Return the readings that were checked."""
    rng = np.random.default_rng(seed)
    with writing(server.address) as counts:
        for _ in range(rounds):
            time.sleep(rng.uniform(0.3, 1.5))
            server.kill()
            server.start()
        time.sleep(1)
    return sum(counts)
