"""Each limit of a record and of a schema, just under and just over, and a backlog's memory."""

import io
import json
import re
from urllib.parse import unquote

import pytest
from fastavro import schemaless_writer

from harness import record
from harness.registry import PREFIX_SIZE, frame
from harness.waiting import PATIENCE_S
from harness.web import Answer

pytestmark = pytest.mark.uninstrumented

MIB = 1 << 20
CAPPED = ["prlimit", f"--data={1536 * MIB}", "--cpu=20"]
ROOMY_TOPIC = {"max.message.bytes": 90 * MIB}


def varint(number):
    encoded = io.BytesIO()
    schemaless_writer(encoded, "long", number)
    return encoded.getvalue()


def blob(size):
    return varint(size) + bytes(size)


def decimal_of_nines(digits):
    number = 10**digits - 1
    size = number.bit_length() // 8 + 1
    return varint(size) + number.to_bytes(size, "big")


# A schema, the input's settings, the largest body that passes and the smallest that does not.
# The sizes leave room for the framing and the length of the bytes.
RECORD_LIMITS = {
    "size": lambda: (record("R", v="bytes"), {}, blob(64 * MIB - 9), blob(64 * MIB + 1)),
    "size-of-result": lambda: (
        record("R", v="bytes"),
        {"cast": {"v": "string"}},
        blob(48 * MIB - 9),
        blob(48 * MIB + 1),
    ),
    "depth": lambda: (
        record("Node", next=["null", "Node"]),
        {},
        b"\2" * 999 + b"\0",
        b"\2" * 1000 + b"\0",
    ),
    "zero-width-items": lambda: (
        record("R", v={"type": "array", "items": "null"}),
        {},
        varint(16_000_000) + b"\0",
        varint(16_000_001) + b"\0",
    ),
    "decimal-digits": lambda: (
        record("R", v={"type": "bytes", "logicalType": "decimal", "precision": 1000, "scale": 0}),
        {"cast": {"v": "string"}},
        decimal_of_nines(1000),
        decimal_of_nines(1001),
    ),
}
CONVERTED = {
    "size-of-result": lambda: varint(64 * MIB - 12) + b"A" * (64 * MIB - 12),
    "decimal-digits": lambda: varint(1000) + b"9" * 1000,
}


@pytest.mark.parametrize("limit", RECORD_LIMITS)
def test_record_limit(rig, limit):
    schema, settings, under, over = RECORD_LIMITS[limit]()
    source = rig.topic("in", schema, config=ROOMY_TOPIC)
    out, dead = rig.topic("out", config=ROOMY_TOPIC), rig.topic("dead")
    source.send(frame(source.schema_id, over), frame(source.schema_id, under))
    job = rig.job([{"topic": source, **settings}], out, dead_letter={"topic": dead})
    rig.run(job, wrapper=CAPPED)

    letters = [(r.header("avroweld.offset"), r.header("avroweld.reason")) for r in dead.read()]
    assert letters == [("0", "too_large")]
    [result] = out.read()
    as_expected = result.data[PREFIX_SIZE:] == CONVERTED.get(limit, lambda: under)()
    assert as_expected


def drain_backlog(rig, count, body, headers=None, kafka=None):
    """Of zstd batches, all of which would fit in one fetch of a megabyte."""
    source = rig.topic("in", record("R", v="bytes"))
    producer = rig.kafka.new_producer(compression_type="zstd", linger_ms=1000)
    for _ in range(count):
        source.enqueue(frame(source.schema_id, body), producer=producer, headers=headers)
    assert producer.flush(PATIENCE_S) == 0
    kafka = {"compression.type": "lz4"} | (kafka or {})
    service = rig.start(rig.job([source], rig.topic("out"), kafka=kafka))
    service.await_metric("avroweld_records_written_total", count)
    return service


def test_a_compressible_backlog_is_unpacked_a_little_at_a_time(rig):
    assert drain_backlog(rig, 30_000, blob(10_000)).memory_mib() < 180


def test_headers_count_towards_the_memory_of_a_backlog(rig):
    assert drain_backlog(rig, 30_000, blob(1), [("h", bytes(10_000))]).memory_mib() < 180


def test_a_fetch_that_unpacks_to_much_is_warned_of(rig):
    service = drain_backlog(rig, 15_000, blob(10_000), kafka={"fetch.max.bytes": 900_000})
    assert "lower kafka.fetch.max.bytes from 900000" in service.stderr


def of_size(size):
    bare = json.dumps(record("R", v="int") | {"doc": ""})
    return [(bare.replace('""', '"' + "x" * (size - len(bare)) + '"'), [])]


def of_depth(depth):
    schema = "int"
    for _ in range(depth - 1):
        schema = {"type": "array", "items": schema}
    return [(json.dumps(record("R", v=schema)), [])]


def of_references(count):
    parts = [(json.dumps(record(f"P{n}", v="int")), []) for n in range(1, count + 1)]
    references = [
        {"name": f"P{n}", "subject": f"fake-{n}", "version": 1} for n in range(1, count + 1)
    ]
    whole = record("R", **{f"f{n}": f"P{n}" for n in range(1, count + 1)})
    return [(json.dumps(whole), references), *parts]


def of_expanded_fields(count):
    """A short text: each use of Part stands for 1,000 fields, its own included."""
    part = record("Part", **{f"p{n}": "int" for n in range(999)})
    fields = {f"f{n}": "Part" if n else part for n in range(count // 1000)}
    fields |= {f"g{n}": "int" for n in range(count % 1000)}
    return [(json.dumps(record("R", **fields)), [])]


def serving(schemas):
    """Answers for the subjects fake-0, fake-1 and so on: a real registry takes no such schemas."""

    def answer(request):
        asked = re.match(r"/subjects/fake-(\d+)/versions(/\w+)?", unquote(request.path))
        if not asked:
            return None
        text, references = schemas[int(asked[1])]
        version = {
            "id": 10**9 + int(asked[1]),
            "version": 1,
            "schema": text,
            "references": references,
        }
        return Answer(200, json.dumps(version if asked[2] else [1]).encode())

    return answer


@pytest.mark.parametrize(
    ("schemas", "limit", "words"),
    [
        (of_size, 16 * MIB, "16 MiB"),
        (of_depth, 256, "256"),
        (of_references, 1000, "1,?000"),
        (of_expanded_fields, 100_000, "100,?000"),
    ],
)
def test_schema_limit(rig, schemas, limit, words):
    proxy = rig.proxy()
    source = {"topic": "in", "subjects": ["fake-0"]}
    job = rig.job([source], {"topic": rig.prefix + "out"}, registry={"url": proxy.url})

    proxy.fault = serving(schemas(limit))
    planned = rig.command("plan", job, "--schema", wrapper=CAPPED)
    assert json.loads(planned.stdout)["name"] == "R"

    proxy.fault = serving(schemas(limit + 1))
    assert re.search(words, rig.command("plan", job, "--schema", status=3, wrapper=CAPPED).error)
