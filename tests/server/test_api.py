import asyncio
import json
import subprocess

import numpy as np
import pytest
from msgspec.structs import replace

from phasetrack import (
    AlreadyExistsError,
    AsyncClient,
    FormatError,
    InvalidInputError,
    NotFoundError,
    Observations,
    SequenceError,
    SettingsMismatchError,
)
from phasetrack.limits import MAX_BATCH
from phasetrack.v1 import service_pb2 as pb
from phasetrack_service import Tracker
from phasetrack_service.models import MODELS
from tests.programs import program
from tests.server.raw import stub_for
from tests.streams import cycle, eventful, minutes


@pytest.mark.parametrize("model", MODELS)
def test_a_served_map_equals_an_embedded_one(client, name, model):
    options = {"model": model, "seed": 3, "timezone": "Europe/Paris"}
    meter, twin, columns = client.map(name, **options), Tracker(**options), eventful(700)
    assert replace(meter.status(), name="") == twin.status()
    assert meter.observe(*columns) == twin.observe(*columns)
    assert meter.classify(columns[0][:50]) == twin.classify(columns[0][:50])
    assert replace(meter.status(), name="") == twin.status()
    assert (meter.phases(), meter.changes()) == (twin.phases(), twin.changes())
    assert meter.history().positions == twin.history().positions
    np.testing.assert_equal((meter.forecast(7), meter.weights()), (twin.forecast(7), twin.weights()))
    assert not meter.freeze().learning and not twin.freeze().learning
    assert meter.observe(columns[0]) == twin.observe(columns[0])
    assert meter.resume().learning and twin.resume().learning
    assert meter.export() == twin.export()


def test_the_client_splits_a_large_input(client, name):
    meter, columns = client.map(name), eventful(2 * MAX_BATCH + 5)
    assert meter.observe(*columns) == Tracker().observe(*columns)
    steps = meter.status().steps
    with pytest.raises(InvalidInputError, match="inf"):
        meter.observe(np.r_[columns[0], np.inf])
    assert meter.status().steps == steps


def test_channels_and_empty_batches(client, name):
    meter, twin, rows = client.map(name), Tracker(), np.random.default_rng(0).random((40, 3))
    assert len(meter.observe([])) == len(client.observe_many([], [])) == 0
    assert meter.observe(rows) == twin.observe(rows)
    assert meter.forecast(2).shape == (2, 3)
    with pytest.raises(InvalidInputError, match=r"3 channel\(s\), not 1"):
        meter.observe([1.0])


def test_opening_with_other_settings_names_the_difference(client, name):
    client.map(name, model="recsom", seed=1, parameters={"units": 100})
    assert client.map(name).status().settings.seed == client.map(name, seed=1).status().settings.seed == 1
    with pytest.raises(SettingsMismatchError, match=r"seed=1, not 0; units=100\.0, not 200\.0"):
        client.map(name, seed=0, parameters={"units": 200})
    with pytest.raises(SettingsMismatchError, match="model='recsom', not 'trace'"):
        client.create_maps([f"{name}-new", name], model="trace")
    assert [status.name for status in client.list_maps(name)] == [name]


def test_maps_are_listed_in_pages_and_deleted(server, client, name):
    names = sorted(f"{name}/{k}" for k in range(1203))
    assert (client.create_maps(names[:3]), client.create_maps(names)) == (3, 1200)
    assert [status.name for status in client.list_maps(name)] == names
    with stub_for(server) as stub:
        page = stub.ListMaps(pb.ListMapsRequest(contains=name, page_size=2))
        assert [status.name for status in page.maps] == names[:2]
    client.delete_map(names[0])
    for call in (client.get_map, client.delete_map):
        with pytest.raises(NotFoundError, match=names[0]):
            call(names[0])


def test_many_maps_in_one_call(client, name):
    twins = {f"{name}-{model}-{k}": Tracker(model) for model in ("trace", "recsom") for k in range(2)}
    for each, twin in twins.items():
        client.map(each, model=twin.settings.model)
    names, columns = np.random.default_rng(0).choice(list(twins), 1500), eventful(1500)
    expected = [twins[n].observe(*(column[k : k + 1] for column in columns)) for k, n in enumerate(names)]
    assert client.observe_many(names, *columns) == Observations.join(expected)


