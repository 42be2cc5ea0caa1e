"""A broker of the benchmark's own, which is also reached by TLS through relays that add a delay."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import trustme

from bench.workloads import PROGRAMS, Route, Stack
from harness.kafka import Kafka
from harness.tls import broker_keystore
from stack.kafka import Cluster
from stack.server import LOOPBACK

ROUND_TRIPS_MS = {"far": 20, "near": 0}


@dataclass(frozen=True)
class Network:
    stack: Stack  # without TLS or a relay, to load and to check
    routes: Mapping[str, Route]
    data: Path  # the broker's folder of partitions


class RelayedCluster(Cluster):
    """Has a TLS listener behind each relay, where it gives the relay's address as its own."""

    def __init__(self, folder: Path, relays: Mapping[str, str], issuer: trustme.CA) -> None:
        behind = {name.upper(): address for name, address in relays.items()}
        super().__init__(folder, protocols=list(behind), properties=broker_keystore(issuer, folder))
        addresses = self.brokers[0].addresses | behind
        self._properties |= {
            "advertised.listeners": ",".join(f"{n}://{at}" for n, at in addresses.items()),
            "listener.security.protocol.map": ",".join(
                f"{name}:{'SSL' if name in behind else 'PLAINTEXT'}" for name in addresses
            ),
            # The system sizes them. Kafka's 100 KiB are too few for a long wire.
            "socket.send.buffer.bytes": -1,
            "socket.receive.buffer.bytes": -1,
        }


@contextmanager
def relay(listener: socket.socket, port: int, round_trip_ms: int) -> Iterator[int]:
    """Gives the id of the process."""
    command = [str(PROGRAMS / "relay"), str(port), str(round_trip_ms)]
    with subprocess.Popen(command, stdin=listener.fileno()) as process:
        try:
            yield process.pid
        finally:
            process.kill()


@contextmanager
def network(stack: Stack) -> Iterator[Network]:
    with ExitStack() as held:
        # Beside the tests' broker, as the temporary folder may be in memory.
        folder = Path(held.enter_context(tempfile.TemporaryDirectory(dir=PROGRAMS)))
        issuer, authority = trustme.CA(), folder / "authority.pem"
        issuer.cert_pem.write_to_path(os.fspath(authority))
        listeners = {
            name: held.enter_context(socket.create_server((LOOPBACK, 0))) for name in ROUND_TRIPS_MS
        }
        addresses = {name: f"{LOOPBACK}:{at.getsockname()[1]}" for name, at in listeners.items()}
        cluster = held.enter_context(RelayedCluster(folder, addresses, issuer))
        routes = {}
        for name, round_trip_ms in ROUND_TRIPS_MS.items():
            port = int(cluster.bootstrap(name.upper()).rpartition(":")[2])
            pid = held.enter_context(relay(listeners[name], port, round_trip_ms))
            routes[name] = Route(addresses[name], authority, pid)
        direct = replace(stack, kafka=Kafka(cluster.bootstrap()))
        yield Network(direct, routes, cluster.brokers[0].folder / "data")
