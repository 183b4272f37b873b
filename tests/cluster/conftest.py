import pytest

from tests.cluster.rig import Cluster


@pytest.fixture(scope="session")
def cluster(postgres):
    with Cluster(postgres.database(), shards=3) as running:
        yield running


@pytest.fixture(scope="session")
def server(cluster):
    """A gateway, in the place of the single server that other tests get."""
    return cluster.gateway()


@pytest.fixture(scope="session")
def second(cluster, server):
    return cluster.gateway()
