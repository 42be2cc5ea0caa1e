"""A relay on loopback in front of the test brokers, which delays, drops or alters requests."""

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

Address = tuple[str, int]


class Api(IntEnum):
    PRODUCE = 0
    FETCH = 1
    INIT_PRODUCER_ID = 22
    ADD_PARTITIONS_TO_TXN = 24
    ADD_OFFSETS_TO_TXN = 25
    END_TXN = 26
    TXN_OFFSET_COMMIT = 28
    DESCRIBE_CONFIGS = 32


@dataclass(eq=False)
class Link:
    """One connection. A silent one passes nothing either way, and stays open."""

    client: socket.socket
    broker: socket.socket
    destination: Address
    client_id: str = ""
    apis: set[int] = field(default_factory=set)
    silent: bool = False

    def reset(self) -> None:
        for each in (self.client, self.broker):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close_towards_client(self) -> None:
        """The client reads an end, and what it has sent still arrives."""
        with suppress(OSError):
            self.client.shutdown(socket.SHUT_WR)

    def close_towards_broker(self) -> None:
        """The broker reads an end, and the client is not told."""
        self.silent = True
        with suppress(OSError):
            self.broker.shutdown(socket.SHUT_WR)


@dataclass
class Request:
    link: Link
    body: bytes
    dropped: bool = False

    @property
    def api(self) -> int:
        return int.from_bytes(self.body[:2], "big")

    @property
    def client_id(self) -> str:
        return self.body[10 : 10 + int.from_bytes(self.body[8:10], "big")].decode()


UnderWay = SimpleQueue[tuple[float, Request] | None]


class KafkaRelay:
    """`on_request` sees each request first. It may block, change or drop it, or reset its link.

    `on_answer` sees each answer first, with its request. It may block, or reset the link.
    """

    def __init__(self, kafka: Kafka) -> None:
        self.delay_s = 0.0
        self.on_request: Callable[[Request], None] = lambda _: None
        self.on_answer: Callable[[Request, bytes], None] = lambda _request, _answer: None
        self.alter_answer: Callable[[bytes], bytes] = lambda body: body
        self.links: list[Link] = []
        self._listeners = {
            (host, int(port)): socket.create_server((LOOPBACK, 0))
            for host, port in (each.split(":") for each in kafka.bootstrap.split(","))
        }
        ours = {broker: each.getsockname() for broker, each in self._listeners.items()}
        self.address = ",".join(f"{host}:{port}" for host, port in ours.values())
        # The brokers name themselves in their answers, and clients must come back here.
        self._names = {_on_the_wire(broker): _on_the_wire(own) for broker, own in ours.items()}
        for broker, listener in self._listeners.items():
            _spawn(self._accept, listener, broker)

    def deliver(self, request: Request) -> None:
        """Sends a request on a connection of its own, as if late, and waits for the answer."""
        with socket.create_connection(request.link.destination, PATIENCE_S) as connection:
            connection.sendall(_frame(request.body))
            if next(_frames(connection), None) is None:
                raise ConnectionError("the broker closed the connection without an answer")

    def close(self) -> None:
        for listener in self._listeners.values():
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        for link in list(self.links):
            link.reset()

    def _accept(self, listener: socket.socket, broker: Address) -> None:
        while True:
            _spawn(self._serve, listener.accept()[0], broker)

    def _serve(self, client: socket.socket, destination: Address) -> None:
        with client, socket.create_connection(destination) as broker:
            for each in (client, broker):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link = Link(client, broker, destination)
            self.links.append(link)
            under_way: UnderWay = SimpleQueue()
            unanswered: dict[bytes, Request] = {}
            threads = [
                _spawn(self._give_requests, link, under_way, unanswered),
                _spawn(self._pass_answers, link, unanswered),
            ]
            try:
                self._take_requests(link, under_way)
            finally:
                under_way.put(None)
                for thread in threads:
                    thread.join()
                self.links.remove(link)

    def _take_requests(self, link: Link, under_way: UnderWay) -> None:
        for body in _frames(link.client):
            request = Request(link, body)
            link.client_id = link.client_id or request.client_id
            link.apis.add(request.api)
            self.on_request(request)
            if not link.silent and not request.dropped:
                under_way.put((time.monotonic() + self.delay_s, request))

    def _give_requests(
        self, link: Link, under_way: UnderWay, unanswered: dict[bytes, Request]
    ) -> None:
        for due, request in iter(under_way.get, None):
            if (early := due - time.monotonic()) > 0:
                time.sleep(early)
            correlation_id = request.body[4:8]
            unanswered[correlation_id] = request
            link.broker.sendall(_frame(request.body))
        link.broker.shutdown(socket.SHUT_WR)

    def _pass_answers(self, link: Link, unanswered: dict[bytes, Request]) -> None:
        try:
            for body in _frames(link.broker):
                request = unanswered.pop(body[:4])
                self.on_answer(request, body)
                if request.api != Api.FETCH:
                    for theirs, ours in self._names.items():
                        body = body.replace(theirs, ours)
                if not link.silent:
                    link.client.sendall(_frame(self.alter_answer(body)))
        finally:
            if not link.silent:
                link.reset()


def _on_the_wire(address: Address) -> bytes:
    return address[0].encode() + address[1].to_bytes(4, "big")


def _frame(body: bytes) -> bytes:
    return len(body).to_bytes(4, "big") + body


def _frames(connection: socket.socket) -> Iterator[bytes]:
    with connection.makefile("rb") as stream:
        while len(size := stream.read(4)) == 4:
            wanted = int.from_bytes(size, "big")
            if len(body := stream.read(wanted)) == wanted:
                yield body


def _spawn(work: Callable[..., None], *arguments: object) -> threading.Thread:
    def run() -> None:
        # Connections that end at any moment are part of the tests.
        with suppress(OSError):
            work(*arguments)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
