"""`partitioned: true`: a side that is split among the replicas."""

import json
from typing import Any

import pytest

from harness import Job, Rig, Service, Topic, record

STREAM = record("Reading", n="int")
SIDE = record("Event", v="int")
PARTITIONS = 4
KINDS: dict[str, dict[str, Any]] = {
    "now": {},
    "event_time": {"side": {"as_of": "event_time"}},
    "on_disk": {"state": {"dir": "${FOLDER}"}},
    "event_time_on_disk": {"side": {"as_of": "event_time"}, "state": {"dir": "${FOLDER}"}},
    "changes": {"enrich": {"emit": "changes"}},
    "changes_on_disk": {"enrich": {"emit": "changes"}, "state": {"dir": "${FOLDER}"}},
}


class Split:
    """Key `P.I` lies in partition P, and has the value 100 * P + I."""

    def __init__(self, rig: Rig, side: dict[str, Any] | None = None, **settings: Any) -> None:
        self.rig = rig
        self.stream = rig.topic("stream", STREAM, PARTITIONS)
        self.side = rig.topic("side", SIDE, PARTITIONS)
        self.out = rig.topic("out")
        entry = {"topic": self.side, "match": "key", "partitioned": True, **(side or {})}
        self.job: Job = rig.job([self.stream], self.out, sides=[entry], **settings)
        self.sent = 0

    def fill(self) -> None:
        """Partition P gets 2**P keys, so that a count of keys tells which are held."""
        for p in range(PARTITIONS):
            for i in range(2**p):
                self.side.enqueue({"v": 100 * p + i}, key=f"{p}.{i}".encode(), partition=p)
        self.rig.kafka.flush()

    def start(self, replica: str) -> Service:
        folder = str(self.rig.folder / f"state-{replica}")
        return self.rig.start(self.job, "--set", f"replica={replica}", env={"FOLDER": folder})

    def look_up(self, *partitions: int) -> None:
        for p in partitions:
            self.sent += 1
            self.stream.send({"n": self.sent}, key=f"{p}.0".encode(), partition=p)

    def assert_joined(self, *partitions: int) -> None:
        self.look_up(*partitions)
        values = sorted(self.out.await_values(self.sent), key=lambda value: value["n"])
        assert [value["n"] for value in values] == list(range(1, self.sent + 1))
        assert [value["v"] for value in values[-len(partitions) :]] == [100 * p for p in partitions]

    def held(self, service: Service, topic: Topic) -> list[int]:
        assignment = service.status()["assignment"]
        return sorted(each["partition"] for each in assignment if each["topic"] == topic.name)

    def await_share(self, service: Service, count: int) -> list[int]:
        def share() -> list[int] | None:
            numbers = self.held(service, self.stream)
            keys = service.metric("avroweld_enrich_state_keys")
            is_held = numbers == self.held(service, self.side)
            is_whole = len(numbers) == count and keys == sum(2**p for p in numbers)
            return numbers if is_held and is_whole else None

        return service.wait_for(share, f"{count} partitions of both topics")


@pytest.mark.parametrize("kind", KINDS)
def test_a_side_follows_the_partitions_through_rebalances(rig: Rig, kind: str) -> None:
    split = Split(rig, **KINDS[kind])
    split.fill()
    first = split.start("first")
    split.await_share(first, PARTITIONS)
    split.assert_joined(0, 1, 2, 3)

    second = split.start("second")
    kept, given = split.await_share(first, 2), split.await_share(second, 2)
    assert sorted(kept + given) == [0, 1, 2, 3]
    assert first.status()["inputs"][1]["side"]["partitioned"]
    split.assert_joined(0, 1, 2, 3)

    # The open transaction holds back the load of one partition that the first replica gains.
    slow = given[0]
    producer = rig.open_transaction()
    split.side.enqueue({"v": -1}, producer=producer, key=f"{slow}.0".encode(), partition=slow)
    producer.flush()
    second.stop()
    first.wait_for(lambda: len(split.held(first, split.side)) == PARTITIONS, "all partitions")
    first.wait_for(lambda: first.status()["phase"] == "loading_state", "the load")
    assert first.get("/readyz").status == 200
    if "changes" not in kind:
        split.look_up(slow)
        split.look_up(*kept)
        values = split.out.await_values(split.sent - 1)[-2:]
        assert sorted(value["v"] for value in values) == [100 * p for p in kept]
    producer.abort_transaction()
    split.await_share(first, PARTITIONS)
    split.assert_joined(0, 1, 2, 3)
    assert None not in [value["v"] for value in split.out.values()]


def test_a_change_of_the_side_writes_its_rows_again(rig: Rig) -> None:
    split = Split(rig, **KINDS["changes"])
    split.fill()
    split.start("only")
    split.assert_joined(0, 1, 2, 3)
    for p in range(PARTITIONS):
        split.side.enqueue({"v": -1 - p}, key=f"{p}.0".encode(), partition=p)
    rig.kafka.flush()
    assert {each.key: each.value["v"] for each in split.out.await_records(8)} == {
        f"{p}.0".encode(): -1 - p for p in range(PARTITIONS)
    }


