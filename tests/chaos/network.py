"""The way from one job's replicas to the brokers."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from harness.relay import Api, KafkaRelay, Link, Request

Watcher = Callable[[Request], None]

# Only records of the inputs have this header. Sides are not held back.
PACED = b"origin"
LONGEST_HOLD_S = 1.5
CATCH_UP_S = 3


class Network:
    """With `fetch_bytes_per_s` it is narrow, so that a backlog lasts through all the faults."""

    def __init__(self, relay: KafkaRelay) -> None:
        self.relay = relay
        self.fetch_bytes_per_s = 0.0
        self.commits = 0
        self.late_deliveries = 0
        self._of_requests: list[Watcher] = []
        self._of_answers: list[Watcher] = []
        self._free_at = 0.0
        self._lock = threading.Lock()
        relay.on_request = self._on_request
        relay.on_answer = self._on_answer

    def links_of(self, client_id: str) -> list[Link]:
        return [link for link in list(self.relay.links) if link.client_id == client_id]

    @contextmanager
    def watching(self, watcher: Watcher, answers: bool = False) -> Iterator[None]:
        """It is called, on the link's own thread, before a request or else its answer passes."""
        watchers = self._of_answers if answers else self._of_requests
        watchers.append(watcher)
        try:
            yield
        finally:
            watchers.remove(watcher)

    def _on_request(self, request: Request) -> None:
        for watcher in list(self._of_requests):
            watcher(request)

    def _on_answer(self, request: Request, answer: bytes) -> None:
        # Up to version 2, the request ends with its verdict and the answer with its error code.
        if request.api == Api.END_TXN and request.body[-1] == 1 and answer[-2:] == b"\0\0":
            self.commits += 1
        elif request.api == Api.FETCH and PACED in answer:
            self._hold(len(answer))
        for watcher in list(self._of_answers):
            watcher(request)

    def _hold(self, size: int) -> None:
        if rate := self.fetch_bytes_per_s:
            with self._lock:
                now = time.monotonic()
                turn = min(max(self._free_at, now - CATCH_UP_S), now + LONGEST_HOLD_S)
                self._free_at = turn + size / rate
            time.sleep(max(0, turn - now))
