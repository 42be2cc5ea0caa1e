"""The measurements. Within a case the contenders take turns, and every output is checked."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from confluent_kafka import TopicPartition

from bench.changes import joined_tables, launch_native, launch_streams, measure_changes
from bench.contenders import Contender, Native, Streams, cpu_seconds, run_quietly
from bench.network import Network, network
from bench.workloads import (
    CHANGES,
    ORDERS,
    PARTITIONS,
    PROGRAMS,
    Dataset,
    Figures,
    Route,
    Stack,
    Workload,
    far_workload,
    run_program,
    schema_path,
    spread,
    throughput_workloads,
)
from harness.waiting import PATIENCE_S

SCALE = 10
SMALL_SHARE = 5  # the lesser cases have a fifth of the records
LATENCY_RECORDS = 60_000
WIDE_OUTPUT_PARTITIONS = 1000
SETTLING_S = 1
IDLE_S = 5

# What was measured, of which contender, and the figures.
Samples = Iterator[tuple[str, str, Figures]]


@dataclass(frozen=True)
class Bench:
    stack: Stack
    natives: Sequence[Native]
    with_streams: bool
    records: int
    repeats: int
    held: ExitStack  # until the benchmark ends

    @cached_property
    def network(self) -> Network:
        return self.held.enter_context(network(self.stack))

    @property
    def ours(self) -> list[Native]:
        return [native for native in self.natives if native.program == "avroweld"]

    def turns(self) -> list[Native]:
        return self.ours * self.repeats

    def small_merge(self) -> Workload:
        return Workload("merge", spread(ORDERS, self.records // SMALL_SHARE))


def load(dataset: Dataset) -> Figures:
    figures = dataset.load()
    os.sync()  # or the kernel would write it out during a measurement
    return figures


def measure(
    dataset: Dataset, contender: Contender, output_config: Mapping[str, object] | None = None
) -> Figures:
    with dataset.run(contender.verbatim, output_config) as run:
        cost = contender.finish(run)
        return {"records": dataset.workload.records, **cost, **dataset.check(run)}


def throughput(name: str, bench: Bench) -> Samples:
    with ExitStack() as held:
        dataset = held.enter_context(bench.stack.dataset(throughput_workloads(bench.records)[name]))
        sizes = load(dataset)
        contenders: list[Contender] = [*bench.natives]
        for first in contenders[:1]:  # or it alone would meet a cold broker
            with dataset.run(first.verbatim) as warm_up:
                first.finish(warm_up)
        if bench.with_streams and not dataset.workload.unwraps:
            contenders.append(held.enter_context(closing(Streams())))
            with dataset.run() as warm_up:
                contenders[-1].finish(warm_up)
        for contender in contenders * bench.repeats:
            yield name, contender.name, sizes | measure(dataset, contender)


def measure_by(route: Route, dataset: Dataset, contender: Contender) -> Figures:
    with dataset.run(contender.verbatim, route=route) as run:
        relayed = cpu_seconds(route.relay_pid)
        cost = contender.finish(run)
        cost["relay_cpu_s"] = cpu_seconds(route.relay_pid) - relayed
        return {"records": dataset.workload.records, **cost, **dataset.check(run)}


def distant(names: Sequence[str], bench: Bench) -> Samples:
    with bench.network.stack.dataset(far_workload(bench.records)) as dataset:
        load(dataset)
        for contender in [n for n in bench.natives if n.program != "released"] * bench.repeats:
            for name in names:
                yield (
                    name,
                    contender.name,
                    measure_by(bench.network.routes[name], dataset, contender),
                )


def wide_output(bench: Bench) -> Samples:
    widths = {"narrow_output": PARTITIONS, "wide_output": WIDE_OUTPUT_PARTITIONS}
    with bench.network.stack.dataset(Workload("merge", spread(ORDERS, bench.records))) as dataset:
        load(dataset)
        for contender in [n for n in bench.natives if n.program != "released"] * bench.repeats:
            for name, partitions in widths.items():
                with dataset.run(contender.verbatim, partitions=partitions) as run:
                    figures = contender.finish(run) | dataset.check(run)
                yield name, contender.name, {"records": dataset.workload.records, **figures}


def changes(bench: Bench) -> Samples:
    """To save time, on the first librdkafka alone, and Kafka Streams has one turn."""
    turn = partial(measure_changes, bench.stack, joined_tables(bench.records // SMALL_SHARE))
    for native in bench.ours[:1] * bench.repeats:
        yield "changes", native.name, turn(partial(launch_native, native))
    if bench.with_streams:
        yield "changes", "streams", turn(partial(launch_streams, bench.stack))


def scaling(bench: Bench) -> Samples:
    """On the first librdkafka alone, to save time."""
    base = bench.small_merge()
    workloads = {
        "scale_base": base,
        "scale_records": Workload("merge", spread(ORDERS, base.records * SCALE)),
        "scale_partitions": Workload("merge", base.inputs, partitions=PARTITIONS * SCALE),
        "scale_inputs": Workload("merge", spread(ORDERS * SCALE, base.records)),
    }
    for name, workload in workloads.items():
        with bench.stack.dataset(workload) as dataset:
            load(dataset)
            for contender in bench.ours[:1] * bench.repeats:
                yield name, contender.name, measure(dataset, contender)


def waiting_tail(bench: Bench) -> Samples:
    """An append whose long tail waits for its head, and the pause in the output between them."""
    workload = Workload("append", [("web", bench.records // SMALL_SHARE), ("web", bench.records)])
    with bench.stack.dataset(workload) as dataset:
        load(dataset)
        for contender in bench.turns():
            figures = measure(dataset, contender, {"message.timestamp.type": "LogAppendTime"})
            (_, head_end), (tail_start, _) = figures["spans_ms"]
            yield "waiting_tail", contender.name, figures | {"switch_ms": tail_start - head_end}


def first_record(bench: Bench) -> Samples:
    """From the launch of a new job on a backlog, until a waiting reader has a committed record."""
    with bench.stack.dataset(bench.small_merge()) as dataset:
        load(dataset)
        for contender in bench.turns():
            reader = bench.stack.kafka.new_consumer(enable_partition_eof=False)
            with dataset.run() as run, closing(reader):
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
    for contender in bench.turns():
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
            for contender in bench.ours[:1]:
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


CASES: dict[str, Callable[[Bench], Samples]] = {
    "transcode": transcode,
    "merge": partial(throughput, "merge"),
    "enrich": partial(throughput, "enrich"),
    "append": partial(throughput, "append"),
    "first_record": first_record,
    "latency": latency,
    "wide": partial(throughput, "wide"),
    "cdc": partial(throughput, "cdc"),
    "far": partial(distant, ["far", "near"]),
    "wide_output": wide_output,
    "changes": changes,
    "waiting_tail": waiting_tail,
    "scaling": scaling,
    "allocations": allocations,
    "planning": partial(in_memory, "planning"),
    "state": partial(in_memory, "state"),
}
