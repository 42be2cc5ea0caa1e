"""A side on disk, in avroweld and in Kafka Streams, with the same memory for RocksDB.

Each contender starts three times on one folder: cold, to load the side and join a few orders; then
warm, for even look-ups; and warm again, for skewed ones. All sizes follow `bench.records`.
"""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from confluent_kafka import TopicPartition

from bench.contenders import Contender, java_command, peak_mib
from bench.workloads import PARTITIONS, Figures, Run, Stack, run_program, schema_path
from harness import Rig

if TYPE_CHECKING:
    from bench.choices import Bench
    from bench.results import Results

AT_LEAST = {"disk_vs_streams": 3, "warm_start_vs_cold": 20}
AT_MOST = {"disk_rss_over_max_state_mib": 128}

MIB = 1 << 20
HEAP_MIB = 1024  # beside RocksDB's memory
KEYS_PER_RECORD = 4
FULL_KEYS = 20_000_000
FULL_MAX_STATE_MIB = 256
KEYS_PER_LOOKUP = 8  # of each kind
FIRST_ORDERS = 100
PHASES = ("load", "even", "skewed")
KEPT = {"retention.ms": -1}
NOTE = {"name": "note", "type": "string", "bench.length": 46}  # makes a row about 100 bytes


class StreamsOnDisk:
    """One JVM, which stays warm from run to run. Its load may take longer than a Peer's run."""

    name = "streams"
    verbatim = False

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            java_command("DiskJob", HEAP_MIB),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def finish(self, run: Run) -> Figures:
        assert self._process.stdin and self._process.stdout
        print(run.description, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise SystemExit("Kafka Streams failed")
        return {**json.loads(answer), "rss_mib": peak_mib(self._process.pid)}

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


class LargeSide:
    """The side and each phase's orders, written once for all contenders."""

    def __init__(self, stack: Stack, rig: Rig, keys: int, max_state_mib: int) -> None:
        self._stack = stack
        self._rig = rig
        self._keys = keys
        self._max_state_mib = max_state_mib
        customer = json.loads(schema_path("customer").read_text())
        customer["fields"].append(NOTE)
        self._side = self._create("side", customer, keys)
        order = json.loads(schema_path("web").read_text())
        self._orders = {
            phase: self._create(
                phase, order, FIRST_ORDERS if phase == "load" else keys // KEYS_PER_LOOKUP
            )
            for phase in PHASES
        }
        self._side_bytes = self._program("side", self._describe("load"))["bytes"]
        for phase in PHASES:
            self._program("orders", self._describe(phase))

    def _create(self, name: str, schema: Figures, count: int) -> Figures:
        path = self._rig.folder / f"{name}.avsc"
        path.write_text(json.dumps(schema))
        topic = self._rig.topic(name, schema, PARTITIONS, KEPT)
        return {
            "name": topic.name,
            "schema": str(path),
            "schema_id": topic.schema_id,
            "count": count,
        }

    def _program(self, verb: str, description: Path) -> Figures:
        return run_program("disk", verb, description, preload=self._stack.preload)

    def _describe(self, phase: str, **more: object) -> Path:
        description = {
            "bootstrap": self._rig.kafka.bootstrap,
            "folder": str(self._rig.folder),
            "partitions": PARTITIONS,
            "keys": self._keys,
            "max_state": self._max_state_mib * MIB,
            "skewed": phase == "skewed",
            "inputs": [self._orders[phase]],
            "side": self._side,
        }
        path = self._rig.folder / "dataset.json"
        path.write_text(json.dumps(description | more))
        return path

    def _prepare(self, rig: Rig, phase: str) -> Run:
        topic = rig.topic(phase, None, PARTITIONS, KEPT)
        state = str(rig.folder / "state")
        side = {"topic": self._side["name"], "match": {"stream": "customer_id", "side": "id"}}
        job = rig.job(
            [{"topic": self._orders[phase]["name"]}, side],
            topic,
            mode="enrich",
            kafka={"session.timeout.ms": None, "heartbeat.interval.ms": None},
            state={"dir": state},
            enrich={"max_state": f"{self._max_state_mib}MiB"},
        )
        schema = rig.folder / "output.avsc"
        schema.write_text(rig.command("plan", job, "--schema").stdout)
        schema_id = topic.register(json.loads(schema.read_text()))
        output = {"name": topic.name, "schema": str(schema), "schema_id": schema_id}
        description = self._describe(phase, output=output, name=job.settings["name"], state=state)
        return Run(job, description, topic)

    def _finish(self, contender: Contender, run: Run) -> Figures:
        """Adds the time from the launch until a waiting reader has a committed record."""
        reader = self._stack.kafka.new_consumer(enable_partition_eof=False)
        with closing(reader), ThreadPoolExecutor() as pool:
            reader.assign([TopicPartition(run.output.name, p, 0) for p in range(PARTITIONS)])
            reader.poll(1)
            launch = time.monotonic()
            cost = pool.submit(contender.finish, run)
            while (message := reader.poll(1)) is None and not cost.done():
                continue
            if message is None:
                cost.result()
                message = reader.poll(10)
            seconds = time.monotonic() - launch
            if message is None or message.error():
                raise SystemExit(f"{contender.name} committed no record")
            reader.unassign()
            return cost.result() | {"first_record_s": seconds}

    def measure(self, contender: Contender) -> Iterator[tuple[str, Figures]]:
        with self._stack.rig() as rig:
            for phase in PHASES:
                run = self._prepare(rig, phase)
                os.sync()  # or the kernel would write out the last step during this one
                cost = self._finish(contender, run)
                orders = self._program("check", run.description)["records"]
                files = (path for path in (rig.folder / "state").rglob("*") if path.is_file())
                sizes = {
                    "records": orders + (self._keys if phase == "load" else 0),
                    "max_state_mib": self._max_state_mib,
                    "disk_over_data": sum(path.stat().st_size for path in files) / self._side_bytes,
                }
                yield phase, sizes | cost


def disk(bench: "Bench") -> Iterator[tuple[str, str, Figures]]:
    """One turn each, on the first librdkafka alone. The tenth comes first, and warms the JVM."""
    keys = bench.records * KEYS_PER_RECORD
    max_state_mib = max(1, FULL_MAX_STATE_MIB * keys // FULL_KEYS)
    with ExitStack() as held:
        contenders: list[Contender] = [*bench.ours[:1]]
        if bench.with_streams:
            contenders.append(held.enter_context(closing(StreamsOnDisk())))
        for case, count in {"disk_tenth": keys // 10, "disk": keys}.items():
            with bench.stack.rig() as rig:
                side = LargeSide(bench.stack, rig, count, max_state_mib)
                for contender in contenders:
                    for phase, sample in side.measure(contender):
                        yield f"{case}_{phase}", contender.name, sample


def figures(results: "Results") -> dict[str, float]:
    """Leaves out those whose contenders were not run."""
    ours = f"avroweld@{results.versions[0]}"

    def of(phase: str, figure: str, contender: str = ours) -> float:
        return results.median(f"disk_{phase}", contender, figure)

    def microseconds(*phases: str, contender: str = ours) -> float:
        cpu_s = sum(of(phase, "cpu_s", contender) for phase in phases)
        return cpu_s * 1e6 / sum(of(phase, "records", contender) for phase in phases)

    def lead(*phases: str) -> float:
        return microseconds(*phases, contender="streams") / microseconds(*phases)

    formulas: dict[str, Callable[[], float]] = {
        "disk_vs_streams": lambda: lead(*PHASES),
        "disk_load_vs_streams": lambda: lead("load"),
        "disk_even_vs_streams": lambda: lead("even"),
        "disk_skewed_vs_streams": lambda: lead("skewed"),
        "disk_rss_over_max_state_mib": lambda: max(
            of(phase, "rss_mib") - of(phase, "max_state_mib") for phase in PHASES
        ),
        "warm_start_vs_cold": lambda: (
            of("load", "first_record_s") / max(of(phase, "first_record_s") for phase in PHASES[1:])
        ),
        "disk_use_over_data": lambda: of("skewed", "disk_over_data"),
        "disk_streams_use_over_data": lambda: of("skewed", "disk_over_data", "streams"),
        "disk_cpu_us_per_record": lambda: microseconds(*PHASES),
        "disk_cpu_us_at_a_tenth": lambda: microseconds(*(f"tenth_{phase}" for phase in PHASES)),
    }
    found = {}
    for name, formula in formulas.items():
        with suppress(KeyError):
            found[name] = round(formula(), 4)
    return found
