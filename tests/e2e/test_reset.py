"""`reset`: moving a stopped job's progress."""

import time
from datetime import UTC, datetime

import pytest

from harness import record

ROW = record("Row", n="int")
BASE = (int(time.time()) - 3600) * 1000


def numbers(out):
    return [value["n"] for value in out.values()]


def reset(rig, job, to, *more, status=0):
    return rig.command("reset", job, "--to", to, *more, status=status)


def test_it_shows_first_and_moves_one_input_to_a_time(rig):
    a, b, out = rig.topic("a", ROW), rig.topic("b", ROW), rig.topic("out")
    for n in range(3):
        a.send({"n": n}, timestamp=BASE + n * 1000)
    job = rig.job([a, b], out)
    rig.run(job)
    b.send({"n": 10}, timestamp=BASE + 5000)
    rig.run(job)
    second = datetime.fromtimestamp(BASE / 1000 + 1, UTC).isoformat()

    shown = reset(rig, job, second, "--input", a.name).stdout.splitlines()
    assert [line.split() for line in shown[1:]] == [[a.name, "0", "3", "1", "3"]]
    assert rig.committed(job, a) == [3]
    reset(rig, job, second, "--input", a.name, "--execute")
    rig.run(job)
    assert numbers(out) == [0, 1, 2, 10, 1, 2]


def test_an_append_keeps_its_ends_and_its_order(rig):
    head, tail, out = rig.topic("head", ROW), rig.topic("tail", ROW), rig.topic("out")
    head.send({"n": 1})
    tail.send({"n": 2})
    job = rig.job([head, tail], out, mode="append")
    rig.run(job)
    head.send({"n": 99})
    tail.send({"n": 3})
    reset(rig, job, "earliest", "--input", head.name, "--execute")
    rig.run(job)
    assert numbers(out) == [1, 2, 1, 3]
    tail.send({"n": 4})
    reset(rig, job, "latest", "--execute")
    rig.run(job)
    assert (rig.committed(job, head), numbers(out)) == ([1], [1, 2, 1, 3])


def test_it_accepts_a_loss_to_retention(rig):
    source, out = rig.topic("in", ROW), rig.topic("out")
    job = rig.job([source], out)
    rig.run(job)
    source.send({"n": 1}, {"n": 2})
    source.delete_before(0, 1)
    assert "avroweld reset" in rig.run(job, status=1).error
    reset(rig, job, "earliest", "--execute")
    rig.run(job)
    assert numbers(out) == [2]


def test_it_is_refused_while_a_replica_runs(rig):
    source, out = rig.topic("in", ROW), rig.topic("out")
    source.send({"n": 1})
    job = rig.job([source], out)
    rig.start(job)
    out.await_records(1)
    assert "is running" in reset(rig, job, "earliest", "--execute", status=1).error
    assert rig.committed(job, source) == [1]


@pytest.mark.parametrize("words", [["yesterday"], ["earliest", "--input", "other"]])
def test_a_wrong_position_or_input_is_a_usage_error(rig, words):
    job = rig.job([rig.topic("in", ROW)], rig.topic("out"))
    assert ("--input" if words[1:] else "--to") in reset(rig, job, *words, status=2).error


def test_a_table_that_began_at_latest_begins_no_later_than_the_new_offset(rig):
    compact = {"cleanup.policy": "compact"}
    source, out = rig.topic("in", ROW, config=compact), rig.topic("out", config=compact)
    side = rig.topic("side", record("Name", n="int", name="string"), config=compact)
    for n in range(3):
        source.send({"n": n}, key=str(n), timestamp=BASE + n * 1000)
    sides = [{"topic": side, "match": {"stream": "n", "side": "n"}, "fields": ["name"]}]
    inputs = [{"topic": source, "start": "latest"}]
    job = rig.job(inputs, out, sides=sides, enrich={"emit": "changes"})
    rig.run(job)
    source.send({"n": 3}, key="3")
    rig.run(job)
    assert numbers(out) == [3]

    def renames_reach(name):
        written = len(out.read())
        for n in range(4):
            side.send({"n": n, "name": name}, key=str(n))
        rig.run(job)
        return sorted(r.value["n"] if r.data else -1 for r in out.read()[written:])

    reset(rig, job, datetime.fromtimestamp(BASE / 1000 + 1, UTC).isoformat(), "--execute")
    rig.run(job)
    assert sorted(numbers(out)) == [1, 2, 3]
    assert renames_reach("after a move back") == [1, 2, 3]
    reset(rig, job, "latest", "--execute")
    assert renames_reach("after a move forward") == [1, 2, 3]
