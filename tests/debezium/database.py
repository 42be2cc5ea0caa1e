"""One database with its connector, and the means to compare an output with it."""

import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from harness.rig import Rig
from harness.topic import Topic
from harness.waiting import wait_for
from stack.connect import Connect
from stack.postgres import Postgres

CONVERTER = "io.apicurio.registry.utils.converter.AvroConverter"
FRAMINGS = {
    "confluent": {"headers.enabled": "false", "as-confluent": "true", "use-id": "contentId"},
    "apicurio": {},
}

Row = dict[str, Any]


class Database:
    """Create its tables with `sql`, then `capture` them."""

    def __init__(
        self, rig: Rig, postgres: Postgres, connect: Connect, name: str, framing: str
    ) -> None:
        self.name = name
        self.topics: dict[str, Topic] = {}
        self._rig = rig
        self._postgres = postgres
        self._connect = connect
        self._framing = framing
        self._id = (rig.prefix + name).replace(".", "_")
        self._path = f"/connectors/{self._id}"
        postgres.sql(f"CREATE DATABASE {self._id}")
        self.sql("CREATE TABLE heartbeat (id serial PRIMARY KEY); INSERT INTO heartbeat VALUES (0)")

    def sql(self, script: str) -> str:
        return self._postgres.sql(script, self._id)

    def rows(self, query: str) -> list[Row]:
        lines = self.sql(f"SELECT to_jsonb(result) FROM ({query}) result").splitlines()
        return [json.loads(line, parse_float=Decimal) for line in lines]

    def capture(self, *tables: str, settings: Mapping[str, str] | None = None) -> None:
        """Starts the connector, and returns once the snapshot is in Kafka."""
        for table in (*tables, "heartbeat"):
            self.topics[table] = self._rig.topic(f"{self.name}.public.{table}", partitions=3)
        config = self._connector_settings() | dict(settings or {})
        self._connect.call("POST", "/connectors", {"name": self._id, "config": config})

        def has_begun() -> bool:
            self._check()
            return any(self.topics["heartbeat"].ends())

        wait_for(has_begun, f"the snapshot of {self.name}")
        self.settle()

    def change(self, script: str) -> None:
        """Returns once the events are in Kafka."""
        self.sql(script)
        self.settle()

    def input(self, table: str, **settings: object) -> dict[str, object]:
        """An entry of `inputs` or `sides`."""
        reading = {"unwrap": "debezium", "framing": self._framing, "key_format": "avro"}
        return {"topic": self.topics[table], **reading, **settings}

    def settle(self) -> None:
        """Connect stores a position only once Kafka has all that comes before it."""
        goal = int(self.sql("SELECT pg_current_wal_insert_lsn() - '0/0'"))

        def has_passed() -> bool:
            self._check()
            self.sql("INSERT INTO heartbeat DEFAULT VALUES")
            stored = self._connect.call("GET", f"{self._path}/offsets")["offsets"]
            offset = stored[0]["offset"] if stored else {}
            return "snapshot" not in offset and int(offset.get("lsn", 0)) > goal

        wait_for(has_passed, f"the connector of {self.name} to catch up")

    def close(self) -> None:
        if self.topics:
            self._connect.call("DELETE", self._path)

    def _check(self) -> None:
        status = self._connect.call("GET", f"{self._path}/status")
        for part in (status["connector"], *status["tasks"]):
            assert part["state"] != "FAILED", part["trace"]

    def _connector_settings(self) -> dict[str, str]:
        server = self._postgres
        settings = {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name": "pgoutput",
            "database.hostname": server.host,
            "database.port": str(server.port),
            "database.user": server.user,
            "database.password": server.password,
            "database.dbname": self._id,
            "slot.name": self._id,
            "topic.prefix": self._rig.prefix + self.name,
            "schema.name.adjustment.mode": "avro",
            "skipped.operations": "none",
            "poll.interval.ms": "50",
        }
        url = self._rig.registry.url.replace("/ccompat/v6", "/registry/v2")
        converter = {"url": url, "auto-register": "true", **FRAMINGS[self._framing]}
        for part in ("key.converter", "value.converter"):
            settings[part] = CONVERTER
            settings |= {f"{part}.apicurio.registry.{k}": value for k, value in converter.items()}
        return settings


def compacted(topic: Topic) -> list[Row]:
    """What compaction leaves: the last value of each key in each partition."""
    last = {(record.partition, record.key): record.value for record in topic.read()}
    return [row for row in last.values() if row is not None]


def ordered(rows: Iterable[Row], *columns: str) -> list[Row]:
    return sorted(rows, key=lambda row: [row[column] for column in columns])


def reasons(dead_letters: Topic) -> list[str]:
    return sorted(letter.header("avroweld.reason") or "" for letter in dead_letters.read())
