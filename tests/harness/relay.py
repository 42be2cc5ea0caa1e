"""A relay on loopback in front of the one test broker, which delays, drops or alters requests."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from queue import SimpleQueue

from harness.kafka import Kafka
from harness.waiting import PATIENCE_S
from stack.server import LOOPBACK


class Api(IntEnum):
    PRODUCE = 0
    FETCH = 1
    INIT_PRODUCER_ID = 22
    ADD_PARTITIONS_TO_TXN = 24
    ADD_OFFSETS_TO_TXN = 25
    END_TXN = 26
    TXN_OFFSET_COMMIT = 28
    DESCRIBE_CONFIGS = 32


@dataclass
class Link:
    """One connection. A silent one passes nothing either way, and stays open."""

    client: socket.socket
    broker: socket.socket
    apis: set[int] = field(default_factory=set)
    silent: bool = False

    def reset(self) -> None:
        for each in (self.client, self.broker):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@dataclass
class Request:
    link: Link
    body: bytes
    dropped: bool = False

    @property
    def api(self) -> int:
        return int.from_bytes(self.body[:2], "big")


class KafkaRelay:
    """`on_request` sees each request first. It may block, change or drop it, or reset its link."""

    def __init__(self, kafka: Kafka) -> None:
        [broker] = kafka.admin.list_topics(timeout=PATIENCE_S).brokers.values()
        host, port = str(broker.host), int(broker.port)
        self._broker = (host, port)
        self._listener = socket.create_server((LOOPBACK, 0))
        own_port: int = self._listener.getsockname()[1]
        self.address = f"{LOOPBACK}:{own_port}"
        # The broker names itself in its answers, and clients must come back here.
        self._theirs, self._ours = (host.encode() + p.to_bytes(4, "big") for p in (port, own_port))
        self.delay_s = 0.0
        self.on_request: Callable[[Request], None] = lambda _: None
        self.alter_answer: Callable[[bytes], bytes] = lambda body: body
        self.links: list[Link] = []
        _spawn(self._accept)

    def deliver(self, request: Request) -> None:
        """Sends a request on a connection of its own, as if late, and waits for the answer."""
        with socket.create_connection(self._broker, PATIENCE_S) as connection:
            connection.sendall(_frame(request.body))
            next(_frames(connection))

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for link in self.links:
            link.reset()
            link.client.close()
            link.broker.close()

    def _accept(self) -> None:
        while True:
            link = Link(self._listener.accept()[0], socket.create_connection(self._broker))
            for each in (link.client, link.broker):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.links.append(link)
            under_way: SimpleQueue[tuple[float, bytes] | None] = SimpleQueue()
            _spawn(self._take_requests, link, under_way)
            _spawn(self._give_requests, link, under_way)
            _spawn(self._pass_answers, link)

    def _take_requests(
        self, link: Link, under_way: SimpleQueue[tuple[float, bytes] | None]
    ) -> None:
        try:
            for body in _frames(link.client):
                request = Request(link, body)
                link.apis.add(request.api)
                self.on_request(request)
                if not link.silent and not request.dropped:
                    under_way.put((time.monotonic() + self.delay_s, request.body))
        finally:
            under_way.put(None)

    def _give_requests(
        self, link: Link, under_way: SimpleQueue[tuple[float, bytes] | None]
    ) -> None:
        for due, body in iter(under_way.get, None):
            time.sleep(max(0, due - time.monotonic()))
            link.broker.sendall(_frame(body))
        link.broker.shutdown(socket.SHUT_WR)

    def _pass_answers(self, link: Link) -> None:
        for body in _frames(link.broker):
            if not link.silent:
                answer = self.alter_answer(body.replace(self._theirs, self._ours))
                link.client.sendall(_frame(answer))
        if not link.silent:
            link.reset()


def _frame(body: bytes) -> bytes:
    return len(body).to_bytes(4, "big") + body


def _frames(connection: socket.socket) -> Iterator[bytes]:
    with connection.makefile("rb") as stream:
        while len(size := stream.read(4)) == 4:
            yield stream.read(int.from_bytes(size, "big"))


def _spawn(work: Callable[..., None], *arguments: object) -> None:
    def run() -> None:
        # Connections that end at any moment are part of the tests.
        with suppress(OSError):
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()
