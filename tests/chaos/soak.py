"""Runs every kind of job through new schemas and rebalances, and watches one lasting replica of
each for growth in memory and file descriptors."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from chaos.checker import Violation, verdict
from chaos.faults import evolve
from chaos.own_stack import own_stack
from chaos.scene import Scene, print_counts
from chaos.workload import BATCH_BYTES

BACKLOG = 20_000
STEP_S = 5
STEPS_PER_SCHEMA = 4

# Room for the schemas themselves, which stay cached, and for connections that are being replaced.
MEMORY_SLACK_MIB = 4
FILES_SLACK = 2
# `emit: changes` reads its growing output at each rebalance. With the default sizes, the buffers
# for that would fill up in the course of the run, and look like a leak.
SMALL_FETCHES = {"max.partition.fetch.bytes": BATCH_BYTES, "queued.min.messages": 1000}


class Sample(NamedTuple):
    memory_mib: float
    files: float


def soak(scene: Scene, random: Random, steps: int) -> dict[str, list[Sample]]:
    fleets = scene.fleets
    lasting = {fleet.workload.name: fleet.replicas[0] for fleet in fleets}
    samples: dict[str, list[Sample]] = {mode: [] for mode in lasting}
    for step in range(steps):
        scene.supervise()
        # The append reaches its tail in the first quarter, which is not compared.
        scene.advance(min(1, 4 * step / steps))
        for fleet in fleets:
            (fleet.scale_down if step % 2 else fleet.scale_up)()
            if step % STEPS_PER_SCHEMA == 0:
                evolve(fleet, random)
        time.sleep(STEP_S)
        for mode, replica in lasting.items():
            samples[mode].append(Sample(replica.memory_mib("VmRSS"), replica.open_files()))
    return samples


def growth(mode: str, samples: list[Sample]) -> Iterator[Violation]:
    """Compares the medians of the second quarter and the last."""
    quarter = len(samples) // 4
    early, late = (
        Sample(*map(median, zip(*part, strict=True)))
        for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    figures = (
        f"{mode}: {early.memory_mib:.1f} to {late.memory_mib:.1f} MiB, "
        f"{early.files:.0f} to {late.files:.0f} file descriptors"
    )
    print(figures)
    if (
        late.memory_mib > early.memory_mib + MEMORY_SLACK_MIB
        or late.files > early.files + FILES_SLACK
    ):
        yield Violation("growth", figures)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m chaos.soak", description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    steps = parser.parse_args().minutes * 60 // STEP_S
    random = Random(1)
    with own_stack(Path("build/soak"), brokers=1) as stack, stack.rig("jobs") as rig:
        with Scene(rig, random, BACKLOG, replicas=1, kafka=SMALL_FETCHES) as scene:
            scene.await_output()
            samples = soak(scene, random, steps)
        violations = scene.conclude()
        counts = scene.counts()
    for mode, series in samples.items():
        violations += growth(mode, series)
    print_counts(counts)
    return verdict(violations)


if __name__ == "__main__":
    sys.exit(main())
