"""One round: fresh jobs that are fed all the while, and checked at the end."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any, Self

from chaos.checker import Violation
from chaos.fleet import Fleet
from chaos.view import View
from chaos.workloads import TICK_MS, Append, Enrich, Merge, Workload
from harness import Rig, wait_for

SESSION_TIMEOUT_MS = 3000
TRANSACTION_TIMEOUT_MS = 6000

ALL_JOBS = (Merge, Append, Enrich, View)


class Scene:
    def __init__(
        self,
        rig: Rig,
        random: Random,
        modes: Sequence[Callable[[Rig, Random], Workload]] = ALL_JOBS,
        replicas: int = 2,
        **settings: Any,
    ) -> None:
        self.rig = rig
        self.proxy = rig.proxy()
        self.workloads = [mode(rig, Random(random.random())) for mode in modes]
        settings = {
            "registry": {"url": self.proxy.url},
            "kafka": {
                "session.timeout.ms": SESSION_TIMEOUT_MS,
                "transaction.timeout.ms": TRANSACTION_TIMEOUT_MS,
            },
        } | settings
        self.fleets = [Fleet(each, each.job(**settings), replicas) for each in self.workloads]
        self._stop_feeding = threading.Event()
        self._feeding = ThreadPoolExecutor(1).submit(self._feed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_feeding.set()
        self._feeding.result()

    def await_output(self) -> None:
        wait_for(lambda: all(any(each.out.ends()) for each in self.workloads), "the first output")

    def advance(self, progress: float) -> None:
        """Only after `await_output`."""
        for fleet in self.fleets:
            fleet.supervise()
            fleet.workload.advance(progress)

    def conclude(self) -> list[Violation]:
        """Only after the feeding has stopped."""
        self.advance(1)
        violations = []
        for fleet in self.fleets:
            fleet.workload.settle(fleet.supervise)
            fleet.drain()
            for kind, detail in fleet.violations + fleet.workload.violations():
                violations.append(Violation(kind, f"{fleet.workload.name}: {detail}"))
        return violations

    def totals(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for fleet in self.fleets:
            workload = fleet.workload
            totals[f"results of {workload.name}"] = workload.result_count()
            totals["dead letters"] += len(workload.expected.dead_letters)
            totals["new input schemas"] += sum(each.version.number - 1 for each in workload.inputs)
            totals["exits of a fenced replica"] += fleet.fenced_exits
        return totals

    def _feed(self) -> None:
        while not self._stop_feeding.wait(TICK_MS / 1000):
            for workload in self.workloads:
                workload.tick()
        self.rig.kafka.flush()
