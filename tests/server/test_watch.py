import threading

import numpy as np
import pytest

from phasetrack import NotFoundError, Observations
from tests.streams import cycle, minutes


def take(watch, count):
    updates = [next(watch)]
    while updates[-1].step + len(updates[-1].values) < count:
        updates.append(next(watch))
    return updates


def test_another_client_sees_every_reading(server, client, name):
    meter, (values, _) = client.map(name), cycle(300)
    meter.observe([1.0])
    with server.client() as other, other.get_map(name).watch() as watch:
        first = meter.observe(values[:-1], minutes(range(299)))
        assert meter.observe([9.0], minutes(0)).skipped
        last = client.observe_many([name], values[-1:], minutes(299))
        updates = take(watch, 301)
    assert [(update.step, update.missed) for update in updates] == [(1, 0), (300, 0)]
    assert Observations.join([update.observations for update in updates]) == Observations.join([first, last])
    assert np.array_equal(np.hstack([update.values for update in updates]), values)
    assert np.array_equal(np.hstack([update.timestamps for update in updates]), minutes(range(300)))


def test_a_slow_watcher_misses_readings_and_stalls_nothing(server, client, name):
    meter = client.map(name)
    with server.client() as other, other.get_map(name).watch() as watch:
        meter.observe(cycle(1_000_000)[0])
        updates = take(watch, 1_000_000)
    missed = sum(update.missed for update in updates)
    assert missed > 0
    assert missed + sum(len(update.values) for update in updates) == 1_000_000


def test_a_watch_ends_with_its_map_or_when_closed(client, name):
    meter = client.map(name)
    with meter.watch() as watch:
        threading.Timer(0.1, watch.close).start()
        assert list(watch) == []
    with meter.watch() as watch, pytest.raises(NotFoundError):
        client.delete_map(name)
        next(watch)


def test_a_watch_outlives_a_restart(serve):
    server = serve()
    with server.client() as client, client.map("meter").watch() as watch:
        server.kill()
        server.start()
        client.map("meter").observe([1, 2])
        writer = threading.Thread(target=lambda: [client.map("meter").observe([3]) for _ in range(300)])
        writer.start()
        update = next(watch)
        writer.join()
    assert update.missed == update.step >= 2
