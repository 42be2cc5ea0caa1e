"""Timestamps that a topic refuses or librdkafka cannot write, and refusals that are unforeseen."""

import os
import time

import pytest

from harness import record
from harness.relay import Api
from harness.waiting import PATIENCE_S

HOUR_MS = 3_600_000
ANY_TIME = {"message.timestamp.after.max.ms": 2**63 - 1}
WITHIN_AN_HOUR = {f"message.timestamp.{side}.max.ms": HOUR_MS for side in ("before", "after")}


@pytest.fixture
def source(rig):
    return rig.topic("in", record("R", n="int", blob=("bytes", "")), 4, ANY_TIME)


def hide_settings(rig):
    """Kafka settings for a job to which the broker does not describe topics' settings."""

    def ask_about_another_topic(request):
        if request.api == Api.DESCRIBE_CONFIGS:
            prefix = rig.prefix.encode()
            request.body = request.body.replace(prefix, prefix.upper())

    relay = rig.relay()
    relay.on_request = ask_about_another_topic
    return {"bootstrap.servers": relay.address}


def send(rig, source, count, shifts_ms, blob_size=0):
    now = int(time.time() * 1000)
    for n in range(count):
        value = {"n": n, "blob": os.urandom(blob_size)}
        source.enqueue(value, key=b"%d" % n, timestamp=now + shifts_ms.get(n, 0))
    rig.kafka.flush()


def count_aborts(rig, job, count):
    service = rig.start(job)
    totals = ("avroweld_records_written_total", "avroweld_dead_letters_total")
    service.wait_for(lambda: sum(map(service.metric, totals)) >= count, f"{count} records")
    return service.metric("avroweld_aborts_total")


def keys(topic):
    return sorted(int(each.key) for each in topic.read())


def test_timestamps_out_of_range_cost_no_abort(rig, source):
    out, dead = rig.topic("out", config=WITHIN_AN_HOUR), rig.topic("dead")
    shifts = {10: 2 * HOUR_MS, 20: -2 * HOUR_MS, 30: HOUR_MS // 2, 40: -HOUR_MS // 2}
    send(rig, source, 50, shifts)
    assert count_aborts(rig, rig.job([source], out, dead_letter={"topic": dead}), 50) == 0
    errors = {int(letter.key): letter.header("avroweld.error") for letter in dead.read()}
    assert errors.keys() == {10, 20}
    assert "message.timestamp.after.max.ms" in errors[10]
    assert "message.timestamp.before.max.ms" in errors[20]
    assert len(keys(out)) == 48


def test_a_topic_that_stamps_records_itself_takes_any_timestamp(rig, source):
    out = rig.topic("out", config=WITHIN_AN_HOUR | {"message.timestamp.type": "LogAppendTime"})
    send(rig, source, 2, {0: 2 * HOUR_MS, 1: -2 * HOUR_MS})
    rig.run(rig.job([source], out))
    assert keys(out) == [0, 1]


@pytest.mark.parametrize("partitions", [1, 48])
def test_an_unforeseen_refusal_costs_few_aborts(rig, source, partitions):
    out, dead = rig.topic("out", None, partitions, WITHIN_AN_HOUR), rig.topic("dead")
    count, refused = 20_000, [0, 7000, 7001, 19_999]
    send(rig, source, count, dict.fromkeys(refused, 2 * HOUR_MS))
    job = rig.job([source], out, dead_letter={"topic": dead}, kafka=hide_settings(rig))
    assert 0 < count_aborts(rig, job, count) <= 5 * len(refused)
    assert keys(dead) == refused
    assert keys(out) == [n for n in range(count) if n not in refused]


def test_batches_shrink_to_fit_a_topic_that_does_not_tell_its_limit(rig, source):
    out = rig.topic("out", config={"max.message.bytes": 20_000})
    send(rig, source, 20_000, {}, blob_size=500)
    assert 0 < count_aborts(rig, rig.job([source], out, kafka=hide_settings(rig)), 20_000) <= 8
    assert keys(out) == list(range(20_000))


def test_a_dead_letter_is_cut_until_a_topic_that_does_not_tell_its_limit_takes_it(rig, source):
    out, dead = rig.topic("out"), rig.topic("dead", config={"max.message.bytes": 5000})
    bad = b"\1" + os.urandom(100_000)
    source.send(b"small", bad, {"n": 1, "blob": b""}, partition=0)
    rig.run(rig.job([source], out, dead_letter={"topic": dead}, kafka=hide_settings(rig)))
    small, cut = dead.read()
    assert small.data == b"small"
    assert 3000 < len(cut.data) < 5000
    assert bad.startswith(cut.data)
    assert len(out.read()) == 1


def test_timestamp_zero_and_no_timestamp_do_not_become_now(rig):
    source, out = rig.topic("in", record("R", n="int")), rig.topic("out")
    value = rig.registry.encode(source.schema_id, {"n": 1})
    for timestamp in (0, -1, 5):
        produce_with_timestamp(rig, source, value, timestamp)
    assert [each.timestamp for each in source.read()] == [0, -1, 5]
    rig.run(rig.job([source], out))
    assert [each.timestamp for each in out.read()] == [1, -1, 5]


def produce_with_timestamp(rig, topic, value, timestamp):
    """The test's client is librdkafka too, so the timestamp is put in on the way."""
    stand_in = (1_234_567_890_123).to_bytes(8, "big")

    def restamp(request):
        if request.api != Api.PRODUCE:
            return
        # A batch has its checksum 10 bytes before its two timestamps, and its length 19 before.
        at = request.body.index(stand_in)
        body = request.body.replace(stand_in, timestamp.to_bytes(8, "big", signed=True))
        end = at - 15 + int.from_bytes(body[at - 19 : at - 15], "big")
        checksum = crc32c(body[at - 6 : end]).to_bytes(4, "big")
        request.body = body[: at - 10] + checksum + body[at - 6 :]

    relay = rig.relay()
    relay.on_request = restamp
    producer = rig.kafka.new_producer(bootstrap_servers=relay.address, enable_idempotence=False)
    topic.enqueue(value, producer=producer, timestamp=int.from_bytes(stand_in, "big"))
    assert producer.flush(PATIENCE_S) == 0
    producer.close()


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF
