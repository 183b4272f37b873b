import json
import ssl
from contextlib import suppress
from pathlib import Path

import grpc
import pytest
import yaml
from grpc_health.v1 import health_pb2, health_pb2_grpc

from phasetrack.messages import SERVICE
from tests.monitoring.fleet import fetch
from tests.programs import eventually, free_port, program, run, running

FOLDER = Path(__file__).parents[2] / "deploy/kubernetes"


@pytest.fixture
def create(tmp_path, pem):
    """Create an object on a real API server that has no nodes, and return the response."""
    program("kube-apiserver")
    port, etcd, peer = free_port(), *(f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (tmp_path / "users.csv").write_text("secret,admin,admin,system:masters\n")
    context = ssl.create_default_context(cafile=pem.ca)
    etcd_flags = {
        "data-dir": tmp_path / "etcd",
        "listen-client-urls": etcd,
        "advertise-client-urls": etcd,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
    }
    api_flags = {
        "etcd-servers": etcd,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": pem.cert,
        "tls-private-key-file": pem.key,
        "token-auth-file": tmp_path / "users.csv",
        "service-account-issuer": "test",
        "service-account-key-file": pem.key,
        "service-account-signing-key-file": pem.key,
    }

    def ask(path, body=None):
        headers = {"Authorization": "Bearer secret", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        return fetch(
            f"https://127.0.0.1:{port}/{path}?fieldValidation=Strict", data, headers, context=context
        )

    def ready():
        with suppress(OSError):
            return ask("readyz").status == 200

    def create(manifest):
        group = "api/v1" if manifest["apiVersion"] == "v1" else f"apis/{manifest['apiVersion']}"
        scope = "" if manifest["kind"] == "Namespace" else "namespaces/strict/"
        return ask(f"{group}/{scope}{manifest['kind'].lower()}s", manifest)

    with (
        running("etcd", *(f"--{flag}={value}" for flag, value in etcd_flags.items())),
        running("kube-apiserver", *(f"--{flag}={value}" for flag, value in api_flags.items())),
    ):
        eventually(ready)
        yield create


def test_an_api_server_takes_the_manifests_under_the_restricted_pod_policy(create):
    labels = {"pod-security.kubernetes.io/warn": "restricted"}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "strict", "labels": labels}}
    manifests = list(yaml.safe_load_all(run("kustomize", "build", FOLDER)))
    assert {manifest["kind"] for manifest in manifests} == {"Service", "StatefulSet"}
    for manifest in (namespace, *manifests):
        response = create(manifest)
        assert (response.status, response.headers["Warning"]) == (201, None), response.read()


def test_the_pods_settings_give_a_guarded_server_that_answers_its_probes(serve, tmp_path, pem):
    (container,) = yaml.safe_load((FOLDER / "statefulset.yaml").read_bytes())["spec"]["template"]["spec"][
        "containers"
    ]
    env = {each["name"]: each["value"].replace("/etc/phasetrack", str(tmp_path)) for each in container["env"]}
    ports = {container[f"{kind}Probe"]["grpc"]["port"] for kind in ("startup", "readiness", "liveness")}
    assert {f"0.0.0.0:{port}" for port in ports} == {env["PHASETRACK_PROBE"]}
    probe = env["PHASETRACK_PROBE"] = f"127.0.0.1:{free_port()}"
    (tmp_path / "tokens").mkdir()
    for role in ("read", "write"):
        (tmp_path / "tokens" / role).write_text(f"to-{role}\n")
    (tmp_path / "tls").mkdir()
    pem.cert.rename(tmp_path / "tls/tls.crt")
    pem.key.rename(tmp_path / "tls/tls.key")

    server = serve(env=env)
    with server.client(ca=pem.ca, token="to-write") as client:
        assert client.create_maps(["meter"]) == 1
    url, context = f"https://{server.http}/metrics", ssl.create_default_context(cafile=pem.ca)
    assert fetch(url, context=context).status == 401
    assert fetch(url, headers={"Authorization": "Bearer to-read"}, context=context).status == 200
    with grpc.insecure_channel(probe) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=30)
        assert answer.status == answer.SERVING
        with pytest.raises(grpc.RpcError, match="UNIMPLEMENTED"):
            channel.unary_unary(f"/{SERVICE}/ListMaps")(b"", timeout=30)
