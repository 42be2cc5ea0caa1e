"""One job of each mode, the records that feed it, and the results that those must give."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from confluent_kafka import Producer

from chaos.checker import Content, Expectation, Found, Origin, Violation, check
from harness import Job, Record, Rig, record

PARTITIONS = 4
KEYS = 200
ZONES = 5
RECORDS_PER_TICK = 20
TICK_MS = 100

Value = dict[str, Any]


@dataclass(frozen=True)
class Version:
    number: int
    schema_id: int


class Input:
    """A topic whose schema gains a nullable field with each version."""

    def __init__(self, rig: Rig, name: str, index: int, **fields: str) -> None:
        self.topic = rig.topic(name, partitions=PARTITIONS)
        self.index = index
        self.version = Version(0, 0)
        self._fields = fields
        self._stem = name.replace("-", "_")
        self._counts: Counter[int] = Counter()
        self.version = self.register_next()

    def register_next(self) -> Version:
        """Records are written with it once it is assigned to `version`."""
        number = self.version.number + 1
        added = {name: (["null", "long"], None) for name in self._added_fields(number)}
        # Its own namespace, as the registry gives equal schemas one id.
        name = f"{self.topic.name.partition('.')[0]}.{self._stem}"
        return Version(number, self.topic.register(record(name, **self._fields, **added)))

    def make(self, random: Random) -> tuple[Value, int]:
        version = self.version
        value: Value = {name: random.getrandbits(40) for name in self._added_fields(version.number)}
        for name, kind in self._fields.items():
            number = random.getrandbits(20)
            value[name] = number if kind == "int" else f"é{number}"
        return value, version.schema_id

    def next_origin(self, partition: int) -> Origin:
        self._counts[partition] += 1
        return Origin(self.index, partition, self._counts[partition])

    def _added_fields(self, number: int) -> list[str]:
        return [f"{self._stem}_{n}" for n in range(1, number)]


class Workload(ABC):
    """`tick` runs on the feeding thread; the rest, on the main one."""

    name: str
    mode: str
    has_sides = True
    inputs: list[Input]

    def __init__(self, rig: Rig, random: Random) -> None:
        self.rig = rig
        self.random = random
        self.expected = Expectation()
        self.out = rig.topic(f"{self.name}-out", partitions=PARTITIONS)
        self.dead = rig.topic(f"{self.name}-dead")
        self.now_ms = int(time.time() * 1000) - 86_400_000

    def job(self, **settings: Any) -> Job:
        job = self.rig.job(
            [each.topic for each in self.inputs],
            self.out,
            self.name,
            mode=self.mode,
            dead_letter={"topic": self.dead},
            **settings,
        )
        job.update(**self.own_settings())
        return job

    def own_settings(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def tick(self) -> None:
        """Enqueues the next few records."""

    def result(self, value: Value, key: bytes) -> Value:
        """What the job makes of a record that is written now, less its null fields."""
        return value

    def result_count(self) -> int:
        return len(self.expected.results)

    def settle(self, supervise: Callable[[], None]) -> None:  # noqa: B027 - most need no time
        """Waits for results that no input record asks for. The feeding has stopped."""

    def advance(self, progress: float) -> None:  # noqa: B027 - most modes have no phases
        """Told how much of the round has passed, from 0 to 1."""

    def violations(self) -> list[Violation]:
        results = [_found(r, r.timestamp, without_nulls(r.value)) for r in self.out.read()]
        # A dead letter has the time of its rejection.
        dead_letters = [_found(r, None, r.data) for r in self.dead.read()]
        return check(self.expected, results, dead_letters)

    def random_key(self) -> bytes:
        return b"key-%d" % self.random.randrange(KEYS)

    def write(self, source: Input, producer: Producer | None = None, emitted: bool = True) -> None:
        """One record in fifty is bad. Low partitions get more."""
        origin = source.next_origin(min(self.random.choices(range(PARTITIONS), k=2)))
        key, (value, schema_id) = self.random_key(), source.make(self.random)
        data = self.rig.registry.encode(schema_id, value)
        if self.random.random() < 0.02:
            data = self.random.choice([data[:-1], data + b"\0", b"\1" + data])
            ledger, outcome = self.expected.dead_letters, Content(key, None, data)
        else:
            ledger, outcome = (
                self.expected.results,
                Content(key, self.now_ms, self.result(value, key)),
            )
        if emitted:
            ledger[origin] = outcome
        source.topic.enqueue(
            data,
            producer=producer,
            key=key,
            partition=origin.partition,
            timestamp=self.now_ms,
            headers={"origin": " ".join(map(str, origin))},
        )


class Merge(Workload):
    """Two inputs that disagree on the type of `amount`."""

    name = mode = "merge"
    has_sides = False

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random)
        self.inputs = [
            Input(rig, "web", 0, amount="int", url="string"),
            Input(rig, "store", 1, till="int", amount="string"),
        ]

    def tick(self) -> None:
        self.now_ms += TICK_MS
        for _ in range(RECORDS_PER_TICK):
            self.write(self.random.choice(self.inputs))

    def result(self, value: Value, key: bytes) -> Value:
        return value | {"amount": str(value["amount"])}


class Append(Workload):
    """Two heads and a tail, joined to a table as of event time and by that to a second one.

    A head ends in an open transaction, which holds back the switch. The second head goes back in
    time, further than the history that the join has kept.
    """

    name = mode = "append"

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random)
        self.expected.inputs_in_turn = True
        names = ("archive", "history", "live")
        self.inputs = [Input(rig, name, n, amount="int") for n, name in enumerate(names)]
        self.ends_are_stored = False
        self._rates = rig.topic("rates", record("Rate", rate="int", zone="int"), PARTITIONS)
        self._zones = rig.topic("zones", record("Zone", id="long", label="string"))
        self._zones.send_all({"id": n, "label": f"zone {n}"} for n in range(ZONES))
        self._table: dict[bytes, Value] = {}
        self._gates: list[Producer] = []
        for head in reversed(self.inputs[:-1]):
            self.now_ms += 60_000
            self._change_rates(KEYS)
            self._gates.insert(0, self._fill(head))

    def own_settings(self) -> dict[str, Any]:
        sides = [
            {"topic": self._rates, "match": "key", "as_of": "event_time"},
            {"topic": self._zones, "fields": ["label"], "match": {"stream": "zone", "side": "id"}},
        ]
        return {"append": {"layout": "merge"}, "sides": sides, "enrich": {"history": "5s"}}

    def tick(self) -> None:
        self.now_ms += TICK_MS
        self._change_rates(2)
        for _ in range(RECORDS_PER_TICK):
            self.write(self.inputs[-1])
        if self.ends_are_stored:
            self.write(self.random.choice(self.inputs[:-1]), emitted=False)

    def result(self, value: Value, key: bytes) -> Value:
        return value | self._table.get(key, {})

    def advance(self, progress: float) -> None:
        self.ends_are_stored = True
        while self._gates and progress >= 1 - len(self._gates) / len(self.inputs):
            self._gates.pop(0).commit_transaction()

    def _change_rates(self, count: int) -> None:
        for _ in range(count):
            key, zone = self.random_key(), self.random.randrange(ZONES)
            value = {"rate": self.random.getrandbits(20), "zone": zone}
            self._table[key] = value | {"label": f"zone {zone}"}
            self._rates.enqueue(value, key=key, timestamp=self.now_ms)
        self.rig.kafka.flush()

    def _fill(self, head: Input) -> Producer:
        for _ in range(3000):
            self.write(head)
        self.rig.kafka.flush()
        gate = self.rig.open_transaction(f"gate-{head.index}")
        for _ in range(3000):
            self.write(head, gate)
        gate.flush()
        return gate


class Enrich(Workload):
    """A table by key, as of event time, with deletes and a history that is soon pruned."""

    name = mode = "enrich"

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random)
        self.inputs = [
            Input(rig, "readings", 0, reading="int"),
            Input(rig, "devices", 1, site="string"),
        ]
        self._table: dict[bytes, Value] = {}

    def own_settings(self) -> dict[str, Any]:
        stream, side = (each.topic for each in self.inputs)
        inputs = [{"topic": stream}, {"topic": side, "match": "key", "as_of": "event_time"}]
        return {"inputs": inputs, "enrich": {"history": "5s"}}

    def tick(self) -> None:
        stream, side = self.inputs
        self.now_ms += TICK_MS
        for _ in range(RECORDS_PER_TICK // 2):
            key, (value, schema_id) = self.random_key(), side.make(self.random)
            deleted = self.random.random() < 0.1
            self._table[key] = {} if deleted else value
            side.topic.enqueue(
                None if deleted else value, schema_id, key=key, timestamp=self.now_ms
            )
        # The result is promised only for side events that are in Kafka already.
        self.rig.kafka.flush()
        for _ in range(RECORDS_PER_TICK):
            self.write(stream)

    def result(self, value: Value, key: bytes) -> Value:
        return value | self._table.get(key, {})


def without_nulls(value: Value) -> Value:
    return {name: item for name, item in value.items() if item is not None}


def _found(each: Record, timestamp: int | None, value: object) -> Found:
    origin = Origin(*map(int, (each.header("origin") or "").split()))
    return Found(origin, each.partition, Content(each.key, timestamp, value))
