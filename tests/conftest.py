import subprocess
import sys
import uuid
from types import SimpleNamespace

import pytest
import trustme
from hypothesis import settings

from phasetrack_service.testing import LocalServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for every test that neither stops it nor counts its maps."""
    with LocalServer(tmp_path_factory.mktemp("store") / "maps.db") as running:
        yield running


@pytest.fixture
def client(server):
    with server.client() as connected:
        yield connected


@pytest.fixture
def name():
    """A map name that no other test uses."""
    return f"map-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def serve(tmp_path):
    """Start a server of the test's own, with these flags."""
    servers = []

    def start(*flags, store=tmp_path / "maps.db", env=None):
        servers.append(LocalServer(store, *map(str, flags), env=env).start())
        return servers[-1]

    yield start
    for started in servers:
        started.kill()


@pytest.fixture(scope="session")
def phasetrack():
    """Run the command, and return the finished process. It must exit with `status`."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "phasetrack_service.cli", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def postgres():
    """A real PostgreSQL. A test that stops it starts it again."""
    from tests.postgres import Postgres

    with Postgres() as running:
        yield running


@pytest.fixture
def pem(tmp_path):
    """The files of an authority, and of a certificate for 127.0.0.1 that it signed."""
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    files = SimpleNamespace(**{name: tmp_path / name for name in ("ca", "cert", "key")})
    authority.cert_pem.write_to_path(files.ca)
    issued.cert_chain_pems[0].write_to_path(files.cert)
    issued.private_key_pem.write_to_path(files.key)
    return files
