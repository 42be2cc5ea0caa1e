"""One round: fresh jobs with a backlog, which are fed all the while and checked at the end."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any, Self

from chaos.checker import Violation
from chaos.fleet import Fleet
from chaos.view import View
from chaos.workload import Workload
from chaos.workloads import Append, ChangeEvents, Enrich, Merge, TimeOrder
from harness import Rig, Topic, wait_for
from harness.waiting import PATIENCE_S

TICK_S = 0.25
SLOWEST_DRAIN_PER_S = 5000

# In the keys and values of __transaction_state.
TRANSACTIONAL_ID_AT, STATE_AT, COMPLETE_ABORT = 4, 16, 5

ALL_JOBS = (Merge, TimeOrder, Append, Enrich, ChangeEvents, View)


class Scene:
    """Each job begins `backlog` records behind, and reads them in about `lasting_s`, if given."""

    def __init__(
        self,
        rig: Rig,
        random: Random,
        backlog: int,
        lasting_s: float | None = None,
        jobs: Sequence[Callable[[Rig, Random], Workload]] = ALL_JOBS,
        replicas: int = 2,
        **settings: Any,
    ) -> None:
        self.rig = rig
        # Making topics is mostly waiting.
        with ThreadPoolExecutor(len(jobs)) as pool:
            made = [pool.submit(job, rig, Random(random.random())) for job in jobs]
        self.workloads = [each.result() for each in made]
        for workload in self.workloads:
            workload.write_backlog(backlog)
        for workload in self.workloads:
            workload.go_live()
        self.fleets = [Fleet(each, **settings) for each in self.workloads]
        for fleet in self.fleets:
            if lasting_s:
                fleet.network.fetch_bytes_per_s = fleet.workload.bytes_written / lasting_s
            for _ in range(replicas):
                fleet.scale_up()
        self._stop_feeding = threading.Event()
        self._feeding = ThreadPoolExecutor(1).submit(self._feed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_feeding.set()
        self._feeding.result()

    def await_output(self) -> None:
        self._await(lambda: all(each.network.commits for each in self.fleets), "first commits")
        self._await(lambda: all(any(each.out.ends()) for each in self.workloads), "first output")

    def advance(self, progress: float) -> None:
        """Only after `await_output`."""
        for workload in self.workloads:
            workload.advance(progress)

    def supervise(self) -> None:
        for fleet in self.fleets:
            fleet.supervise()

    def conclude(self) -> list[Violation]:
        """Only after the feeding has stopped."""
        for fleet in self.fleets:
            fleet.workload.ends_after_faults = fleet.workload.out.ends()
            fleet.network.fetch_bytes_per_s = 0
        self.advance(1)
        for workload in self.workloads:
            workload.settle(self.supervise)
        self._drain()
        return [
            Violation(kind, f"{fleet.workload.name}: {detail}")
            for fleet in self.fleets
            for kind, detail in fleet.violations + fleet.workload.violations()
        ]

    def counts(self) -> dict[str, Counter[str]]:
        """By job, after `conclude`."""
        aborts = _aborts_by_job(self.rig)
        return {
            fleet.workload.name: fleet.counts() + Counter(aborts=aborts[fleet.job.settings["name"]])
            for fleet in self.fleets
        }

    def _drain(self) -> None:
        """One more replica joins each job, and ends when its group has committed everything."""
        last = [self.rig.start(fleet.job, "--until-end") for fleet in self.fleets]
        results = sum(len(each.expected.results) for each in self.workloads)
        timeout = PATIENCE_S + results / SLOWEST_DRAIN_PER_S
        self._await(lambda: not any(each.running() for each in last), "the drain", timeout)
        for replica in last:
            replica.wait(0)
        stopping = [(each, each.stop_last()) for each in self.fleets for _ in list(each.replicas)]
        for fleet, replica in stopping:
            fleet.await_stop(replica)

    def _await(self, condition: Callable[[], bool], what: str, timeout: float = PATIENCE_S) -> None:
        def attempt() -> bool:
            self.supervise()
            return condition()

        wait_for(attempt, what, timeout)

    def _feed(self) -> None:
        while not self._stop_feeding.wait(TICK_S):
            for workload in self.workloads:
                workload.tick()
        for workload in self.workloads:
            workload.flush()


def _aborts_by_job(rig: Rig) -> Counter[str]:
    """From the coordinators' own log, since a replica that is killed tells of none."""
    log = Topic(rig.kafka, rig.registry, "__transaction_state", rig.check_services)
    log.partitions = len(
        rig.kafka.admin.list_topics(log.name, PATIENCE_S).topics[log.name].partitions
    )
    return Counter(
        each.key[TRANSACTIONAL_ID_AT:].decode().partition("-")[0]
        for each in log.read()
        if each.key and each.data and each.data[STATE_AT] == COMPLETE_ABORT
    )


def print_counts(counts: dict[str, Counter[str]]) -> None:
    rows = counts | {"all": sum(counts.values(), Counter[str]())}
    print(f"{'':14}", *(f"{name:>13}" for name in rows))
    for figure in rows["all"]:
        print(f"{figure:14}", *(f"{each[figure]:13,}" for each in rows.values()))
