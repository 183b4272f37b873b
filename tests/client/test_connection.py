import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from phasetrack import AsyncClient, Client, DeadlineError, UnavailableError
from phasetrack.messages import REASON_KEY, SERVICE


@contextmanager
def client_of(**handlers):
    """Of a server that misbehaves as the real one does only at rare moments."""
    fake = grpc.server(ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler(SERVICE, handlers)])
    port = fake.add_insecure_port("127.0.0.1:0")
    fake.start()
    try:
        with Client(f"127.0.0.1:{port}", timeout=0.5) as client:
            yield client
    finally:
        fake.stop(0)


def test_an_unanswered_try_is_not_reported_as_a_refusal():
    reasons = iter(["UNAVAILABLE"])

    def refuse(_, context):
        context.set_trailing_metadata([(REASON_KEY, next(reasons, "OVERLOADED"))])
        context.abort(grpc.StatusCode.UNAVAILABLE, "not now")

    handler = grpc.unary_unary_rpc_method_handler(refuse)
    with client_of(ObserveMany=handler) as client, pytest.raises(UnavailableError):
        client.observe_many(["meter"], [1])


def test_a_stream_that_ends_acknowledges_nothing():
    opens = grpc.unary_unary_rpc_method_handler(lambda *_: b"")
    ends = grpc.stream_stream_rpc_method_handler(lambda *_: iter(()))
    with (
        client_of(CreateMap=opens, ObserveStream=ends) as client,
        client.map("meter").stream() as meter,
        pytest.raises(UnavailableError),
    ):
        meter.observe([1])


def test_a_server_that_hangs_is_given_up_at_the_deadline():
    over = threading.Event()
    hangs = grpc.unary_unary_rpc_method_handler(lambda *_: bytes(over.wait(30)))
    with client_of(ObserveMany=hangs) as client, pytest.raises(DeadlineError):
        client.observe_many(["meter"], [1])
    over.set()


def test_a_loopback_call_passes_no_proxy(server, name, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://{server.address}")  # which would refuse to be one
    monkeypatch.setenv("no_grpc_proxy", "example.invalid")
    with server.client(timeout=5) as client:
        assert client.map(name).status().steps == 0


def test_closing_from_another_task_cancels_no_one(server, name):
    async def run():
        client = AsyncClient(server.address)
        meter = await client.map(name)
        watch = await meter.watch()
        asyncio.get_running_loop().call_later(0.05, lambda: asyncio.ensure_future(watch.close()))
        assert [update async for update in watch] == []

        with pytest.raises(TimeoutError):  # a real cancellation still passes
            await asyncio.wait_for(anext(await meter.watch()), 0.05)

        outcome, _ = await asyncio.gather(meter.observe([1]), client.close(), return_exceptions=True)
        assert isinstance(outcome, UnavailableError)

    asyncio.run(run())
