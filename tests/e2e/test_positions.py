"""Where a job starts, and when it refuses to."""

from datetime import UTC, datetime

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from harness import record, wait_for

EPOCH_MS = 1_700_000_000_000


@pytest.fixture
def source(rig):
    """Two partitions that hold 0 to 4 and 10 to 14, a second apart."""
    topic = rig.topic("in", record("R", n="int"), partitions=2)
    for partition in (0, 1):
        for n in range(5):
            timestamp = EPOCH_MS + 1000 * n
            topic.enqueue({"n": 10 * partition + n}, partition=partition, timestamp=timestamp)
    rig.kafka.flush()
    return topic


@pytest.fixture
def out(rig):
    return rig.topic("out", partitions=2)


def numbers(topic):
    return sorted(value["n"] for value in topic.values())


def rfc3339(milliseconds):
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat()


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("earliest", [0, 1, 2, 3, 4, 10, 11, 12, 13, 14]),
        ("latest", []),
        (rfc3339(EPOCH_MS + 3000), [3, 4, 13, 14]),
        (rfc3339(EPOCH_MS + 60_000), []),
        ({0: 4, 1: 2}, [4, 12, 13, 14]),
    ],
    ids=["earliest", "latest", "time", "time-past-the-end", "offsets"],
)
def test_start_is_resolved_once(rig, source, out, start, expected):
    job = rig.job([{"topic": source, "start": start}], out)
    rig.run(job)
    assert numbers(out) == expected

    source.send({"n": 99}, partition=0, timestamp=EPOCH_MS)
    rig.run(job)
    assert numbers(out) == [*expected, 99]


def test_a_partition_added_later_starts_at_earliest(rig, source, out):
    job = rig.job([{"topic": source, "start": "latest"}], out)
    rig.run(job)
    source.grow(3)
    source.send({"n": 20}, {"n": 21}, partition=2)
    rig.run(job)
    assert numbers(out) == [20, 21]


def test_a_partition_added_while_running_is_read(rig, source, out):
    job = rig.job([source], out, kafka={"topic.metadata.refresh.interval.ms": 500})
    rig.start(job)
    out.await_records(10)
    source.grow(3)
    source.send({"n": 20}, partition=2)
    assert {"n": 20} in out.await_values(11)


def test_retention_before_the_first_start_is_no_loss(rig, source, out):
    source.delete_before(0, 5)
    source.delete_before(1, 3)
    rig.run(rig.job([source], out))
    assert numbers(out) == [13, 14]


def test_offsets_overtaken_by_retention_stop_the_job(rig, source, out):
    job = rig.job([source], out)
    rig.run(job)
    source.send({"n": 15}, {"n": 16}, partition=1)
    source.delete_before(1, 6)
    message = rig.run(job, status=1).error
    assert source.name in message
    assert "retention" in message
    assert 16 not in numbers(out)


def test_offsets_past_the_end_stop_the_job(rig, source, out):
    job = rig.job([source], out)
    stale = [TopicPartition(source.name, 0, 5), TopicPartition(source.name, 1, 50)]
    group = job.settings["name"]
    request = [ConsumerGroupTopicPartitions(group, stale)]
    rig.kafka.admin.alter_consumer_group_offsets(request)[group].result()
    assert "partition 1 up to offset 50, but it ends at 5" in rig.run(job, status=1).error


def test_a_changed_mode_stops_the_job(rig, source, out):
    other = rig.topic("other", record("R", n="int"))
    job = rig.job([source, other], out)
    rig.run(job)
    other.send({"n": 99})
    job.update(mode="append")
    message = rig.run(job, status=1).error
    assert "merge" in message
    assert "append" in message
    assert 99 not in numbers(out)


@pytest.mark.parametrize("role", ["input", "output", "dead_letter"])
def test_a_missing_topic_is_named_and_nothing_is_written(rig, source, out, role):
    absent = {"topic": rig.prefix + "absent"}
    rig.registry.register(absent["topic"] + "-value", record("R", n="int"))
    job = rig.job(
        [source, absent] if role == "input" else [source],
        absent if role == "output" else out,
        dead_letter=absent if role == "dead_letter" else None,
    )
    assert absent["topic"] in rig.run(job, status=1).error
    assert absent["topic"] not in rig.kafka.admin.list_topics().topics
    assert out.ends() == [0, 0]
    assert rig.registry.versions(out.subject) == []


def test_an_output_deleted_while_running_is_explained_and_loses_no_input(rig, source, out):
    job = rig.job([source], out)
    service = rig.start(job)
    out.await_records(10)
    rig.kafka.admin.delete_topics([out.name])[out.name].result()
    wait_for(lambda: out.name not in rig.kafka.admin.list_topics().topics, "the deletion")
    source.send({"n": 5}, partition=0)
    cause = service.await_log("going back to the last commit: (.*)")[1]
    # librdkafka's own words for any refused batch, which hide the reason.
    assert "delivery reports" not in cause
    service.kill()
    assert rig.committed(job, source) == [5, 5]


def test_a_missing_subject_is_named(rig, source, out):
    bare = rig.topic("bare")
    assert bare.subject in rig.run(rig.job([source, bare], out), status=3).error
    assert out.ends() == [0, 0]


def test_a_run_held_short_of_its_end_says_why_and_does_not_succeed(rig, source, out):
    upstream = rig.open_transaction()
    source.enqueue({"n": 15}, producer=upstream, partition=1)
    upstream.flush()
    job = rig.job([source], out)
    service = rig.start(job, "--until-end")
    service.await_log(f"open transaction in {source.name} partition 1 at offset 5")
    service.stop(status=1)
    assert "before the inputs' ends" in service.error
    assert rig.committed(job, source) == [5, 5]
    upstream.abort_transaction()
