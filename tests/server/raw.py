"""The generated stub, as a client in another language would use it."""

from contextlib import contextmanager

import grpc
import pytest

from phasetrack.v1 import service_pb2_grpc


@contextmanager
def stub_for(server):
    with grpc.insecure_channel(server.address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        yield service_pb2_grpc.PhasetrackServiceStub(channel)


@contextmanager
def refused(code, reason):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code().name, dict(caught.value.trailing_metadata())["phasetrack-reason"]) == (
        code,
        reason,
    )
