"""`mode: enrich` on real Kafka: what each record gets, and what the operator is told."""

import time
from typing import Any

import pytest

from harness import Job, Rig, Topic, record
from harness.schemas import field_types

BASE = int(time.time() * 1000) - 3_600_000
STREAM = record("Reading", n="int")
SIDE = record("Event", v="int")


def enrich(rig: Rig, stream: Topic, side: dict[str, Any], out: Topic, **settings: Any) -> Job:
    return rig.job([stream, side], out, mode="enrich", **settings)


def topics(rig: Rig, **side_config: object) -> tuple[Topic, Topic, Topic]:
    side = rig.topic("side", SIDE, config=side_config)
    return rig.topic("stream", STREAM), side, rig.topic("out")


def side_values(out: Topic) -> list[int | None]:
    return [value["v"] for value in out.values()]


def test_misses_are_counted_by_cause_and_explained(rig: Rig) -> None:
    stream, side, out = topics(rig, **{"cleanup.policy": "compact"})
    side.send({"v": 1}, key=b"a", timestamp=BASE + 10)
    side.send(b"not avro", key=b"a", timestamp=BASE + 15)
    side.send(None, key=b"a", timestamp=BASE + 30)
    side.send({"v": 2}, key=b"b", timestamp=BASE + 40)
    for key, at in [(b"a", 5), (b"a", 20), (b"a", 30), (b"c", 50), (None, 50)]:
        stream.send({"n": at}, key=key, timestamp=BASE + at, headers=[("trace", b"t")])
    stream.send(None, key=b"b", timestamp=BASE + 60)

    table = {"topic": side, "match": "key", "as_of": "event_time"}
    service = rig.start(enrich(rig, stream, table, out))
    records = out.await_records(6)
    assert [r.value and r.value["v"] for r in records] == [None, 1, None, None, None, None]
    assert (records[1].key, records[1].timestamp) == (b"a", BASE + 20)
    assert records[1].header("trace") == "t"
    assert (records[5].key, records[5].data) == (b"b", None)

    for cause in ("too_early", "deleted", "no_key", "null_key"):
        service.await_metric("avroweld_enrich_misses_total", 1, cause=cause)
    assert service.metric("avroweld_enrich_misses_total") == 4
    assert service.metric("avroweld_enrich_hits_total") == 1
    assert service.metric("avroweld_enrich_state_keys") == 1
    assert service.metric("avroweld_enrich_state_bytes") > 0
    assert service.metric("avroweld_bad_records_total") == 1
    for words in ("is compacted", "skipping a bad record", "older than the side's first event"):
        assert words in service.stderr


def test_a_record_behind_the_kept_history_is_a_miss(rig: Rig) -> None:
    stream, side, out = topics(rig)
    for at in (0, 1000, 2000):
        side.send({"v": at}, key=b"room", timestamp=BASE + at)
    stream.send({"n": 1}, {"n": 2}, timestamp=BASE + 5000)
    job = enrich(rig, stream, {"topic": side, "on_miss": "keep"}, out, enrich={"history": "1s"})
    service = rig.start(job)
    out.await_records(2)
    stream.send({"n": 3}, timestamp=BASE + 500)
    stream.send({"n": 4}, timestamp=BASE + 2500)
    assert [value["v"] for value in out.await_values(4)] == [2000, 2000, None, 2000]
    service.await_metric("avroweld_enrich_misses_total", 1, cause="too_late")
    assert "has keys but no `match`" in service.stderr


