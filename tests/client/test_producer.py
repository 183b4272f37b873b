import asyncio
import threading

import numpy as np
import pytest

from phasetrack import AsyncClient, InvalidInputError, NotFoundError, ProducerError, UnavailableError
from phasetrack_service import Tracker
from tests.streams import eventful


def twin_of(*columns):
    twin = Tracker()
    twin.observe(*columns)
    return twin.export()


def test_each_maps_order_is_kept_and_the_queue_is_bounded(client, name):
    names, columns, calls = [f"{name}-{k}" for k in range(4)], eventful(1000), []
    client.create_maps(names)
    with client.producer(capacity=200, on_results=lambda _, out: calls.append(len(out))) as producer:

        def write(each):
            for row in zip(*columns, strict=True):
                producer.send(each, *row)

        threads = [threading.Thread(target=write, args=(each,)) for each in names]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    assert {client.map(each).export() for each in names} == {twin_of(*columns)}
    assert sum(calls) == 4000 and 1 < max(calls) <= 200 + len(threads)
    with pytest.raises(InvalidInputError, match="closed"):
        producer.send(names[0], 1)


def test_a_lone_reading_is_sent_without_a_flush(client, name):
    client.map(name)
    answered = threading.Event()
    with client.producer(on_results=lambda *_: answered.set()) as producer:
        producer.send(name, 1)
        assert answered.wait(30)


def test_a_bad_reading_takes_no_other_along(client, name):
    meter, producer = client.map(name), client.producer(delay=0.5)
    for reading in (("absent", 0), (name, 1), (name, np.inf), (name, 2)):
        producer.send(*reading)
    with pytest.raises(ProducerError, match="2 reading") as caught:
        producer.close()
    assert [reading[:2] for reading in caught.value.readings] == [("absent", 0), (name, np.inf)]
    assert isinstance(caught.value.__cause__, NotFoundError)
    assert meter.export() == twin_of([1, 2])


def test_readings_that_cannot_be_sent_are_handed_back(serve):
    server = serve()
    server.kill()
    with (
        server.client(timeout=0.2) as client,
        pytest.raises(ProducerError) as caught,
        client.producer() as producer,
    ):
        producer.send("meter", 1)
    assert isinstance(caught.value.__cause__, UnavailableError)
    assert caught.value.readings == [("meter", 1, None, None)]


def test_the_async_producer(server, name):
    columns = eventful(1000)

    async def write():
        async with AsyncClient(server.address) as client:
            meter = await client.map(name)
            async with client.producer(capacity=300) as producer:
                for row in zip(*columns, strict=True):
                    await producer.send(name, *row)
            return await meter.export()

    assert asyncio.run(write()) == twin_of(*columns)


def test_a_flush_does_not_wait_for_later_readings(server, name):
    async def write():
        async with AsyncClient(server.address) as client, client.producer() as producer:
            meter = await client.map(name)

            async def keep_sending():
                while True:
                    await producer.send(name, 1)
                    await asyncio.sleep(0.0001)

            sender = asyncio.create_task(keep_sending())
            await asyncio.sleep(0.001)
            await producer.flush()
            sender.cancel()
            return (await meter.status()).steps

    assert 0 < asyncio.run(write()) < 16_384


def test_a_refusal_late_in_a_long_queue_doubles_nothing(client, name, monkeypatch):
    for module in ("aio", "producer"):
        monkeypatch.setattr(f"phasetrack.{module}.MAX_NAMES", 2)
    meter, producer = client.map(name), client.producer(delay=0.2)
    for reading in ((name, 1), (name, 2), ("absent", 0)):
        producer.send(*reading)
    with pytest.raises(ProducerError, match="1 reading"):
        producer.close()
    assert meter.export() == twin_of([1, 2])
