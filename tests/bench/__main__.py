"""Runs the benchmark on the stack that the environment names; `make bench` provides one."""

import argparse
import os
import shlex
import signal
from collections.abc import Callable, Collection
from contextlib import ExitStack
from pathlib import Path

from bench import chart
from bench.cases import CASES, Bench
from bench.contenders import Library, Native
from bench.results import Results
from bench.workloads import Figures, Stack
from harness.kafka import Kafka
from harness.registry import Registry
from harness.service import ROOT

CONTENDERS = ("avroweld", "released", "copy", "streams")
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

    def some_of(option: str, choices: Collection[str]) -> None:
        parser.add_argument(option, nargs="+", choices=choices, default=list(choices))

    some_of("--cases", CASES)
    some_of("--contenders", CONTENDERS)
    some_of("--libraries", LIBRARIES)
    parser.add_argument("--records", type=at_least(FEWEST_RECORDS), default=5_000_000)
    parser.add_argument("--repeats", type=at_least(1), default=5)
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
    numbers = {name: value for name, value in figures.items() if isinstance(value, int | float)}
    return " ".join(f"{name}={round(value, 3)}" for name, value in numbers.items())


def main(held: ExitStack) -> None:
    options = parse_options()
    libraries = [Library.find(LIBRARIES[name]) for name in options.libraries]
    natives = [
        Native(program, library, options.wrap)
        for library in libraries
        for program in options.contenders
        if program != "streams"
    ]
    kafka = Kafka(os.environ["KAFKA_BOOTSTRAP"])
    stack = Stack(kafka, Registry(os.environ["REGISTRY_URL"]), libraries[0].preload)
    bench = Bench(
        stack, natives, "streams" in options.contenders, options.records, options.repeats, held
    )

    results = Results([library.version for library in libraries])
    for name in options.cases:
        for case, contender, figures in CASES[name](bench):
            print(f"{case:20}{contender:18}{in_short(figures)}", flush=True)
            results.add(case, contender, figures)
            results.save(options.output)
            options.output.with_suffix(".svg").write_text(chart.draw(results))
    print(results.summary())


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with ExitStack() as servers:
        main(servers)
