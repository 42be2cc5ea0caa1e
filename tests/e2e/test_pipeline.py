"""Sides joined to a merge or an append, and a merge in time order."""

import time

from harness import record, wait_for

BASE = int(time.time() * 1000) - 10 * 86_400_000
HOUR = 3_600_000
ROW = record("Row", n="int")
EVENT = record("Event", v="int")


def test_an_appends_next_input_may_go_back_before_the_kept_history(rig):
    head, tail, side = rig.topic("head", ROW), rig.topic("tail", ROW), rig.topic("side", EVENT)
    for n in range(100):
        side.enqueue({"v": n}, timestamp=BASE + n * HOUR)
    for n in range(90, 100):
        head.enqueue({"n": n}, timestamp=BASE + n * HOUR + 1)
    for n in range(10):
        tail.enqueue({"n": n}, timestamp=BASE + n * HOUR + 1)
    rig.kafka.flush()
    out = rig.topic("out")
    rig.run(rig.job([head, tail], out, mode="append", sides=[{"topic": side}]))
    assert out.values() == [{"n": n, "v": n} for n in [*range(90, 100), *range(10)]]


def test_a_row_that_one_side_drops_does_not_reach_the_next(rig):
    stream, out, dead = rig.topic("in", ROW), rig.topic("out"), rig.topic("dead")
    people = rig.topic("people", record("Person", id="int", city="int"))
    cities = rig.topic("cities", record("City", id="int", name="string"))
    people.send({"id": 1, "city": 7}, {"id": 2, "city": 8})
    cities.send({"id": 7, "name": "Oslo"})
    stream.send({"n": 1}, {"n": 2}, {"n": 3})
    by_n, by_city = {"stream": "n", "side": "id"}, {"stream": "city", "side": "id"}
    sides = [
        {"topic": people, "fields": ["city"], "match": by_n, "on_miss": "drop"},
        {"topic": cities, "fields": ["name"], "match": by_city, "on_miss": "dead_letter"},
    ]
    rig.run(rig.job([stream], out, sides=sides, dead_letter={"topic": dead}))
    assert out.values() == [{"n": 1, "city": 7, "name": "Oslo"}]
    assert [letter.value for letter in dead.read()] == [{"n": 2}]


def test_a_topic_that_is_read_three_times_has_no_series_twice(rig):
    staff, out = rig.topic("staff", record("P", id="int", boss="int", deputy="int")), rig.topic("o")
    sides = [
        {"topic": staff, "match": {"stream": name, "side": "id"}, "into": f"the_{name}"}
        for name in ("boss", "deputy")
    ]
    service = rig.start(rig.job([staff], out, sides=sides))
    service.await_ready()
    staff.send({"id": 1, "boss": 1, "deputy": 9})
    [row] = out.await_values(1)
    assert (row["the_boss"]["id"], row["the_deputy"]) == (1, None)

    service.await_metric("avroweld_enrich_hits_total", 1, side="sides.0")
    assert service.metric("avroweld_enrich_misses_total", side="sides.1") == 1
    assert service.metric("avroweld_records_read_total", topic=staff.name) == 3
    lines = service.get("/metrics").text.splitlines()
    series = [line.rpartition(" ")[0] for line in lines if not line.startswith("#")]
    assert len(series) == len(set(series))
    inputs = service.status()["inputs"]
    assert [each["setting"] for each in inputs] == ["inputs.0", "sides.0", "sides.1"]
    assert inputs[1]["side"]["into"] == "the_boss"


def test_a_side_of_bad_records_stops_the_job_whatever_their_times(rig):
    stream, side, out = rig.topic("in", ROW), rig.topic("side", EVENT), rig.topic("out")
    for n in range(1, 5):
        side.send(b"not avro", timestamp=BASE + n * 5 * HOUR)
    stream.send({"n": 1}, timestamp=BASE)
    job = rig.job([stream], out, sides=[{"topic": side, "on_miss": "keep"}])
    assert f"{side.name} has bad records and no good one" in rig.run(job, status=1).error
    side.send({"v": 1}, timestamp=BASE)
    rig.run(job)
    assert out.values() == [{"n": 1, "v": 1}]


def test_side_events_stamped_with_the_present_hide_none_behind_them(rig):
    stream, side, out = rig.topic("in", ROW), rig.topic("side", EVENT), rig.topic("out")
    for n in range(2000):
        if n % 500 == 0:
            side.send_all([{"v": -1}] * 50, key=b"other")
        side.enqueue({"v": n}, key=b"k", timestamp=BASE + n * 60_000)
        stream.enqueue({"n": n}, key=b"k", timestamp=BASE + n * 60_000)
    rig.kafka.flush()
    rig.run(rig.job([stream], out, sides=[{"topic": side, "match": "key", "as_of": "event_time"}]))
    assert out.values() == [{"n": n, "v": n} for n in range(2000)]


def test_a_side_event_that_comes_too_late_is_counted_and_warned_of(rig):
    stream, side, out = rig.topic("in", ROW), rig.topic("side", EVENT), rig.topic("out")
    table = {"topic": side, "match": "key", "as_of": "event_time"}
    side.send({"v": 1}, key=b"k", timestamp=BASE)
    stream.send({"n": 1}, key=b"k", timestamp=BASE + 20)
    service = rig.start(rig.job([stream], out, sides=[table]))
    out.await_records(1)
    side.send({"v": 2}, key=b"k", timestamp=BASE + 30)
    side.send({"v": 3}, key=b"unasked", timestamp=BASE + 10)
    side.send({"v": 4}, key=b"k", timestamp=BASE + 10)
    service.await_log(f"{side.name} partition 0 offset 3 came too late")
    service.await_metric("avroweld_enrich_late_events_total", 1)
    assert service.metric("avroweld_enrich_late_events_total") == 1


def test_time_order_keeps_each_key_in_order_over_replicas_and_a_kill(rig):
    inputs = [rig.topic(name, ROW, 4) for name in "abc"]
    out = rig.topic("out", partitions=4)
    count = 90_000
    for n in range(count):
        # Long runs, so that one input's queue is full while another's is waited for.
        inputs[n // 7000 % 3].enqueue({"n": n}, key=b"%d" % (n % 50), timestamp=BASE + n)
    rig.kafka.flush()
    job = rig.job(inputs, out, merge={"order": "time"})
    first = rig.start(job, "--set", "replica=a")
    wait_for(lambda: any(out.ends()), "the first output")
    first.kill()
    replicas = [rig.start(job, "--until-end", "--set", f"replica={name}") for name in "ab"]
    for replica in replicas:
        replica.wait(0)
    by_key = {}
    for each in out.read():
        by_key.setdefault(each.key, []).append(each.timestamp - BASE)
    assert by_key == {b"%d" % key: list(range(key, count, 50)) for key in range(50)}
