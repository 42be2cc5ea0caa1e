"""All that one test owns: uniquely named topics, job files, proxies and processes."""

import json
import re
import ssl
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from confluent_kafka import ConsumerGroupTopicPartitions, Producer, TopicPartition

from harness.kafka import Kafka
from harness.proxy import RegistryProxy
from harness.registry import Registry
from harness.relay import KafkaRelay
from harness.schemas import Schema
from harness.service import Service
from harness.topic import Topic

# A sanitizer exits with 1, which many tests expect. GCC's UBSan does not give its own name.
SANITIZER_REPORT = re.compile("Sanitizer|: runtime error: ")


@dataclass
class Job:
    """Prints as the path of its file. A Topic anywhere in the settings stands for its name."""

    path: Path
    settings: dict[str, Any]

    def update(self, **settings: Any) -> None:
        """Rewrites the file. A map is laid over the section that it names; None removes."""
        for name, value in settings.items():
            if isinstance(value, Mapping):
                value = _without_none({**self.settings.get(name, {}), **value})
            self.settings = _without_none(self.settings | {name: value})
        self.path.write_text(json.dumps(self.settings, indent=2, default=lambda topic: topic.name))

    def __str__(self) -> str:
        return str(self.path)


class Rig:
    def __init__(self, kafka: Kafka, registry: Registry, folder: Path) -> None:
        self.kafka = kafka
        self.registry = registry
        self.folder = folder
        self.prefix = f"t{uuid.uuid4().hex[:10]}."
        self.services: list[Service] = []
        self._topics: list[Topic] = []
        self._proxies: list[RegistryProxy] = []
        self._relays: list[KafkaRelay] = []

    def topic(
        self,
        name: str,
        schema: Schema = None,
        partitions: int = 1,
        config: Mapping[str, object] | None = None,
    ) -> Topic:
        topic = Topic(self.kafka, self.registry, self.prefix + name, self.check_services)
        topic.create(partitions, config or {})
        self._topics.append(topic)
        if schema is not None:
            topic.register(schema)
        return topic

    def proxy(self, tls: ssl.SSLContext | None = None) -> RegistryProxy:
        """Give the job registry={"url": proxy.url}."""
        self._proxies.append(RegistryProxy(self.registry.url, tls))
        return self._proxies[-1]

    def relay(self) -> KafkaRelay:
        """Give the job kafka={"bootstrap.servers": relay.address}."""
        self._relays.append(KafkaRelay(self.kafka))
        return self._relays[-1]

    def open_transaction(self, name: str = "upstream") -> Producer:
        """A producer inside a transaction, which the broker leaves open for as long as it can."""
        producer = self.kafka.new_producer(
            transactional_id=self.prefix + name, transaction_timeout_ms=900_000
        )
        producer.init_transactions()
        producer.begin_transaction()
        return producer

    def job(
        self,
        inputs: Sequence[Topic | Mapping[str, Any]],
        output: Topic | Mapping[str, Any],
        name: str = "job",
        **settings: Any,
    ) -> Job:
        """A merge job on the test stack, with `settings` applied as by Job.update."""
        job = Job(
            self.folder / f"{name}.yaml",
            {
                "name": self.prefix + name,
                "mode": "merge",
                "kafka": {
                    "bootstrap.servers": self.kafka.bootstrap,
                    "session.timeout.ms": 6000,
                    "heartbeat.interval.ms": 500,
                },
                "registry": {"url": self.registry.url},
                "http": {"listen": "127.0.0.1:0"},
                "inputs": [_section(entry) for entry in inputs],
                "output": _section(output),
            },
        )
        job.update(**settings)
        return job

    def spawn(self, *arguments: object, **options: Any) -> Service:
        """Starts `avroweld ARGUMENTS`. The options are those of Service."""
        log_stem = self.folder / f"process-{len(self.services)}"
        self.services.append(Service(arguments, log_stem, **options))
        return self.services[-1]

    def command(self, *arguments: object, status: int = 0, **options: Any) -> Service:
        """Runs `avroweld ARGUMENTS` to its end, which must be `status`."""
        service = self.spawn(*arguments, **options)
        service.wait(status)
        return service

    def start(self, job: Job, *arguments: object, **options: Any) -> Service:
        return self.spawn("run", job, *arguments, **options)

    def run(self, job: Job, *arguments: object, status: int = 0, **options: Any) -> Service:
        return self.command("run", job, "--until-end", *arguments, status=status, **options)

    def committed(self, job: Job, topic: Topic) -> list[int]:
        """The group's offset in each partition; negative where it has none."""
        group = job.settings["name"]
        partitions = [TopicPartition(topic.name, p) for p in range(topic.partitions)]
        request = [ConsumerGroupTopicPartitions(group, partitions)]
        future = self.kafka.admin.list_consumer_group_offsets(request, require_stable=True)[group]
        answer = {p.partition: p.offset for p in future.result().topic_partitions}
        return [answer[p] for p in range(topic.partitions)]

    def assignments(self, job: Job) -> list[int]:
        """How many partitions each member of the job's group has."""
        group = job.settings["name"]
        members = self.kafka.admin.describe_consumer_groups([group])[group].result().members
        return [len(m.assignment.topic_partitions) if m.assignment else 0 for m in members]

    def check_services(self) -> None:
        for service in self.services:
            if service.expected_to_run and service.process.poll():
                service.wait(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Prints the end of each log, which pytest shows if the test has failed."""
        for service in self.services:
            print(f"$ {' '.join(service.command)}\n{service.stderr[-4000:]}")
        self.close()

    def kill_services(self) -> None:
        for service in self.services:
            service.kill()

    def close(self) -> None:
        self.kill_services()
        for proxy in self._proxies:
            proxy.close()
        for relay in self._relays:
            relay.close()
        if self._topics:
            self.kafka.admin.delete_topics([topic.name for topic in self._topics])
        for service in self.services:
            assert not SANITIZER_REPORT.search(service.stderr), service.stderr


def _section(entry: Topic | Mapping[str, Any]) -> dict[str, Any]:
    return {"topic": entry} if isinstance(entry, Topic) else dict(entry)


def _without_none(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}
