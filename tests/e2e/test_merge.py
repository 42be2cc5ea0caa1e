"""A merge as other Kafka clients see it."""

import json
import os
import pty
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness import record
from harness.numbered import NumberedInput, assert_once_in_order


def test_confluent_serializers_round_trip(rig):
    web, store, out = rig.topic("web"), rig.topic("store"), rig.topic("out")
    client = SchemaRegistryClient({"url": rig.registry.url})

    def context(topic):
        return SerializationContext(topic.name, MessageField.VALUE)

    def send(topic, schema, value):
        topic.send(AvroSerializer(client, json.dumps(schema))(value, context(topic)))

    send(web, record("Web", id="long", url="string"), {"id": 1, "url": "/käse"})
    send(store, record("Store", id="string", till="int"), {"id": "s-2", "till": 7})
    rig.run(rig.job([web, store], out))

    merged = [AvroDeserializer(client)(each.data, context(out)) for each in out.read()]
    assert sorted(merged, key=lambda value: value["id"]) == [
        {"id": "1", "url": "/käse", "till": None},
        {"id": "s-2", "url": None, "till": 7},
    ]


def test_keys_land_where_a_murmur2_producer_puts_them(rig):
    source = rig.topic("in", record("R", n="int"), partitions=2)
    twin, out = rig.topic("twin", partitions=7), rig.topic("out", partitions=7)
    for n in range(100):
        key = b"k" * (n % 9) + bytes([n * 2]) if n else b""
        source.enqueue({"n": n}, key=key)
        twin.enqueue(b"x", key=key)
    rig.kafka.flush()
    rig.run(rig.job([source], out))
    assert {r.key: r.partition for r in out.read()} == {r.key: r.partition for r in twin.read()}


@pytest.mark.parametrize("mode", ["merge", "enrich"])
@pytest.mark.parametrize("codec", ["none", "snappy"])
def test_each_record_of_a_batch_keeps_its_own_key_and_headers(rig, mode, codec):
    source, out = rig.topic("in", record("R", n="int", text="string")), rig.topic("out")
    producer = rig.kafka.new_producer(compression_type=codec, linger_ms=1000)
    chance = random.Random(1)
    choices = [[]] * 6 + [[("", None)], [("h", b"")], [("a", b"\0" * 9), ("a", None)]]
    sent = []
    for n in range(3000):
        value = {"n": n, "text": "\0" * chance.choice([0, 1, 40, 60, 600, 9000])}
        value = None if chance.random() < 0.05 else value
        key, headers = chance.choice([None, b"", b"\0", b"k" * 70]), chance.choice(choices)
        source.enqueue(value, producer=producer, key=key, headers=headers)
        sent.append((key, headers, value))
    assert producer.flush() == 0
    side = {"topic": rig.topic("side", record("S", v="int")), "match": "key"}
    rig.run(rig.job([source, side] if mode == "enrich" else [source], out, mode=mode))

    def own_fields(value):
        return value and {"n": value["n"], "text": value["text"]}

    assert [(r.key, r.headers, own_fields(r.value)) for r in out.read()] == sent


def test_aborted_input_is_not_merged(rig):
    source, out = rig.topic("in", record("R", n="int")), rig.topic("out")
    upstream = rig.kafka.new_producer(transactional_id=rig.prefix + "upstream")
    upstream.init_transactions()
    for n in range(4):
        upstream.begin_transaction()
        source.enqueue({"n": n}, producer=upstream)
        upstream.flush()
        (upstream.abort_transaction if n % 2 else upstream.commit_transaction)()
    rig.run(rig.job([source], out))
    assert out.values() == [{"n": 0}, {"n": 2}]


@pytest.mark.parametrize("quiet_first", [False, True])
def test_a_backlog_does_not_starve_another_input(rig, quiet_first):
    """In both places, since either could be the one that a scheduler happens to serve first."""
    busy, quiet, out = NumberedInput(rig, "busy"), NumberedInput(rig, "quiet"), rig.topic("out")
    busy.topic.send_all([{"source": "x" * 1000, "partition": 0, "n": 0}] * 30_000)
    quiet.send(1)
    inputs = [{"topic": busy.topic, "drop": ["source"]}, quiet.topic]
    rig.run(rig.job(inputs[::-1] if quiet_first else inputs, out))
    assert [value["source"] for value in out.values()].index("quiet") < 20_000


def test_progress_line_only_on_a_terminal(rig):
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    source.send(1000)
    assert "\r" not in rig.run(rig.job([source.topic], out)).stderr
    assert_once_in_order(out.read(), source)

    screen, terminal = pty.openpty()
    with ThreadPoolExecutor(1) as pool:
        shown = pool.submit(read_until_closed, screen)
        try:
            rig.run(rig.job([source.topic], out, name="watched"), terminal=terminal)
        finally:
            os.close(terminal)
    # The terminal itself turns each newline into CR LF.
    redrawn = shown.result().replace("\r\n", "\n").split("\r")[1:]
    assert any("%" in line for line in redrawn), shown.result()


def read_until_closed(screen):
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    return shown.decode()
