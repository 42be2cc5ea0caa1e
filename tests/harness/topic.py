"""A Kafka topic with its value subject: write Avro to it, and read what is committed."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import NewPartitions, NewTopic, OffsetSpec

from harness.kafka import Kafka
from harness.registry import Registry
from harness.schemas import Schema
from harness.waiting import PATIENCE_S, wait_for


@dataclass(slots=True)
class Record:
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    data: bytes | None
    headers: list[tuple[str, bytes | None]]
    registry: Registry

    @property
    def value(self) -> Any:
        """Decoded by the schema that it names; None for a tombstone."""
        return None if self.data is None else self.registry.decode(self.data)

    def header(self, name: str) -> str | None:
        value = dict(self.headers).get(name)
        return None if value is None else value.decode()


class Topic:
    """`check` is called while waiting, and raises if there is no point in going on."""

    def __init__(
        self, kafka: Kafka, registry: Registry, name: str, check: Callable[[], None]
    ) -> None:
        self.name = name
        self.subject = f"{name}-value"
        self.partitions = 0
        self.schema_id = 0
        self._kafka = kafka
        self._registry = registry
        self._check = check

    def create(self, partitions: int, config: Mapping[str, object]) -> None:
        settings = {name: str(value) for name, value in config.items()}
        request = NewTopic(self.name, partitions, config=settings)
        self._kafka.admin.create_topics([request])[self.name].result()
        self._await_partitions(partitions)

    def grow(self, partitions: int) -> None:
        self._kafka.admin.create_partitions([NewPartitions(self.name, partitions)])[
            self.name
        ].result()
        self._await_partitions(partitions)

    def delete(self) -> None:
        self._kafka.admin.delete_topics([self.name])[self.name].result()
        wait_for(lambda: self.name not in self._kafka.admin.list_topics().topics, "the deletion")

    def register(self, schema: Schema) -> int:
        """Adds a version, with which `send` writes from now on."""
        self.schema_id = self._registry.register(self.subject, schema)
        return self.schema_id

    def schema(self) -> Schema:
        return self._registry.latest(self.subject)

    def enqueue(
        self,
        value: object,
        schema_id: int | None = None,
        producer: Producer | None = None,
        **envelope: Any,
    ) -> None:
        """`send` without the wait for the broker. Call Kafka.flush after the last."""
        if value is not None and not isinstance(value, bytes):
            value = self._registry.encode(schema_id or self.schema_id, value)
        (self._kafka.producer if producer is None else producer).produce(
            self.name, value, **envelope
        )

    def send(self, *values: object, **options: Any) -> None:
        """Bytes go as they are, None as a tombstone, all else as framed Avro.

        Options: schema_id, key, partition, timestamp (ms), headers.
        """
        self.send_all(values, **options)

    def send_all(self, values: Iterable[object], **options: Any) -> None:
        for value in values:
            self.enqueue(value, **options)
        self._kafka.flush()

    def ends(self) -> list[int]:
        """Each partition's end offset, open transactions included."""
        return wait_for(self._ends_if_led, f"the leaders of {self.name}")

    def delete_before(self, partition: int, offset: int) -> None:
        """What retention does."""
        request = [TopicPartition(self.name, partition, offset)]
        for future in self._kafka.admin.delete_records(request).values():
            future.result()

    def read(self) -> list[Record]:
        """All committed records by partition and offset, once those written so far are decided."""
        ends = self.ends()
        return self._read(lambda _, reached: all(map(int.__ge__, reached, ends)), "its end")

    def values(self) -> list[Any]:
        return [record.value for record in self.read()]

    def await_records(self, count: int) -> list[Record]:
        """At least `count` committed records, by partition and offset."""
        return self._read(lambda records, _: len(records) >= count, f"{count} records")

    def await_values(self, count: int) -> list[Any]:
        return [record.value for record in self.await_records(count)]

    def _await_partitions(self, count: int) -> None:
        """Asking a client for the topic also renews what it has cached."""

        def known() -> bool:
            clients = (self._kafka.admin, self._kafka.producer)
            topics = [client.list_topics(self.name, PATIENCE_S).topics for client in clients]
            return all(len(each[self.name].partitions) == count for each in topics)

        self.partitions = count
        wait_for(lambda: known() and self._ends_if_led(), f"{count} partitions of {self.name}")

    def _ends_if_led(self) -> list[int] | None:
        request = {
            TopicPartition(self.name, p): OffsetSpec.latest() for p in range(self.partitions)
        }
        futures = self._kafka.admin.list_offsets(
            request, isolation_level=IsolationLevel.READ_UNCOMMITTED, request_timeout=10
        )
        try:
            return [futures[partition].result().offset for partition in request]
        except KafkaException:
            self._kafka.admin.list_topics(self.name, PATIENCE_S)
            return None

    def _read(self, enough: Callable[[list[Record], list[int]], bool], what: str) -> list[Record]:
        records: list[Record] = []
        reached = [0] * self.partitions
        deadline = time.monotonic() + PATIENCE_S
        with closing(self._kafka.new_consumer()) as consumer:
            consumer.assign(
                [TopicPartition(self.name, p, OFFSET_BEGINNING) for p in range(self.partitions)]
            )
            while not enough(records, reached):
                messages = consumer.consume(10_000, 0.05)
                if messages:
                    deadline = time.monotonic() + PATIENCE_S
                self._check()
                assert time.monotonic() < deadline, (
                    f"{self.name} has {len(records)} committed records; waited in vain for {what}"
                )
                for message in messages:
                    self._take(message, records, reached)
        return sorted(records, key=lambda record: (record.partition, record.offset))

    def _take(self, message: Any, records: list[Record], reached: list[int]) -> None:
        partition, offset = message.partition(), message.offset()
        if message.error() is None:
            envelope = (message.timestamp()[1], message.key(), message.value())
            records.append(
                Record(partition, offset, *envelope, message.headers() or [], self._registry)
            )
            reached[partition] = offset + 1
        elif message.error().code() == KafkaError._PARTITION_EOF:
            reached[partition] = offset
