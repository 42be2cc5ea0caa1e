"""Input topics. Their values are encoded ahead, so that millions of records cost little."""

from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from chaos.checker import Origin
from harness import Rig, record
from harness.change_events import PLACEHOLDER, envelope, event
from harness.schemas import Schema

PARTITIONS = 4
# The backlog lies in the others. So a new schema reaches a job at once, not after its backlog.
LIVE_PARTITION = 3
SAMPLES = 64
OUTPUT_LIMIT_BYTES = 16_000

Value = dict[str, Any]


class Sample(NamedTuple):
    value: Value
    data: bytes


@dataclass(frozen=True)
class Version:
    number: int
    schema_id: int
    samples: list[Sample]
    bad: list[bytes]
    too_large: Sample


class Input:
    """A topic whose schema gains a nullable field with each version. Its last field is a string."""

    def __init__(self, rig: Rig, random: Random, name: str, index: int, **fields: str) -> None:
        self.topic = rig.topic(name, partitions=PARTITIONS)
        self.index = index
        self._registry = rig.registry
        self._random = Random(random.random())
        self._fields = fields
        self._name = name
        self._counts = [0] * PARTITIONS
        self.version = self._register(1)

    def register_next(self) -> Version:
        """Records are written with it once it is assigned to `version`."""
        return self._register(self.version.number + 1)

    def next_origin(self, partition: int) -> Origin:
        self._counts[partition] += 1
        return Origin(self.index, partition, self._counts[partition])

    def schema(self, fields: dict[str, Schema]) -> dict[str, Any]:
        return record(self._name, **fields)

    def encode(self, schema_id: int, value: Value) -> bytes:
        return self._registry.encode(schema_id, value)

    def bad_records(self, schema_id: int, good: Sample) -> list[bytes]:
        return [good.data[:-1], good.data + b"\0", b"\1" + good.data]

    def _register(self, number: int) -> Version:
        added = [f"{self._name}_{n}" for n in range(1, number)]
        schema = self.schema(self._fields | dict.fromkeys(added, (["null", "long"], None)))
        # Its own namespace, as the registry gives equal schemas one id.
        schema_id = self.topic.register(schema | {"namespace": self.topic.name.partition(".")[0]})
        values = [self._value(added) for _ in range(SAMPLES)]
        # Too large however it is compressed.
        noise = self._random.randbytes(OUTPUT_LIMIT_BYTES).hex()
        values.append(values[0] | {list(self._fields)[-1]: noise})
        *samples, too_large = (Sample(each, self.encode(schema_id, each)) for each in values)
        bad = self.bad_records(schema_id, samples[0])
        return Version(number, schema_id, samples, bad, too_large)

    def _value(self, added: list[str]) -> Value:
        value: Value = {name: self._random.getrandbits(40) for name in added}
        for name, kind in self._fields.items():
            number = self._random.getrandbits(20)
            value[name] = number if kind == "int" else f"é{number}"
        return value


class ChangeEventInput(Input):
    """Accounts, in Debezium's envelopes."""

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random, "accounts", 0, balance="int", owner="string")

    def schema(self, fields: dict[str, Schema]) -> dict[str, Any]:
        return envelope(**fields)

    def encode(self, schema_id: int, value: Value) -> bytes:
        return self._registry.encode(schema_id, event(self._random.choice("cru"), value))

    def bad_records(self, schema_id: int, good: Sample) -> list[bytes]:
        # In a row that is filtered out, the placeholder does no harm.
        unavailable = self.encode(schema_id, good.value | {"balance": 1, "owner": PLACEHOLDER})
        truncate = self._registry.encode(schema_id, event("t"))
        return [*super().bad_records(schema_id, good), unavailable, truncate]

    def delete_event(self) -> bytes:
        version = self.version
        return self._registry.encode(version.schema_id, event("d", None, version.samples[0].value))
