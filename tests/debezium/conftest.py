"""One PostgreSQL and one Connect worker for all tests; each test has databases of its own."""

import pytest

from debezium.database import FRAMINGS, Database
from stack.connect import Connect
from stack.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    settings = {"wal_level": "logical", "max_replication_slots": "64", "max_wal_senders": "64"}
    with Postgres(settings) as server:
        yield server


@pytest.fixture(scope="session")
def connect(kafka, tmp_path_factory):
    with Connect(tmp_path_factory.mktemp("connect"), kafka.bootstrap) as worker:
        yield worker


@pytest.fixture(params=FRAMINGS)
def framing(request):
    return request.param


@pytest.fixture
def database(rig, postgres, connect, framing):
    """database("eu") makes a new one. A test that uses this runs in each framing."""
    made = []

    def make(name):
        made.append(Database(rig, postgres, connect, name, framing))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def out(rig):
    return rig.topic("out", partitions=2, config={"cleanup.policy": "compact"})


@pytest.fixture
def dead(rig):
    return rig.topic("dead")
