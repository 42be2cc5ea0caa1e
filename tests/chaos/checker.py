"""Compares what a job committed with what it should have. Knows nothing of Kafka."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class Origin(NamedTuple):
    """Each test record carries this in a header. `n` counts up in its input partition."""

    input: int
    partition: int
    n: int


class Content(NamedTuple):
    key: bytes | None
    timestamp: int | None
    value: object


class Found(NamedTuple):
    origin: Origin
    partition: int
    content: Content


class Violation(NamedTuple):
    kind: str
    detail: str


@dataclass
class Expectation:
    results: dict[Origin, Content] = field(default_factory=dict)
    dead_letters: dict[Origin, Content] = field(default_factory=dict)
    inputs_in_turn: bool = False
    # Partition numbers whose records, of whichever input, must come in the order of their times.
    in_time_order: Container[int] = ()


def check(
    expected: Expectation, results: list[Found], dead_letters: list[Found]
) -> list[Violation]:
    """Both lists are in the order of their offsets."""
    return [
        *_each_once(expected.results, results, "result"),
        *_each_once(expected.dead_letters, dead_letters, "dead letter"),
        *_in_order(results),
        *(_in_turn(results) if expected.inputs_in_turn else ()),
        *(_in_time_order(results, expected.in_time_order) if expected.in_time_order else ()),
    ]


def _each_once(wanted: dict[Origin, Content], found: list[Found], what: str) -> Iterator[Violation]:
    counts = Counter(each.origin for each in found)
    for origin in wanted:
        if counts[origin] != 1:
            kind = "duplicate" if counts[origin] else "loss"
            yield Violation(kind, f"{what} of {origin} is there {counts[origin]} times")
    for origin, _, content in found:
        if origin not in wanted:
            yield Violation("unexpected", f"{what} of {origin}")
        elif content != wanted[origin]:
            yield Violation("value", f"{what} of {origin} is {content}, not {wanted[origin]}")


def _in_order(results: Iterable[Found]) -> Iterator[Violation]:
    last: dict[tuple[int, int, int], int] = {}
    for origin, partition, _ in results:
        route = (origin.input, origin.partition, partition)
        if origin.n < last.get(route, 0):
            yield Violation("order", f"{origin} follows n={last[route]} in partition {partition}")
        last[route] = origin.n


def _in_turn(results: Iterable[Found]) -> Iterator[Violation]:
    last: dict[int, int] = {}
    for origin, partition, _ in results:
        if origin.input < last.get(partition, 0):
            yield Violation("overtaken", f"{origin} follows a later input in partition {partition}")
        last[partition] = origin.input


def _in_time_order(results: Iterable[Found], numbers: Container[int]) -> Iterator[Violation]:
    last: dict[tuple[int, int], int] = {}
    for origin, partition, content in results:
        route, time = (origin.partition, partition), content.timestamp or 0
        if origin.partition in numbers and time < last.get(route, 0):
            yield Violation("time", f"{origin} follows a later record in partition {partition}")
        last[route] = time


def verdict(violations: list[Violation]) -> int:
    """Prints a few of each kind, and gives the exit status."""
    for kind, count in Counter(each.kind for each in violations).items():
        print(f"FAILED: {count:,} of kind {kind}")
        for detail in [each.detail for each in violations if each.kind == kind][:5]:
            print(f"  {detail}")
    print(f"{len(violations):10,} violations")
    return 1 if violations else 0
