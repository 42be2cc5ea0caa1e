"""A cluster and a registry for one run alone, since it kills brokers."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import Rig
from harness.kafka import Kafka
from harness.registry import Registry
from stack.apicurio import Apicurio
from stack.kafka import Cluster

QUICK_FAILOVER = {
    "broker.session.timeout.ms": 3000,
    "broker.heartbeat.interval.ms": 500,
    "leader.imbalance.check.interval.seconds": 5,
}


@dataclass
class Stack:
    folder: Path
    cluster: Cluster
    registry: Registry

    @contextmanager
    def rig(self, name: str) -> Iterator[Rig]:
        """Its topics stay, as the evidence for any violation."""
        (self.folder / name).mkdir()
        rig = Rig(Kafka(self.cluster.bootstrap()), self.registry, self.folder / name)
        try:
            yield rig
        finally:
            rig.kill_services()


@contextmanager
def own_stack(folder: Path, brokers: int) -> Iterator[Stack]:
    """Empties `folder`, and leaves all logs in it."""
    shutil.rmtree(folder, ignore_errors=True)
    registry = Apicurio(folder / "registry")
    registry.start()
    try:
        with Cluster(folder, brokers, properties=QUICK_FAILOVER) as cluster:
            registry.await_ready()
            yield Stack(folder, cluster, Registry(registry.url))
    finally:
        registry.kill()
