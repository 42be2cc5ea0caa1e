"""Ordered append on real Kafka: stored ends, the barrier, and what can go wrong with a head."""

import json
import time
from datetime import UTC, datetime

import pytest

from harness import record, wait_for
from harness.proxy import down

ROW = record("Row", n="long")


def rows(numbers):
    return [{"n": n} for n in numbers]


def await_founding(rig, job, head):
    wait_for(lambda: min(rig.committed(job, head)) >= 0, "the stored ends")


@pytest.fixture
def topics(rig):
    return rig.topic("head", ROW), rig.topic("tail", ROW), rig.topic("out")


def test_three_replicas_keep_the_order_through_kills_and_a_pause(rig):
    head, tail = rig.topic("head", ROW, partitions=12), rig.topic("tail", ROW, partitions=12)
    out = rig.topic("out", partitions=3)
    numbers = iter(range(10**9))

    def write_skewed(topic, scale):
        """Returns the numbers written. The last partition stays empty."""
        written = []
        for partition in range(11):
            for _ in range(scale // (partition + 1) ** 2):
                written.append(next(numbers))
                topic.enqueue({"n": written[-1]}, key=str(written[-1]), partition=partition)
        rig.kafka.flush()
        return written

    # An open transaction hides all that follows it, so each commit lets out one part of the head.
    gates, in_head = [], write_skewed(head, 3000)
    for gate in range(3):
        gates.append(rig.open_transaction(f"gate{gate}"))
        for partition in range(11):
            in_head.append(next(numbers))
            head.enqueue({"n": in_head[-1]}, producer=gates[-1], partition=partition)
        gates[-1].flush()
        in_head += write_skewed(head, 6000)
    in_tail = write_skewed(tail, 12000)

    slow = {"queue.buffering.max.messages": 100, "transaction.timeout.ms": 6000}
    job = rig.job([head, tail], out, mode="append", kafka=slow)
    replicas = [rig.start(job) for _ in range(3)]

    def await_members(count):
        def settled():
            shares = rig.assignments(job)
            return len(shares) == count and sum(shares) == 24

        wait_for(settled, f"{count} members")

    def restart(index):
        replicas[index].kill()
        replicas[index] = rig.start(job)

    def open_gate():
        before = sum(out.ends())
        gates.pop(0).commit_transaction()
        wait_for(lambda: sum(out.ends()) > before, "output from behind the gate")

    await_members(3)
    await_founding(rig, job, head)
    write_skewed(head, 200)
    open_gate()
    restart(0)
    replicas[0].await_ready()
    await_members(3)

    open_gate()
    replicas[1].freeze()
    await_members(2)
    write_skewed(head, 200)
    open_gate()
    replicas[2].await_log("appending input 2")
    restart(2)
    replicas[1].thaw()

    in_tail += write_skewed(tail, 6000)
    out.await_records(len(in_head) + 1)
    restart(0)
    write_skewed(head, 200)
    out.await_records(len(in_head) + len(in_tail))
    for replica in replicas:
        replica.await_ready()
        replica.stop()

    output = [(each.partition, each.value["n"]) for each in out.read()]
    assert sorted(n for _, n in output) == sorted(in_head + in_tail)
    from_tail = set(in_tail)
    stages = [(partition, n in from_tail) for partition, n in output]
    assert stages == sorted(stages)


def test_an_open_upstream_transaction_holds_the_tail_back(rig, topics):
    head, tail, out = topics
    head.send(*rows([1]))
    upstream = rig.open_transaction()
    head.enqueue({"n": 2}, producer=upstream)
    upstream.flush()
    tail.send(*rows([3]))

    service = rig.start(rig.job([head, tail], out, mode="append"))
    assert out.await_values(1) == rows([1])
    service.await_metric("avroweld_append_head_offsets", 2)
    service.wait_for(
        lambda: service.metric("avroweld_append_head_remaining_offsets") == 1, "the head's progress"
    )
    assert service.metric("avroweld_append_current_input") == 0
    assert service.metric("avroweld_records_read_total", topic=tail.name) == 0

    upstream.commit_transaction()
    assert out.await_values(3) == rows([1, 2, 3])
    service.await_metric("avroweld_append_current_input", 1)


def test_a_compacted_head_ends_though_its_last_records_are_gone(rig):
    cleaned_at_once = {
        "cleanup.policy": "compact",
        "segment.ms": 1,
        "min.cleanable.dirty.ratio": 0,
    }
    head = rig.topic("head", ROW, config=cleaned_at_once)
    tail, out = rig.topic("tail", ROW), rig.topic("out")
    now = int(time.time() * 1000)
    for n, key in enumerate([b"a", b"b", b"b", b"c", b"c", b"d"]):
        head.send({"n": n}, key=key, timestamp=now - 60_000 + n * 1000)
    wait_for(lambda: head.values() == rows([0, 2, 4, 5]), "compaction")
    tail.send(*rows([9]))

    rig.run(rig.job([{"topic": head, "until": {0: 4}}, tail], out, mode="append"))
    assert out.values() == rows([0, 2, 9])


def test_added_partitions_are_late_in_the_head_and_read_in_the_tail(rig, topics):
    head, tail, out = topics
    head.send(*rows([1]))
    job = rig.job([head, tail], out, mode="append")
    rig.run(job)

    head.grow(2)
    tail.grow(2)
    head.send(*rows([90, 91]), partition=1)
    head.send(*rows([92]), partition=0)
    tail.send(*rows([2]), partition=1)
    service = rig.start(job)
    assert out.await_values(2) == rows([1, 2])
    service.await_log("3 late records")
    assert service.metric("avroweld_append_late_offsets") == 3
    service.stop()

    rig.run(job)
    assert out.values() == rows([1, 2])


def test_a_late_record_just_before_a_stop_is_warned_of(rig, topics):
    head, tail, out = topics
    tail.send(*rows([1]))
    service = rig.start(rig.job([head, tail], out, mode="append"))
    out.await_records(1)
    head.send(*rows([2]))
    service.stop()
    assert f"{head.name} has up to 1 late records" in service.stderr


def test_end_and_latest_mean_the_launch_however_slow_the_start(rig, topics):
    head, tail, out = topics
    head.send(*rows([1]))
    tail.send(*rows([2]))
    proxy = rig.proxy()
    proxy.fault = down
    inputs = [head, {"topic": tail, "start": "latest"}]
    service = rig.start(rig.job(inputs, out, mode="append", registry={"url": proxy.url}))
    service.await_metric("avroweld_broker_up", 1)
    head.send(*rows([3]))
    tail.send(*rows([4]))
    proxy.fault = None
    assert out.await_values(2) == rows([1, 4])


def test_cut_over_by_time(rig):
    head, tail = rig.topic("head", ROW, partitions=2), rig.topic("tail", ROW)
    out = rig.topic("out")
    cut = int(time.time()) - 60
    for second in (-2, -1, 0, 1):
        head.send({"n": second}, partition=0, timestamp=(cut + second) * 1000)
        tail.send({"n": 100 + second}, timestamp=(cut + second) * 1000)
    moment = datetime.fromtimestamp(cut, UTC).isoformat()
    inputs = [{"topic": head, "until": moment}, {"topic": tail, "start": moment}]
    job = rig.job(inputs, out, mode="append")

    rig.run(job)
    assert out.values() == rows([-2, -1, 100, 101])


def test_plan_shows_the_boundaries_and_stores_nothing(rig, topics):
    head, tail, out = topics
    head.send(*rows(range(5)))
    job = rig.job([{"topic": head, "start": {0: 1}}, tail], out, mode="append")

    def head_boundary():
        boundaries = json.loads(rig.command("plan", job, "--json").stdout)["boundaries"]
        (partition,) = boundaries["inputs"][0]["partitions"]
        return boundaries["stored"], partition["start"], partition["end"], partition["count"]

    assert head_boundary() == (False, 1, 5, 4)
    assert max(rig.committed(job, head)) < 0
    rig.run(job)
    head.send(*rows([5]))
    assert head_boundary() == (True, 1, 5, 4)


def test_a_head_overtaken_by_retention_stops_before_the_tail(rig, topics):
    head, tail, out = topics
    upstream = rig.open_transaction()
    head.enqueue({"n": 1}, producer=upstream)
    upstream.flush()
    head.send(*rows([2, 3]))
    tail.send(*rows([4]))
    job = rig.job([head, tail], out, mode="append")
    service = rig.start(job)
    await_founding(rig, job, head)
    service.stop()

    upstream.commit_transaction()
    head.delete_before(0, 2)
    message = rig.run(job, status=1).error
    assert f"{head.name} partition 0" in message
    assert "retention" in message
    assert out.values() == []


def test_retention_in_a_finished_head_does_no_harm(rig, topics):
    head, tail, out = topics
    head.send(*rows([1]))
    job = rig.job([head, tail], out, mode="append")
    rig.run(job)
    head.send(*rows([90, 91]))
    head.delete_before(0, 3)
    tail.send(*rows([2]))
    rig.run(job)
    assert out.values() == rows([1, 2])


def test_a_changed_order_is_refused(rig, topics):
    head, tail, out = topics
    rig.run(rig.job([head, tail], out, mode="append"))
    assert "order" in rig.run(rig.job([tail, head], out, mode="append"), status=1).error


def test_the_layout_is_checked_only_at_the_first_start(rig, topics):
    head, tail, out = topics
    job = rig.job([head, tail], out, mode="append")
    rig.run(job)
    tail.register(record("Row", n="long", note=("string", "")))
    tail.send({"n": 1, "note": "new"})
    rig.run(job)
    assert out.values() == [{"n": 1, "note": "new"}]

    fresh = rig.job([head, tail], out, name="fresh", mode="append")
    assert "layout: merge" in rig.run(fresh, status=3).stderr
    assert max(rig.committed(fresh, head)) < 0


@pytest.mark.parametrize(
    ("until", "complaint"), [({0: 9}, "past the end"), ({5: 0}, "no partition 5")]
)
def test_an_end_outside_the_topic_is_refused(rig, topics, until, complaint):
    head, tail, out = topics
    job = rig.job([{"topic": head, "until": until}, tail], out, mode="append")
    assert complaint in rig.run(job, status=2).stderr
