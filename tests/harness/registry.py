"""The tests' own view of the schema registry, and the Confluent framing by way of fastavro."""

import io
import json
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

import fastavro

from harness.schemas import Schema
from harness.waiting import wait_for
from harness.web import Answer, exchange

CONTENT_TYPE = "application/vnd.schemaregistry.v1+json"
PREFIX_SIZE = 5
UNKNOWN_ID = 2_000_000_000


def frame(schema_id: int, body: bytes) -> bytes:
    return b"\0" + schema_id.to_bytes(4, "big") + body


def schema_id_of(data: bytes) -> int:
    assert data[0] == 0, f"no Confluent framing: {data[:20]!r}"
    return int.from_bytes(data[1:PREFIX_SIZE], "big")


def versions_path(subject: str) -> str:
    return f"/subjects/{quote(subject, safe='')}/versions"


class Registry:
    def __init__(self, url: str) -> None:
        self.url = url
        self._codecs: dict[int, Schema] = {}

    def call(self, method: str, path: str, body: object = None) -> Any:
        answer = self._ask(method, path, body)
        assert answer.status == 200, f"{method} {path}: {answer.status} {answer.text[:500]}"
        return answer.json()

    def register(
        self, subject: str, schema: Schema, references: Sequence[Mapping[str, object]] = ()
    ) -> int:
        body = {"schema": json.dumps(schema), "references": list(references)}
        return int(self.call("POST", versions_path(subject), body)["id"])

    def set_level(self, subject: str, level: str) -> None:
        """The subject must have a version already.

        Apicurio's Confluent API takes NONE to mean the global level, so this uses its own API.
        """
        native = self.url.replace("/ccompat/v6", "/registry/v2")
        rules = f"{native}/groups/default/artifacts/{quote(subject, safe='')}/rules"
        rule = json.dumps({"type": "COMPATIBILITY", "config": level}).encode()
        exchange("DELETE", rules)
        answer = exchange("POST", rules, rule, {"Content-Type": "application/json"})
        assert answer.status == 204, answer.text

    def versions(self, subject: str) -> list[int]:
        answer = self._ask("GET", versions_path(subject))
        return [] if answer.status == 404 else list(answer.json())

    def latest(self, subject: str) -> Schema:
        return json.loads(self.call("GET", f"{versions_path(subject)}/latest")["schema"])

    def schema(self, schema_id: int) -> Schema:
        return json.loads(self.call("GET", f"/schemas/ids/{schema_id}")["schema"])

    def encode(self, schema_id: int, value: object) -> bytes:
        body = io.BytesIO()
        fastavro.schemaless_writer(body, self._codec(schema_id), value)
        return frame(schema_id, body.getvalue())

    def decode(self, data: bytes) -> Any:
        body = io.BytesIO(data[PREFIX_SIZE:])
        value = fastavro.schemaless_reader(body, self._codec(schema_id_of(data)), None)
        assert not body.read(), f"bytes after the record: {data[:200]!r}"
        return value

    def _ask(self, method: str, path: str, body: object = None) -> Answer:
        payload = None if body is None else json.dumps(body).encode()

        def attempt() -> Answer | None:
            """Apicurio fails a call that races another for its database or for one new schema."""
            answer = exchange(method, self.url + path, payload, {"Content-Type": CONTENT_TYPE})
            raced = answer.status == 500 or (
                answer.status == 409 and "already exists" in answer.text
            )
            return None if raced else answer

        return wait_for(attempt, f"the registry to take {method} {path}")

    def _codec(self, schema_id: int) -> Schema:
        if schema_id not in self._codecs:
            self._codecs[schema_id] = fastavro.parse_schema(self.schema(schema_id))
        return self._codecs[schema_id]
