"""Decides when each fault begins and which job it strikes, and drives those that are under way."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from chaos.faults import CLUSTER, FAULTS, Fault, Steps, Target, kill_broker
from chaos.fleet import Fleet
from chaos.scene import Scene
from harness import wait_for
from stack.kafka import Cluster

FAULT_GAP_S = 0.8
# While it makes up for a wait.
SHORTEST_GAP_S = 0.3
OVERLAPPING_EVERY = 3

T = TypeVar("T")


@dataclass
class Underway:
    fault: Fault
    fleet: Fleet
    steps: Steps
    due: float = 0


def shuffled_faults(count: int, random: Random) -> list[Fault]:
    """Every kind once, and then by weight. The kills of brokers lie evenly apart."""
    quick = [fault for fault in FAULTS if fault is not kill_broker]
    weighted = [fault for fault in quick for _ in range(FAULTS[fault].weight)]
    faults: list[Fault] = [kill_broker, *random.sample(quick, len(quick))]
    while len(faults) < count:
        faults += [*random.sample(weighted, len(weighted)), kill_broker]
    return faults[:count]


class Schedule:
    """Two faults in three wait for a job that has committed since its last fault healed, so work
    goes on between faults. The third strikes any job, whatever ails it."""

    def __init__(self, scene: Scene, cluster: Cluster, random: Random) -> None:
        self._scene = scene
        self._cluster = cluster
        self._random = random
        self._underway: list[Underway] = []
        self._commits_when_healed = dict.fromkeys(scene.fleets, 0)
        self.struck: Counter[str] = Counter()

    def run(self, faults: list[Fault]) -> None:
        started = time.monotonic()
        for number, fault in enumerate(faults, 1):
            self._begin(fault, may_overlap=number % OVERLAPPING_EVERY == 0)
            self._scene.advance(number / len(faults))
            self._pause_until(
                max(started + number * FAULT_GAP_S, time.monotonic() + SHORTEST_GAP_S)
            )
        self._turn_until(
            lambda: not self._underway and all(map(self._has_recovered, self._scene.fleets)),
            "every job to commit again",
        )

    def _begin(self, fault: Fault, may_overlap: bool) -> None:
        def candidates() -> list[Fleet]:
            return [
                fleet
                for fleet in self._scene.fleets
                if self._is_free(fault, fleet) and (may_overlap or self._has_recovered(fleet))
            ]

        fleet = self._random.choice(self._turn_until(candidates, f"a job for {fault.__name__}"))
        name = "all" if fault is kill_broker else fleet.workload.name
        print(f"  {time.strftime('%X')} {fault.__name__} of {name}", flush=True)
        if fault is not kill_broker:
            self.struck[name] += 1
        target = Target(fleet, self._cluster, Random(self._random.random()))
        self._underway.append(Underway(fault, fleet, fault(target)))

    def _is_free(self, fault: Fault, fleet: Fleet) -> bool:
        needed = FAULTS[fault].holds
        return needed is None or not any(
            FAULTS[each.fault].holds == needed and (each.fleet is fleet or needed == CLUSTER)
            for each in self._underway
        )

    def _has_recovered(self, fleet: Fleet) -> bool:
        return fleet.network.commits > self._commits_when_healed[fleet] and not any(
            each.fleet is fleet and each.fault is not kill_broker for each in self._underway
        )

    def _pause_until(self, moment: float) -> None:
        self._turn_until(lambda: time.monotonic() > moment, "the next fault")

    def _turn_until(self, done: Callable[[], T], what: str) -> T:
        def turn() -> T:
            self._scene.supervise()
            for each in [each for each in self._underway if each.due <= time.monotonic()]:
                wait = next(each.steps, None)
                if wait is None:
                    self._underway.remove(each)
                    self._commits_when_healed[each.fleet] = each.fleet.network.commits
                else:
                    each.due = time.monotonic() + wait
            return done()

        try:
            return wait_for(turn, what)
        except AssertionError as error:
            ailing = [f.workload.name for f in self._scene.fleets if not self._has_recovered(f)]
            faults = [each.fault.__name__ for each in self._underway]
            error.add_note(f"not recovered: {ailing}; under way: {faults}")
            raise
