"""Runs the benchmark on the stack that the environment names; `make bench` provides one."""

import argparse
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bench import chart
from bench.cases import CASES
from bench.choices import FULL_RECORDS, Bench
from bench.contenders import PEERS, Library, Native
from bench.results import WHOLE_CASE, Results
from bench.turns import FAILURES, Samples, failure
from bench.workloads import Figures, Stack
from harness.kafka import Kafka
from harness.registry import Registry
from harness.service import ROOT

NATIVES = ("avroweld", "copy", "released")
LIBRARIES = {
    "shipped": str(ROOT / "build/rdkafka-shipped/lib/librdkafka.so.1"),
    "newest": str(ROOT / "build/rdkafka-newest/lib/librdkafka.so.1"),
    "system": "",
}
FEWEST_RECORDS = 1000


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)

    parser.add_argument(
        "--cases", nargs="+", choices=CASES, help="only these, added to what the output holds"
    )
    contenders = [*NATIVES, *PEERS]
    parser.add_argument("--contenders", nargs="+", choices=contenders, default=contenders)
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=["shipped", "newest"])
    parser.add_argument("--records", type=at_least(FEWEST_RECORDS), default=FULL_RECORDS)
    parser.add_argument("--repeats", type=at_least(1), default=3)
    parser.add_argument("--heap-mib", type=at_least(1), help="for the peers, in place of their own")
    parser.add_argument(
        "--wrap",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="a profiler to run avroweld and the copy under, such as 'perf record -g'",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=ROOT / "build/bench.json",
        help="where the figures go; the chart goes beside them, as .svg",
    )
    return parser.parse_args()


def in_short(figures: Figures) -> str:
    if "error" in figures:
        return "FAILED"
    numbers = {name: value for name, value in figures.items() if isinstance(value, int | float)}
    return " ".join(f"{name}={round(value, 3)}" for name, value in numbers.items())


def set_up(options: argparse.Namespace, libraries: list[Library], held: ExitStack) -> Bench:
    first, *others = libraries
    programs = [name for name in NATIVES if name in options.contenders]
    kafka = Kafka(os.environ["KAFKA_BOOTSTRAP"])
    return Bench(
        Stack(kafka, Registry(os.environ["REGISTRY_URL"]), first.preload),
        [Native(program, first, options.wrap) for program in programs],
        [Native("avroweld", other, options.wrap) for other in others if "avroweld" in programs],
        [name for name in PEERS if name in options.contenders],
        options.heap_mib,
        options.records,
        options.repeats,
        held,
    )


def attempt(name: str, bench: Bench) -> Samples:
    try:
        yield from CASES[name](bench)
    except FAILURES as error:
        yield name, WHOLE_CASE, failure(error)


def main(held: ExitStack) -> None:
    options = parse_options()
    libraries = [Library.find(LIBRARIES[name]) for name in options.libraries]
    bench = set_up(options, libraries, held)
    results = Results([library.version for library in libraries])
    if options.cases and options.output.exists():
        results.load(options.output)
    describe = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.run(describe, cwd=ROOT, capture_output=True, text=True).stdout.strip()

    for name in options.cases or CASES:
        start = time.monotonic()
        results.forget(name, WHOLE_CASE)
        for case, contender, figures in attempt(name, bench):
            print(f"{case:20}{contender:18}{in_short(figures)}", flush=True)
            results.add(case, contender, figures | {"commit": commit})
            results.save(options.output)
            options.output.with_suffix(".svg").write_text(chart.draw(results))
        print(f"{name} took {time.monotonic() - start:.0f} s", flush=True)
    print(results.summary())
    if results.failures:
        raise SystemExit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with ExitStack() as servers:
        main(servers)
