"""Topics that come and go under a running job, and partitions that cannot be reached."""

import re

import pytest
from confluent_kafka.admin import NewTopic

from harness import Rig, record, wait_for
from harness.kafka import Kafka
from harness.numbered import NumberedInput, assert_once_in_order
from harness.topic import Topic
from stack.kafka import Cluster

WRITTEN = "avroweld_records_written_total"
ROW = record("Row", n="int")


def rows(*numbers):
    return [{"n": n} for n in numbers]


def numbers(out):
    return sorted(value["n"] for value in out.values())


def knows_topic_ids(service):
    version = service.await_log(r"librdkafka (\d+)\.(\d+)")
    return (int(version[1]), int(version[2])) >= (2, 3)


@pytest.mark.parametrize("role", ["input", "side"])
def test_a_deleted_topic_stops_the_job(rig, role):
    stream, side, out = rig.topic("in", ROW), rig.topic("side", ROW), rig.topic("out")
    side.send({"n": 0}, key=b"k")
    stream.send({"n": 1}, key=b"k")
    service = rig.start(rig.job([stream], out, sides=[{"topic": side, "match": "key"}]))
    service.await_metric(WRITTEN, 1)
    deleted = stream if role == "input" else side
    service.expected_to_run = False
    deleted.delete()
    service.wait(1)
    assert f"{deleted.name} was deleted" in service.error
    assert "reset" in service.error


@pytest.mark.parametrize("length", [3, 30])
def test_a_topic_made_again_unseen_is_not_read_from_the_old_offset(rig, length):
    source, out = rig.topic("in", ROW), rig.topic("out")
    source.send_all(rows(*range(10)))
    service = rig.start(rig.job([source], out, kafka={"session.timeout.ms": 60_000}))
    service.await_metric(WRITTEN, 10)
    if length > 10 and not knows_topic_ids(service):
        pytest.skip("a longer topic of the same name shows only by its id")
    service.freeze()
    source.delete()
    source.create(1, {})
    producer = rig.kafka.new_producer()
    for value in rows(*range(100, 100 + length)):
        source.enqueue(value, producer=producer)
    assert producer.flush() == 0
    service.thaw()
    service.wait(1)
    assert "reset" in service.error
    # Topics are checked about once a second, so a longer one's last records may have passed.
    assert numbers(out) == [*range(10), *range(110, 100 + length)][: max(10, len(numbers(out)))]


def pattern_job(rig, out, **settings):
    return rig.job([{"pattern": re.escape(rig.prefix) + r"shop\d", **settings}], out)


def test_a_patterns_topic_is_let_go_and_its_successor_read_from_the_start(rig):
    kept, passing, out = rig.topic("shop1", ROW), rig.topic("shop2", ROW, 2), rig.topic("out")
    passing.send_all(rows(1, 2), partition=0)
    service = rig.start(pattern_job(rig, out))
    service.await_metric(WRITTEN, 2)

    passing.delete()
    service.await_log(f"warning: {passing.name} was deleted")
    kept.send({"n": 3})
    service.await_metric(WRITTEN, 3)

    passing.create(1, {})
    producer = rig.kafka.new_producer()
    for value in rows(4, 5, 6):
        passing.enqueue(value, producer=producer)
    assert producer.flush() == 0
    service.await_metric(WRITTEN, 6)
    assert service.metric("avroweld_records_read_total", topic=passing.name) >= 5
    service.stop()
    assert numbers(out) == [1, 2, 3, 4, 5, 6]


def test_start_is_only_for_the_topics_that_a_pattern_had_at_first(rig):
    first, out = rig.topic("shop2", ROW), rig.topic("out")
    first.send({"n": 1})
    job = pattern_job(rig, out, start="latest")
    rig.run(job)
    rig.topic("shop1", ROW).send({"n": 2})
    first.send({"n": 3})
    rig.run(job)
    assert numbers(out) == [2, 3]


def test_replicas_share_a_topic_that_appears_and_wait_for_its_subject(rig):
    first, out = NumberedInput(rig, "shop1", 2), rig.topic("out", partitions=2)
    job = pattern_job(rig, out)
    replicas = [rig.start(job, "--set", f"replica=r{n}") for n in range(2)]
    wait_for(lambda: rig.assignments(job) == [1, 1], "two members")
    bare = rig.topic("shop3")
    later = NumberedInput(rig, "shop2", 4)
    first.send(100)
    later.send(400)
    assert_once_in_order(out.await_records(500), first, later)
    replicas[0].await_log(f"warning: .*{bare.name}")
    assert all(replica.get("/readyz").status == 200 for replica in replicas)


def test_a_pattern_that_matches_nothing_is_named(rig):
    service = rig.run(pattern_job(rig, rig.topic("out")), status=1)
    assert "inputs.0.pattern" in service.error


def test_a_static_member_gets_an_input_that_is_added(rig):
    first, second, out = NumberedInput(rig, "a"), NumberedInput(rig, "b"), rig.topic("out")
    static = {"group.instance.id": "pod-0", "session.timeout.ms": 300_000}
    job = rig.job([first.topic], out, kafka=static)
    first.send(5)
    second.send(5)
    rig.run(job)
    assert "rejoining" not in rig.run(job).stderr
    job.update(inputs=[{"topic": first.topic}, {"topic": second.topic}])
    rig.run(job)
    assert_once_in_order(out.read(), first, second)


def test_a_partition_with_no_leader_holds_up_only_itself(registry, tmp_path):
    quick = {"broker.session.timeout.ms": 3000, "broker.heartbeat.interval.ms": 500}
    with (
        Cluster(tmp_path, size=3, properties=quick) as cluster,
        Rig(Kafka(cluster.bootstrap()), registry, tmp_path) as rig,
    ):
        out = rig.topic("out")
        # The group's and the transactions' own topics can be made only while all brokers are up.
        rig.run(rig.job([rig.topic("warm-up", ROW)], out, name="warm-up"))
        admin = rig.kafka.admin
        source = Topic(rig.kafka, registry, rig.prefix + "in", rig.check_services)
        source.register(ROW)
        layout = NewTopic(source.name, 2, replica_assignment=[[3], [1]])
        admin.create_topics([layout])[source.name].result()
        source.send({"n": 1}, partition=0)
        source.send({"n": 2}, partition=1)

        cluster.brokers[2].kill()
        partitions = lambda: admin.list_topics(source.name).topics[source.name].partitions  # noqa: E731
        wait_for(lambda: partitions()[0].leader < 0, "the loss of the leader")
        service = rig.start(rig.job([source], out), "--until-end")
        assert out.await_values(1) == rows(2)
        assert f"{source.name} partition 0 has no leader" in service.stderr
        assert service.running()

        cluster.brokers[2].start()
        service.wait(0)
        assert numbers(out) == [1, 2]
