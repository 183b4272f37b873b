import asyncio
from contextlib import ExitStack

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from phasetrack import AsyncClient, InvalidInputError, LimitError, OverloadedError
from phasetrack.limits import MAX_BATCH, MAX_GENERATED, MAX_HORIZON
from phasetrack.v1 import service_pb2 as pb
from tests.server.raw import refused, stub_for
from tests.streams import cycle


def test_sizes_past_a_limit_are_refused(server, client, name):
    meter = client.map(name)
    with stub_for(server) as stub:
        for method, request in (
            (stub.Observe, pb.ObserveRequest(name=name, readings={"values": [0] * (MAX_BATCH + 1)})),
            (stub.CreateMap, pb.CreateMapRequest(name="x" * 201)),
            (stub.Forecast, pb.ForecastRequest(name=name, horizon=MAX_HORIZON + 1)),
        ):
            with refused("RESOURCE_EXHAUSTED", "LIMIT"):
                method(request)
    with pytest.raises(LimitError, match="steps"):
        list(meter.generate("AB", MAX_GENERATED + 1))
    with pytest.raises(InvalidInputError, match="printable"):
        client.map("two\nlines")
    assert meter.status().steps == 0


def test_the_largest_batch_fits_a_default_clients_reply(server, client, name):
    client.map(name)
    with stub_for(server) as stub:
        readings = {"values": np.zeros(8 * MAX_BATCH), "channels": 8}
        assert stub.Observe(pb.ObserveRequest(name=name, readings=readings)).steps == MAX_BATCH


def test_gaps_count_as_work(client, name):
    meter = client.map(name, model="multimap", interval=1)
    with pytest.raises(LimitError, match="send fewer"):
        meter.observe(np.zeros(1000), 4000 * np.arange(1000))
    assert meter.status().last_time is None


def test_maps_and_streams_are_limited(serve):
    server = serve("--max-maps", 2, "--max-streams", 4)
    with server.client(timeout=0.5) as client, server.client() as other, ExitStack() as watches:
        other.create_maps(["a", "b"])
        with pytest.raises(LimitError, match="at most 2 maps"):
            other.map("c")
        for _ in range(2):
            watches.enter_context(client.map("a").watch())
        with pytest.raises(OverloadedError, match="this client has too many open streams"):
            client.map("a").watch()
        watches.enter_context(other.map("a").watch())


def test_a_heavy_client_is_pushed_back_while_others_are_served(serve):
    server, (values, _) = serve("--queue", "4MB"), cycle(2000)

    async def scenario():
        async with AsyncClient(server.address) as light, grpc.aio.insecure_channel(server.address) as channel:
            await (await light.map("slow", model="multimap")).observe([0])
            meter = await light.map("quick")
            observe = channel.unary_unary("/phasetrack.v1.PhasetrackService/Observe")
            request = pb.ObserveRequest(name="slow", readings={"values": values}).SerializeToString()
            heavy = [observe(request) for _ in range(30)]
            assert await heavy[-1].code() == grpc.StatusCode.RESOURCE_EXHAUSTED
            await meter.observe(values)
            health = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
            assert health.status == health.SERVING
            assert not all(call.done() for call in heavy)
            served = [await call.code() for call in heavy].count(grpc.StatusCode.OK)
            assert (await (await light.map("slow")).status()).steps == 1 + 2000 * served

    asyncio.run(scenario())


def test_a_call_that_is_cancelled_is_applied_whole_or_not_at_all(server, client, name):
    meter = client.map(name, model="multimap")
    meter.observe([0])
    with stub_for(server) as stub, pytest.raises(grpc.RpcError):
        stub.Observe(pb.ObserveRequest(name=name, readings={"values": cycle(4000)[0]}), timeout=0.1)
    assert meter.status().steps in (1, 4001)
