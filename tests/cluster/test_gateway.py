import asyncio
import json

import grpc
import numpy as np
import pytest

from phasetrack import LimitError, NotFoundError, PartlyAppliedError, UnauthenticatedError, UnavailableError
from phasetrack.limits import MAX_LABELS
from phasetrack.messages import SERVICE
from phasetrack.v1 import service_pb2 as pb
from phasetrack_service import Tracker
from tests.monitoring.fleet import fetch
from tests.postgres import free_port, query
from tests.server.raw import refused, stub_for
from tests.store import copied
from tests.streams import cycle


@pytest.fixture
def spread(cluster, client, name):
    """A new map on each shard."""
    names = list({cluster.shard_of(f"{name}-{k}"): f"{name}-{k}" for k in range(50)}.values())
    assert client.create_maps(names) == cluster.shards
    return names


def steps(client, names):
    return [client.get_map(name).status().steps for name in names]


def numbered(names, writer):
    readings = {"values": [1.0] * len(names)}
    return pb.ObserveManyRequest(names=names, readings=readings, writer={"id": writer, "sequence": 2})


def test_a_retry_through_another_gateway_gets_the_first_answer(server, second, client, spread, name):
    request = numbered(spread, name)
    with stub_for(server) as one, stub_for(second) as other:
        calls = [stub.ObserveMany.future(request) for stub in (one, other, one, other)]
        assert len({call.result().SerializeToString() for call in calls}) == 1
        request.readings.values[-1] = 2
        with refused("ABORTED", "OUT_OF_SEQUENCE"):
            other.ObserveMany(request)
    assert steps(client, spread) == [1, 1, 1]


def test_a_retry_completes_a_call_that_reached_only_one_shard(server, client, spread, name):
    with stub_for(server) as stub:
        stub.ObserveMany(numbered(spread[:1], name))
        client.delete_map(spread[1])
        with refused("ABORTED", PartlyAppliedError.reason):
            stub.ObserveMany(numbered(spread, name))
        client.map(spread[1])
        stub.ObserveMany(numbered(spread, name))
    assert steps(client, spread) == [1, 1, 1]


def test_any_shards_refusal_leaves_all_unchanged(client, spread):
    client.get_map(spread[2]).observe(np.zeros(MAX_LABELS), labels=np.arange(MAX_LABELS))
    with pytest.raises(LimitError, match="distinct labels"):
        client.observe_many(spread, [1, 2, 3], labels=["a", "b", "one too many"])
    client.delete_map(spread[2])
    with pytest.raises(NotFoundError):
        client.observe_many(spread, [1, 2, 3])
    assert steps(client, spread[:2]) == [0, 0]


def test_a_map_alone_on_its_shard_takes_only_its_own_label(client, spread):
    labels = ["a", None, "c"]
    client.observe_many(spread, [1, 1, 1], labels=labels)
    for name, label in zip(spread, labels, strict=True):
        twin = Tracker()
        twin.observe([1], labels=[label])
        assert client.get_map(name).export() == twin.export()


def test_calls_that_are_sent_without_waiting_apply_in_order(server, client, spread):
    """Each call expects the steps of all before it, and every other one spans the shards."""

    async def send():
        async with grpc.aio.insecure_channel(server.address) as channel:
            await channel.channel_ready()
            one, many = (channel.unary_unary(f"/{SERVICE}/{m}") for m in ("Observe", "ObserveMany"))
            spanning = pb.ObserveManyRequest(names=spread, readings={"values": [1, 1, 1]})
            calls = []
            for k in range(20):
                alone = pb.ObserveRequest(name=spread[0], readings={"values": [2]}, expected_steps=2 * k + 1)
                for method, request in ((many, spanning), (one, alone)):
                    calls.append(method(request.SerializeToString()))
                    await asyncio.sleep(0.001)
            await asyncio.gather(*calls)

    asyncio.run(send())
    assert steps(client, spread) == [40, 20, 20]


def test_a_watch_sees_what_another_gateway_was_sent(client, second, spread):
    with client.get_map(spread[1]).watch() as watch, second.client() as other:
        out = other.observe_many(spread, [1, 2, 3])
        assert next(watch).observations == out[1:2]


def test_a_copied_store_is_served_and_surveyed_as_by_one_server(cluster, postgres, serve, phasetrack):
    flags = "--metric-maps", 5, "--max-maps", 15
    single, url = serve(*flags), postgres.database()
    answers = copied.crash(single)
    phasetrack("copy", single.store, url, "--shards", 2)
    with pytest.raises(UnavailableError, match=r"has 2 shard\(s\), not 3"):
        cluster.gateway("--shards", 3, url=url)
    gateway, views = cluster.gateway(*flags, "--shards", 2, url=url), []
    for server in (single.start(), gateway):
        copied.check(server, answers)
        with server.client() as client:
            for k, name in enumerate([*copied.NAMES, "unused"]):
                values, states = cycle(150, noise=0.02 * k, seed=k)
                client.get_map(name).observe(values, labels=states)
            with pytest.raises(LimitError, match="at most 15 maps"):
                client.create_maps(["x", "y"])
            client.get_map("alone").clone("x")
            with pytest.raises(LimitError, match="at most 15 maps"):
                client.get_map("alone").clone("y")
            client.delete_map("x")
        shown = ("phasetrack_chi", "phasetrack_maps", "phasetrack_fleet_chi_bucket", "phasetrack_exported")
        series = [line for line in server.metrics().splitlines() if line.startswith(shown)]
        views.append((series, json.load(fetch(f"http://{server.http}/api/fleet"))))
    assert views[0] == views[1] and len(views[0][0]) > 15
    assert gateway.stop() == 0
    assert query(url, "SELECT count(*) FROM phasetrack.log") == [(0,)]
    assert "in use by another server" in phasetrack("copy", url, postgres.database(), status=1).stderr


def test_a_gateway_asks_for_its_token_and_agrees_with_the_shards(cluster, server, spread):
    guarded = cluster.gateway(env={"PHASETRACK_TOKEN": "s3cret-token"})
    with guarded.client() as stranger, pytest.raises(UnauthenticatedError):
        stranger.get_map(spread[0])
    with guarded.client(token="s3cret-token") as known:
        assert steps(known, spread) == [0, 0, 0]
    assert guarded.stop() == 0
    with pytest.raises(UnavailableError, match="--memory 1000MB"):
        cluster.gateway("--memory", "2GB")


def test_a_node_needs_rays_token(cluster, phasetrack, tmp_path):
    env = {"HOME": str(tmp_path), "TMPDIR": str(cluster.folder)}
    refusal = phasetrack("node", "--host", "127.0.0.99", "--port", free_port(), status=1, env=env)
    assert "no authentication token" in refusal.stdout + refusal.stderr
