"""What a case is given: the servers, and the contenders and sizes that were chosen."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

from bench.contenders import Native
from bench.network import Network, network
from bench.workloads import Stack

FULL_RECORDS = 3_000_000


@dataclass(frozen=True)
class Bench:
    stack: Stack
    natives: Sequence[Native]  # on the first librdkafka
    on_other_libraries: Sequence[Native]
    peers: Sequence[str]
    heap_mib: int | None  # in place of each peer's own
    records: int
    repeats: int
    held: ExitStack  # until the benchmark ends

    @cached_property
    def network(self) -> Network:
        return self.held.enter_context(network(self.stack))

    def programs(self, *names: str) -> list[Native]:
        return [native for native in self.natives if native.program in names]

    @property
    def ours(self) -> list[Native]:
        return self.programs("avroweld")

    @property
    def with_streams(self) -> bool:
        return "streams" in self.peers

    @property
    def fewer_repeats(self) -> int:
        """For the JVMs, and for what else is slow."""
        return max(1, self.repeats - 1)
