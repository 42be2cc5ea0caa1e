"""Runs every kind of job on three brokers through seeded faults, and checks every record."""

import argparse
import gc
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from chaos.checker import Violation, verdict
from chaos.faults import FAULTS, Fault
from chaos.own_stack import Stack, own_stack
from chaos.scene import ALL_JOBS, Scene, print_counts
from chaos.schedule import FAULT_GAP_S, Schedule, shuffled_faults
from chaos.workloads import Merge
from harness import Rig, wait_for

FAULTS_PER_ROUND = 1000
# For the jobs' start, and for the last faults to heal.
SPARE_S = 15

Counts = dict[str, Counter[str]]


def say(text: str) -> None:
    print(f"{time.strftime('%X')} {text}", flush=True)


def run_round(
    stack: Stack, rig: Rig, faults: list[Fault], backlog: int, random: Random, counts: Counts
) -> list[Violation]:
    say(f"Writing a backlog of {backlog:,} records for new jobs")
    lasting_s = len(faults) * FAULT_GAP_S + SPARE_S
    with Scene(rig, random, backlog // len(ALL_JOBS), lasting_s) as scene:
        say("Starting the jobs")
        scene.await_output()
        schedule = Schedule(scene, stack.cluster, Random(random.random()))
        schedule.run(faults)
    say("Draining and checking")
    violations = scene.conclude()
    say(f"{len(violations)} violations")
    for job, figures in scene.counts().items():
        counts[job] += Counter(faults=schedule.struck[job]) + figures
    return violations


def without_transactions(rig: Rig, random: Random) -> list[Violation]:
    """The control: one kill before a commit must make the checker find duplicates."""
    settings = {"guarantee": "at_least_once", "commit_interval": "100s"}
    with Scene(rig, random, 0, None, [Merge], 1, **settings) as scene:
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
    parser.add_argument(
        "--backlog",
        type=int,
        default=60_000,
        help=f"records that wait at the start, and again after every {FAULTS_PER_ROUND} faults",
    )
    options = parser.parse_args()
    random, started = Random(options.seed), time.monotonic()
    faults = shuffled_faults(options.faults, random)
    counts: Counts = defaultdict(Counter)
    violations: list[Violation] = []

    # A pass over millions of expected results would stop the relay for seconds.
    gc.disable()
    with own_stack(Path("build/chaos"), brokers=3) as stack:
        for first in range(0, len(faults), FAULTS_PER_ROUND):
            with stack.rig(f"from-{first + 1}") as rig:
                some = faults[first : first + FAULTS_PER_ROUND]
                violations += run_round(stack, rig, some, options.backlog, random, counts)
            gc.collect()
        with stack.rig("control") as rig:
            control = Counter(each.kind for each in without_transactions(rig, random))

    print(f"Seed {options.seed}: {len(faults):,} faults in {time.monotonic() - started:.0f} s")
    for name, count in Counter(fault.__name__ for fault in faults).most_common():
        print(f"{count:10,} {name}")
    print_counts(counts)
    under_faults = sum(each["under faults"] for each in counts.values())
    print(f"{under_faults // len(faults):10,} results committed for each fault, while they went on")
    print(f"{control['duplicate']:10,} duplicates found in the control, without transactions")
    if not control["duplicate"] or control["loss"]:
        violations.append(Violation("control", f"wanted duplicates and no loss: {control}"))
    return verdict(violations)


sys.exit(main())
