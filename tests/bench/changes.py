"""A joined table that is kept up to date, by avroweld and by Kafka Streams.

Each contender first catches up with the tables. Only then are the changes written, at a steady
rate, or a contender that loads a side to its end would never see a customer change.
"""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

from bench.contenders import Native, cpu_seconds, java_command, peak_mib
from bench.workloads import Figures, Run, Stack, Workload, run_program

COMPACTED = {"cleanup.policy": "compact"}
ORDERS_PER_CUSTOMER = 10


@dataclass(frozen=True)
class Running:
    pid: int
    internal_bytes: Callable[[], int]  # written so far to other topics than the output


Launcher = Callable[[Run], AbstractContextManager[Running]]


def joined_tables(orders: int) -> Workload:
    return Workload(
        "enrich",
        [("web", orders)],
        side="customer",
        records_per_key=ORDERS_PER_CUSTOMER,
        side_settings={"into": "customer"},
        settings={"enrich": {"emit": "changes"}},
        topic_config=COMPACTED,
    )


@contextmanager
def launch_native(native: Native, run: Run) -> Iterator[Running]:
    with native.serving(run) as pid:
        yield Running(pid, lambda: 0)


@contextmanager
def launch_streams(stack: Stack, heap_mib: int, run: Run) -> Iterator[Running]:
    command = [*java_command("ChangesJob", heap_mib), str(run.description)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm:

        def internal_bytes() -> int:
            assert jvm.stdin and jvm.stdout
            print(file=jvm.stdin, flush=True)
            return int(jvm.stdout.readline())

        yield Running(jvm.pid, internal_bytes)
    admin = stack.kafka.admin
    if internal := [t for t in admin.list_topics().topics if t.startswith(f"{run.output.name}-")]:
        admin.delete_topics(internal)


def measure_changes(stack: Stack, workload: Workload, launch: Launcher) -> Figures:
    """All figures but `load_cpu_s` and the memory are of the changes alone."""
    with stack.dataset(workload) as dataset, dataset.run(output_config=COMPACTED) as run:
        tables = partial(run_program, "tables", preload=stack.preload)

        def await_join(state: str, running: Running) -> Figures:
            output = tables(state, run.description)
            return {
                "cpu_s": cpu_seconds(running.pid),
                "output_records": output["output_records"],
                "written_bytes": output["output_bytes"] + running.internal_bytes(),
            }

        tables("load", run.description)
        with launch(run) as running:
            loaded = await_join("loaded", running)
            figures = tables("change", run.description)
            changed = await_join("changed", running)
            figures |= {"load_cpu_s": loaded["cpu_s"], "rss_mib": peak_mib(running.pid)}
        tables("changed", run.description)  # nothing wrong may have followed
        return figures | {name: changed[name] - loaded[name] for name in changed}
