"""The relay of the `far` case must be late, and change nothing."""

import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.network import relay
from stack.server import LOOPBACK

ROUND_TRIP_MS = 20


@pytest.fixture
def ends():
    with (
        socket.create_server((LOOPBACK, 0)) as front,
        socket.create_server((LOOPBACK, 0)) as back,
        relay(front, back.getsockname()[1], ROUND_TRIP_MS),
        socket.create_connection(front.getsockname()) as client,
        back.accept()[0] as server,
    ):
        yield client, server


def test_no_answer_comes_before_a_round_trip(ends):
    client, server = ends
    start = time.monotonic()
    client.sendall(b"?")
    server.sendall(server.recv(1))
    assert client.recv(1) == b"?"
    assert time.monotonic() - start >= ROUND_TRIP_MS / 1000


def test_passes_more_than_its_window_and_then_the_end(ends):
    client, server = ends
    sent = random.Random(1).randbytes(20 << 20)
    with ThreadPoolExecutor() as pool, server.makefile("rb") as stream:
        received = pool.submit(stream.read)
        client.sendall(sent)
        client.shutdown(socket.SHUT_WR)
        assert received.result() == sent