def test_an_open_side_transaction_is_waited_for(rig: Rig) -> None:
    stream, side, out = topics(rig)
    producer = rig.open_transaction()
    side.enqueue({"v": 1}, producer=producer, key=b"k")
    producer.flush()
    stream.send({"n": 1}, key=b"k")

    service = rig.start(enrich(rig, stream, {"topic": side, "match": "key"}, out))
    service.await_metric("avroweld_enrich_load_remaining_offsets", 1)
    assert service.status()["phase"] == "loading_state"
    answer = service.get("/readyz")
    assert answer.status == 503
    assert f"loading state from {side.name}" in answer.text
    producer.commit_transaction()
    assert out.await_values(1) == [{"n": 1, "v": 1}]
    service.await_ready()

    producer.begin_transaction()
    side.enqueue({"v": 2}, producer=producer, key=b"k")
    producer.flush()
    stream.send({"n": 2}, key=b"k")
    producer.abort_transaction()
    assert out.await_values(2)[1] == {"n": 2, "v": 1}


def test_start_latest_begins_empty_and_follows_added_partitions(rig: Rig) -> None:
    stream, side, out = topics(rig)
    side.send({"v": 1}, key=b"old")
    job = enrich(rig, stream, {"topic": side, "match": "key", "start": "latest"}, out)
    service = rig.start(job)
    service.await_ready()
    side.grow(2)
    side.send({"v": 2}, key=b"new", partition=1)
    service.await_metric("avroweld_enrich_state_keys", 1)
    stream.send({"n": 1}, key=b"old")
    stream.send({"n": 2}, key=b"new")
    out.await_records(2)
    service.stop()
    stream.send({"n": 3}, key=b"new")
    assert "`start: latest`" in rig.run(job).stderr
    assert side_values(out) == [None, 2, None]


def test_past_max_state_it_exits_and_a_larger_limit_goes_on(rig: Rig) -> None:
    stream, side, out = topics(rig)
    count = 30_000
    for n in range(count):
        side.enqueue({"v": n}, key=b"%d" % n, timestamp=BASE + n)
        if n % 10 == 0:
            stream.enqueue({"n": n}, key=b"%d" % n, timestamp=BASE + n)
    rig.kafka.flush()
    table = {"topic": side, "match": "key", "as_of": "event_time"}
    job = enrich(rig, stream, table, out, enrich={"history": "1s", "max_state": "1MiB"})

    error = rig.run(job, status=1).error
    assert "raise enrich.max_state" in error
    assert side.name in error
    assert 0 < len(out.read()) == rig.committed(job, stream)[0] < count // 10
    job.update(enrich={"max_state": "16MiB"})
    rig.run(job)
    assert out.values() == [{"n": n, "v": n} for n in range(0, count, 10)]


def test_a_long_signal_fits_in_little_state_also_behind_a_wild_timestamp(rig: Rig) -> None:
    stream, out = rig.topic("stream", STREAM), rig.topic("out")
    side = rig.topic("side", SIDE, partitions=3)
    count = 60_000
    for n in range(count):
        side.enqueue({"v": n}, partition=n % 3, timestamp=BASE + n)
    times = [*range(0, 30_000, 100), 6_000_000, *range(30_000, count, 100)]
    for at in times:
        stream.enqueue({"n": at}, timestamp=BASE + at)
    rig.kafka.flush()
    limits = {"history": "500ms", "max_state": "1MiB"}
    rig.run(enrich(rig, stream, {"topic": side}, out, enrich=limits))
    assert side_values(out) == [min(at, count - 1) for at in times]


def test_schemas_change_on_both_sides_while_running(rig: Rig) -> None:
    stream, side, out = topics(rig)
    side.send({"v": 1}, key=b"old")
    stream.send({"n": 1}, key=b"old")
    rig.start(enrich(rig, stream, {"topic": side, "match": "key"}, out))
    out.await_records(1)

    side.register(record("Event", v="long", unit=("string", "none")))
    side.send({"v": 2**40, "unit": "kg"}, key=b"new")
    stream.send({"n": 2}, key=b"new")
    out.await_records(2)
    stream.register(record("Reading", n="int", unit=(["null", "string"], None)))
    stream.send({"n": 3, "unit": "m"}, key=b"old")

    assert out.await_values(3) == [
        {"n": 1, "v": 1},
        {"n": 2, "v": 2**40, "unit": "kg"},
        {"n": 3, "v": 1, "unit": "none", "unit_0": "m"},
    ]
    assert list(field_types(out.schema())) == ["n", "v", "unit", "unit_0"]


