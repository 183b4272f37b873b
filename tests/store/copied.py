"""A SQLite store as a crash leaves it, and what any copy of it must do."""

from phasetrack import Observations
from phasetrack.v1 import service_pb2 as pb
from phasetrack_service import Tracker
from tests.server.raw import stub_for
from tests.streams import cycle

VALUES, _ = cycle(200, noise=0.02)
NAMES = [f"meter-{k}" for k in range(12)]
ONE = pb.ObserveRequest(name="alone", readings={"values": VALUES}, writer={"id": "one", "sequence": 3})
MANY = pb.ObserveManyRequest(names=NAMES, readings={"values": [7] * 12}, writer={"id": "many", "sequence": 3})


def _numbered_calls(server):
    with stub_for(server) as stub:
        return stub.Observe(ONE), stub.ObserveMany(MANY)


def crash(server):
    """Leave snapshots, a map with none, and calls that only the log holds. Return those calls' answers."""
    with server.client() as client:
        client.create_maps([*NAMES, "alone", "unused"])
        client.get_map("alone").observe(VALUES)
        client.get_map("alone").resume()  # which takes a snapshot
        answers = _numbered_calls(server)
    server.kill()
    return answers


def check(server, answers):
    assert _numbered_calls(server) == answers
    alone, meter = Tracker(), Tracker()
    alone.observe([*VALUES, *VALUES]), meter.observe([7])
    with server.client() as client:
        assert [status.name for status in client.list_maps()] == sorted([*NAMES, "alone", "unused"])
        assert client.get_map("alone").observe(VALUES) == alone.observe(VALUES)
        assert client.observe_many(NAMES, [8] * 12) == Observations.join([meter.observe([8])] * 12)
        assert {client.get_map(name).export() for name in NAMES} == {meter.export()}
