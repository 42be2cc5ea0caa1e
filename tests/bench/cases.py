"""The list of cases, and the lesser ones."""

import json
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from confluent_kafka import TopicPartition

from bench.backlogs import far_and_near, loaded, replicas, throughput, wide_output
from bench.changes import joined_tables, launch_native, launch_streams, measure_changes
from bench.choices import FULL_RECORDS, Bench
from bench.contenders import HEAP_MIB, run_quietly
from bench.disk import FULL_KEYS, KEYS_PER_RECORD, disk
from bench.turns import Entry, Samples, take_turns
from bench.workloads import (
    CHANGES,
    ORDERS,
    PARTITIONS,
    PROGRAMS,
    Workload,
    run_program,
    schema_path,
    spread,
    throughput_workloads,
)
from harness.waiting import PATIENCE_S

SCALE = 10
TABLE_SHARE = 3  # of the records, in the table of `changes`
SMALL_SHARE = 6  # of the records, in the lesser cases
LATENCY_RECORDS = 60_000
SETTLING_S = 1
IDLE_S = 3


def small_merge(bench: Bench) -> Workload:
    return Workload("merge", spread(ORDERS, bench.records // SMALL_SHARE))


def changes(bench: Bench) -> Samples:
    turn = partial(measure_changes, bench.stack, joined_tables(bench.records // TABLE_SHARE))
    entries = [
        Entry(
            "changes", ours.name, bench.fewer_repeats, partial(turn, partial(launch_native, ours))
        )
        for ours in bench.ours
    ]
    if bench.with_streams:
        heap_mib = bench.heap_mib or HEAP_MIB["changes"]["streams"]
        launch = partial(launch_streams, bench.stack, heap_mib)
        entries.append(
            Entry("changes", "streams", 1, lambda: turn(launch) | {"heap_mib": heap_mib})
        )
    return take_turns(entries)


def scaling(bench: Bench) -> Samples:
    base = small_merge(bench)
    workloads = {
        "scale_base": base,
        "scale_records": Workload("merge", spread(ORDERS, base.records * SCALE)),
        "scale_partitions": Workload("merge", base.inputs, partitions=PARTITIONS * SCALE),
        "scale_inputs": Workload("merge", spread(ORDERS * SCALE, base.records)),
    }
    for name, workload in workloads.items():
        with loaded(bench.stack, workload) as backlog:
            yield from take_turns([backlog.entry(name, n, bench.fewer_repeats) for n in bench.ours])


def waiting_tail(bench: Bench) -> Samples:
    """An append whose long tail waits for its head, and the pause in the output between them."""
    workload = Workload("append", [("web", bench.records // SMALL_SHARE), ("web", bench.records)])
    with loaded(bench.stack, workload) as backlog:
        stamped = replace(backlog, output_config={"message.timestamp.type": "LogAppendTime"})
        for contender in bench.ours * bench.fewer_repeats:
            figures = stamped.measure(contender)
            (_, head_end), (tail_start, _) = figures["spans_ms"]
            yield "waiting_tail", contender.name, figures | {"switch_ms": tail_start - head_end}


def first_record(bench: Bench) -> Samples:
    """From the launch of a new job on a backlog, until a waiting reader has a committed record."""
    with loaded(bench.stack, small_merge(bench)) as backlog:
        for contender in bench.ours * bench.repeats:
            reader = bench.stack.kafka.new_consumer(enable_partition_eof=False)
            with backlog.dataset.run() as run, closing(reader):
                reader.assign([TopicPartition(run.output.name, p, 0) for p in range(PARTITIONS)])
                reader.poll(SETTLING_S)
                launch = time.monotonic()
                with contender.serving(run):
                    message = reader.poll(PATIENCE_S)
                    seconds = time.monotonic() - launch
                if message is None or message.error():
                    raise SystemExit(f"{contender.name} committed no record")
            yield "first_record", contender.name, {"seconds": seconds}


def idle_cpu_percent(pid: int) -> float:
    def nanoseconds() -> int:
        threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads)

    before = nanoseconds()
    time.sleep(IDLE_S)
    return (nanoseconds() - before) / (IDLE_S * 1e9) * 100


def latency(bench: Bench) -> Samples:
    """A merge at 10,000 records a second, and then at none."""
    for contender in bench.ours * bench.repeats:
        with (
            bench.stack.dataset(Workload("merge", spread(ORDERS, LATENCY_RECORDS))) as dataset,
            dataset.run() as run,
            contender.serving(run) as pid,
        ):
            time.sleep(SETTLING_S)
            figures = run_program("latency", run.description, preload=bench.stack.preload)
            dataset.check(run)
            figures["idle_cpu_percent"] = idle_cpu_percent(pid)
        yield "latency", contender.name, figures


def allocations(bench: Bench) -> Samples:
    """Counts, not times, so once is enough. `own` leaves out those that libraries make."""
    counter = str(PROGRAMS / "allocations.so")
    for name, workload in throughput_workloads(bench.records // SMALL_SHARE).items():
        with bench.stack.dataset(workload) as dataset:
            dataset.load()
            for contender in bench.ours:
                with dataset.run() as run:
                    report = run_quietly(contender.command(run, "--until-end", preload=counter))
                    dataset.check(run)
                counts = {"records": workload.records, **json.loads(report)}
                yield f"allocations_{name}", contender.name, counts


def transcode(_: Bench) -> Samples:
    for name, schemas in {"transcode": ORDERS, "transcode_wide": CHANGES}.items():
        yield name, "avroweld", run_program("transcode", *map(schema_path, schemas))


def in_memory(program: str, _: Bench) -> Samples:
    yield program, "avroweld", run_program(program)


def large_side(bench: Bench) -> Samples:
    """It has its full size when the other cases have theirs."""
    keys = FULL_KEYS * bench.records // FULL_RECORDS
    return disk(replace(bench, records=keys // KEYS_PER_RECORD))


# Those with a target come first, but for the longest.
CASES: dict[str, Callable[[Bench], Samples]] = {
    "merge": partial(throughput, "merge"),
    "enrich": partial(throughput, "enrich"),
    "append": partial(throughput, "append"),
    "cdc": partial(throughput, "cdc"),
    "first_record": first_record,
    "latency": latency,
    "changes": changes,
    "far": far_and_near,
    "wide_output": wide_output,
    "transcode": transcode,
    "allocations": allocations,
    "replicas": replicas,
    "wide": partial(throughput, "wide"),
    "waiting_tail": waiting_tail,
    "scaling": scaling,
    "planning": partial(in_memory, "planning"),
    "state": partial(in_memory, "state"),
    "disk": large_side,
}