def test_avro_keys_match_by_value_and_pass_through(rig: Rig) -> None:
    stream, side, out = topics(rig)
    registry = rig.registry
    stream_key = registry.register(f"{stream.name}-key", record("StreamKey", id="int"))
    side_key = registry.register(f"{side.name}-key", record("SideKey", id="long"))
    side.send({"v": 70}, key=registry.encode(side_key, {"id": 7}))
    side.send({"v": 80}, key=registry.encode(side_key, {"id": 8}))
    side.send(None, key=registry.encode(side_key, {"id": 8}))
    keys = [registry.encode(stream_key, {"id": n}) for n in (7, 8)]
    for key in keys:
        stream.send({"n": 1}, key=key)

    job = enrich(rig, stream, {"topic": side, "match": "key"}, out)
    assert "set `keys: avro`" in rig.run(job).stderr
    job.update(name=rig.prefix + "by-value", keys="avro")
    rig.run(job)
    assert side_values(out) == [None, None, 70, None]
    assert [r.key for r in out.read()] == keys * 2


def test_misses_as_dead_letters_never_stop_it_and_bad_records_are_not_dropped(rig: Rig) -> None:
    stream = rig.topic("stream", record("Order", shop="string", item="int"))
    prices = rig.topic("prices", record("Price", shop="string", item="long", price="int"))
    signal, out, dead = rig.topic("signal", SIDE), rig.topic("out"), rig.topic("dead")
    prices.send({"shop": "a", "item": 12, "price": 5})
    signal.send({"v": 1}, timestamp=BASE + 10)
    stream.send(*[{"shop": "a1", "item": 2}] * 3, timestamp=BASE)
    known = rig.registry.encode(stream.schema_id, {"shop": "a", "item": 12})
    stream.send(known, known + b"trailing", timestamp=BASE)
    stream.send(known, timestamp=BASE + 20)

    match = {"stream": ["shop", "item"], "side": ["shop", "item"]}
    table = {"topic": prices, "fields": ["price"], "match": match, "on_miss": "dead_letter"}
    letters = {"topic": dead, "max_consecutive": 1}
    rig.run(rig.job([stream, signal, table], out, mode="enrich", dead_letter=letters))
    assert out.values() == [{"shop": "a", "item": 12, "v": 1, "price": 5}]
    assert [r.header("avroweld.reason") for r in dead.read()] == ["no_match"] * 3 + ["malformed"]


@pytest.mark.parametrize("on_miss", ["keep", "drop", "dead_letter"])
def test_a_record_that_is_malformed_behind_its_match_field_is_no_hit_and_no_miss(
    rig: Rig, on_miss: str
) -> None:
    stream = rig.topic("stream", record("Order", item="int", note="string"))
    side, out, dead = rig.topic("side", SIDE), rig.topic("out"), rig.topic("dead")
    side.send({"v": 1})
    hit, miss = (rig.registry.encode(stream.schema_id, {"item": n, "note": "xy"}) for n in (1, 2))
    stream.send(hit[:-1], miss[:-1], hit)

    table = {"topic": side, "match": {"stream": "item", "side": "v"}, "on_miss": on_miss}
    service = rig.start(enrich(rig, stream, table, out, dead_letter={"topic": dead}))
    service.await_metric("avroweld_records_written_total", 1)
    assert out.values() == [{"item": 1, "note": "xy", "v": 1}]
    assert [r.header("avroweld.reason") for r in dead.read()] == ["malformed"] * 2
    assert service.metric("avroweld_enrich_hits_total") == 1
    assert service.metric("avroweld_enrich_misses_total") == 0
