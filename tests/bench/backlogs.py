"""The cases in which contenders work off the same backlog, and every output is checked."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from confluent_kafka import Producer

from bench.choices import Bench
from bench.contenders import HEAP_MIB, Contender, Native, Peer, cpu_seconds
from bench.network import Network
from bench.turns import Entry, Samples, take_turns
from bench.workloads import (
    ORDERS,
    PARTITIONS,
    Dataset,
    Figures,
    Route,
    Run,
    Stack,
    Workload,
    far_workload,
    spread,
    throughput_workloads,
)
from harness.waiting import PATIENCE_S, wait_for

RELEASED_CASES = ("merge", "append", "enrich")
OUTPUT_WIDTHS = {"narrow_output": PARTITIONS, "wide_output": 1000}
REPLICAS = (1, 2, 4)


@dataclass(frozen=True)
class Backlog:
    dataset: Dataset
    sizes: Figures
    route: Route | None = None
    output_config: Mapping[str, object] | None = None

    def measure(self, contender: Contender) -> Figures:
        with self.dataset.run(contender.verbatim, self.output_config, self.route) as run:
            relayed = cpu_seconds(self.route.relay_pid) if self.route else 0
            cost = contender.finish(run)
            if self.route:
                cost["relay_cpu_s"] = cpu_seconds(self.route.relay_pid) - relayed
            return self.checked(run, cost)

    def checked(self, run: Run, cost: Figures) -> Figures:
        return self.sizes | cost | self.dataset.check(run)

    def warm_up(self, contender: Contender) -> None:
        with self.dataset.run(contender.verbatim, self.output_config, self.route) as run:
            contender.finish(run)

    def entry(self, case: str, contender: Contender, turns: int, cold: bool = False) -> Entry:
        warm_up = partial(self.warm_up, contender) if cold else None
        return Entry(case, contender.name, turns, partial(self.measure, contender), warm_up)

    def entries(self, case: str, natives: Sequence[Native], turns: int) -> list[Entry]:
        """The first warms the broker, or it alone would meet a cold one."""
        return [self.entry(case, native, turns, native is natives[0]) for native in natives]


@contextmanager
def loaded(stack: Stack, workload: Workload) -> Iterator[Backlog]:
    with stack.dataset(workload) as dataset:
        sizes = dataset.load()
        os.sync()  # or the kernel would write it out during a measurement
        yield Backlog(dataset, {"records": workload.records, **sizes})


@contextmanager
def peer_entries(case: str, backlog: Backlog, bench: Bench) -> Iterator[list[Entry]]:
    with ExitStack() as held:
        peers = [
            held.enter_context(closing(Peer(name, bench.heap_mib or heap_mib)))
            for name, heap_mib in HEAP_MIB.get(case, {}).items()
            if name in bench.peers
        ]
        yield [backlog.entry(case, peer, bench.fewer_repeats, cold=True) for peer in peers]


def throughput(case: str, bench: Bench) -> Samples:
    natives = bench.programs("avroweld", "copy")
    if case in RELEASED_CASES:
        natives += bench.programs("released")
    if case == "merge":
        natives += bench.on_other_libraries
    with (
        loaded(bench.stack, throughput_workloads(bench.records)[case]) as backlog,
        peer_entries(case, backlog, bench) as peers,
    ):
        yield from take_turns([*backlog.entries(case, natives, bench.repeats), *peers])


def far_and_near(bench: Bench) -> Samples:
    with loaded(bench.network.stack, far_workload(bench.records)) as backlog:
        far, near = (replace(backlog, route=bench.network.routes[name]) for name in ("far", "near"))
        with peer_entries("far", far, bench) as peers:
            entries = far.entries("far", bench.ours, bench.repeats)
            entries += [near.entry("near", native, bench.repeats) for native in bench.ours]
            for copy in bench.programs("copy"):
                entries += [far.entry("far", copy, 1), near.entry("near", copy, 1)]
            yield from take_turns([*entries, *peers])


def write_to_each_partition(producer: Producer, run: Run) -> None:
    """A partition's first write costs the broker more. Aborted, it is not part of the output."""
    producer.begin_transaction()
    for partition in range(run.output.partitions):
        producer.produce(run.output.name, b"", partition=partition)
    producer.flush(PATIENCE_S)
    producer.abort_transaction(PATIENCE_S)


def measure_width(
    network: Network, backlog: Backlog, primer: Producer, native: Native, partitions: int
) -> Figures:
    with backlog.dataset.run(native.verbatim, partitions=partitions) as run:
        write_to_each_partition(primer, run)
        os.sync()
        figures = backlog.checked(run, native.finish(run))
    # Or the broker would remove a thousand folders during the next run.
    wait_for(lambda: not any(network.data.glob(f"{run.output.name}-*")), "the output's deletion")
    return figures


def wide_output(bench: Bench) -> Samples:
    stack = bench.network.stack
    primer = stack.kafka.new_producer(transactional_id="primer", transaction_timeout_ms=300_000)
    primer.init_transactions(PATIENCE_S)
    with loaded(stack, Workload("merge", spread(ORDERS, bench.records))) as backlog:
        measure = partial(measure_width, bench.network, backlog, primer)
        entries = [
            Entry(
                case,
                native.name,
                1 if native.verbatim else bench.fewer_repeats,
                partial(measure, native, partitions),
            )
            for native in bench.programs("avroweld", "copy")
            for case, partitions in OUTPUT_WIDTHS.items()
        ]
        for native in bench.programs("avroweld", "copy")[:1]:
            entries[0] = replace(entries[0], warm_up=partial(backlog.warm_up, native))
        yield from take_turns(entries)


def measure_replicas(stack: Stack, backlog: Backlog, native: Native, count: int) -> Figures:
    """A member that is slow to rejoin holds the first rebalance until every replica is in it.
    Otherwise the first would work off much of the backlog alone."""
    with backlog.dataset.run() as run, ThreadPoolExecutor(count) as pool:
        group = run.job.settings["name"]

        def members() -> int:
            return len(stack.kafka.admin.describe_consumer_groups([group])[group].result().members)

        holder = stack.kafka.new_consumer(group_id=group, enable_partition_eof=False)
        with closing(holder):
            holder.subscribe([entry["topic"] for entry in run.job.settings["inputs"]])
            wait_for(lambda: holder.poll(0) is None and holder.assignment(), "an assignment")
            replicas = [pool.submit(native.finish, run) for _ in range(count)]
            wait_for(lambda: members() > count or any(r.done() for r in replicas), "the replicas")
        costs = [replica.result() for replica in replicas]
        each = [cost["cpu_s"] for cost in costs]
        peak = max(cost["rss_mib"] for cost in costs)
        return backlog.checked(run, {"cpu_s": sum(each), "each_cpu_s": each, "rss_mib": peak})


def replicas(bench: Bench) -> Samples:
    with loaded(bench.stack, Workload("merge", spread(ORDERS, bench.records))) as backlog:
        measure = partial(measure_replicas, bench.stack, backlog)
        yield from take_turns(
            [
                Entry(
                    f"replicas_{n}", native.name, bench.fewer_repeats, partial(measure, native, n)
                )
                for native in bench.ours
                for n in REPLICAS
            ]
        )
