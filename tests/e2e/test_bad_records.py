"""Records that cannot be read, or that the broker will not take, neither vanish nor loop."""

import os
import time

import pytest

from harness import record
from harness.registry import UNKNOWN_ID, frame


@pytest.fixture
def source(rig):
    return rig.topic("in", record("R", n="int", blob=("bytes", "")))


@pytest.fixture
def dead(rig):
    return rig.topic("dead")


def numbers(topic):
    return [value["n"] for value in topic.values()]


def offsets_and_reasons(dead):
    return [(int(r.header("avroweld.offset")), r.header("avroweld.reason")) for r in dead.read()]


def good(n):
    return {"n": n, "blob": b""}


def test_a_dead_letter_is_the_record_untouched(rig, source, dead):
    out = rig.topic("out")
    headers = [("trace", b"\xff\0"), ("trace", None)]
    source.send(good(0))
    source.send(b"not avro", key=b"\0k", headers=headers)
    source.send(good(2))
    rig.run(rig.job([source], out, dead_letter={"topic": dead}))

    [letter] = dead.read()
    assert (letter.key, letter.data, letter.headers[:2]) == (b"\0k", b"not avro", headers)
    assert letter.header("avroweld.topic") == source.name
    assert letter.header("avroweld.partition") == "0"
    assert letter.header("avroweld.error")
    assert offsets_and_reasons(dead) == [(1, "framing")]
    assert numbers(out) == [0, 2]


def test_max_consecutive_stops_one_past_the_limit(rig, source, dead):
    out = rig.topic("out")
    job = rig.job([source], out, dead_letter={"topic": dead, "max_consecutive": 3})
    source.send(*[b"bad"] * 3, good(3), *[b"bad"] * 3)
    source.send(good(7))
    rig.run(job)

    source.send(*[b"bad"] * 4, good(12))
    assert "max_consecutive" in rig.run(job, status=1).error
    assert numbers(out) == [3, 7]

    rig.run(job, "--set", "dead_letter.max_consecutive=10")
    assert numbers(out) == [3, 7, 12]
    assert [offset for offset, _ in offsets_and_reasons(dead)] == [0, 1, 2, 4, 5, 6, 8, 9, 10, 11]


# The output topic's settings, and how to write a record that it refuses.
REFUSALS = {
    "too-large": ({"max.message.bytes": 10_000}, {"blob": 50_000}),
    "keyless-on-compacted": ({"cleanup.policy": "compact"}, {"key": None}),
    "timestamp-too-old": ({"message.timestamp.before.max.ms": 3_600_000}, {"timestamp": 1000}),
}


def send_with_refused(rig, source, count, refused, how):
    for n in range(count):
        envelope = {"key": b"k%d" % n, "blob": 0} | (how if n in refused else {})
        source.enqueue({"n": n, "blob": os.urandom(envelope.pop("blob"))}, **envelope)
    rig.kafka.flush()


@pytest.mark.parametrize("guarantee", ["exactly_once", "at_least_once"])
@pytest.mark.parametrize("kind", REFUSALS)
def test_a_refused_record_alone_becomes_a_dead_letter(rig, source, dead, kind, guarantee):
    config, how = REFUSALS[kind]
    out, refused = rig.topic("out", config=config), [0, 120, 121, 299]
    send_with_refused(rig, source, 300, refused, how)
    rig.run(rig.job([source], out, dead_letter={"topic": dead}, guarantee=guarantee))

    # Without transactions a replay may repeat records.
    seen = list if guarantee == "exactly_once" else lambda found: sorted(set(found))
    assert seen(numbers(out)) == [n for n in range(300) if n not in refused]
    reason = "too_large" if kind == "too-large" else "refused"
    assert seen(offsets_and_reasons(dead)) == [(n, reason) for n in refused]


@pytest.mark.parametrize("kind", REFUSALS)
def test_a_refused_record_with_no_dead_letter_topic_stops_after_those_before(rig, source, kind):
    config, how = REFUSALS[kind]
    out = rig.topic("out", config=config)
    send_with_refused(rig, source, 50, [30], how)
    job = rig.job([source], out)
    message = rig.run(job, status=1).error
    assert source.name in message
    assert "offset 30" in message
    assert numbers(out) == list(range(30))
    assert rig.committed(job, source) == [30]


def test_small_records_fit_a_topic_that_takes_only_small_batches(rig, source):
    out = rig.topic("out", config={"max.message.bytes": 5000})
    source.send_all({"n": n, "blob": os.urandom(200)} for n in range(2000))
    rig.run(rig.job([source], out))
    assert numbers(out) == list(range(2000))


@pytest.mark.parametrize(
    ("config", "client"),
    [({"max.message.bytes": 3000}, {}), ({}, {"message.max.bytes": 3000})],
    ids=["for-its-topic", "for-the-producer"],
)
def test_a_dead_letter_that_is_too_large_is_cut_and_flagged(rig, source, config, client):
    out, dead = rig.topic("out"), rig.topic("dead", config=config)
    bad = b"\1" + os.urandom(50_000)
    source.send(bad, good(1))
    rig.run(rig.job([source], out, dead_letter={"topic": dead}, kafka=client))
    [letter] = dead.read()
    assert 2000 < len(letter.data) < 3000
    assert bad.startswith(letter.data)
    assert letter.header("avroweld.truncated")
    assert numbers(out) == [1]


def test_a_dead_letter_that_the_broker_refuses_stops_the_job(rig, source):
    out, dead = rig.topic("out"), rig.topic("dead", config={"cleanup.policy": "compact"})
    source.send(good(0), b"bad and keyless", good(2))
    job = rig.job([source], out, dead_letter={"topic": dead})
    assert dead.name in rig.run(job, status=1).error
    assert numbers(out) == [0]
    assert rig.committed(job, source) == [1]


def test_a_flood_of_unknown_ids_costs_one_wait_and_few_requests(rig, source, dead):
    """A wait for each id would take hours, so finishing at all shows that there is one."""
    flood, out, proxy = 20_000, rig.topic("out"), rig.proxy()
    for n in range(flood):
        source.enqueue(frame(UNKNOWN_ID + n, b"\0\0"))
        source.enqueue(good(n))
    rig.kafka.flush()
    started = time.monotonic()
    job = rig.job([source], out, dead_letter={"topic": dead}, registry={"url": proxy.url})
    service = rig.run(job)

    assert time.monotonic() - started >= 10, "it gave a lagging registry no time"
    assert numbers(out) == list(range(flood))
    assert offsets_and_reasons(dead) == [(2 * n, "unknown_schema") for n in range(flood)]
    assert len(proxy.requests) < flood / 20
    assert len(service.stderr.splitlines()) < 200
