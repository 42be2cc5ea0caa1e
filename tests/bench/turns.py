"""Contenders take turns at a measurement. One that fails drops out, and the others go on."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bench.workloads import Figures

# What was measured, of which contender, and the figures; or only an `error`.
Samples = Iterator[tuple[str, str, Figures]]

FAILURES = (Exception, SystemExit)
LONGEST_ERROR = 2000


@dataclass(frozen=True)
class Entry:
    case: str
    contender: str
    turns: int
    measure: Callable[[], Figures]
    warm_up: Callable[[], object] | None = None


def failure(error: BaseException) -> Figures:
    traceback.print_exception(error)
    return {"error": f"{type(error).__name__}: {str(error)[-LONGEST_ERROR:]}"}


def take_turns(entries: Sequence[Entry]) -> Samples:
    failed: list[Entry] = []
    for turn in range(max((entry.turns for entry in entries), default=0)):
        for entry in entries:
            if turn >= entry.turns or entry in failed:
                continue
            try:
                if turn == 0 and entry.warm_up:
                    entry.warm_up()
                figures = entry.measure()
            except FAILURES as error:
                failed.append(entry)
                figures = failure(error)
            yield entry.case, entry.contender, figures
