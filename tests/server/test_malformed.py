"""Every RPC, fed malformed input: no crash, no INTERNAL, and no change from a call that is refused."""

import grpc
import pytest
from google.protobuf import message_factory
from hypothesis import given
from hypothesis import strategies as st

from phasetrack.messages import SERVICE
from phasetrack.v1 import service_pb2 as pb
from phasetrack_service import Tracker
from phasetrack_service.testing import LocalServer
from tests.streams import cycle

METHODS = pb.DESCRIPTOR.services_by_name["PhasetrackService"].methods_by_name
SAVED = Tracker().export()
TEXT = st.sampled_from(["meter", "meter", "meter", "recsom", "UTC", "AB*", "units", "", "\0"]) | st.text(
    max_size=5
)


def integers(low, high):
    return st.integers(max(low, -2), 3) | st.sampled_from([low, high])


def values_of(field):
    if field.message_type and field.message_type.GetOptions().map_entry:
        return st.dictionaries(TEXT, st.floats(), max_size=2)
    if field.message_type:
        one = fields_of(field.message_type)
    else:
        one = {
            field.CPPTYPE_STRING: TEXT
            if field.type == field.TYPE_STRING
            else st.binary() | st.just(SAVED[:-1]),
            field.CPPTYPE_BOOL: st.booleans(),
            field.CPPTYPE_DOUBLE: st.floats() | st.just(1.0),
            field.CPPTYPE_INT32: integers(-(2**31), 2**31 - 1),
            field.CPPTYPE_INT64: integers(-(2**63), 2**63 - 1),
            field.CPPTYPE_UINT32: integers(0, 2**32 - 1),
            field.CPPTYPE_UINT64: integers(0, 2**64 - 1),
        }[field.cpp_type]
    return st.lists(one, max_size=2) if field.is_repeated else one


def fields_of(descriptor):
    fields = {field.name: values_of(field) for field in descriptor.fields}
    usual = {name: fields.pop(name) for name in ("name", "names", "readings", "values") if name in fields}
    return st.fixed_dictionaries(usual, optional=fields)


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    with (
        LocalServer(tmp_path_factory.mktemp("store")) as server,
        server.client() as client,
        grpc.insecure_channel(server.address) as channel,
    ):
        yield client, channel
    assert not [line for line in server.log if '"level": "error"' in line or not line.startswith("{")]


@pytest.mark.parametrize("method", METHODS)
@given(data=st.data())
def test_malformed_requests(target, method, data):
    client, channel = target
    kind = METHODS[method].input_type
    built = fields_of(kind).map(
        lambda fields: message_factory.GetMessageClass(kind)(**fields).SerializeToString()
    )
    request = data.draw(st.one_of(built, built, built, built.map(lambda good: good[:-1]), st.binary()))
    meter = client.map("meter")
    if not meter.status().steps:
        meter.observe(cycle(100)[0])

    def everything():
        return [(status.name, status.steps) for status in client.list_maps()], meter.export()

    before = everything()
    call = channel.stream_stream(f"/{SERVICE}/{method}")(iter([request]), timeout=60)
    try:
        next(call)
    except grpc.RpcError as error:
        assert error.code().name in {
            "INVALID_ARGUMENT",
            "NOT_FOUND",
            "ALREADY_EXISTS",
            "ABORTED",
            "RESOURCE_EXHAUSTED",
        }
        assert everything() == before
    call.cancel()
