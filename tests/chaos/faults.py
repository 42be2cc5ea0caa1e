"""The faults. Each is a generator that yields how many seconds to wait before it goes on, so that
several overlap. All but the kill of a broker strike one job."""

import json
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from confluent_kafka import KafkaException

from chaos.fleet import SOCKET_TIMEOUT_MS, TRANSACTION_TIMEOUT_MS, Fleet, replica_name
from chaos.network import Watcher
from harness import proxy, relay
from harness.proxy import down, refusal
from harness.registry import versions_path
from harness.relay import Api, Link
from harness.web import Answer
from stack.kafka import Cluster

Steps = Iterator[float]

MOST_REPLICAS = 3
LAG_S = 3
LONGEST_LATENESS_S = 4
GLANCE_S = 0.1

RUBBISH = [
    Answer(200, b"\xff\xfe<html>"),
    Answer(200, b'{"schema": "{\\"type'),
    Answer(200, b"{}"),
    Answer(200, b""),
    Answer(404, b"<html>no such route</html>"),
    Answer(502, b"bad gateway"),
    refusal(429, Retry_After="1"),
]


@dataclass
class Target:
    fleet: Fleet
    cluster: Cluster
    random: Random

    def some_ordinal(self) -> int:
        return self.random.randrange(len(self.fleet.replicas))

    def some_links(self) -> list[Link]:
        """All of one replica's connections, or about half of them."""
        links = self.fleet.network.links_of(replica_name(self.some_ordinal()))
        count = self.random.choice([len(links), (len(links) + 1) // 2])
        return self.random.sample(links, count)


def sigkill(target: Target) -> Steps:
    target.fleet.crash(target.some_ordinal())
    yield 0


def sigkill_in_commit(target: Target) -> Steps:
    """Just as a step of a commit is on its way."""
    api = target.random.choice([Api.TXN_OFFSET_COMMIT, Api.END_TXN])
    request = yield from _next_request(target, api, lambda _: time.sleep(GLANCE_S))
    for ordinal in range(len(target.fleet.replicas)):
        if replica_name(ordinal) == request.client_id:
            target.fleet.crash(ordinal)


def sigstop(target: Target) -> Steps:
    """From less than the session's timeout to more than the transaction's."""
    replica = target.fleet.replicas[target.some_ordinal()]
    replica.freeze()
    yield target.random.uniform(1, TRANSACTION_TIMEOUT_MS / 1000 + 2)
    replica.thaw()


def rescale(target: Target) -> Steps:
    fleet = target.fleet
    if len(fleet.replicas) <= target.random.randrange(1, MOST_REPLICAS):
        fleet.scale_up()
        return
    replica = fleet.stop_last()
    while replica.running():
        yield GLANCE_S
    fleet.await_stop(replica)


def kill_broker(target: Target) -> Steps:
    """Each of the three leads partitions, and coordinates groups and transactions."""
    broker = target.random.choice(target.cluster.brokers)
    broker.kill()
    yield target.random.uniform(0, 4)
    broker.start()
    while not broker.is_ready() or not _all_in_sync(target):
        yield 1


def cut(target: Target) -> Steps:
    for link in target.some_links():
        link.reset()
    yield 0


def half_close(target: Target) -> Steps:
    links = target.some_links()
    for link in links:
        target.random.choice([link.close_towards_client, link.close_towards_broker])()
    # TCP's keepalive would end them, but the relay's kernel answers it.
    yield target.random.uniform(0.5, SOCKET_TIMEOUT_MS / 1000 + 1)
    for link in links:
        link.reset()


def stall(target: Target) -> Steps:
    """Nothing passes for a while, and then everything, even if its sender has given up."""
    links, over = set(target.some_links()), threading.Event()

    def hold(request: relay.Request) -> None:
        if request.link in links:
            over.wait()

    with target.fleet.network.watching(hold), target.fleet.network.watching(hold, answers=True):
        yield target.random.uniform(0.5, TRANSACTION_TIMEOUT_MS / 1000 + 1)
        over.set()


def delay(target: Target) -> Steps:
    target.fleet.network.relay.delay_s = target.random.uniform(0.02, 0.3)
    yield target.random.uniform(1, 3)
    target.fleet.network.relay.delay_s = 0


def lost_answer(target: Target) -> Steps:
    """The broker has done what was asked, and the replica cannot know."""
    api = target.random.choice([Api.PRODUCE, Api.TXN_OFFSET_COMMIT, Api.END_TXN])
    yield from _next_request(target, api, lambda request: request.link.reset(), answered=True)


def late_produce(target: Target) -> Steps:
    yield from _deliver_late(target, Api.PRODUCE, before=Api.END_TXN)


def late_offsets(target: Target) -> Steps:
    yield from _deliver_late(target, Api.TXN_OFFSET_COMMIT, before=Api.END_TXN)


def late_end_txn(target: Target) -> Steps:
    yield from _deliver_late(target, Api.END_TXN, before=Api.TXN_OFFSET_COMMIT)


def registry_down(target: Target) -> Steps:
    yield from _evolve_during(target, down)


def registry_slow(target: Target) -> Steps:
    yield from _evolve_during(target, lambda _: time.sleep(0.5))


def registry_rubbish(target: Target) -> Steps:
    random = Random(target.random.random())
    yield from _evolve_during(target, lambda _: random.choice(RUBBISH))


def registry_lagging(target: Target) -> Steps:
    """For a while the registry denies a version that records carry already."""
    source = target.random.choice(target.fleet.workload.inputs)
    version = source.register_next()

    def stale(request: proxy.Request) -> Answer | None:
        path = request.path.partition("?")[0]
        if path == f"/schemas/ids/{version.schema_id}":
            return refusal(404, 40403)
        if path == versions_path(source.topic.subject):
            return Answer(200, json.dumps(list(range(1, version.number))).encode())
        return None

    # Ends by the clock, as a lag of over ten seconds would rightly make the records bad.
    until = time.monotonic() + LAG_S
    target.fleet.proxy.fault = lambda request: stale(request) if time.monotonic() < until else None
    source.version = version
    yield LAG_S
    target.fleet.proxy.fault = None


def evolve(fleet: Fleet, random: Random) -> None:
    source = random.choice(fleet.workload.inputs)
    source.version = source.register_next()


def _evolve_during(target: Target, fault: proxy.Fault) -> Steps:
    """Without a new schema the service would have no reason to call the registry."""
    target.fleet.proxy.fault = fault
    evolve(target.fleet, target.random)
    yield target.random.uniform(1, 3)
    target.fleet.proxy.fault = None


def _next_request(
    target: Target, api: Api, action: Watcher, answered: bool = False
) -> Generator[float, None, relay.Request]:
    """Acts on the job's next such request, before it passes or else before its answer does."""
    taken: list[relay.Request] = []
    first = threading.Lock()

    def watch(request: relay.Request) -> None:
        if request.api == api and first.acquire(blocking=False):
            taken.append(request)
            action(request)

    with target.fleet.network.watching(watch, answered):
        while not taken:
            yield 0
    return taken[0]


def _deliver_late(target: Target, api: Api, before: Api) -> Steps:
    """Cuts the connection under a request, which arrives when the replica's next transaction
    begins, or else inside it, `before` the request where it can do the most harm."""
    network = target.fleet.network
    before = target.random.choice([Api.ADD_PARTITIONS_TO_TXN, before, before])
    lost = yield from _next_request(target, api, lambda request: request.link.reset())
    deadline = time.monotonic() + LONGEST_LATENESS_S
    ended, done, first = threading.Event(), threading.Event(), threading.Lock()

    def watch(request: relay.Request) -> None:
        is_own = request.client_id == lost.client_id
        is_due = is_own and ended.is_set() and request.api == before
        if (is_due or time.monotonic() > deadline) and first.acquire(blocking=False):
            # Its broker may be down.
            with suppress(OSError):
                network.relay.deliver(lost)
                network.late_deliveries += 1
            done.set()
        if is_own and request.api in (Api.END_TXN, Api.INIT_PRODUCER_ID):
            ended.set()

    with network.watching(watch):
        while not done.is_set():
            yield GLANCE_S


def _all_in_sync(target: Target) -> bool:
    try:
        topics = target.fleet.workload.rig.kafka.admin.list_topics(timeout=1).topics.values()
    except KafkaException:
        return False
    return all(len(p.isrs) == len(p.replicas) for t in topics for p in t.partitions.values())


Fault = Callable[[Target], Steps]


class Kind(NamedTuple):
    """Faults of one job that hold the same thing take turns. `CLUSTER` is shared by all jobs."""

    weight: int
    holds: str | None = None


CLUSTER = "cluster"

# A broker's restart costs as much as dozens of the others.
FAULTS: dict[Fault, Kind] = {
    kill_broker: Kind(1, CLUSTER),
    sigkill: Kind(4),
    sigkill_in_commit: Kind(3),
    sigstop: Kind(3, "replicas"),
    rescale: Kind(5, "replicas"),
    cut: Kind(6),
    half_close: Kind(3),
    stall: Kind(4),
    delay: Kind(3, "delay"),
    lost_answer: Kind(4),
    late_produce: Kind(4),
    late_offsets: Kind(2),
    late_end_txn: Kind(4),
    registry_down: Kind(1, "registry"),
    registry_slow: Kind(1, "registry"),
    registry_rubbish: Kind(1, "registry"),
    registry_lagging: Kind(1, "registry"),
}
