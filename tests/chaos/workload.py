"""What all kinds of job share: the records that feed one, and the results that those must give."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from functools import lru_cache
from random import Random
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Producer, TopicPartition

from chaos.checker import Content, Expectation, Found, Origin, Violation, check
from chaos.inputs import LIVE_PARTITION, OUTPUT_LIMIT_BYTES, PARTITIONS, Input, Value
from harness import Job, Record, Rig, Topic, wait_for

KEYS = [(b"key-%d" % n, n % PARTITIONS) for n in range(200)]
LIVE_KEYS = [each for each in KEYS if each[1] == LIVE_PARTITION]
BACKLOG_KEYS = [each for each in KEYS if each[1] != LIVE_PARTITION]

RECORDS_PER_TICK = 10
BAD_SHARE = 0.02
TOO_LARGE_EVERY = 10_000
SCHEMAS_IN_BACKLOG = 3
# A broker never splits a batch, so this is the least that a fetch of a partition brings.
BATCH_BYTES = 8000
RECORD_OVERHEAD_BYTES = 33


class Workload(ABC):
    """`tick` runs on the feeding thread; the rest, on the main one."""

    name: str
    has_sides = False
    inputs: list[Input]

    def __init__(self, rig: Rig, random: Random) -> None:
        self.rig = rig
        self.random = random
        self.expected = Expectation()
        limit = {"max.message.bytes": OUTPUT_LIMIT_BYTES}
        self.out = rig.topic(f"{self.name}-out", partitions=PARTITIONS, config=limit)
        self.dead = rig.topic(f"{self.name}-dead")
        self.now_ms = int(time.time() * 1000) - 86_400_000
        self.producer = rig.kafka.new_producer(batch_size=BATCH_BYTES, linger_ms=200)
        self.bytes_written = 0
        self.counts: Counter[str] = Counter()
        self.ends_after_faults = [0] * PARTITIONS
        self._keys = BACKLOG_KEYS
        self._until_too_large = TOO_LARGE_EVERY // 10

    def job(self, **settings: Any) -> Job:
        topics = [each.topic for each in self.inputs]
        job = self.rig.job(topics, self.out, self.name, dead_letter={"topic": self.dead})
        job.update(**settings)
        job.update(**self.own_settings())
        return job

    def own_settings(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def write_some(self, count: int) -> None:
        """Enqueues about so many records, and side records that go with them."""

    def write_backlog(self, count: int) -> None:
        for part in range(SCHEMAS_IN_BACKLOG):
            for source in self.inputs if part > 0 else ():
                source.version = source.register_next()
            self.write_some(count // SCHEMAS_IN_BACKLOG)

    def go_live(self) -> None:
        self.flush()
        self._keys = LIVE_KEYS

    def tick(self) -> None:
        self.write_some(RECORDS_PER_TICK)

    def result(self, value: Value, key: bytes) -> Value | None:
        """What the job makes of a record that is written now, less its null fields; or nothing."""
        return value

    def settle(self, supervise: Callable[[], None]) -> None:  # noqa: B027 - most need no time
        """Waits for results that no input record asks for. The feeding has stopped."""

    def advance(self, progress: float) -> None:  # noqa: B027 - most modes have no phases
        """Told how much of the round has passed, from 0 to 1."""

    def violations(self) -> list[Violation]:
        decode = lru_cache(1 << 16)(self.decode)
        results = [found(r, r.timestamp, decode(r.data)) for r in self.read_results()]
        return check(self.expected, results, self.read_dead_letters())

    def decode(self, data: bytes | None) -> Value | None:
        value = {} if data is None else self.rig.registry.decode(data)
        return {name: item for name, item in value.items() if item is not None} if data else None

    def read_results(self) -> list[Record]:
        records, ends = self.out.read(), self.ends_after_faults
        self.counts["results"] = len(records)
        self.counts["under faults"] = sum(each.offset < ends[each.partition] for each in records)
        self.counts["records undone"] = self._count_written(self.out) - len(records)
        return records

    def read_dead_letters(self) -> list[Found]:
        """Without their timestamps, which are of the rejection."""
        records = self.dead.read()
        self.counts["dead letters"] = len(records)
        return [found(each, None, each.data) for each in records]

    def flush(self) -> None:
        wait_for(lambda: self.producer.flush(1) == 0, "the brokers to take the input")
        self.rig.kafka.flush()

    def random_key(self) -> tuple[bytes, int]:
        """With its partition, which is the same in every topic."""
        return self._keys[int(self.random.random() * len(self._keys))]

    def is_too_large_due(self) -> bool:
        self._until_too_large = (self._until_too_large - 1) % TOO_LARGE_EVERY
        return self._until_too_large == 0

    def write(self, source: Input, producer: Producer | None = None, emitted: bool = True) -> None:
        key, partition = self.random_key()
        version, dice = source.version, self.random.random()
        is_too_large = self.is_too_large_due()
        result: Value | None = None
        if dice < BAD_SHARE:
            data, is_dead = self.random.choice(version.bad), True
        elif is_too_large:
            value, data = version.too_large
            is_dead = self.result(value, key) is not None
            self.counts["too large"] += is_dead and emitted
        else:
            value, data = version.samples[int(dice * 1e9) % len(version.samples)]
            result, is_dead = self.result(value, key), False
        origin = self.send(source, key, partition, data, producer)
        if emitted and is_dead:
            self.expected.dead_letters[origin] = Content(key, None, data)
        elif emitted and result is not None:
            self.expected.results[origin] = Content(key, self.now_ms, result)

    def send(
        self,
        source: Input,
        key: bytes,
        partition: int,
        data: bytes | None,
        producer: Producer | None = None,
    ) -> Origin:
        """Each record is a millisecond later than the last."""
        self.now_ms += 1
        self.bytes_written += len(data or b"") + RECORD_OVERHEAD_BYTES
        origin = source.next_origin(partition)
        (self.producer if producer is None else producer).produce(
            source.topic.name,
            data,
            key,
            partition,
            timestamp=self.now_ms,
            headers=[("origin", b"%d %d %d" % origin)],
        )
        return origin

    def _count_written(self, topic: Topic) -> int:
        """Aborted records too."""
        count, unfinished = 0, topic.partitions
        with closing(self.rig.kafka.new_consumer(isolation_level="read_uncommitted")) as consumer:
            consumer.assign(
                [TopicPartition(topic.name, p, OFFSET_BEGINNING) for p in range(unfinished)]
            )
            while unfinished > 0:
                messages = wait_for(lambda: consumer.consume(10_000, 0.05), f"all of {topic.name}")
                ends = sum(each.error() is not None for each in messages)
                count, unfinished = count + len(messages) - ends, unfinished - ends
        return count


def found(each: Record, timestamp: int | None, value: object) -> Found:
    origin = Origin(*map(int, (dict(each.headers)["origin"] or b"").split()))
    return Found(origin, each.partition, Content(each.key, timestamp, value))
