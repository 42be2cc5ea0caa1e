"""The kinds of job in which each input record has its own outcome."""

from random import Random
from typing import Any

from confluent_kafka import Producer

from chaos.checker import Content
from chaos.inputs import LIVE_PARTITION, PARTITIONS, ChangeEventInput, Input, Value
from chaos.workload import KEYS, RECORDS_PER_TICK, SCHEMAS_IN_BACKLOG, Workload
from harness import Rig, record

ZONES = 5
# Few, since each start reads them again.
SIDE_CHANGES_PER_PART = 150
SIDE_CHANGES_PER_TICK = 0.2
GATED_RECORDS = 300


class Merge(Workload):
    """Two inputs that disagree on the type of `amount`.

    It compresses, so only the broker can tell that a record is too large, and refuses its batch.
    """

    name = "merge"

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random)
        self.inputs = [
            Input(rig, random, f"{self.name}_web", 0, amount="int", url="string"),
            Input(rig, random, f"{self.name}_store", 1, till="int", amount="string"),
        ]

    def own_settings(self) -> dict[str, Any]:
        return {"kafka": {"compression.type": "lz4"}}

    def write_some(self, count: int) -> None:
        for _ in range(count):
            self.write(self.inputs[self.random.random() < 0.4])

    def result(self, value: Value, key: bytes) -> Value:
        return value | {"amount": str(value["amount"])}


class TimeOrder(Merge):
    """The order is promised only among records that are in Kafka already: the backlog."""

    name = "time_order"

    def own_settings(self) -> dict[str, Any]:
        self.expected.in_time_order = range(LIVE_PARTITION)
        return {"merge": {"order": "time"}}


class Append(Workload):
    """Two heads and a tail, joined to a table as of event time and by that to a second one.

    A head ends in an open transaction, which holds back the switch. The second head goes back in
    time, further than the history that the join has kept.
    """

    name = "append"
    has_sides = True

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random)
        self.expected.inputs_in_turn = True
        self.inputs = [
            Input(rig, random, name, n, amount="int", note="string")
            for n, name in enumerate(("archive", "history", "live"))
        ]
        self._ends_are_stored = False
        self._rates = rig.topic("rates", record("Rate", rate="int", zone="int"), PARTITIONS)
        self._zones = rig.topic("zones", record("Zone", id="long", label="string"))
        self._zones.send_all({"id": n, "label": f"zone {n}"} for n in range(ZONES))
        self._table: dict[bytes, Value] = {}
        self._gates: list[Producer] = []

    def own_settings(self) -> dict[str, Any]:
        sides = [
            {"topic": self._rates, "match": "key", "as_of": "event_time"},
            {"topic": self._zones, "fields": ["label"], "match": {"stream": "zone", "side": "id"}},
        ]
        return {
            "mode": "append",
            "append": {"layout": "merge"},
            "sides": sides,
            "enrich": {"history": "5s"},
        }

    def write_backlog(self, count: int) -> None:
        archive, history, live = self.inputs
        for source in (history, archive, live):
            self.now_ms += 60_000
            for _ in range(SIDE_CHANGES_PER_PART):
                self._change_rate()
            for part in range(SCHEMAS_IN_BACKLOG):
                if part > 0:
                    source.version = source.register_next()
                for _ in range(count // len(self.inputs) // SCHEMAS_IN_BACKLOG):
                    self.write(source)
            if source is not live:
                self._gates.insert(0, self._gate(source))

    def write_some(self, count: int) -> None:
        if self.random.random() < SIDE_CHANGES_PER_TICK:
            self._change_rate()
            # The result is promised only for side events that are in Kafka already.
            self.rig.kafka.flush()
        for _ in range(count):
            self.write(self.inputs[-1])
        if self._ends_are_stored:
            self.write(self.random.choice(self.inputs[:-1]), emitted=False)

    def result(self, value: Value, key: bytes) -> Value:
        return value | self._table.get(key, {})

    def advance(self, progress: float) -> None:
        self._ends_are_stored = True
        while self._gates and progress >= 1 - len(self._gates) / len(self.inputs):
            self._gates.pop(0).commit_transaction()

    def _change_rate(self) -> None:
        self.now_ms += 1
        (key, _), zone = self.random_key(), self.random.randrange(ZONES)
        value = {"rate": self.random.getrandbits(20), "zone": zone}
        self._table[key] = value | {"label": f"zone {zone}"}
        self._rates.enqueue(value, key=key, timestamp=self.now_ms)

    def _gate(self, head: Input) -> Producer:
        self.flush()
        gate = self.rig.open_transaction(f"gate-{head.index}")
        for _ in range(GATED_RECORDS):
            self.write(head, gate)
        gate.flush()
        return gate


class Enrich(Workload):
    """A partitioned table, as of event time, with deletes and a history that is soon pruned.

    A miss is dropped, so it gives neither a result nor a dead letter.
    """

    name = "enrich"
    has_sides = True

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random)
        self.inputs = [
            Input(rig, random, "readings", 0, reading="int", unit="string"),
            Input(rig, random, "devices", 1, site="string"),
        ]
        self._table: dict[bytes, Value | None] = {}
        for key, partition in KEYS:
            self._change_device(key, partition)

    def own_settings(self) -> dict[str, Any]:
        stream, side = (each.topic for each in self.inputs)
        join = {"match": "key", "as_of": "event_time", "on_miss": "drop", "partitioned": True}
        inputs = [{"topic": stream}, {"topic": side, **join}]
        return {"mode": "enrich", "inputs": inputs, "enrich": {"history": "5s"}}

    def write_some(self, count: int) -> None:
        between_changes = max(10, count // SIDE_CHANGES_PER_PART)
        for n in range(count):
            if n % between_changes == 0:
                self._change_device(*self.random_key())
            self.write(self.inputs[0])

    def tick(self) -> None:
        if self.random.random() < SIDE_CHANGES_PER_TICK:
            self._change_device(*self.random_key())
            # The result is promised only for side events that are in Kafka already.
            self.rig.kafka.flush()
        for _ in range(RECORDS_PER_TICK):
            self.write(self.inputs[0])

    def result(self, value: Value, key: bytes) -> Value | None:
        device = self._table[key]
        return None if device is None else value | device

    def _change_device(self, key: bytes, partition: int) -> None:
        self.now_ms += 1
        side, deleted = self.inputs[1], self.random.random() < 0.1
        value, data = (None, None) if deleted else self.random.choice(side.version.samples)
        self._table[key] = value
        side.topic.enqueue(data, key=key, partition=partition, timestamp=self.now_ms)


class ChangeEvents(Workload):
    """Debezium's envelopes, some filtered out. A delete and its tombstone give one tombstone,
    whatever comes between the two."""

    name = "change_events"

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random)
        self._source = ChangeEventInput(rig, random)
        self.inputs = [self._source]

    def own_settings(self) -> dict[str, Any]:
        topic = self.inputs[0].topic
        return {"inputs": [{"topic": topic, "unwrap": "debezium", "where": "balance % 10 <> 0"}]}

    def write_some(self, count: int) -> None:
        source = self._source
        delete = source.delete_event()
        while count > 0:
            if self.random.random() < 0.2:
                key, partition = self.random_key()
                origin = self.send(source, key, partition, delete)
                self.expected.results[origin] = Content(key, self.now_ms, None)
                self.send(source, key, partition, None)
                count -= 2
            else:
                self.write(source)
                count -= 1

    def result(self, value: Value, key: bytes) -> Value | None:
        return value if value["balance"] % 10 else None
