"""What is measured: topics full of made-up records, and the job that reads them."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import Job, Rig, Topic
from harness.kafka import Kafka
from harness.registry import Registry
from harness.service import ROOT

SCHEMAS = Path(__file__).with_name("schemas")
PROGRAMS = ROOT / "build/bench"

ORDERS = ("web", "store", "partner")
CHANGES = ("change_eu", "change_us")
PARTITIONS = 4
RECORDS_PER_KEY = 5
WIDE_SHARE = 3
FAR_PARTITIONS = 48

Figures = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    mode: str
    inputs: Sequence[tuple[str, int]]  # a schema's name and a number of records
    side: str | None = None
    partitions: int = PARTITIONS
    records_per_key: int = RECORDS_PER_KEY
    topic_config: Mapping[str, object] = field(default_factory=dict)
    compression: str = "none"  # of the inputs and the output
    headers: bool = False
    # More for the job file: at its top, and in each input, the side and the output.
    settings: Figures = field(default_factory=dict)
    input_settings: Figures = field(default_factory=dict)
    side_settings: Figures = field(default_factory=dict)
    output_settings: Figures = field(default_factory=dict)

    @property
    def unwraps(self) -> bool:
        return "unwrap" in self.input_settings

    @property
    def records(self) -> int:
        return sum(count for _, count in self.inputs)

    @property
    def keys(self) -> int:
        return max(1, self.records // self.records_per_key)


def spread(schemas: Sequence[str], records: int) -> list[tuple[str, int]]:
    """Equally long inputs that hold at least `records` together."""
    return [(schema, -(-records // len(schemas))) for schema in schemas]


def throughput_workloads(records: int) -> dict[str, Workload]:
    return {
        "merge": Workload("merge", spread(ORDERS, records)),
        "append": Workload("append", spread(["web", "web"], records)),
        "enrich": Workload("enrich", [("web", records)], side="customer"),
        "wide": Workload("merge", spread(CHANGES, records // WIDE_SHARE)),
        "cdc": Workload(
            "merge",
            spread(CHANGES, records // WIDE_SHARE),
            input_settings={
                "unwrap": "debezium",
                "where": "id % 10 <> 0",
                "compute": {"email": "sha256(email)"},
            },
            output_settings={"key": {"shard": "split_part($topic, '.', 2)", "id": "id"}},
        ),
    }


def far_workload(records: int) -> Workload:
    inputs = spread(ORDERS, records)
    return Workload("merge", inputs, partitions=FAR_PARTITIONS, compression="lz4", headers=True)


def schema_path(name: str) -> Path:
    return SCHEMAS / f"{name}.avsc"


def run_program(name: str, *arguments: object, preload: str = "") -> Figures:
    """Runs one of the benchmark's C programs, which print their figures as JSON."""
    command = ["env", f"LD_PRELOAD={preload}", str(PROGRAMS / name), *map(str, arguments)]
    figures: Figures = json.loads(subprocess.check_output(command))
    return figures


@dataclass(frozen=True)
class Route:
    """A contender's way to the broker, by TLS through a relay."""

    bootstrap: str
    authority: Path
    relay_pid: int


@dataclass(frozen=True)
class Run:
    """One pass over a dataset. `description` is the job for every program but avroweld."""

    job: Job
    description: Path
    output: Topic


@dataclass(frozen=True)
class Stack:
    kafka: Kafka
    registry: Registry
    preload: str  # the librdkafka that loads and checks; empty for the system's

    @contextmanager
    def rig(self) -> Iterator[Rig]:
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Rig(self.kafka, self.registry, Path(folder))) as rig,
        ):
            yield rig

    @contextmanager
    def dataset(self, workload: Workload) -> Iterator["Dataset"]:
        """Its topics are empty at first, and deleted at the end."""
        with self.rig() as rig:
            yield Dataset(self, rig, workload)


class Dataset:
    def __init__(self, stack: Stack, rig: Rig, workload: Workload) -> None:
        self.workload = workload
        self._stack = stack
        self._rig = rig
        self._inputs: list[Figures] = []
        first = 0
        for index, (schema, count) in enumerate(workload.inputs):
            self._inputs.append(self._create(f"in{index}", schema, first, count))
            first += count
        self._side = workload.side and self._create("side", workload.side, 0, workload.keys)

    def _create(self, name: str, schema: str, first: int, count: int) -> Figures:
        path = schema_path(schema)
        topic = self._rig.topic(
            name, json.loads(path.read_text()), self.workload.partitions, self.workload.topic_config
        )
        return {
            "name": topic.name,
            "schema": str(path),
            "schema_id": topic.schema_id,
            "first": first,
            "count": count,
        }

    def _describe(self, rig: Rig, output: Figures | None, route: Route | None = None) -> Path:
        description = {
            "bootstrap": rig.kafka.bootstrap,
            "route": route and {"bootstrap": route.bootstrap, "authority": str(route.authority)},
            "compression": self.workload.compression,
            "headers": self.workload.headers,
            "folder": str(rig.folder),
            "mode": self.workload.mode,
            "partitions": self.workload.partitions,
            "keys": self.workload.keys,
            "unwraps": self.workload.unwraps,
            "inputs": self._inputs,
            "side": self._side,
            "output": output,
        }
        path = rig.folder / "dataset.json"
        path.write_text(json.dumps(description))
        return path

    def _job(self, rig: Rig, output: Topic, route: Route | None = None) -> Job:
        workload = self.workload
        inputs = [{"topic": topic["name"], **workload.input_settings} for topic in self._inputs]
        if self._side:
            match = {"stream": "customer_id", "side": "id"}
            inputs.append({"topic": self._side["name"], "match": match, **workload.side_settings})
        kafka: Figures = {
            # None restores the defaults that the tests change.
            "session.timeout.ms": None,
            "heartbeat.interval.ms": None,
            "check.crcs": True,  # 0.1.0 does not by default
            "compression.type": workload.compression,
        }
        if route:
            kafka |= {
                "bootstrap.servers": route.bootstrap,
                "security.protocol": "ssl",
                "ssl.ca.location": str(route.authority),
            }
        return rig.job(
            inputs,
            {"topic": output, **workload.output_settings},
            mode=workload.mode,
            kafka=kafka,
            **workload.settings,
        )

    def load(self) -> Figures:
        return run_program("load", self._describe(self._rig, None), preload=self._stack.preload)

    @contextmanager
    def run(
        self,
        verbatim: bool = False,
        output_config: Mapping[str, object] | None = None,
        route: Route | None = None,
        partitions: int | None = None,
    ) -> Iterator[Run]:
        """A new group and output topic. Unless records stay `verbatim`, the output schema is
        registered beforehand, so that every contender writes the same bytes."""
        with self._stack.rig() as rig:
            topic = rig.topic("out", None, partitions or self.workload.partitions, output_config)
            job = self._job(rig, topic, route)
            output: Figures = {"name": topic.name, "partitions": topic.partitions}
            if not verbatim:
                schema = rig.folder / "output.avsc"
                schema.write_text(rig.command("plan", job, "--schema").stdout)
                schema_id = topic.register(json.loads(schema.read_text()))
                output |= {"schema": str(schema), "schema_id": schema_id}
            if self.workload.unwraps:
                key = schema_path("shard_key")  # for the peers; avroweld registers its own
                key_id = rig.registry.register(f"{topic.name}-peers", json.loads(key.read_text()))
                output["key"] = {"schema": str(key), "schema_id": key_id}
            yield Run(job, self._describe(rig, output, route), topic)

    def check(self, run: Run) -> Figures:
        return run_program("check", run.description, preload=self._stack.preload)
