import base64
import http.client
import ssl

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from phasetrack import (
    Client,
    InvalidInputError,
    PermissionDeniedError,
    UnauthenticatedError,
    UnavailableError,
)

WRITE, READ = "write-9f3a1c", "read-77b2e0"


def get(server, path="/metrics", context=None, **headers):
    connect = http.client.HTTPSConnection if context else http.client.HTTPConnection
    connection = connect(server.http, timeout=30, **({"context": context} if context else {}))
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def test_tokens_have_roles_on_both_ports(serve, pem, tmp_path, phasetrack):
    (tmp_path / "tokens").write_text(f"{WRITE}\nanother\n")
    flags = (
        "--tls-cert",
        pem.cert,
        "--tls-key",
        pem.key,
        "--token-file",
        tmp_path / "tokens",
        "--log-level",
        "debug",
    )
    server = serve(*flags, env={"PHASETRACK_READ_TOKEN": READ})
    with server.client(ca=pem.ca, token=WRITE) as writer, server.client(ca=pem.ca, token=READ) as reader:
        writer.map("meter").observe([1])
        meter = reader.map("meter")
        assert len(meter.classify([1])) == meter.status().steps == 1
        for write in (
            lambda: meter.observe([1]),
            lambda: meter.stream().observe([1]),
            lambda: reader.observe_many(["meter"], [1]),
            lambda: list(meter.generate("AB", 1)),
            lambda: reader.map("other"),
            lambda: reader.delete_map("meter"),
            lambda: reader.import_map("other", meter.export()),
            lambda: meter.clone("other"),
            meter.freeze,
        ):
            with pytest.raises(PermissionDeniedError):
                write()
    for token in (None, "wrong"):
        with server.client(ca=pem.ca, token=token) as stranger, pytest.raises(UnauthenticatedError):
            stranger.get_map("meter")
    listed = phasetrack(
        "maps", "list", "--server", server.address, "--ca", pem.ca, "--token-file", tmp_path / "tokens"
    )
    assert "meter" in listed.stdout

    tls = ssl.create_default_context(cafile=pem.ca)
    basic = base64.b64encode(f"anyone:{READ}".encode()).decode()
    for header, status in (
        (f"Bearer {READ}", 200),
        (f"Basic {basic}", 200),
        ("Bearer wrong", 401),
        ("", 401),
    ):
        assert get(server, context=tls, Authorization=header) == status
    assert (get(server, "/", tls), get(server, "/healthz", tls)) == (401, 200)
    with grpc.secure_channel(server.address, grpc.ssl_channel_credentials(pem.ca.read_bytes())) as channel:
        assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
    server.stop()
    assert WRITE not in "".join(server.log) and READ not in "".join(server.log)


def test_mutual_tls_on_both_ports(serve, pem):
    server = serve("--tls-cert", pem.cert, "--tls-key", pem.key, "--tls-client-ca", pem.ca)
    with server.client(ca=pem.ca, cert=pem.cert, key=pem.key) as known:
        assert known.map("meter").status().steps == 0
    for options in ({}, {"ca": pem.ca}):
        with server.client(timeout=0.3, **options) as stranger, pytest.raises(UnavailableError):
            stranger.map("meter")
    tls = ssl.create_default_context(cafile=pem.ca)
    with pytest.raises(OSError):
        get(server, context=tls)
    tls.load_cert_chain(pem.cert, pem.key)
    assert get(server, context=tls) == 200


@pytest.mark.parametrize("flag", ["--listen", "--http"])
def test_listening_beyond_loopback_needs_tls_and_credentials(phasetrack, pem, tmp_path, flag):
    for flags in ((), ("--tls-cert", pem.cert, "--tls-key", pem.key), ("--token-file", pem.ca)):
        done = phasetrack("serve", "--store", tmp_path / "maps.db", flag, "0.0.0.0:0", *flags, status=1)
        assert "beyond loopback" in done.stderr
    assert not (tmp_path / "maps.db").exists()


def test_an_open_http_port_answers_only_to_localhost(server):
    assert (get(server), get(server, Host="localhost:1"), get(server, Host="rebound.example")) == (
        200,
        200,
        403,
    )


def test_a_token_does_not_leave_the_machine_in_clear():
    with pytest.raises(InvalidInputError, match="needs TLS"):
        Client("meters.example:50051", token=WRITE)