def test_a_restart_on_disk_takes_up_each_partition(rig: Rig) -> None:
    split = Split(rig, **KINDS["on_disk"])
    split.fill()
    service = split.start("only")
    split.await_share(service, PARTITIONS)
    service.stop()
    split.side.send(None, key=b"3.1", partition=3)
    split.side.send({"v": 7}, key=b"3.new", partition=3)
    service = split.start("only")
    split.assert_joined(0, 1, 2, 3)
    for key in (b"3.1", b"3.new"):
        split.stream.send({"n": 0}, key=key, partition=3)
    assert [value["v"] for value in split.out.await_values(6)[4:]] == [None, 7]
    split.await_share(service, PARTITIONS)
    assert service.stderr.count("taking up the state") >= PARTITIONS
    assert "rebuilding" not in service.stderr


def test_merged_inputs_wait_in_a_partitioned_side_beside_a_whole_one(rig: Rig) -> None:
    split = Split(rig, {"wait": "1h"})
    other, whole = rig.topic("other", STREAM, PARTITIONS), rig.topic("whole", record("W", w="int"))
    sides = [{"topic": whole, "match": "key"}, *split.job.settings["sides"]]
    split.job.update(inputs=[{"topic": split.stream}, {"topic": other}], sides=sides)
    whole.send({"w": 9}, key=b"late")
    split.fill()
    other.send({"n": 1}, key=b"late", partition=2)
    split.stream.send({"n": 2}, key=b"3.1", partition=3)
    service = split.start("only")
    assert split.out.await_values(1) == [{"n": 2, "w": None, "v": 301}]
    service.await_metric("avroweld_enrich_held_records", 1)
    split.side.send({"v": 5}, key=b"late", partition=2)
    assert split.out.await_values(2)[1] == {"n": 1, "w": 9, "v": 5}


def test_unequal_partition_counts_stop_the_job(rig: Rig) -> None:
    split = Split(rig)
    split.fill()
    service = split.start("only")
    split.assert_joined(0)
    split.side.grow(PARTITIONS + 1)
    service.wait(1)
    assert f"{split.stream.name} has 4 partitions but {split.side.name} has 5" in service.error
    split.look_up(1)
    assert "sides.0.partitioned needs equal counts" in rig.run(split.job, status=1).error
    assert len(split.out.values()) == 1


def test_a_key_in_two_partitions_stops_the_job_before_any_output(rig: Rig) -> None:
    split = Split(rig)
    split.fill()
    split.look_up(0, 1, 2, 3)
    split.stream.send({"n": 0}, key=b"3.7", partition=2)
    error = rig.run(split.job, status=1).error
    assert f"{split.side.name} partition 3 (offset 7)" in error
    assert f"{split.stream.name} partition 2 (offset 1)" in error
    assert split.out.values() == []

    split.job.update(inputs=[{"topic": split.stream, "start": {"2": 2}}])
    rig.run(split.job)
    assert sorted(value["v"] for value in split.out.values()) == [0, 100, 300]


def test_first_records_that_come_later_are_compared_by_value(rig: Rig) -> None:
    split = Split(rig, {"key_format": "long"})
    split.job.update(inputs=[{"topic": split.stream, "key_format": "int"}])
    service = split.start("only")
    service.await_ready()
    split.side.send({"v": 1}, key=(7).to_bytes(8, "big"), partition=0)
    service.await_metric("avroweld_enrich_state_keys", 1)
    service.expected_to_run = False
    split.stream.send({"n": 1}, key=(7).to_bytes(4, "big"), partition=1)
    service.wait(1)
    assert "one key lies in" in service.error
    assert split.out.values() == []


def test_only_a_side_with_no_good_record_stops_the_job(rig: Rig) -> None:
    split = Split(rig)
    split.side.send(b"not Avro", key=b"0.0", partition=0)
    split.look_up(0)
    assert "has bad records and no good one" in rig.run(split.job, status=1).error
    assert split.out.values() == []
    split.side.send({"v": 1}, key=b"1.0", partition=1)
    rig.run(split.job)
    assert split.out.values() == [{"n": 1, "v": None}]


def test_the_partitions_share_max_state(rig: Rig) -> None:
    split = Split(rig, enrich={"max_state": "1MiB"})
    split.side.register(record("Event", v="int", pad=("string", "")))
    for i in range(1600):
        value = {"v": i, "pad": "x" * 1000}
        split.side.enqueue(value, key=str(i).encode(), partition=i % PARTITIONS)
    split.look_up(0)
    service = split.start("only")
    service.wait(1)
    assert "outgrown enrich.max_state" in service.error
    assert "add replicas" in service.error


@pytest.mark.parametrize(
    ("side", "settings", "complaint"),
    [
        ({"match": {"stream": "n", "side": "v"}}, {}, "needs `match: key`"),
        ({}, {"kafka": {"partition.assignment.strategy": "roundrobin"}}, "the `range` assignor"),
    ],
)
def test_what_cannot_work_is_refused(
    rig: Rig, side: dict[str, Any], settings: dict[str, Any], complaint: str
) -> None:
    error = rig.run(Split(rig, side, **settings).job, status=2).error
    assert complaint in error
    assert "partitioned" in error


def test_plan_and_try_know_it(rig: Rig) -> None:
    split = Split(rig)
    assert "record keys, partitioned" in rig.command("plan", split.job).stdout
    for topic, schema, value in ((split.side, SIDE, {"v": 1}), (split.stream, STREAM, {"n": 2})):
        (rig.folder / f"{topic.name}.avsc").write_text(json.dumps(schema))
        (rig.folder / f"{topic.name}.jsonl").write_text(json.dumps({"$key": "a", **value}))
    assert json.loads(rig.command("try", split.job).stdout) == {"n": 2, "v": 1}