def test_one_bad_map_refuses_the_whole_call(client, name):
    names = [f"{name}-{k}" for k in range(8)]
    client.create_maps(names)
    client.map(f"{name}-hours", label_hours=True)
    with pytest.raises(NotFoundError, match="absent"):
        client.observe_many([*names, "absent"], range(9))
    with pytest.raises(InvalidInputError, match=r"-hours.*needs timestamps"):
        client.observe_many([*names, f"{name}-hours"], range(9))
    with pytest.raises(InvalidInputError, match="8 names and 1 values"):
        client.observe_many(names, [1])
    assert {status.steps for status in client.list_maps(name)} == {0}


def test_a_producer_that_restarts_resumes_where_the_map_stands(client, name):
    meter = client.map(name)
    meter.observe([1, 2, 3], minutes(range(3)), expected_steps=0)
    with pytest.raises(SequenceError, match="has taken 3 readings, not 0"):
        meter.observe([1, 2, 3], expected_steps=0)
    assert (meter.status().steps, meter.status().last_time.minute) == (3, 2)


def test_maps_move_between_files_and_servers(client, name, tmp_path):
    (values, states), offline = cycle(500), Tracker()
    offline.observe(values, labels=states)
    offline.save(tmp_path / "offline.map")
    meter = client.import_map(name, tmp_path / "offline.map")
    assert meter.status().chi == offline.status().chi
    clone = meter.clone(f"{name}-clone")
    assert meter.observe(values) == clone.observe(values) == offline.observe(values)
    with pytest.raises(AlreadyExistsError):
        client.import_map(name, offline.export())
    with pytest.raises(FormatError):
        client.import_map(f"{name}-bad", b"not a map")


@pytest.mark.parametrize(
    "hmm",
    [
        "ABCDEFEDCB",
        {"transitions": np.roll(np.eye(4), 1, 1), "means": [0, 1, 2], "emissions": np.eye(3)[[0, 1, 2, 1]]},
    ],
)
def test_the_server_drives_a_map_from_an_hmm(client, name, hmm):
    statuses = list(client.map(name).generate(hmm, 1010, every=50))
    assert [status.steps for status in statuses] == [*range(50, 1001, 50), 1010]
    assert statuses[0].chi > statuses[-1].chi == 0


def test_a_generated_run_does_not_depend_on_how_often_it_reports(client, name):
    rarely, often = client.map(name), client.map(f"{name}-often")
    assert [status.steps for status in rarely.generate("ABCB", 20_000, every=17_000)] == [17_000, 20_000]
    list(often.generate("ABCB", 20_000, every=5000))
    assert rarely.export() == often.export()


def test_a_mistake_in_the_notation_comes_back(client, name):
    with pytest.raises(InvalidInputError, match="3"):
        list(client.map(name).generate("AB?", 10))


def test_the_async_client_keeps_each_maps_order(server, name):
    parts = np.split(cycle(3000, noise=0.02)[0], [1, 2000, 2001, 2500])

    async def write():
        async with AsyncClient(server.address) as client:
            meters = [await client.map(f"{name}-{k}") for k in range(3)]
            answers = await asyncio.gather(*(meter.observe(part) for meter in meters for part in parts))
            return answers, [status.steps async for status in client.list_maps(name)]

    twin = Tracker()
    assert asyncio.run(write()) == ([twin.observe(part) for part in parts] * 3, [3000] * 3)


def test_a_stream_goes_on_after_a_refusal(client, name):
    twin = Tracker()
    with client.map(name).stream() as stream:
        assert stream.observe([1, 2]) == twin.observe([1, 2])
        with pytest.raises(InvalidInputError, match="channel"):
            stream.observe([[1, 2]])
        assert stream.observe(3) == twin.observe(3)


def test_grpcurl_finds_its_way_by_reflection(server, name):
    def grpcurl(method, **request):
        command = [program("grpcurl"), "-plaintext", "-d", json.dumps(request), server.address, method]
        return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)

    assert grpcurl("grpc.health.v1.Health/Check") == {"status": "SERVING"}
    assert grpcurl("phasetrack.v1.PhasetrackService/CreateMap", name=name) == {"created": True}
    answer = grpcurl("phasetrack.v1.PhasetrackService/Observe", name=name, readings={"values": [4, 5]})
    assert answer["observations"]["forecast"] == Tracker().observe([4, 5]).forecast.tolist()
