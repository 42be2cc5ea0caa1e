"""Runs every kind of job on three brokers through seeded faults, and checks every record."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from random import Random

from chaos.checker import Violation, verdict
from chaos.faults import FAULTS, Steps, Target
from chaos.own_stack import own_stack
from chaos.scene import Scene
from chaos.workloads import Merge
from harness import Rig, wait_for

FAULT_GAP_S = 2
FAULTS_PER_ROUND = 50


@dataclass
class Underway:
    steps: Steps
    resource: str | None
    due: float = 0


class Schedule:
    """Drives the faults that are under way."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._underway: list[Underway] = []

    def run(self, faults: list[Callable[[Target], Steps]]) -> None:
        """In their order, except that one whose resource is taken lets the next go first."""
        waiting = list(faults)
        while waiting:
            self._turn_until(lambda: any(map(self._may_begin, waiting)))
            fault = next(filter(self._may_begin, waiting))
            waiting.remove(fault)
            print(f"  {time.strftime('%X')} {fault.__name__}", flush=True)
            self._underway.append(Underway(fault(self._target), FAULTS[fault]))
            self._pause(FAULT_GAP_S, progress=1 - len(waiting) / len(faults))
        self._turn_until(lambda: not self._underway)

    def _may_begin(self, fault: Callable[[Target], Steps]) -> bool:
        return FAULTS[fault] not in {each.resource for each in self._underway} - {None}

    def _pause(self, seconds: float, progress: float) -> None:
        until = time.monotonic() + seconds
        self._turn_until(lambda: time.monotonic() > until)
        self._target.scene.advance(progress)

    def _turn_until(self, done: Callable[[], bool]) -> None:
        def turn() -> bool:
            for each in [each for each in self._underway if each.due <= time.monotonic()]:
                wait = next(each.steps, None)
                if wait is None:
                    self._underway.remove(each)
                else:
                    each.due = time.monotonic() + wait
            return done()

        wait_for(turn, "a fault to heal")


def shuffled_faults(count: int, random: Random) -> list[Callable[[Target], Steps]]:
    """Every kind once; then the kills of brokers take turns, as a restart outlasts all the rest."""
    slow = [fault for fault, resource in FAULTS.items() if resource == "broker"]
    quick = [fault for fault in FAULTS if fault not in slow]
    faults = random.sample(list(FAULTS), len(FAULTS))
    for kill in cycle(slow):
        if len(faults) >= count:
            break
        faults += random.sample([*quick, kill], len(quick) + 1)
    return faults[:count]


def without_transactions(rig: Rig, random: Random) -> list[Violation]:
    """The control: one kill before a commit must make the checker find duplicates."""
    with Scene(rig, random, [Merge], 1, guarantee="at_least_once", commit_interval="100s") as scene:
        [fleet] = scene.fleets
        # Only the first records are committed at once.
        outcomes = ("avroweld_records_written_total", "avroweld_dead_letters_total")
        wait_for(lambda: any(map(fleet.replicas[0].metric, outcomes)), "the first commit")
        committed = sum(fleet.workload.out.ends())
        wait_for(lambda: sum(fleet.workload.out.ends()) > committed, "uncommitted output")
        fleet.job.update(commit_interval="100ms")
        fleet.crash(0)
    return scene.conclude()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=len(FAULTS))
    options = parser.parse_args()
    random, started = Random(options.seed), time.monotonic()
    faults = shuffled_faults(options.faults, random)
    totals = Counter(fault.__name__ for fault in faults)
    violations: list[Violation] = []

    with own_stack(Path("build/chaos"), brokers=3) as stack:
        for first in range(0, len(faults), FAULTS_PER_ROUND):
            print(f"Faults from number {first + 1} on, with new jobs:", flush=True)
            with stack.rig(f"from-{first + 1}") as rig:
                with Scene(rig, random) as scene:
                    scene.await_output()
                    target = Target(scene, stack.cluster, Random(random.random()))
                    Schedule(target).run(faults[first : first + FAULTS_PER_ROUND])
                violations += scene.conclude()
                print(f"  {len(violations)} violations so far", flush=True)
                totals += scene.totals()
        with stack.rig("control") as rig:
            control = Counter(each.kind for each in without_transactions(rig, random))

    print(f"Seed {options.seed}: {len(faults)} faults in {time.monotonic() - started:.0f} s")
    for name, count in totals.items():
        print(f"{count:10,} {name}")
    print(f"{control['duplicate']:10,} duplicates found in the control, without transactions")
    if not control["duplicate"] or control["loss"]:
        violations.append(Violation("control", f"wanted duplicates and no loss: {control}"))
    return verdict(violations)


sys.exit(main())
